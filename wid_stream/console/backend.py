"""What the routes work with: a site of the console's own, and a view of the daemon beside it."""

import asyncio
import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from wid_stream.console.live import Board
from wid_stream.daemon.service import Service
from wid_stream.db.store import Store
from wid_stream.db.tokens import Token
from wid_stream.site import Site

Result = TypeVar("Result")

FOLLOW_WITHIN, FOLLOW_STEP = 2.0, 0.04  # seconds


class Backend:
    """Blocking work runs in Starlette's threads, so that it never queues ahead of the daemon's in asyncio's."""

    def __init__(self, service: Service) -> None:
        self.service, self.settings = service, service.site.settings
        self.site = service.site.twin()
        self.store = service.site.store
        self.board = Board(service)
        self.closing = asyncio.Event()
        self.reading = asyncio.Semaphore(1)  # ink is read for one request at a time: the verdicts come first
        self._site_in_use = threading.Lock()

    def store_for(self, token: Token) -> Store:
        """The same databases, with this token's name in the audit log."""
        store = copy.copy(self.store)
        store.actor = token.actor
        return store

    @contextmanager
    def site_for(self, token: Token) -> Iterator[Site]:
        """For work on the galleries, which only one thread may use at a time."""
        with self._site_in_use:
            self.site.store.actor = token.actor
            yield self.site

    async def change(self, token: Token, work: Callable[[Store], Result]) -> Result:
        return await self._followed(lambda: work(self.store_for(token)))

    async def change_site(self, token: Token, work: Callable[[Site], Result]) -> Result:
        def locked() -> Result:
            with self.site_for(token) as site:
                result = work(site)
                site.galleries().rebuild()
                return result

        return await self._followed(locked)

    async def read_ink(self, work: Callable[[], Result]) -> Result:
        async with self.reading:
            return await run_in_threadpool(work)

    async def _followed(self, work: Callable[[], Result]) -> Result:
        """Answers once the daemon has caught up, so that the very next stroke meets the change."""
        result, revision = await run_in_threadpool(lambda: (work(), self.store.revision()))
        for _ in range(round(FOLLOW_WITHIN / FOLLOW_STEP)):
            if self.service.core.view.directory.revision >= revision:
                break
            await asyncio.sleep(FOLLOW_STEP)
        return result
