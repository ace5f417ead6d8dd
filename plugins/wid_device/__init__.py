"""The recognizer `device`: it trusts the letters that the pen's own recognizer sent with the ink."""

from collections.abc import Sequence

from wid_stream import Letter, Piece, Recognizer, hookimpl


def labelled_letters(piece: Piece) -> list[Letter]:
    letters: dict[object, Letter] = {}
    bounds, spaced = piece.trace.bounds.tolist(), False
    for start, stop, labels in zip(bounds, bounds[1:], piece.labels, strict=False):
        for label in labels:
            span = start + label.start, stop if label.stop is None else start + label.stop
            key = object() if label.id is None else label.id
            if label.symbol.isspace():
                spaced = True
            elif key in letters:
                letters[key] = letters[key]._replace(spans=(*letters[key].spans, span))
            else:
                starts_word = spaced or label.symbol.startswith(" ")
                letters[key], spaced = Letter(label.symbol.strip(), label.confidence, (span,), starts_word), False
    return list(letters.values())[: len(piece.frames)]


class Device:
    name = "device"
    version = "1"

    def recognize(self, pieces: Sequence[Piece]) -> list[list[Letter]]:
        return [labelled_letters(piece) for piece in pieces]


@hookimpl
def register_recognizers() -> list[Recognizer]:
    return [Device()]
