"""Words, split at the gaps in the ink and drawn as images."""

import numpy as np

from wid_stream import Floats, Piece

# In writing sizes.
WORD_GAP, LINE_GAP = 1.0, 1.2
SMALLEST_WORD = 0.8  # less is a dot or a comma

PIXELS_PER_SIZE, PEN_PIXELS = 16, 2
LONGEST_SIDE = 512  # pixels; a larger word is drawn smaller


def word_images(piece: Piece) -> list[Floats]:
    """1 where there is ink and 0 elsewhere, in the order in which the words were begun."""
    strokes, (left, top, right, bottom) = piece.trace.strokes(), piece.trace.boxes()
    near = (left - right[:, None] < WORD_GAP) & (top - bottom[:, None] < LINE_GAP)
    near &= near.T
    words = np.arange(len(strokes))
    while ((joined := np.where(near, words, len(words)).min(axis=1)) != words).any():
        words = joined
    images = []
    for word in np.unique(words):
        own = np.flatnonzero(words == word)
        extent = max(right[own].max() - left[own].min(), bottom[own].max() - top[own].min())
        if extent >= SMALLEST_WORD:
            scale = min(PIXELS_PER_SIZE, LONGEST_SIDE / extent)
            images.append(_image([strokes[index] * scale for index in own]))
    return images


def _image(strokes: list[np.ndarray]) -> Floats:
    dense = []
    for stroke in strokes:
        arc = np.concatenate([[0], np.abs(np.diff(stroke)).cumsum()])
        dense.append(np.interp(np.arange(0, arc[-1] + 0.5, 0.5), arc, stroke))
    points = np.concatenate(dense)
    x, y = (np.rint(values - values.min()).astype(int) for values in (points.real, points.imag))
    image = np.zeros((y.max() + PEN_PIXELS, x.max() + PEN_PIXELS))
    for down, across in np.ndindex(PEN_PIXELS, PEN_PIXELS):
        image[y + down, x + across] = 1
    return image
