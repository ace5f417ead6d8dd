"""Dot products in 8 bits, for a first pass over thousands of writers. numpy has no fast product of integers."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from wid_neural.network import open_session
from wid_stream import Floats

GRAPH = Path(__file__).parent / "models" / "skim.onnx"
ZERO = 128  # a profile's values are unsigned
PROFILE_RANGE, PROBE_RANGE = 127, 63  # with 7 bits on one side, a processor without VNNI cannot overflow


def sketch(rows: Floats) -> list[np.ndarray]:
    codes, steps = _quantized(rows, PROFILE_RANGE)
    return [(codes + ZERO).astype(np.uint8), steps]


def skim(probes: Floats, sketches: Sequence[np.ndarray]) -> Floats:
    """(probes, profiles), with each probe's scores in a unit of its own."""
    codes, steps = sketches
    columns = np.ascontiguousarray(_quantized(probes, PROBE_RANGE)[0].T, dtype=np.int8)
    scores: Floats = _session().run(None, {"profiles": codes, "steps": steps, "probes": columns})[0]
    return scores


def _quantized(rows: Floats, most: int) -> tuple[Floats, Floats]:
    """Whole numbers, and (rows, 1) what each is worth."""
    steps = np.abs(rows).max(axis=1, keepdims=True) / most
    return np.rint(rows / steps), steps.astype(np.float32)


@cache
def _session() -> Any:
    return open_session(GRAPH)
