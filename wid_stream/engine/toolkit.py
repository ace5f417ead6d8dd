"""The plugins in use, called in one place so that whatever they return is checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.batches import in_batches
from wid_stream.errors import UserError
from wid_stream.ink.orientation import ORIENTATIONS
from wid_stream.ink.piece import Letter, Piece
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.roles import Adaptable, Look, Matcher, Part, Recognizer, Screen

DEFAULT_MATCHERS = ("style", "letters")
ANALYSIS_VERSION = 2  # raised when pieces or frames change, so that stored statistics are rebuilt
LARGEST_STATISTIC = 1e9
BATCH = 32  # pieces: more no longer fit the processor's cache


class PluginError(UserError):
    """The message names the plugin and the kind of fault, but never quotes it: that could be someone's text."""


@dataclass(frozen=True)
class Toolkit:
    """The first matcher leads: it alone is run against everyone enrolled, and picks the shortlist."""

    screen: Screen
    recognizer: Recognizer
    matchers: tuple[Matcher, ...]
    adaptation: int | None = None  # the key of the site's adaptation, if the matchers have its files

    @classmethod
    def choose(
        cls,
        plugins: Plugins,
        matchers: Sequence[str] = DEFAULT_MATCHERS,
        recognizer: str = "neural",
        screen: str = "neural",
    ) -> Toolkit:
        chosen = tuple(plugins.matchers[name] for name in matchers)
        return cls(plugins.screens[screen], plugins.recognizers[recognizer], chosen)

    def adapted(self, key: int, files: Mapping[str, bytes]) -> Toolkit:
        """With an adaptation's model files. It has a name of its own, so that both galleries can be stored."""
        matchers = tuple(each.with_files(files) if isinstance(each, Adaptable) else each for each in self.matchers)
        return replace(self, matchers=matchers, adaptation=key)

    @cached_property
    def name(self) -> str:
        name = f"{self.recognizer.name}:{'+'.join(matcher.name for matcher in self.matchers)}"
        return f"{name} (adaptation {self.adaptation % 16**8:08x})" if self.adaptation else name

    @cached_property
    def version(self) -> str:
        parts: list[Part] = [self.screen, self.recognizer, *self.matchers]
        return "-".join([str(ANALYSIS_VERSION), *(part.version for part in parts)])

    @cached_property
    def identity(self) -> str:
        return f"{self.name}@{self.version}"

    @cached_property
    def columns(self) -> list[slice]:
        """Where each matcher's values lie in a statistic."""
        return [slice(*span) for span in pairwise(accumulate((each.width for each in self.matchers), initial=0))]

    def look(self, pieces: Sequence[Piece]) -> list[Look]:
        return checked(self.screen, lambda: self.screen.look(pieces), lambda looks: _each(_sound_look, pieces, looks))

    def recognize(self, pieces: Sequence[Piece]) -> list[Piece]:
        """The same pieces, each given its letters."""
        read = checked(
            self.recognizer, lambda: self.recognizer.recognize(pieces), lambda read: _each(_sound_letters, pieces, read)
        )
        for piece, letters in zip(pieces, read, strict=True):
            piece.letters = letters
        return list(pieces)

    def measure(self, pieces: Sequence[Piece]) -> list[Floats]:
        """The statistic of each recognized piece: all the matchers' values, side by side."""
        parts = [_statistic(matcher, pieces) for matcher in self.matchers]
        return [np.concatenate(rows, dtype=np.float32) for rows in zip(*parts, strict=True)]


def checked[Result](part: Part, call: Callable[[], Result], sound: Callable[[Result], object]) -> Result:
    try:
        if sound(result := call()):
            return result
    except Exception as error:
        raise PluginError(f"the plugin {part.name!r} raised {type(error).__name__}") from error
    raise PluginError(f"the plugin {part.name!r} returned values of the wrong shape or range")


def isolating[Item, Result](
    call: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], at_once: int = BATCH
) -> list[Result | PluginError]:
    """Call in batches. When one fails, try its items singly, so that a fault stays with the ink that caused it."""
    results: list[Result | PluginError] = []
    for batch in in_batches(items, at_once):
        try:
            results += call(batch)
        except PluginError as error:
            results += [error] if len(batch) == 1 else [isolating(call, [item])[0] for item in batch]
    return results


def table_of(*shape: int) -> Callable[[Floats], bool]:
    return lambda values: values.shape == shape and bool(np.abs(values).max(initial=0) < LARGEST_STATISTIC)


def _statistic(matcher: Matcher, pieces: Sequence[Piece]) -> Floats:
    return checked(matcher, lambda: matcher.statistic(pieces), table_of(len(pieces), matcher.width))


def _each[Result](sound: Callable[[Piece, Result], bool], pieces: Sequence[Piece], results: Sequence[Result]) -> bool:
    return len(results) == len(pieces) and all(map(sound, pieces, results, strict=True))


def _sound_look(piece: Piece, look: Look) -> bool:
    return look.writing.shape == (len(piece.trace),) and table_of(len(ORIENTATIONS))(look.orientations)


def _sound_letters(piece: Piece, letters: list[Letter]) -> bool:
    points = len(piece.trace.points)
    return len(letters) <= len(piece.frames) and all(
        isinstance(symbol, str) and 0 <= confidence <= 1 and all(0 <= start <= stop <= points for start, stop in spans)
        for symbol, confidence, spans, _ in letters
    )
