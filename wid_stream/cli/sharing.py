"""Shares a command's batches among worker processes, one for each core."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from typing import Any

from wid_stream.cores import cores
from wid_stream.errors import UserError
from wid_stream.settings import Settings
from wid_stream.site import Site

type Preparation[Batch, Result] = Callable[[Site], Callable[[Batch], Result]]
"""Gives the function that works on a batch, in each process. It must pickle, as must batches and results."""

BATCHES_A_WORKER = 2  # with fewer, it would not earn its start
MOST_WORKERS = 8  # each holds the models, and perhaps the gallery
AHEAD = 4  # batches for each worker whose results may wait in memory


@contextmanager
def shared_out[Batch, Result](
    site: Site, prepare: Preparation[Batch, Result], batches: Sequence[Batch]
) -> Iterator[Iterator[Result]]:
    """Each batch's result, in order. An error is raised in place of its batch's result, wherever it arose."""
    workers = min(cores(), len(batches) // BATCHES_A_WORKER, MOST_WORKERS)
    if workers < 2 or site.in_memory:
        yield map(prepare(site), batches)
        return

    def results() -> Iterator[Result]:
        waiting = deque[Future[Result]]()
        for batch in batches:
            waiting.append(pool.submit(_work_on, site.settings, prepare, batch))
            if len(waiting) > AHEAD * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    context = multiprocessing.get_context("spawn")  # a plugin's threads or GPU would not survive a fork
    with ProcessPoolExecutor(workers, context, _start_worker) as pool:
        try:
            yield results()
        except BrokenProcessPool:
            raise UserError("a worker process died; it may have run out of memory, or a plugin crashed it") from None
        finally:
            for worker in multiprocessing.active_children():  # or the pool would wait for one that hangs
                worker.kill()


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it dies."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@cache
def _site_with(settings: Settings) -> Site:
    return Site(settings)


def _work_on(settings: Settings, prepare: Preparation[Any, Any], batch: object) -> Any:
    return prepare(_site_with(settings))(batch)
