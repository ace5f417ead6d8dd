"""Sends the outbox's mail until the broker has surely passed it on."""

import time
from collections import deque

import paho.mqtt.client as paho

from wid_stream.daemon.core import Core, Stored
from wid_stream.daemon.link import Link, confirmed
from wid_stream.db.journal import OutboxMessage

MOST_SENT = 20_000  # well within the 65,535 ids that MQTT has for messages in flight
# A broker that dies may not have passed on what it just acknowledged, so mail is kept a little longer.
KEEP_SENT = 3.0


class OutboxSender:
    def __init__(self, core: Core) -> None:
        self.core = core
        self._link: Link | None = None
        self._unsent: deque[OutboxMessage] = deque()
        self._sent: deque[tuple[OutboxMessage, paho.MQTTMessageInfo, float]] = deque()

    def __len__(self) -> int:
        return len(self._unsent) + len(self._sent)

    def publish(self, stored: Stored, link: Link | None) -> None:
        self._unsent += stored.mail
        if link is not self._link:
            self._unsent.extendleft(mail for mail, _, _ in reversed(self._sent))
            self._sent.clear()
            self._link = link
        if not link:
            return
        for topic, payload in stored.replies:
            link.send(topic, payload, qos=0)
        now = time.monotonic()
        while self._unsent and len(self._sent) < MOST_SENT:
            mail = self._unsent.popleft()
            message, *for_the_pen = self.core.render(mail)
            self._sent.append((mail, link.send(*message, qos=1), now))
            for copy in for_the_pen:
                link.send(*copy, qos=0)  # or a broker could keep it for the pen until a sitting has opened
        while self._sent and self._sent[0][2] < now - KEEP_SENT and confirmed(self._sent[0][1]):
            self.core.delivered([self._sent.popleft()[0].id])

    def finish(self) -> None:
        self.core.delivered(mail.id for mail, sent, _ in self._sent if confirmed(sent))
