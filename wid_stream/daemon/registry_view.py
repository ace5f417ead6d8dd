"""The daemon's view of the registry, the thread that renews it, and the one that rebuilds the galleries."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wid_stream.db.directory import Directory, read_directory
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Gallery
from wid_stream.site import Site
from wid_stream.writers.galleries import Galleries


@dataclass(frozen=True)
class RegistryView:
    """Who is enrolled and who has which pen, at one revision. It never changes, so any thread may use it."""

    site: Site
    directory: Directory
    galleries: dict[str, Gallery]  # by recognizer

    @classmethod
    def read(cls, site: Site) -> RegistryView:
        """The registry as it stands."""
        directory = read_directory(site.store)
        return cls(site, directory, {name: site.galleries(name).follow() for name in _recognizers(site, directory)})

    @property
    def default_gallery(self) -> Gallery:
        """The gallery of the site's own recognizer."""
        return self.galleries[self.site.settings.recognizer]

    def gallery_for(self, pen: str) -> Gallery:
        """The gallery of the recognizer that reads this pen."""
        return self.galleries.get(self.directory.recognizers.get(pen, "")) or self.default_gallery

    def session_context(self, pen: str) -> Context:
        """What this pen's sessions are judged against."""
        pool = self.directory.pools.get(pen)
        return Context(self.gallery_for(pen), self.site.policy, pool, transcribe=self.site.settings.publish_text)

    def is_outdated(self) -> bool:
        """Whether the registry has changed, or a gallery has been loaded under a new fit."""
        held = all(self.site.galleries(name).holds(gallery) for name, gallery in self.galleries.items())
        return not held or self.site.store.revision() != self.directory.revision


class RegistryFollower:
    """Keeps `view` up to date, by replacing it whole."""

    def __init__(self, site: Site) -> None:
        for each in _kept_up_to_date(site, _recognizers(site, read_directory(site.store))):
            each.rebuild()
        self.view = RegistryView.read(site)

    def follow(self) -> None:
        """Catch up with the registry."""
        if self.view.is_outdated():
            self.view = RegistryView.read(self.view.site)


class GalleryBuilder:
    """Brings the stored galleries up to date. That is slow after a change of fit, so it has a thread of its own."""

    def __init__(self, view: RegistryView) -> None:
        self._built_at = view.directory.revision

    def rebuild(self, view: RegistryView) -> None:
        """Rebuild what has gone stale, unless a command or another worker is doing so, and load any new fit."""
        if view.directory.revision != self._built_at:
            built = [each.rebuild(wait=False) for each in _kept_up_to_date(view.site, view.galleries)]
            for name in view.galleries:
                view.site.galleries(name).load()
            if all(built):
                self._built_at = view.directory.revision


def _kept_up_to_date(site: Site, recognizers: Iterable[str]) -> Iterator[Galleries]:
    """Those in use and, beside adapted ones, the installed models' own: an erasure brings those back at once."""
    for name in recognizers:
        yield (galleries := site.galleries(name))
        if galleries.toolkit.adaptation:
            yield site.galleries_of(site.installed_toolkit(name))


def _recognizers(site: Site, directory: Directory) -> set[str]:
    return {site.settings.recognizer, *(set(directory.recognizers.values()) & site.plugins.recognizers.keys())}
