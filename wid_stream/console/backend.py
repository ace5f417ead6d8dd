"""What the routes work with: the site, and a view of the daemon beside it."""

import asyncio
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool

from wid_stream.console.live import Board
from wid_stream.console.tokens import Revocations
from wid_stream.console.web_pens import WebPens
from wid_stream.daemon.port import DaemonPort
from wid_stream.db.tokens import Token
from wid_stream.site import Site

FOLLOW_WITHIN, FOLLOW_STEP = 2.0, 0.04  # seconds


class Backend:
    """Blocking work runs in Starlette's threads, so that it never queues ahead of the daemon's in asyncio's."""

    def __init__(self, daemon: DaemonPort) -> None:
        self.daemon, self.site = daemon, daemon.site
        self.settings, self.store = daemon.site.settings, daemon.site.store
        self.board = Board(daemon)
        self.revocations = Revocations(self.store, lambda: self.board.directory.revision)
        self.pens = WebPens(daemon, self.store, self.revocations)
        self.closing = asyncio.Event()
        self.reading = asyncio.Semaphore(1)  # ink is read for one request at a time: the verdicts come first

    def site_of(self, token: Token) -> Site:
        """The site, with this token's name in the audit log."""
        return self.site.acting_as(token.actor)

    async def change[Result](self, token: Token, work: Callable[[Site], Result]) -> Result:
        """Run a use case that changes the store, as this token."""
        return await self._followed(lambda: work(self.site_of(token)))

    async def read_ink[Result](self, work: Callable[[], Result]) -> Result:
        async with self.reading:
            return await run_in_threadpool(work)

    async def _followed[Result](self, work: Callable[[], Result]) -> Result:
        """Answers once the daemon has caught up, so that the very next stroke meets the change."""
        result, revision = await run_in_threadpool(lambda: (work(), self.store.revision()))
        for _ in range(round(FOLLOW_WITHIN / FOLLOW_STEP)):
            if self.daemon.view.directory.revision >= revision:
                break
            await asyncio.sleep(FOLLOW_STEP)
        return result
