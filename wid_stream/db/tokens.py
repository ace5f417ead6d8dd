"""Access tokens for the console, the API and pens in apps.

Only digests are stored, so a secret is seen once, when it is made.
"""

import hashlib
import secrets
import time
from typing import Literal, NamedTuple, get_args

import sqlalchemy as sql

from wid_stream.db.database import new_key
from wid_stream.db.schema import pen_tokens, tokens
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.wire import topic_id

type Role = Literal["administrator", "invigilator", "pad", "application"]
ROLES: tuple[Role, ...] = get_args(Role.__value__)
LONGEST_LABEL = 100
FIRST_LABEL, FIRST_SECONDS = "first administrator", 3600


class Token(NamedTuple):
    """A lasting token, as it is stored."""

    id: int
    label: str
    role: Role
    pen: str | None
    created_at: float
    revoked_at: float | None
    expires_at: float | None = None  # only the first start's has one, until someone signs in with it

    @property
    def actor(self) -> str:
        """For the audit log. Labels need not be unique, so the number goes with it."""
        return f"{self.label} (token {self.id})"


class PenToken(NamedTuple):
    """A short-lived right to write as one pen. It ends early if the token that issued it is revoked."""

    issuer_id: int
    pen: str
    expires_at: float


_TOKENS = sql.select(*(tokens.c[name] for name in Token._fields))


def draft(label: str, role: str, pen: str | None) -> Token:
    """A token that is checked, but not stored."""
    if not 0 < len(label := label.strip()) <= LONGEST_LABEL or not label.isprintable():
        raise UserError(f"a token needs a label of up to {LONGEST_LABEL} characters, saying whose it is")
    if not (known := next((each for each in ROLES if each == role), None)):
        raise UserError(f"a token's role is one of {', '.join(ROLES)}")
    if (role == "pad") != bool(pen):
        raise UserError("a pad's token needs the pen that it writes as, and the other roles take none")
    return Token(new_key(), label, known, topic_id(pen) if pen else None, time.time(), None)


def create(
    store: Store, label: str, role: str, pen: str | None = None, expires_at: float | None = None
) -> tuple[Token, str]:
    """Store a new lasting token. Returns it and its secret."""
    token, secret = draft(label, role, pen)._replace(expires_at=expires_at), _new_secret()
    with store.editing() as edit:
        edit.connection.execute(tokens.insert(), token._asdict() | {"digest": _digest(secret)})
        edit.record("create token", detail=f"{token.actor}: {role}")
    return token, secret


def first(store: Store) -> str | None:
    """A secret for the first sign-in, if this store has never had an administrator, and none is waiting.

    It is printed, perhaps into a log, so it ends at that sign-in or after an hour. Revoking all tokens brings no other.
    """
    administrators = [each for each in listing(store) if each.role == "administrator"]
    if any(each.expires_at is None or each.revoked_at or each.expires_at > time.time() for each in administrators):
        return None
    return create(store, FIRST_LABEL, "administrator", expires_at=time.time() + FIRST_SECONDS)[1]


def sign_in(store: Store, token: Token, secret: str) -> str | None:
    """The secret for a browser to keep. The first start's is replaced by a lasting one, once: after that, None."""
    if token.expires_at is None:
        return secret
    lasting = _new_secret()
    with store.editing() as edit:
        unused = tokens.update().where(tokens.c.digest == _digest(secret))
        if not edit.connection.execute(unused.values(digest=_digest(lasting), expires_at=None)).rowcount:
            return None
        edit.record("first sign-in", detail=token.actor)
    return lasting


def listing(store: Store) -> list[Token]:
    """Every lasting token, oldest first, revoked ones included."""
    return [Token(*row) for row in store.registry.rows(_TOKENS.order_by(tokens.c.created_at))]


def verify(store: Store, secret: str) -> Token | None:
    """The lasting token with this secret, if it is in force."""
    rows = store.registry.rows(_TOKENS.where(tokens.c.digest == _digest(secret), tokens.c.revoked_at.is_(None)))
    token = Token(*rows[0]) if rows else None
    return None if token and token.expires_at and token.expires_at < time.time() else token


def revoked_keys(store: Store) -> frozenset[int]:
    """The numbers of the tokens that have been revoked."""
    return frozenset(key for (key,) in store.registry.rows(sql.select(tokens.c.id).where(tokens.c.revoked_at > 0)))


def revoke(store: Store, key: int) -> None:
    """End a token, and with it the pen tokens that it issued."""
    if not (token := next((each for each in listing(store) if each.id == key and not each.revoked_at), None)):
        raise UserError(f"no token in force has the number {key}", "`wid-stream tokens list` shows them")
    with store.editing() as edit:
        edit.connection.execute(tokens.update().where(tokens.c.id == key).values(revoked_at=time.time()))
        edit.record("revoke token", detail=token.actor)


def issue_for_pen(store: Store, issuer: Token, pen: str, seconds: float) -> tuple[PenToken, str]:
    """Returns the token and its secret. Pens ask all day, so it takes no revision and no entry in the audit log."""
    now = time.time()
    token, secret = PenToken(issuer.id, topic_id(pen), now + seconds), f"widpen_{secrets.token_urlsafe(32)}"
    with store.registry.writing() as connection:
        connection.execute(pen_tokens.delete().where(pen_tokens.c.expires_at < now))
        connection.execute(pen_tokens.insert(), token._asdict() | {"digest": _digest(secret)})
    return token, secret


def verify_for_pen(store: Store, secret: str) -> PenToken | None:
    """The pen token with this secret, if it is in force."""
    issued = sql.select(*(pen_tokens.c[name] for name in PenToken._fields)).join(tokens)
    in_force = pen_tokens.c.expires_at > time.time(), tokens.c.revoked_at.is_(None)
    rows = store.registry.rows(issued.where(pen_tokens.c.digest == _digest(secret), *in_force))
    return PenToken(*rows[0]) if rows else None


def _new_secret() -> str:
    return f"wid_{secrets.token_urlsafe(32)}"


def _digest(secret: str) -> bytes:
    # 256 random bits cannot be guessed, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret.encode()).digest()
