"""Sends the outbox's messages until the broker has surely passed them on."""

import logging
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import paho.mqtt.client as paho

from wid_stream import blobs
from wid_stream.daemon.journal_writer import Committed
from wid_stream.daemon.link import Link, confirmed
from wid_stream.daemon.registry_view import RegistryView
from wid_stream.db.directory import Directory
from wid_stream.db.journal import OutboxMessage
from wid_stream.engine import reports
from wid_stream.wire import Topics

log = logging.getLogger(__name__)

MOST_SENT = 20_000  # well within the 65,535 ids that MQTT has for messages in flight
KEEP_SENT = 3.0  # seconds: a broker that dies may not have passed on what it has just acknowledged


class _Sent(NamedTuple):
    message: OutboxMessage
    receipt: paho.MQTTMessageInfo
    at: float


def pens_copy(verdict: reports.Body, directory: Directory) -> bytes | None:
    """A named verdict as its own pen may see it, if it may."""
    if directory.sitting_is_open:
        return None
    return msgspec.json.encode({key: value for key, value in verdict.items() if key not in ("candidates", "tied")})


class OutboxSender:
    """The outbox's messages in memory, with their names added as they go out. It belongs to the event loop.

    `tell_listeners` is given each pen, leaf and payload that is meant for a pen itself.
    """

    def __init__(self, topics: Topics, tell_listeners: Callable[[str, str, bytes], None]) -> None:
        self._topics, self._tell_listeners = topics, tell_listeners
        self._link: Link | None = None
        self._unsent: deque[OutboxMessage] = deque()
        self._sent: deque[_Sent] = deque()

    def __len__(self) -> int:
        return len(self._unsent) + len(self._sent)

    def publish(self, committed: Committed, link: Link | None, view: RegistryView, now: float) -> list[int]:
        """Send what can be sent. Returns the keys of the messages that are no longer needed."""
        self._unsent += committed.messages
        if link is not self._link:
            self._unsent.extendleft(each.message for each in reversed(self._sent))
            self._sent.clear()
            self._link = link
        if committed.erased:
            self._unsent = deque(each for each in self._unsent if each.stream_id not in committed.erased)
            self._sent = deque(each for each in self._sent if each.message.stream_id not in committed.erased)
        for pen, leaf, payload in committed.replies:
            self._tell_listeners(pen, leaf, payload)
            if link:
                link.send(self._topics.pen(pen, leaf), payload, qos=0)

        done = []
        while link and self._unsent and len(self._sent) < MOST_SENT:
            message = self._unsent.popleft()
            if receipt := self._send(message, link, view):
                self._sent.append(_Sent(message, receipt, now))
            else:
                done.append(message.id)
        while self._sent and self._sent[0].at <= now - KEEP_SENT and confirmed(self._sent[0].receipt):
            done.append(self._sent.popleft().message.id)
        return done

    def acknowledged(self) -> list[int]:
        """The keys of all that the broker has acknowledged, which is enough at a clean stop."""
        return [each.message.id for each in self._sent if confirmed(each.receipt)]

    def _send(self, message: OutboxMessage, link: Link, view: RegistryView) -> paho.MQTTMessageInfo | None:
        try:
            body = reports.named(msgspec.msgpack.decode(message.body), view.directory.names)
        except blobs.DAMAGE:
            log.error("a stored message for %s is damaged, and cannot be sent", message.topic)
            return None
        receipt = link.send(message.topic, msgspec.json.encode(body), qos=1)
        pen, _ = self._topics.split(message.topic)
        if message.topic == self._topics.pen(pen, "writer") and (copy := pens_copy(body, view.directory)):
            self._tell_listeners(pen, "verdict", copy)
            if view.site.settings.tell_pens:
                # At QoS 1 a broker could keep it for the pen until a sitting has opened.
                link.send(self._topics.pen(pen, "verdict"), copy, qos=0)
        return receipt
