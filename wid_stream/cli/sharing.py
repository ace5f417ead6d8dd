"""Shares a command's batches between this process and helpers on the other cores."""

import multiprocessing
import os
import signal
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

from wid_stream.errors import UserError
from wid_stream.settings import Settings
from wid_stream.site import Site

Batch = TypeVar("Batch")
Result = TypeVar("Result")
Preparation: TypeAlias = Callable[[Site], Callable[[Batch], Result]]
"""Called once in each process, for the function that works there. It must pickle, as must batches and results."""

BATCHES_A_HELPER = 3  # with fewer, it would not earn its start
MOST_HELPERS = 7  # each holds the models, and perhaps the gallery
AHEAD = 8  # batches for each helper that may wait for an earlier one


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def shared_out(site: Site, prepare: Preparation[Batch, Result], batches: Sequence[Batch]) -> Iterator[Iterator[Result]]:
    """Each batch's result, in order. An error is raised in its batch's turn, wherever it arose."""
    count = min(cores() - 1, len(batches) // BATCHES_A_HELPER, MOST_HELPERS)
    idle: SimpleQueue[Connection] = SimpleQueue()

    def results() -> Iterator[Result]:
        work, waiting = prepare(site), deque[Future[Result]]()
        for index, batch in enumerate(batches):
            # A second batch in hand keeps a helper busy while this process works, but would delay the end.
            room = count * (2 if len(batches) - index > 2 * count else 1)
            away = sum(not each.done() for each in waiting)
            waiting.append(couriers.submit(_ask, idle, batch) if away < room else _attempt(work, batch))
            while waiting and (waiting[0].done() or len(waiting) > AHEAD * count):
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)

    with ThreadPoolExecutor(max(count, 1)) as couriers, ExitStack() as helpers:
        for _ in range(count):
            idle.put(helpers.enter_context(_helper(site.settings, prepare)))
        yield results()


def _attempt(work: Callable[[Batch], Result], batch: Batch) -> Future[Result]:
    outcome = Future[Result]()
    try:
        outcome.set_result(work(batch))
    except Exception as error:
        outcome.set_exception(error)
    return outcome


@contextmanager
def _helper(settings: Settings, prepare: Preparation[Any, Any]) -> Iterator[Connection]:
    """Not a `ProcessPoolExecutor`, whose workers cannot be stopped in mid-task and outlive a killed parent."""
    context = multiprocessing.get_context("spawn")  # a plugin's threads or GPU would not survive a fork
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, settings, prepare))
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # it inherits this, and leaves Ctrl-C to us
    try:
        with theirs:
            process.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    try:
        yield ours
    finally:
        process.kill()
        process.join()


def _ask(idle: SimpleQueue[Connection], batch: object) -> Any:
    helper = idle.get()
    try:
        helper.send(batch)
        reply = helper.recv()
    except (EOFError, OSError):
        raise UserError("a helper process died; it may have run out of memory, or a plugin crashed it") from None
    finally:
        idle.put(helper)
    if isinstance(reply, Exception):
        raise reply
    return reply


def _serve(parent: Connection, settings: Settings, prepare: Preparation[Any, Any]) -> None:
    work = None
    with suppress(EOFError, OSError):  # the parent is gone
        while True:
            batch = parent.recv()
            try:
                work = work or prepare(Site(settings))
                reply = work(batch)
            except (UserError, OSError) as error:
                reply = UserError(str(error))
            except Exception:  # it may not pickle, and its traceback never does
                reply = RuntimeError(f"in a helper process:\n{traceback.format_exc()}")
            parent.send(reply)
