"""One site's parts, put together from its settings. Every use case takes these as its argument `site`."""

import copy
import threading
from functools import cached_property
from typing import Self

from wid_stream.db import adaptations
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
        self._replacing = threading.Lock()

    @cached_property
    def store(self) -> Store:
        """The store, which is opened or made at first use."""
        return Store.of(self.settings)

    def acting_as(self, actor: str) -> Self:
        """The same site, with this name in the audit log for whatever is done through it."""
        view = copy.copy(self)
        view.store = self.store.acting_as(actor)
        return view

    def installed_toolkit(self, recognizer: str | None = None) -> Toolkit:
        """The screen, recognizer and matchers that the settings choose. It needs no store."""
        matchers = matchers_named(self.settings.matcher)
        return Toolkit.choose(self.plugins, matchers, recognizer or self.settings.recognizer)

    def toolkit(self) -> Toolkit:
        """The toolkit in use: the installed one, with the site's adaptation if that is switched on."""
        return self.galleries().toolkit

    def galleries(self, recognizer: str | None = None) -> Galleries:
        """The galleries in use for one recognizer: statistics from different ones are never compared."""
        toolkit = self.installed_toolkit(name := recognizer or self.settings.recognizer)
        held = self._galleries.get(name)
        with self.store.registry.reading() as connection:
            found = adaptations.in_use(connection)
            key = found.id if found and found.installed == toolkit.identity else None
            if held and held.toolkit.adaptation == key:
                return held
            if key and (files := adaptations.files_of(connection, key)) is not None:
                toolkit = toolkit.adapted(key, files)
        with self._replacing:
            if self._galleries.get(name) is held:  # or another thread has been first
                self._galleries[name] = self.galleries_of(toolkit)
            return self._galleries[name]

    def galleries_of(self, toolkit: Toolkit) -> Galleries:
        """The stored galleries of a toolkit that need not be in use. They begin with nothing in memory."""
        return Galleries(self.store, toolkit, self.settings.models, self.progress)
