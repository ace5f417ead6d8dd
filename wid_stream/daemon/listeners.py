"""Passes acks, errors and verdicts to pens that are connected to the console, and not to the broker."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import msgspec
import paho.mqtt.client as paho

from wid_stream.daemon.link import Link
from wid_stream.daemon.outbox import pens_copy
from wid_stream.db.directory import Directory
from wid_stream.wire import Topics

type Listener = Callable[[str, bytes], None]  # is given `ack`, `error` or `verdict`, and the JSON

LEAVES = ("ack", "error", "writer")


class Listeners:
    """Who listens to which pen. It belongs to the event loop.

    In a fleet another worker may serve the pen. This one then hears its replies through the broker.
    """

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._by_pen: dict[str, list[Listener]] = {}
        self._link: Link | None = None
        self._subscribed: set[str] = set()

    @contextmanager
    def listening(self, pen: str, listener: Listener) -> Iterator[None]:
        """Call the listener with whatever is meant for the pen, while the block lasts."""
        self._by_pen.setdefault(pen, []).append(listener)
        try:
            yield
        finally:
            self._by_pen[pen].remove(listener)
            if not self._by_pen[pen]:
                del self._by_pen[pen]

    def tell(self, pen: str, leaf: str, payload: bytes) -> None:
        """Call the pen's listeners."""
        for listener in list(self._by_pen.get(pen, ())):
            listener(leaf, payload)

    def follow_remote_pens(self, link: Link | None, is_local: Callable[[str], bool]) -> None:
        """Subscribe on the worker's own link to just the pens that have a listener here and a worker elsewhere."""
        if link is not self._link:
            self._link, self._subscribed = link, set()
        if link:
            wanted = {pen for pen in self._by_pen if not is_local(pen)}
            link.change_subscriptions(self._of(wanted - self._subscribed), self._of(self._subscribed - wanted))
            self._subscribed = wanted

    def hear(self, messages: Iterable[paho.MQTTMessage], directory: Directory) -> None:
        """Pass on what has come on the worker's own link."""
        for message in messages:
            pen, leaf = self._topics.split(message.topic)
            if leaf != "writer":
                self.tell(pen, leaf, bytes(message.payload))
            elif copy := pens_copy(msgspec.json.decode(message.payload), directory):
                self.tell(pen, "verdict", copy)

    def _of(self, pens: Iterable[str]) -> list[str]:
        return [self._topics.pen(pen, leaf) for pen in pens for leaf in LEAVES]
