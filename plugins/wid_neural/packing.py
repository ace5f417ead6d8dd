"""Lays many pieces end to end, so that one call to a network serves many pens."""

from collections.abc import Sequence

import numpy as np

from wid_stream import Floats

STRIDE = 3  # frames to one step of a network


def steps_for(frames: int) -> int:
    return -(-frames // STRIDE)


def pack(pieces: Sequence[Floats], gap: int, steps: int | None = None) -> tuple[Floats, Floats, list[slice]]:
    """Return inputs (steps, STRIDE * features), a mask (steps, 1), and each piece's steps.

    `gap` empty steps follow each piece: the network's widest dilation, so that no piece sees its neighbour.
    """
    places, start = [], 0
    for frames in pieces:
        places.append(slice(start, start + steps_for(len(frames))))
        start = places[-1].stop + gap
    steps = steps or start
    inputs = np.zeros((steps * STRIDE, pieces[0].shape[1]), dtype=np.float32)
    mask = np.zeros((steps, 1), dtype=np.float32)
    for frames, place in zip(pieces, places, strict=True):
        inputs[place.start * STRIDE : place.start * STRIDE + len(frames)] = frames
        mask[place] = 1
    return inputs.reshape(steps, -1), mask, places
