"""Work for several cores."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

_inherited: list[Callable[[int], Any]] = []  # by forked workers, so that neither it nor its data need pickle


def cores() -> int:
    """How many cores this process may use."""
    return os.process_cpu_count() or 1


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
