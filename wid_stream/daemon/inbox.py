"""Messages that have come from pens, and are not on disk yet."""

from collections import defaultdict
from collections.abc import Iterable, Set

import paho.mqtt.client as paho

from wid_stream.daemon.intake import Received
from wid_stream.daemon.link import Link
from wid_stream.wire import LARGEST_MESSAGE, Topics

MOST_BYTES, MOST_MESSAGES = 128 * 2**20, 50_000


class Inbox:
    """The messages for one commit, in bounded memory. It belongs to the event loop."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._messages: dict[int | None, list[Received]] = defaultdict(list)  # by partition
        self._owed: dict[Link, list[int]] = defaultdict(list)  # the broker's numbers, to be acknowledged
        self._count = self._bytes = 0
        self.dropped = 0  # without a word to their pens, for lack of room

    def fill(self, link: Link, messages: Iterable[paho.MQTTMessage]) -> None:
        """Add what has come on a partition's link."""
        for message in messages:
            topic = message.topic
            if message.qos:
                self._owed[link].append(message.mid)
            if topic == link.role.status:
                # In a fleet, the will of whoever had this connection before may come after our greeting.
                if message.payload != b"online" and not message.retain:
                    link.send(topic, b"online", qos=1, retain=True)
            elif not message.retain:
                pen, leaf = self._topics.split(topic)
                self.add(link.role.partition, Received(pen, message.payload, leaf == "ink/json"), bool(message.qos))

    def add(self, partition: int | None, message: Received, must_answer: bool = False) -> None:
        """Add one message or, if there is no room, only what is needed to tell its pen so."""
        if self._count >= MOST_MESSAGES and not must_answer:
            self.dropped += 1
            return
        fits = self._bytes <= MOST_BYTES and self._count < MOST_MESSAGES
        # One byte too many is enough to see that it is too large.
        payload = bytes(message.payload[: LARGEST_MESSAGE + 1]) if fits and message.payload is not None else None
        self._messages[partition].append(Received(message.pen, payload, message.as_json))
        self._count += 1
        self._bytes += len(payload or b"")

    def received(self, partitions: Set[int]) -> list[Received]:
        """The messages of these partitions. The broker will give the others to their new worker."""
        return [message for partition in partitions for message in self._messages.get(partition, ())]

    def acknowledge(self, partitions: Set[int]) -> None:
        """Tell the broker that these partitions' messages are on disk."""
        for link, numbers in self._owed.items():
            if link.role.partition in partitions:
                link.ack(numbers)
