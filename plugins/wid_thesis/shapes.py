"""A letter as 30 points of 7 features: position, direction, curvature, and whether the pen is down."""

import numpy as np

from wid_stream import Floats, Piece

POINTS, FEATURES = 30, 7
ALONG = np.linspace(0, 1, POINTS)
# The thesis gives no scale. Curvature is the noisiest feature, and position the surest.
WEIGHTS = np.array([1.5, 1.5, 1, 1, 0.3, 0.3, 1])


def letter_shapes(piece: Piece) -> Floats:
    """(letters, POINTS * FEATURES). Each letter is centred and scaled to ±1, keeping its proportions."""
    points = piece.trace.points
    indices = np.arange(len(points))
    stroke_of = np.repeat(np.arange(len(piece.trace)), np.diff(piece.trace.bounds))
    paths = np.zeros((len(piece.letters), POINTS), dtype=complex)
    down = np.ones((len(piece.letters), POINTS))
    for row, letter in enumerate(piece.letters):
        spans = [_corners(start, stop, stroke_of) for start, stop in letter.spans]
        if not spans:
            continue
        corners = np.concatenate(spans)
        path = np.interp(corners, indices, points)
        lifted = np.diff(stroke_of[corners.astype(int)], append=-1) != 0
        arc = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
        reached = ALONG * arc[-1]
        paths[row] = np.interp(reached, arc, path)
        down[row] = ~lifted[np.maximum(arc.searchsorted(reached) - 1, 0)]

    low = paths.real.min(axis=1) + 1j * paths.imag.min(axis=1)
    half = (paths.real.max(axis=1) + 1j * paths.imag.max(axis=1) - low) / 2
    paths = (paths - (low + half)[:, None]) / (np.maximum(half.real, half.imag)[:, None] + 1e-6)
    tangent = np.gradient(paths, axis=1)
    heading = tangent / (np.abs(tangent) + 1e-6)
    padded = np.pad(heading, ((0, 0), (1, 1)), mode="edge")
    turn = padded[:, 2:] * padded[:, :-2].conj()
    features = np.stack([paths.real, paths.imag, heading.real, heading.imag, turn.real, turn.imag, down], axis=-1)
    shapes: Floats = (features * WEIGHTS).reshape(len(paths), -1).astype(np.float32)
    return shapes


def _corners(start: float, stop: float, stroke_of: np.ndarray) -> Floats:
    """A span's ends and the samples between them. It never reaches into the air after a stroke."""
    last = max(int(np.ceil(stop)) - 1, int(start))
    drawn_on = last + 1 < len(stroke_of) and stroke_of[last] == stroke_of[last + 1]
    return np.array([start, *range(int(start) + 1, last + 1), *([stop] if drawn_on else [])])
