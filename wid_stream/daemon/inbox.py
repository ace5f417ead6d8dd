"""Messages that have come from pens, and are not on disk yet."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, field

import msgspec
import paho.mqtt.client as paho

from wid_stream.daemon.intake import Received
from wid_stream.daemon.link import Link
from wid_stream.wire import LARGEST_MESSAGE, Topics

MOST_BYTES, MOST_MESSAGES = 128 * 2**20, 50_000
SHARE_BYTES = 2**18  # of one pen in one commit, though at least one message


class _Entry(msgspec.Struct, gc=False):
    partition: int | None
    message: Received | None  # None if only the broker's ack is left to do
    link: Link | None = None  # if the broker awaits an ack, for the message of this number
    number: int = 0


@dataclass
class Batch:
    """The messages for one commit, and the acks that the broker is then due."""

    messages: list[Received] = field(default_factory=list)
    owed: dict[Link, list[int]] = field(default_factory=lambda: defaultdict(list))

    def acknowledge(self) -> None:
        """Tell the broker that the messages are on disk."""
        for link, numbers in self.owed.items():
            link.ack(numbers)


class Inbox:
    """The messages that wait for a commit, in bounded memory. It belongs to the event loop."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._entries: list[_Entry] = []
        self._bytes = 0
        self.dropped = 0  # without a word to their pens, for lack of room

    def fill(self, link: Link, messages: Iterable[paho.MQTTMessage]) -> None:
        """Add what has come on a partition's link."""
        for message in messages:
            topic, ink = message.topic, None
            if topic == link.role.status:
                # In a fleet, the will of whoever had this connection before may come after our greeting.
                if message.payload != b"online" and not message.retain:
                    link.send(topic, b"online", qos=1, retain=True)
            elif not message.retain:
                pen, leaf = self._topics.split(topic)
                ink = self._admit(pen, message.payload, leaf == "ink/json")
            self._append(_Entry(link.role.partition, ink, link if message.qos else None, message.mid))

    def add(self, partition: int, pen: str, payload: bytes) -> None:
        """Add a JSON message that has not come through the broker."""
        self._append(_Entry(partition, self._admit(pen, payload, as_json=True)))

    def take(self, partitions: Set[int]) -> Batch:
        """Remove each pen's share of the messages, so that a large upload holds up no other pen.

        Those of other partitions are dropped: the broker will give them to their new worker.
        """
        batch, entries = Batch(), self._entries
        self._entries, self._bytes = [], 0
        taken: dict[str, int] = defaultdict(int)  # bytes, by pen
        behind: set[Link | None] = set()  # MQTT wants a link's acks in the order of its messages
        for entry in entries:
            if entry.partition not in partitions:
                continue
            if (message := entry.message) and taken[message.pen] >= SHARE_BYTES:
                self._entries.append(entry)
                self._bytes += len(message.payload or b"")
                behind.add(entry.link)
                continue
            if message:
                taken[message.pen] += len(message.payload or b"")
                batch.messages.append(message)
            if entry.link and entry.link in behind:
                self._entries.append(_Entry(entry.partition, None, entry.link, entry.number))
            elif entry.link:
                batch.owed[entry.link].append(entry.number)
        return batch

    def _admit(self, pen: str, payload: bytes | bytearray, as_json: bool) -> Received:
        """The message or, if there is no room, only what is needed to tell its pen so."""
        if self._bytes > MOST_BYTES or len(self._entries) >= MOST_MESSAGES:
            return Received(pen, None)
        kept = bytes(payload[: LARGEST_MESSAGE + 1])  # one byte too many shows that it is too large
        self._bytes += len(kept)
        return Received(pen, kept, as_json)

    def _append(self, entry: _Entry) -> None:
        if entry.link or len(self._entries) < MOST_MESSAGES:
            self._entries.append(entry)
        else:
            self.dropped += 1
