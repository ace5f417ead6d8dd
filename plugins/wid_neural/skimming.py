"""Dot products in 8 bits, for a first pass over thousands of writers. numpy has no fast product of integers."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from wid_neural.network import open_session
from wid_stream import Floats

GRAPH = Path(__file__).parent / "models" / "skim.onnx"  # one integer matrix product, of any shape
ZERO = 64  # a probe's values are unsigned
PROFILE_RANGE, PROBE_RANGE = 127, 63  # with 7 bits on one side, a processor without VNNI cannot overflow


@cache
def _session() -> Any:
    return open_session(GRAPH.read_bytes())


class RoughProducts:
    """The dot products of any probes with these profiles, to about three decimals."""

    def __init__(self, profiles: Floats) -> None:
        codes, self.steps = _quantized(profiles, PROFILE_RANGE)
        # As the right-hand factor, since onnxruntime pads its columns, and a few probes would cost as much as 16.
        self.codes = codes.T.astype(np.int8, order="C")

    def __call__(self, probes: Floats) -> Floats:
        """(probes, profiles)"""
        codes, steps = _quantized(probes, PROBE_RANGE)
        inputs = {"profiles": self.codes, "probes": (codes + ZERO).astype(np.uint8)}
        (products,) = _session().run(None, inputs)
        scores: Floats = products * self.steps.T * steps
        return scores


def _quantized(rows: Floats, most: int) -> tuple[Floats, Floats]:
    """Whole numbers, and (rows, 1) what each is worth."""
    steps = np.abs(rows).max(axis=1, keepdims=True) / most
    return np.rint(rows / steps), steps
