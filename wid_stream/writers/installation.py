"""One site's parts, put together from its settings."""

from functools import cached_property
from typing import Self

from wid_stream.db.store import Store
from wid_stream.engine.policy import Policy
from wid_stream.engine.toolkit import DEFAULT_MATCHERS, Toolkit
from wid_stream.plugin.discovery import Plugins
from wid_stream.settings import Settings
from wid_stream.writers.galleries import Galleries, Loaded, Progress


class Installation:
    def __init__(
        self, settings: Settings, plugins: Plugins | None = None, progress: Progress = lambda items, _: items
    ) -> None:
        self.settings, self.progress = settings, progress
        self.plugins = plugins or Plugins(settings.models)
        self.policy = Policy(settings.sufficiency, settings.stranger_rate, settings.false_alarms_per_hour)
        self._galleries: dict[str, Galleries] = {}
        self._loaded: dict[str, Loaded] = {}

    def twin(self) -> Self:
        """With a store of its own, for another thread and actor, but the same galleries in memory."""
        twin = type(self)(self.settings, self.plugins)
        twin._loaded = self._loaded
        return twin

    @cached_property
    def store(self) -> Store:
        return Store.of(self.settings)

    def toolkit(self, recognizer: str | None = None) -> Toolkit:
        matchers = [self.settings.matcher] if self.settings.matcher else DEFAULT_MATCHERS
        return Toolkit.choose(self.plugins, matchers, recognizer or self.settings.recognizer)

    def galleries(self, recognizer: str | None = None) -> Galleries:
        """Each recognizer has its own: statistics from different ones are never compared."""
        name = recognizer or self.settings.recognizer
        if name not in self._galleries:
            loaded = self._loaded.setdefault(name, Loaded())
            self._galleries[name] = Galleries(
                self.store, self.toolkit(name), loaded, self.settings.models, self.progress
            )
        return self._galleries[name]
