"""Who may connect to the broker. Only hashes are stored, so a password is seen once, when it is made."""

import hashlib
import secrets
import time
from base64 import b64encode
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import bcrypt

from wid_stream.db.accounts import Account, mark_revoked, names_in_force, read_accounts, save_accounts
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.logins import PROBE, Role
from wid_stream.wire import topic_id

# 192 random bits cannot be guessed, so the hashes are as quick as the brokers allow: a whole hall may connect at once.
PBKDF2_ROUNDS, BCRYPT_COST = 101, 4


def listing(store: Store) -> list[Account]:
    """Every account, revoked ones included."""
    with store.registry.reading() as connection:
        return read_accounts(connection)


def in_force(store: Store) -> list[Account]:
    """The accounts that are not revoked."""
    return [each for each in listing(store) if each.revoked_at is None]


def add(
    store: Store, role: Role, names: Sequence[str], hand_over: Callable[[dict[str, str]], None], renew: bool = False
) -> list[str]:
    """Make accounts, and return the names that got a password. One that has an account does so only with `renew`.

    `hand_over` gets the passwords before the commit, so that no account is made whose password was lost.
    """
    for name in names:
        if topic_id(name, role).startswith(PROBE):
            raise UserError(f"ids that begin with {PROBE} are kept for `wid-stream doctor`; choose another")
    with store.registry.reading() as connection:
        taken = names_in_force(connection, role)
    passwords = {name: f"wid_{secrets.token_urlsafe(24)}" for name in names if renew or name not in taken}
    if not passwords:
        return []
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda name: _account(role, name, passwords[name]), passwords))
    with store.editing() as edit:
        if (names_in_force(edit.connection, role) - taken) & passwords.keys():
            raise UserError("another command has just added some of these accounts; nothing was changed")
        save_accounts(edit.connection, made)
        edit.record("add account", detail=f"{role}: {' '.join(passwords)}")
        hand_over(passwords)
    return list(passwords)


def revoke(store: Store, role: Role, names: Sequence[str]) -> None:
    """End accounts. Revoking twice is no fault, so that a command whose reload failed can be run again."""
    with store.editing() as edit:
        known = {each.name for each in read_accounts(edit.connection) if each.role == role}
        if unknown := [name for name in names if name not in known]:
            raise UserError(
                f"nothing was revoked: no {role} has the account {', '.join(map(repr, unknown[:10]))}; "
                "`wid-stream accounts list` shows them"
            )
        if ending := sorted(names_in_force(edit.connection, role).intersection(names)):
            mark_revoked(edit.connection, role, ending)
            edit.record("revoke account", detail=f"{role}: {' '.join(ending)}")


def _account(role: Role, name: str, password: str) -> Account:
    salt = secrets.token_bytes(12)
    derived = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, PBKDF2_ROUNDS)
    for_mosquitto = f"$7${PBKDF2_ROUNDS}${b64encode(salt).decode()}${b64encode(derived).decode()}"
    for_nats = bcrypt.hashpw(password.encode(), bcrypt.gensalt(BCRYPT_COST, b"2a")).decode()
    return Account(role, name, for_mosquitto, for_nats, time.time())
