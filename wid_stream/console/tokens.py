"""What a token lets a pen do, and whether one that was accepted earlier is still in force."""

import asyncio
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from wid_stream.daemon.status import CONSOLE_PEN
from wid_stream.db import tokens
from wid_stream.db.store import Store
from wid_stream.db.tokens import Token


class Permit(NamedTuple):
    """The right to write as a pen. It lasts until `expires_at`, or until the token numbered `token_id` is revoked."""

    token_id: int
    expires_at: float


def may_write_as(token: Token, pen: str) -> bool:
    """A pad has its one pen, and an administrator one of the console's on each device."""
    return pen.startswith(CONSOLE_PEN) if token.role == "administrator" else pen == token.pen


def permit_for(store: Store, secret: str, pen: str) -> Permit | None:
    """None unless this is the secret of a token in force that may write as this pen."""
    if issued := tokens.verify_for_pen(store, secret):
        return Permit(issued.issuer_id, issued.expires_at) if issued.pen == pen else None
    token = tokens.verify(store, secret)
    return Permit(token.id, inf) if token and may_write_as(token, pen) else None


class Revocations:
    """The revoked tokens, read once for each revision of the registry however many connections ask."""

    def __init__(self, store: Store, revision: Callable[[], int]) -> None:
        self._store, self._revision = store, revision
        self._revoked: frozenset[int] = frozenset()
        self._read_at: int | None = None
        self._reading = asyncio.Lock()

    async def covers(self, token_id: int) -> bool:
        """Whether this token has been revoked."""
        async with self._reading:
            if (revision := self._revision()) != self._read_at:
                self._revoked = await run_in_threadpool(tokens.revoked_keys, self._store)
                self._read_at = revision
        return token_id in self._revoked
