"""Finds what the installed plugins offer. The built-in ones arrive the same way as any other."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import pluggy

from wid_stream.errors import UserError
from wid_stream.plugin import hookspecs
from wid_stream.plugin.roles import Matcher, Reader, Recognizer, Screen


class Offer[Offered](dict[str, Offered]):
    """Everything of one role, by name."""

    def __init__(self, role: str, offers: Iterable[Iterable[Any]]) -> None:
        super().__init__()
        self.role = role
        for part in sorted(chain.from_iterable(offers), key=lambda part: part.name):
            if self.setdefault(part.name, part) is not part:
                raise UserError(f"two plugins offer a {role} named {part.name!r}; uninstall one of them")

    def __missing__(self, name: str) -> Offered:
        raise UserError(f"there is no {self.role} named {name!r}; choose from {', '.join(self)}")


class Plugins:
    def __init__(self, models: Path | None = None, extra: Iterable[object] = ()) -> None:
        self.models = models
        self.manager = pluggy.PluginManager("wid_stream")
        self.manager.add_hookspecs(hookspecs)
        self.manager.load_setuptools_entrypoints("wid_stream")
        for plugin in extra:
            self.manager.register(plugin)

    @cached_property
    def recognizers(self) -> Offer[Recognizer]:
        return Offer("recognizer", self.manager.hook.register_recognizers(models=self.models))

    @cached_property
    def matchers(self) -> Offer[Matcher]:
        return Offer("matcher", self.manager.hook.register_matchers(models=self.models))

    @cached_property
    def screens(self) -> Offer[Screen]:
        return Offer("screen", self.manager.hook.register_screens(models=self.models))

    @cached_property
    def readers(self) -> Offer[Reader]:
        return Offer("reader", self.manager.hook.register_readers())
