"""From what follows `--matcher` to matchers: `style+gmm`, or `thesis:prototypes=10,aic=step`."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from wid_stream.engine.matcher_choice import matchers_named
from wid_stream.errors import UserError
from wid_stream.lab.evaluation.reading import Analyser, Text
from wid_stream.lab.methods.characters import Characters
from wid_stream.lab.methods.options import Options
from wid_stream.lab.methods.workshop import Source, Workshop, check_options
from wid_stream.letters.matcher import PrototypeMatcher
from wid_stream.plugin.roles import Matcher


class Setups:
    """`enrolled` gives the enrolled ink. It is asked for only when a variant learns from it."""

    def __init__(self, analyser: Analyser, enrolled: Callable[[], Sequence[Text]], independent: Path | None) -> None:
        self.offered, self._enrolled = analyser.plugins.matchers, enrolled
        self._independent = independent and cache(lambda: analyser.independent(independent))
        self._workshops: dict[str, tuple[Workshop, Source]] = {}

    def check(self, setup: str) -> None:
        """Finds mistakes before any ink is read."""
        for name, options in map(_parse, matchers_named(setup)):
            if options:
                check_options(self.prototype_matcher(name), options, bool(self._independent))
            else:
                self.offered[name]

    def matchers(self, setup: str) -> list[Matcher]:
        return [self._matcher(part) for part in matchers_named(setup)]

    def prototype_matcher(self, name: str) -> PrototypeMatcher:
        if not isinstance(matcher := self.offered[name], PrototypeMatcher):
            raise UserError(f"the matcher {name} takes no options")
        return matcher

    def workshop(self, base: PrototypeMatcher) -> Workshop:
        return self._tools(base)[0]

    def _tools(self, base: PrototypeMatcher) -> tuple[Workshop, Source]:
        def described(texts: Callable[[], Sequence[Text]]) -> Source:
            return cache(lambda: Characters.of(base, texts()))

        if base.name not in self._workshops:
            independent = described(self._independent) if self._independent else None
            self._workshops[base.name] = Workshop(base, independent), described(self._enrolled)
        return self._workshops[base.name]

    def _matcher(self, part: str) -> Matcher:
        name, options = _parse(part)
        if not options:
            return self.offered[name]
        workshop, enrolled = self._tools(self.prototype_matcher(name))
        return workshop.variant(part, options, enrolled)


def _parse(part: str) -> tuple[str, Options | None]:
    name, _, options = part.partition(":")
    return name, Options.parse(options) if options else None
