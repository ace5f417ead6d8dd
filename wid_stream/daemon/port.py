"""All that the console may do with the daemon beside it."""

from contextlib import AbstractContextManager
from typing import Protocol

from wid_stream.daemon.listeners import Listener
from wid_stream.daemon.registry_view import RegistryView
from wid_stream.daemon.status import WorkerStatus
from wid_stream.site import Site


class DaemonPort(Protocol):
    """The daemon as the console sees it. Only `site` and `view` may be used off the event loop."""

    site: Site
    cut_off: set[str]  # pens whose connection to the console has broken: their silence is not idleness

    @property
    def view(self) -> RegistryView:
        """The registry as the daemon sees it. It never changes."""

    @property
    def status(self) -> WorkerStatus:
        """This worker's health, sessions and watches, as of its last commit. It never changes, and is cheap."""

    def submit_ink(self, pen: str, payload: bytes) -> None:
        """Take a JSON ink message as from this pen, without waiting. Only an ack says that it was stored."""

    def listen(self, pen: str, listener: Listener) -> AbstractContextManager[None]:
        """Call the listener with the pen's acks, errors and own verdicts, while the block lasts."""

    def metrics_text(self) -> bytes:
        """The metrics, in Prometheus's text format."""
