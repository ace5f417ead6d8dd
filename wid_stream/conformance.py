"""Checks for plugin authors to call from their own tests. Each raises `AssertionError`, saying what is wrong."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from wid_stream import blobs
from wid_stream.engine.analysis import recognize_whole
from wid_stream.engine.gallery import SiteFit
from wid_stream.engine.toolkit import PluginError, Toolkit, table_of
from wid_stream.errors import InkError
from wid_stream.ink.piece import Piece
from wid_stream.ink.stroke import Label
from wid_stream.ink.trace import Trace
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.roles import ApproximateScorer, Matcher, Reader, Recognizer, Screen

AWKWARD = ([0j], [0j, 0j, 0j], [0j, 1j], [0j, 3 + 0j])  # a dot, repeated points, and strokes with no width or height


def check_recognizer(recognizer: Recognizer) -> None:
    toolkit = Toolkit(_standard().screen, recognizer, ())

    def read(pieces: Sequence[Piece]) -> list[Any]:
        return [
            [value for letter in piece.letters for value in (hash(letter.symbol), *np.ravel(letter.spans))]
            for piece in toolkit.recognize(pieces)
        ]

    _require(any(_steady(recognizer, read)), "it finds no letter in a page of writing")


def check_screen(screen: Screen) -> None:
    toolkit = Toolkit(screen, _standard().recognizer, ())
    _steady(screen, lambda pieces: [np.concatenate(look) for look in toolkit.look(pieces)])


def check_matcher(matcher: Matcher) -> None:
    toolkit = Toolkit(_standard().screen, _standard().recognizer, (matcher,))

    def measure(pieces: Sequence[Piece]) -> list[Any]:
        return toolkit.measure(toolkit.recognize(pieces))

    _steady(matcher, measure)
    writers = [np.array(measure(_pieces(seed, 300))) for seed in range(3)]
    profiles = np.array([own[::2].sum(axis=0) for own in writers])
    probes = np.array([*(own[1::2].sum(axis=0) for own in writers), measure(_awkward())[0]])
    for enrolled in (0, 1, 3):
        stored = blobs.dump(SiteFit.of(toolkit, [[own[::2]] for own in writers[:enrolled]]))
        (fit,) = blobs.load(stored, SiteFit).fits
        rows = matcher.project(fit, profiles)
        scores = matcher.score(fit, matcher.project(fit, probes), rows)
        _require(
            table_of(4, 3)(scores), f"with {enrolled} enrolled, its scores are not a finite (probes, profiles) table"
        )
        alone = matcher.score(fit, matcher.project(fit, probes[:1]), rows[1:2])
        _require(np.allclose(alone, scores[0, 1], rtol=1e-3, atol=1e-4), "a score depends on the other rows")
        if isinstance(matcher, ApproximateScorer):
            rough = matcher.rough_scorer(fit, rows)(matcher.project(fit, probes))
            near = rough.shape == scores.shape and np.abs(rough - scores).max() <= 0.02 * np.ptp(scores)
            _require(near, "its rough scores are not close to its scores")
    _require(np.trace(scores) > scores[:3].sum() / 3, "it does not score a writer's own ink higher than others'")


def check_reader(reader: Reader, suffix: str, sample: bytes) -> None:
    """`sample` is the content of a sound file with some strokes in it."""
    _require(reader.accepts(suffix, sample), "it does not accept its own sample")
    _require(not reader.accepts(".unheard-of", b"\x00\x01 no ink here"), "it accepts files that are not its own")
    _require([stroke.drawn() for stroke in reader.read(sample)], "it finds no stroke in its sample")
    for stop in np.linspace(1, len(sample) - 1, 20, dtype=int):
        try:
            if reader.accepts(suffix, sample[:stop]):
                reader.read(sample[:stop])
        except InkError:
            pass
        except Exception as error:
            raise AssertionError(f"a file cut off at byte {stop} raises {error!r}, and not InkError") from error


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _standard() -> Toolkit:
    return Toolkit.choose(Plugins(), ())


def _pieces(seed: int, characters: int) -> list[Piece]:
    ink = [stroke.drawn() for stroke in SimulatedWriter(seed).page(characters)]
    pieces = [each.piece for each in next(recognize_whole(_standard(), [ink]))]
    return [Piece(piece.trace, [(Label("a"),)] * len(piece.trace), strokes=piece.strokes) for piece in pieces]


def _awkward() -> list[Piece]:
    return [Piece(Trace.of([np.array(points)]), [()]) for points in AWKWARD]


def _steady(part: Any, call: Callable[[Sequence[Piece]], list[Any]]) -> list[Any]:
    """A piece must give the same result alone as in a batch."""
    _require(isinstance(part.name, str) and isinstance(part.version, str), "its name and version must be text")
    try:
        together = call(_pieces(0, 60) + _awkward())
        alone = [call([piece])[0] for piece in reversed(_pieces(0, 60) + _awkward())][::-1]
    except PluginError as error:
        raise AssertionError(str(error)) from error
    for one, other in zip(together, alone, strict=True):
        same = len(one) == len(other) and np.allclose(one, other, rtol=1e-3, atol=1e-3)
        _require(same, "a piece's result depends on the other pieces, or on earlier calls")
    return together
