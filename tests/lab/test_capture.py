"""The changes that training applies to ink."""

import numpy as np
import pytest

from wid_stream.ink.frames import to_frames
from wid_stream.ink.trace import Trace
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.lab.training import capture

WORDS = Trace.of([stroke.points() / 40 for stroke in SimulatedWriter(0).write("bright mix of ink")])
DOTS = Trace.of([np.array([0j]), np.array([1 + 0j, 1 + 0j])])


@pytest.mark.parametrize("change", [change for change, _ in capture.CONTACT + capture.RECORDING])
def test_a_change_alters_the_ink_but_not_where_it_lies(change):
    random, before = np.random.default_rng(0), WORDS.points.copy()
    changed = [change(WORDS, random) for _ in range(8)]
    assert np.array_equal(WORDS.points, before)
    assert any(len(each) != len(WORDS) or not np.array_equal(each.points, before) for each in changed)
    for each in changed:
        assert each.counts().min() > 0
        assert np.abs(each.points[:, None] - before).min(axis=1).max() < 1.5


def test_recording_keeps_every_stroke_of_every_trace():
    random = np.random.default_rng(0)
    for _ in range(30):
        traces = capture.recorded([DOTS, WORDS, DOTS], random, often=3)
        assert list(map(len, traces)) == [2, len(WORDS), 2]
        assert all(np.isfinite(to_frames(trace).values).all() for trace in traces)


def test_only_the_corners_of_a_square_are_kept():
    corners = np.array([0, 2, 2 + 2j, 2j, 0])
    square = Trace.of([np.interp(np.linspace(0, 4, 41), np.arange(5), corners)])
    results = [capture.corners_only(square, np.random.default_rng(seed)).points for seed in range(5)]
    assert min(results, key=len) == pytest.approx(corners)
