"""Builds the variants of one prototype matcher, learning each set of prototypes once."""

from collections.abc import Callable

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.errors import UserError
from wid_stream.lab.methods.characters import Characters
from wid_stream.lab.methods.codebook import ANY_LETTER, Codebook, learn_codebook, shipped_codebook
from wid_stream.lab.methods.options import Options
from wid_stream.lab.methods.proposals import frequent_pairs
from wid_stream.lab.methods.variant import Variant
from wid_stream.letters.matcher import PrototypeMatcher
from wid_thesis import Thesis
from wid_thesis.shapes import POINTS, WEIGHTS

SHARED_PROTOTYPES = 260

Source = Callable[[], Characters]


def check_options(base: PrototypeMatcher, options: Options, has_independent: bool) -> None:
    if options.source == "independent" and not has_independent:
        raise UserError("prototypes from independent writers need --independent")
    if options.features == "plain" and not isinstance(base, Thesis):
        raise UserError("features=plain is an option of thesis only")
    if not options.alphabet and (options.per_letter or options.bigrams):
        raise UserError("alphabet=false knows no letters, so it goes with neither bigrams nor prototypes for a letter")
    if foreign := {*(options.only or ""), *dict(options.per_letter)} - base.alphabet.keys():
        raise UserError(f"{min(foreign)!r} is not in the alphabet of {base.name}")


class Workshop:
    def __init__(self, base: PrototypeMatcher, independent: Source | None) -> None:
        self.base, self.independent = base, independent
        self._learned: dict[object, Codebook] = {}

    def variant(self, name: str, options: Options, enrolled: Source) -> Variant:
        """New prototypes come from the independent writers if there are any, unless the options say otherwise."""
        check_options(self.base, options, self.independent is not None)
        scale = (1 / np.tile(WEIGHTS, POINTS) if options.features == "plain" else np.ones(1)).astype(np.float32)
        codebook = shipped_codebook(self.base)
        if options.needs_prototypes:
            source = enrolled if options.source == "enrolled" else self.independent or enrolled
            codebook = self._learn(options, source, scale)
        pairs = frequent_pairs(enrolled(), options.bigrams) if options.bigrams else []
        paired = {pair: codebook[pair[-1]] for pair in pairs if pair[-1] in codebook}
        return Variant(name, self.base, options, codebook | paired, scale)

    def _learn(self, options: Options, source: Source, scale: Floats) -> Codebook:
        counts = {ANY_LETTER: options.prototypes or SHARED_PROTOTYPES}
        if options.alphabet:
            usual = options.prototypes or self.base.shape[1]
            counts = dict.fromkeys(self.base.alphabet, usual) | dict(options.per_letter)
        if (key := (source, options.features, *counts.items())) not in self._learned:
            characters = source()
            self._learned[key] = learn_codebook(characters._replace(rows=characters.rows * scale), counts)
        return self._learned[key]
