"""One site's parts, put together from its settings. Every use case takes these as its argument `site`."""

import copy
from functools import cached_property
from typing import Self

from wid_stream.db.store import Store
from wid_stream.engine.matcher_choice import matchers_named
from wid_stream.engine.policy import Policy
from wid_stream.engine.thresholds import trained_thresholds
from wid_stream.engine.toolkit import Toolkit
from wid_stream.plugin.discovery import Plugins
from wid_stream.settings import Settings
from wid_stream.writers.galleries import Galleries, Progress


class Installation:
    """A site's settings, plugins, store and galleries. Threads may share one."""

    def __init__(self, settings: Settings, plugins: Plugins | None = None, progress: Progress | None = None) -> None:
        self.settings = settings
        self.plugins = plugins or Plugins(settings.models)
        self.progress: Progress = progress or (lambda items, _: items)
        thresholds = trained_thresholds(settings.models)
        self.policy = Policy(settings.sufficiency, settings.stranger_rate, settings.false_alarms_per_hour, thresholds)
        self._galleries: dict[str, Galleries] = {}

    @cached_property
    def store(self) -> Store:
        """The store, which is opened or made at first use."""
        return Store.of(self.settings)

    def acting_as(self, actor: str) -> Self:
        """The same site, with this name in the audit log for whatever is done through it."""
        view = copy.copy(self)
        view.store = self.store.acting_as(actor)
        return view

    def toolkit(self, recognizer: str | None = None) -> Toolkit:
        """The screen, recognizer and matchers that the settings choose."""
        matchers = matchers_named(self.settings.matcher)
        return Toolkit.choose(self.plugins, matchers, recognizer or self.settings.recognizer)

    def galleries(self, recognizer: str | None = None) -> Galleries:
        """The galleries of one recognizer: statistics from different ones are never compared."""
        name = recognizer or self.settings.recognizer
        if name not in self._galleries:
            made = Galleries(self.store, self.toolkit(name), self.settings.models, self.progress)
            self._galleries.setdefault(name, made)  # another thread may have been first
        return self._galleries[name]
