"""The daemon's view of the registry: who is enrolled, and what each stream is judged against."""

import logging
from dataclasses import dataclass, field

from wid_stream.daemon.streams import Stream
from wid_stream.db.directory import Directory, read_directory
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Gallery
from wid_stream.errors import UserError
from wid_stream.exams.pins import pinned_context
from wid_stream.site import Site

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RegistryView:
    """It never changes, but for remembering contexts, so that threads can share it and swap it whole."""

    site: Site
    directory: Directory
    galleries: dict[str, Gallery]  # by recognizer
    _contexts: dict[object, Context | None] = field(default_factory=dict)

    @classmethod
    def read(cls, site: Site) -> "RegistryView":
        directory = read_directory(site.store)
        return cls(site, directory, {name: site.galleries(name).follow() for name in _recognizers(site, directory)})

    @classmethod
    def current(cls, site: Site) -> "RegistryView":
        for name in _recognizers(site, read_directory(site.store)):
            site.galleries(name).rebuild()
        return cls.read(site)

    def rebuild(self) -> bool:
        """Bring the stored galleries up to date, unless a command or another worker is doing so."""
        try:
            self.site.store.rebuilding.acquire(blocking=False)
        except TimeoutError:
            return False
        try:
            for name in self.galleries:
                self.site.galleries(name).rebuild()
        finally:
            self.site.store.rebuilding.release()
        return True

    def take_up_new_fits(self) -> None:
        for name in self.galleries:
            self.site.galleries(name).load()

    def is_outdated(self) -> bool:
        held = all(self.site.galleries(name).holds(gallery) for name, gallery in self.galleries.items())
        return not held or self.site.store.revision() != self.directory.revision

    def gallery_for(self, pen: str) -> Gallery:
        own = self.galleries.get(self.directory.recognizers.get(pen, ""))
        return own or self.galleries[self.site.settings.recognizer]

    def context_for(self, stream: Stream) -> tuple[Context, int] | None:
        """The context, and for a watch the writer whom it claims."""
        if stream.pen:
            gallery, pool = self.gallery_for(stream.pen), self.directory.pools.get(stream.pen)
            return Context(gallery, self.site.policy, pool, transcribe=self.site.settings.publish_text), 0
        if not (watched := self.directory.watches.get(stream.key)):
            return None
        if watched.sitting is None:
            # A live enrollment may well be in a new style, so it is compared only with itself.
            return Context(self.gallery_for(""), self.site.policy, frozenset()), stream.key
        if watched.sitting not in self._contexts:
            try:
                self._contexts[watched.sitting] = pinned_context(self.site, watched.sitting)
            except UserError as error:
                self._contexts[watched.sitting] = None
                log.error("%s", error)
        context = self._contexts[watched.sitting]
        return (context, watched.writer) if context else None


def _recognizers(site: Site, directory: Directory) -> set[str]:
    return {site.settings.recognizer, *(set(directory.recognizers.values()) & site.plugins.recognizers.keys())}
