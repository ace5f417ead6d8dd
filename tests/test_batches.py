"""Geometry that is done for many pens at once gives each what it would get alone."""

from dataclasses import astuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wid_stream.ink.frames import frames_of, to_frames
from wid_stream.ink.outline import Outline, outlines_of
from wid_stream.ink.trace import Trace

# On a coarse grid points repeat and frames end exactly on them, so the least rounding would show.
grid = st.integers(-4, 4).map(lambda step: step / 3)
strokes = st.lists(st.builds(complex, grid, grid), min_size=1, max_size=8).map(np.array)
traces = st.lists(strokes, min_size=1, max_size=5).map(Trace.of)


@given(st.lists(traces, min_size=2, max_size=4))
def test_frames_do_not_depend_on_the_batch(batch):
    for trace, together in zip(batch, frames_of(batch), strict=True):
        for one, other in zip(astuple(together), astuple(to_frames(trace)), strict=True):
            np.testing.assert_allclose(one, other, atol=1e-6)


def test_outlines_keep_the_strokes_apart():
    trace = Trace.of([np.array([0, 2j, 2j, 3j, 1j]), np.array([5 + 0j]), np.array([1 + 1j, 4 - 3j])])
    assert outlines_of(trace) == [
        Outline(5, [3, 2], 0, 0, 0, 3),
        Outline(0, [], 5, 0, 5, 0),
        Outline(5, [4], 1, -3, 4, 1),
    ]
