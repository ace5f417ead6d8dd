"""Notices another daemon on the same broker and prefix. Two would answer every pen, each with its own verdicts.

The test is a message that no daemon can read, from a pen of our own: every daemon that hears it sends an error.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import closing

from wid_stream.client.access import broker_nodes
from wid_stream.daemon.link import Link, LinkError, Role
from wid_stream.errors import UserError
from wid_stream.logins import PROBE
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
        self._start_was_checked = False
        self.found = False

    async def refuse_to_be_second(self) -> None:
        """Raise `UserError` if a daemon is at work already. Call it before connecting."""
        # With a shared store the one at work is a peer, and the database decides which of us serves.
        if self._settings.broker and not self._settings.database:
            answers = await self._count_answers(enough=1)
            if answers:
                raise UserError(f"{RIVAL}. This one's data folder is {self._settings.data}")
            self._start_was_checked = answers is not None

    async def keep_checking(self, status_link: Callable[[], Link | None]) -> None:
        """Keep `found` up to date. `status_link` gives the link that speaks on the status topic, while it is up."""
        checked = None
        while self._settings.broker:
            await asyncio.sleep(ASK_AGAIN if self.found else LOOK_EVERY)
            if not (link := status_link()) or (link is checked and not self.found):
                continue
            if checked or not self._start_was_checked:
                self._note(await self._count_answers(enough=2), link)
            checked = link

    def _note(self, answers: int | None, link: Link) -> None:
        found = self.found if answers is None else answers > 1
        if found and not self.found:
            log.error(RIVAL)
        if self.found and not found:  # it said `offline` as it went
            link.send(self._topics.status, b"online", qos=1, retain=True)
        self.found = found

    async def _count_answers(self, enough: int) -> int | None:
        """None if the broker cannot be asked."""
        pen = f"{PROBE}-{secrets.token_hex(4)}"
        status, errors = self._topics.status, self._topics.pen(pen, "error")
        node = secrets.choice(broker_nodes(self._settings)).beside_daemon()
        with closing(Link(node, Role(None, pen, (status, errors), None, durable=False))) as link:
            try:
                await link.begin()
            except LinkError:
                return None
            if await _hear(link, status, 1, STATUS_WAIT) != [b"online"] and enough == 1:
                return 0
            link.send(self._topics.pen(pen, "ink"), b"", qos=0)
            return len(await _hear(link, errors, enough, ANSWER_WAIT))


async def _hear(link: Link, topic: str, enough: int, seconds: float) -> list[bytes]:
    heard: list[bytes] = []
    for _ in range(round(seconds / POLL)):
        heard += [message.payload for message in link.read() if message.topic == topic]
        if len(heard) >= enough:
            break
        await asyncio.sleep(POLL)
    return heard
