"""Notices another daemon on the same broker and prefix. Two would answer every pen, each with its own verdicts.

The question is a message that no daemon can read, from a pen of our own: every daemon that hears it sends an error.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import closing

import paho.mqtt.client as paho

from wid_stream.client.access import broker_nodes
from wid_stream.daemon.link import Link, LinkError, Role
from wid_stream.errors import UserError
from wid_stream.logins import DAEMON, PROBE
from wid_stream.settings import Settings
from wid_stream.wire import Topics

log = logging.getLogger(__name__)

STATUS_WAIT, ANSWER_WAIT, POLL = 0.2, 3.0, 0.02  # seconds
LOOK_EVERY, ASK_AGAIN = 1.0, 30.0
RIVAL = "another daemon answers the pens on this broker; stop one, or give each its own `prefix`"


class RivalCheck:
    """Asks at the start, and after each time away from the broker, when another daemon may have begun."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._topics = settings, Topics(settings.prefix)
        self._pen = f"{PROBE}-{secrets.token_hex(4)}"
        self._answer_topic, self._answers = self._topics.pen(self._pen, "error"), 0
        self._asking = self._start_was_checked = False
        self.found = False

    async def refuse_to_be_second(self) -> None:
        """Raise `UserError` if a daemon is at work already. Call it before connecting."""
        settings = self._settings
        # With a shared store the one at work is a peer, and the database decides which of us serves.
        if not settings.broker or settings.database:
            return
        node = secrets.choice(broker_nodes(settings))
        # A broker may allow each login one session, and then a further connection would wipe the daemon's backlog.
        if settings.broker_certificate or node.username not in (None, DAEMON):
            return
        role = Role(None, self._pen, (self._topics.status, self._answer_topic), None, durable=False)
        with closing(Link(node.beside_daemon(), role)) as link:
            try:
                await link.begin()
            except LinkError:
                return
            if await _first_message(link, self._topics.status, STATUS_WAIT) == b"online":
                self._ask(link)
                if await _first_message(link, self._answer_topic, ANSWER_WAIT):
                    raise UserError(f"{RIVAL}. This one's data folder is {settings.data}")
        self._start_was_checked = True

    async def keep_checking(self, status_link: Callable[[], Link | None]) -> None:
        """Keep `found` up to date. `status_link` gives the link that speaks on the status topic, while it is up."""
        checked = None
        while self._settings.broker:
            await asyncio.sleep(ASK_AGAIN if self.found else LOOK_EVERY)
            if not (link := status_link()) or (link is checked and not self.found):
                continue
            if checked or not self._start_was_checked:
                await self._check(link)
            checked = link

    def without_answers(self, messages: list[paho.MQTTMessage]) -> list[paho.MQTTMessage]:
        """Count the answers among what has come on a link, and return the rest."""
        if not self._asking:
            return messages
        others = [message for message in messages if message.topic != self._answer_topic]
        self._answers += len(messages) - len(others)
        return others

    async def _check(self, link: Link) -> None:
        """Ask on the daemon's own link, where its own answer is one."""
        self._answers, self._asking = 0, True
        link.change_subscriptions([self._answer_topic], [])
        self._ask(link)
        for _ in range(round(ANSWER_WAIT / POLL)):
            if self._answers > 1:
                break
            await asyncio.sleep(POLL)
        found = self._answers > 1
        link.change_subscriptions([], [self._answer_topic])
        if found and not self.found:
            log.error(RIVAL)
        if self.found and not found:  # it said `offline` as it went
            link.send(self._topics.status, b"online", qos=1, retain=True)
        self.found = found
        await asyncio.sleep(LOOK_EVERY)  # for answers that were on their way
        self._asking = False

    def _ask(self, link: Link) -> None:
        link.send(self._topics.pen(self._pen, "ink"), b"?", qos=0)


async def _first_message(link: Link, topic: str, seconds: float) -> bytes | None:
    for _ in range(round(seconds / POLL)):
        for message in link.read():
            if message.topic == topic:
                return bytes(message.payload)
        await asyncio.sleep(POLL)
    return None
