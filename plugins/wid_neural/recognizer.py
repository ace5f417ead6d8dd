"""The recognizer `neural`: a CTC network that reads cursive and print."""

from collections.abc import Sequence
from pathlib import Path

from wid_neural.decoding import letters_from, spikes_in
from wid_neural.network import Network
from wid_stream import Letter, Piece


class NeuralRecognizer(Network):
    """Leaves `piece.features["recognizer"]`: (steps, symbols) scores for the blank, and then for each of `alphabet`."""

    name = "neural"

    def __init__(self, models: Path | None = None) -> None:
        super().__init__(models, "recognizer.onnx")

    @property
    def alphabet(self) -> str:
        return self.metadata["alphabet"]

    def recognize(self, pieces: Sequence[Piece]) -> list[list[Letter]]:
        outputs, places = self.run([piece.frames.values for piece in pieces])
        for piece, place in zip(pieces, places, strict=True):
            piece.features["recognizer"] = outputs[place]
        return list(map(letters_from, pieces, spikes_in(outputs, places, self.alphabet), strict=True))
