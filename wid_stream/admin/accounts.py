"""Who may connect to the broker. Only hashes are stored, so a password is seen once, when it is made."""

import hashlib
import secrets
import time
from base64 import b64encode
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import bcrypt
import sqlalchemy as sql

from wid_stream.db.database import put
from wid_stream.db.schema import accounts
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.logins import PROBE, Role, login
from wid_stream.wire import topic_id

# 192 random bits cannot be guessed, so the hashes are as quick as the brokers allow: a whole hall may connect at once.
PBKDF2_ROUNDS, BCRYPT_COST = 101, 4


class Account(NamedTuple):
    role: Role
    name: str
    pbkdf2: str
    bcrypt: str
    created_at: float
    revoked_at: float | None = None

    @property
    def login(self) -> str:
        return login(self.role, self.name)


def listing(store: Store) -> list[Account]:
    return sorted(Account(*row) for row in store.registry.rows(accounts.select()))


def in_force(store: Store) -> list[Account]:
    return [each for each in listing(store) if each.revoked_at is None]


def add(
    store: Store, role: Role, names: Sequence[str], hand_over: Callable[[dict[str, str]], None], renew: bool = False
) -> list[str]:
    """Returns the names that got a password; one that has an account already does so only with `renew`.

    `hand_over` gets the passwords before the commit, so that no account is made whose password was lost.
    """
    for name in names:
        if topic_id(name, role).startswith(PROBE):
            raise UserError(f"ids that begin with {PROBE} are kept for `wid-stream doctor`; choose another")
    with store.registry.reading() as connection:
        taken = _names_in_force(connection, role)
    passwords = {name: f"wid_{secrets.token_urlsafe(24)}" for name in names if renew or name not in taken}
    if not passwords:
        return []
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda name: _account(role, name, passwords[name]), passwords))
    with store.editing() as edit:
        if (_names_in_force(edit.connection, role) - taken) & passwords.keys():
            raise UserError("another command has just added some of these accounts; nothing was changed")
        put(edit.connection, accounts, [each._asdict() for each in made])
        edit.record("add account", detail=f"{role}: {' '.join(passwords)}")
        hand_over(passwords)
    return list(passwords)


def revoke(store: Store, role: Role, names: Sequence[str]) -> None:
    """Revoking twice is no fault, so that a command whose reload failed can be run again."""
    with store.editing() as edit:
        known = set(edit.connection.scalars(sql.select(accounts.c.name).where(accounts.c.role == role)))
        if unknown := [name for name in names if name not in known]:
            raise UserError(
                f"nothing was revoked: no {role} has the account {', '.join(map(repr, unknown[:10]))}; "
                "`wid-stream accounts list` shows them"
            )
        if ending := sorted(_names_in_force(edit.connection, role).intersection(names)):
            one = accounts.update().where(accounts.c.role == role, accounts.c.name == sql.bindparam("ending"))
            edit.connection.execute(one.values(revoked_at=time.time()), [{"ending": name} for name in ending])
            edit.record("revoke account", detail=f"{role}: {' '.join(ending)}")


def _names_in_force(connection: sql.Connection, role: Role) -> set[str]:
    query = sql.select(accounts.c.name).where(accounts.c.role == role, accounts.c.revoked_at.is_(None))
    return set(connection.scalars(query))


def _account(role: Role, name: str, password: str) -> Account:
    salt = secrets.token_bytes(12)
    derived = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, PBKDF2_ROUNDS)
    for_mosquitto = f"$7${PBKDF2_ROUNDS}${b64encode(salt).decode()}${b64encode(derived).decode()}"
    for_nats = bcrypt.hashpw(password.encode(), bcrypt.gensalt(BCRYPT_COST, b"2a")).decode()
    return Account(role, name, for_mosquitto, for_nats, time.time())
