"""Messages that have come from the broker, and are not on disk yet."""

from collections import defaultdict
from collections.abc import Set

from wid_stream.daemon.core import Received
from wid_stream.daemon.link import Link
from wid_stream.wire import LARGEST_MESSAGE

MOST_BYTES, MOST_MESSAGES = 128 * 2**20, 50_000


class Inbox:
    def __init__(self) -> None:
        self.messages: dict[Link, list[Received]] = defaultdict(list)
        self.owed: dict[Link, list[int]] = defaultdict(list)  # the broker's numbers, to be acknowledged
        self.count = self.bytes = 0

    def fill(self, link: Link) -> int:
        """Returns how many messages were dropped without a word, for lack of room."""
        dropped = 0
        for message in link.read():
            if message.qos:
                self.owed[link].append(message.mid)
            if message.topic == link.role.status:
                # In a fleet, the will of whoever had this connection before may come after our greeting.
                if message.payload != b"online" and not message.retain:
                    link.send(message.topic, b"online", qos=1, retain=True)
            elif self.count >= MOST_MESSAGES and not message.qos:
                dropped += 1
            elif not message.retain:
                fits = self.bytes <= MOST_BYTES and self.count < MOST_MESSAGES
                payload = bytes(message.payload[: LARGEST_MESSAGE + 1]) if fits else None  # enough to see its excess
                self.messages[link].append(Received(message.topic, payload))
                self.count, self.bytes = self.count + 1, self.bytes + len(payload or b"")
        return dropped

    def keep(self, partitions: Set[int]) -> None:
        """The broker will give the other partitions' messages to their new worker."""
        for by_link in (self.messages, self.owed):
            for link in [link for link in by_link if link.role.partition not in partitions]:
                del by_link[link]

    def received(self) -> list[Received]:
        return [message for messages in self.messages.values() for message in messages]

    def acknowledge(self) -> None:
        for link, numbers in self.owed.items():
            link.ack(numbers)
