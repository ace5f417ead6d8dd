"""The method as a matcher. A subclass says how a letter is described."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wid_stream.arrays import Floats, Ints
from wid_stream.ink.piece import Piece
from wid_stream.letters import formulas
from wid_stream.models import ModelFiles
from wid_stream.roles import Fit

PRIOR_WRITERS = 5  # the weight of the shipped prototype usage, so that idf is sound with one writer enrolled


class PrototypeMatcher(ABC):
    """Its model holds `alphabet` (code points), `prototypes` (letters, prototypes, values) and their `usage`."""

    name: str
    beta: float
    aic = staticmethod(formulas.geometric_aic)

    def __init__(self, files: ModelFiles) -> None:
        self.files = files

    @abstractmethod
    def describe(self, pieces: Sequence[Piece]) -> Floats:
        """(letters, values): one row for every letter of every piece."""

    def embed(self, descriptions: Floats, letters: Ints) -> Floats:
        """Move descriptions into the space of the prototypes."""
        return descriptions

    @property
    def version(self) -> str:
        return self.files.version

    @cached_property
    def alphabet(self) -> dict[str, int]:
        return {chr(int(code)): index for index, code in enumerate(self.files.arrays["alphabet"])}

    @cached_property
    def shape(self) -> tuple[int, int]:
        letters, prototypes, _ = self.files.arrays["prototypes"].shape
        return letters, prototypes

    @property
    def width(self) -> int:
        return self.shape[0] * self.shape[1]

    def memberships(self, descriptions: Floats, letters: Ints) -> Floats:
        offsets = self.files.arrays["prototypes"][letters] - self.embed(descriptions, letters)[:, None]
        return formulas.exponential_membership(np.sqrt(np.einsum("nkv,nkv->nk", offsets, offsets)), self.beta)

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        sums = np.zeros((len(pieces), *self.shape), dtype=np.float32)
        letters = np.array([self.alphabet.get(letter.symbol, -1) for piece in pieces for letter in piece.letters])
        if (known := letters >= 0).any():
            homes = np.repeat(np.arange(len(pieces)), [len(piece.letters) for piece in pieces])
            memberships = self.memberships(self.describe(pieces)[known], letters[known])
            np.add.at(sums, (homes[known], letters[known]), memberships)
        return sums.reshape(len(pieces), -1)

    def fit(self, writers: Sequence[Floats]) -> Fit:
        tf = [formulas.term_frequencies(pieces.sum(axis=0).reshape(self.shape))[0] for pieces in writers]
        prior = PRIOR_WRITERS * self.files.arrays["usage"]
        return {"idf": formulas.inverse_document_frequencies(np.array([prior, *tf]))}

    def project(self, fit: Fit, sums: Floats) -> Floats:
        """(n, letters, prototypes + 1): term frequencies, then the count."""
        tf, counts = formulas.term_frequencies(sums.reshape(-1, *self.shape))
        return np.concatenate([tf, counts[..., None]], axis=-1)

    def by_letter(self, fit: Fit, probe: Floats, profiles: Floats) -> tuple[Floats, Floats]:
        """Each letter's distance and weight, (profiles, letters): the reasons behind a score."""
        distances = formulas.chi_square(probe[:, :-1], profiles[..., :-1], fit["idf"])
        return distances, self.aic(probe[:, -1], profiles[..., -1])

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        unrelated = float(np.log(self.shape[1]))
        return -np.array([formulas.document_distance(*self.by_letter(fit, p, profiles), unrelated) for p in probes])
