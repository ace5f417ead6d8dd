"""Tells text, capitals and figures apart, from what was recognized.

A few symbols decide little: "b - 4ac" has more letters than figures. But a kind of writing tends to go on, so the
kinds are the states of a hidden Markov model, and each piece is judged in the light of those before it.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from math import prod

from wid_stream.ink.piece import Letter


class Kind(IntEnum):
    """A kind of writing, which is compared only with its like. One person's capitals are unlike their text."""

    TEXT = 0
    CAPITALS = 1
    FIGURES = 2  # numbers and formulas


type Belief = tuple[float, ...]
"""A probability for each kind."""

AT_FIRST: Belief = (0.9, 0.05, 0.05)
SWITCHING = 0.02  # the chance that a piece's kind is drawn afresh, and does not follow from the last one's
MOST_SYMBOLS = 64  # which decide a piece: the product of more could underflow

# How often each class of symbol is read in text, in capitals and in figures.
FIGURE = (0.015, 0.05, 0.42)
CAPITAL = (0.045, 0.72, 0.115)
VARIABLE = (0.022, 0.02, 0.075)
SMALL_OR_CAPITAL = (0.25, 0.15, 0.10)  # C, O and the like differ from small letters only in size
SMALL = (0.668, 0.06, 0.29)
PUNCTUATION = (1.0, 1.0, 1.0)


def updated(belief: Belief, letters: Sequence[Letter]) -> Belief:
    """The belief after one more piece."""
    rates = [_rates(letter.symbol) for letter in letters[:MOST_SYMBOLS]]
    priors = [(1 - SWITCHING) * own + SWITCHING / len(Kind) for own in belief]
    weights = [prod(factors) for factors in zip(priors, *rates, strict=True)]
    return tuple(weight / sum(weights) for weight in weights)


def likeliest(belief: Belief) -> Kind:
    """The kind that is believed most."""
    return Kind(belief.index(max(belief)))


def kinds_of(pieces: Iterable[Sequence[Letter]]) -> list[Kind]:
    """The kind of each piece of some finished ink, from their letters."""
    return [likeliest(belief) for belief in accumulate(pieces, updated, initial=AT_FIRST)][1:]


@lru_cache(maxsize=1024)
def _rates(symbol: str) -> tuple[float, float, float]:
    if symbol in ".,'\"":
        return PUNCTUATION
    if symbol.isdigit() or symbol in "+-=*/()[]<>%^:$#×÷":
        return FIGURE
    if symbol.isupper():
        return CAPITAL
    if symbol in "xyz":
        return VARIABLE
    return SMALL_OR_CAPITAL if symbol in "cosuvwl" else SMALL
