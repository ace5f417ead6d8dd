"""Dot products in 8 bits, for a first pass over thousands of writers. numpy has no fast product of integers."""

from pathlib import Path

import numpy as np

from wid_neural.network import open_session
from wid_stream import Floats

GRAPH = Path(__file__).parent / "models" / "skim.onnx"
CAPACITY = 2048  # profiles: the graph's shape is fixed
ZERO = 128  # a probe's values are unsigned
PROBE_RANGE, PROFILE_RANGE = 127, 63  # with 7 bits on one side, a processor without VNNI cannot overflow


class RoughProducts:
    """The profiles become the graph's constant, which the runtime lays out once in the order it reads fastest."""

    def __init__(self, profiles: Floats) -> None:
        codes, self.steps = _quantized(profiles, PROFILE_RANGE)
        padded = np.pad(codes.astype(np.int8), ((0, CAPACITY - len(codes)), (0, 0)))
        self.session = open_session(GRAPH, profiles=np.ascontiguousarray(padded.T))

    def __call__(self, probes: Floats) -> Floats:
        """(probes, profiles)"""
        codes, steps = _quantized(probes, PROBE_RANGE)
        (products,) = self.session.run(None, {"probes": (codes + ZERO).astype(np.uint8)})
        scores: Floats = products[:, : len(self.steps)] * self.steps.T * steps
        return scores


def _quantized(rows: Floats, most: int) -> tuple[Floats, Floats]:
    """Whole numbers, and (rows, 1) what each is worth."""
    steps = np.abs(rows).max(axis=1, keepdims=True) / most
    return np.rint(rows / steps), steps
