"""Figures, and the clocks behind them."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple


class Figure(NamedTuple):
    through: str
    what: str
    given: str
    result: str


class Run(NamedTuple):
    """`cpu` includes the command's helpers."""

    wall: float
    cpu: float
    out: str


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def timed(work: Callable[[], object], times: int = 1) -> float:
    """The median, in seconds."""

    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return median(once() for _ in range(times))


def command(*words: object, times: int = 1) -> Run:
    """Run `wid-stream` as a user would, start-up included. The run of median length is returned."""

    def once() -> Run:
        cpu, began = _children_cpu(), time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "wid_stream", *map(str, words)], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"wid-stream {words[0]} failed: {done.stderr[-2000:]}")
        return Run(time.perf_counter() - began, _children_cpu() - cpu, done.stdout)

    return sorted(once() for _ in range(times))[times // 2]


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
