"""What the analyst judges each stream against."""

from typing import NamedTuple

from wid_stream import blobs
from wid_stream.daemon.registry_view import RegistryView
from wid_stream.engine.context import Context
from wid_stream.errors import UserError
from wid_stream.exams.pins import pinned_context

NOBODY = 0  # no writer has this key


class Claim(NamedTuple):
    """Whose a watch's ink should be, and what it is judged with."""

    writer: int
    context: Context


class Contexts:
    """The contexts under one view of the registry. Each sitting's is loaded at first need."""

    def __init__(self, view: RegistryView) -> None:
        self.view = view
        self._of_sessions: dict[tuple[str | None, frozenset[int] | None], Context] = {}
        self._pinned: dict[int, Context | str] = {}

    def for_session(self, pen: str) -> Context:
        """What this pen's sessions are judged against."""
        directory = self.view.directory
        alike = directory.recognizers.get(pen), directory.pools.get(pen)
        if alike not in self._of_sessions:
            self._of_sessions[alike] = self.view.session_context(pen)
        return self._of_sessions[alike]

    def pinned(self, sitting: int) -> Context | str:
        """What a sitting pinned, or why that cannot be loaded."""
        if sitting not in self._pinned:
            self._pinned[sitting] = self._load(sitting)
        return self._pinned[sitting]

    def for_seat(self, watch: int, sitting: int) -> Claim:
        """The candidate, and what the sitting pinned. Raises `UserError` if the seat cannot be judged."""
        if isinstance(context := self.pinned(sitting), str):
            raise UserError(context)
        return Claim(self.view.directory.watches[watch].writer, context)

    def for_enrollment(self) -> Claim:
        """A claim with no profile behind it, and nobody who could be named."""
        return Claim(NOBODY, Context(self.view.default_gallery, self.view.site.policy, frozenset()))

    def _load(self, sitting: int) -> Context | str:
        try:
            return pinned_context(self.view.site, sitting)
        except UserError as error:
            return str(error)
        except blobs.DAMAGE:
            return "what its sitting pinned is damaged"
