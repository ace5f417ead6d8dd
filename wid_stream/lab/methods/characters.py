"""The letters of many documents in one table, described once for all the variants that compare them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wid_stream.arrays import Flags, Floats, Ints
from wid_stream.lab.evaluation.reading import Text, scratch_copies
from wid_stream.letters.matcher import PrototypeMatcher


class Characters(NamedTuple):
    rows: Floats  # in the space of the prototypes
    symbols: NDArray[np.str_]
    before: NDArray[np.str_]  # the letter before each in its word, or ""
    confidences: Floats
    homes: Ints  # the document of each

    @classmethod
    def of(cls, matcher: PrototypeMatcher, texts: Sequence[Text]) -> Characters:
        """Only letters of the matcher's alphabet are kept."""
        rows: list[Floats] = [np.empty((0, matcher.files.arrays["prototypes"].shape[-1]), dtype=np.float32)]
        symbols, before, confidences, homes = [], [], [], []
        for home, text in enumerate(texts):
            codes = []
            for piece in text:
                previous = ""
                for letter in piece.letters:
                    codes.append(matcher.alphabet.get(letter.symbol, -1))
                    if codes[-1] >= 0:
                        symbols.append(letter.symbol)
                        before.append("" if letter.starts_word else previous)
                        confidences.append(letter.confidence)
                        homes.append(home)
                    previous = letter.symbol
            if (known := np.array(codes) >= 0).any():
                rows.append(matcher.embed(matcher.describe(scratch_copies(text))[known], np.array(codes)[known]))
        labels = np.array(symbols, dtype=str), np.array(before, dtype=str)
        return cls(np.concatenate(rows), *labels, np.array(confidences), np.array(homes, dtype=int))

    def where(self, kept: Flags) -> Characters:
        return Characters(
            self.rows[kept], self.symbols[kept], self.before[kept], self.confidences[kept], self.homes[kept]
        )
