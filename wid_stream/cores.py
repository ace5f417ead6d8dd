"""Work for several cores."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any

MOST_THREADS = 4  # the part of the work that is Python runs in one at a time

_inherited: list[Callable[[int], Any]] = []  # by forked workers, so that neither it nor its data need pickle


def cores() -> int:
    """How many cores this process may use."""
    return os.process_cpu_count() or 1


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int = MOST_THREADS
) -> Iterator[Result]:
    """Each item's result, in order. It is for work that is mostly the networks', which run outside Python's lock."""
    threads = min(cores(), most)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=threads + 1)


def on_every_core[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Each item's result, in order. It forks, which only the built-in plugins are known to survive."""
    if cores() == 1 or sys.platform != "linux":
        return list(map(work, items))
    _inherited[:] = [lambda index: work(items[index])]
    try:
        with ProcessPoolExecutor(cores(), multiprocessing.get_context("fork")) as pool:
            return list(pool.map(_work_on, range(len(items))))
    finally:
        _inherited.clear()


def _work_on(index: int) -> Any:
    return _inherited[0](index)
