"""A recognizer for print, which takes each stroke for a letter and says only how far up or down it reaches."""

import numpy as np

from wid_stream import Letter, hookimpl

REACH = 1.0  # how far from the middle of the line a stroke must go, in heights of a small letter
SPACE = 1.0


def letters_in(piece):
    left, top, right, bottom = piece.trace.boxes()
    middle, bounds = np.median(piece.trace.points.imag), piece.trace.bounds.tolist()
    letters = []
    for stroke in range(len(piece.trace)):
        span = bounds[stroke], bounds[stroke + 1]
        if letters and left[stroke] < right[stroke - 1]:  # a dot or a cross, added to the last letter
            letters[-1] = letters[-1]._replace(spans=(*letters[-1].spans, span))
        else:
            symbol = "l" if top[stroke] < middle - REACH else "p" if bottom[stroke] > middle + REACH else "n"
            starts_word = bool(letters and left[stroke] - right[stroke - 1] > SPACE)
            letters.append(Letter(symbol, confidence=0.5, spans=(span,), starts_word=starts_word))
    return letters


class Zones:
    name = "zones"
    version = "1"

    def recognize(self, pieces):
        return [letters_in(piece) for piece in pieces]


@hookimpl
def register_recognizers():
    return [Zones()]
