"""The accounts that may connect to the broker, as they are stored."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Connection, put
from wid_stream.db.schema import accounts
from wid_stream.logins import Role, login


class Account(NamedTuple):
    """One account, with its password's hash in Mosquitto's form and in NATS's."""

    role: Role
    name: str
    pbkdf2: str
    bcrypt: str
    created_at: float
    revoked_at: float | None = None

    @property
    def login(self) -> str:
        """The user name that the broker knows it by."""
        return login(self.role, self.name)


def read_accounts(registry: Connection) -> list[Account]:
    """Every account, revoked ones included, by role and name."""
    return sorted(Account(*row) for row in registry.execute(accounts.select()))


def names_in_force(registry: Connection, role: Role) -> set[str]:
    """The names of one role's accounts that are not revoked."""
    query = sql.select(accounts.c.name).where(accounts.c.role == role, accounts.c.revoked_at.is_(None))
    return set(registry.scalars(query))


def save_accounts(registry: Connection, new: Sequence[Account]) -> None:
    """Store accounts, replacing any of the same role and name."""
    put(registry, accounts, [each._asdict() for each in new])


def mark_revoked(registry: Connection, role: Role, names: Collection[str]) -> None:
    """End these accounts as of now."""
    one = accounts.update().where(accounts.c.role == role, accounts.c.name == sql.bindparam("ending"))
    registry.execute(one.values(revoked_at=time.time()), [{"ending": name} for name in names])
