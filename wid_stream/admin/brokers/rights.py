"""What each kind of account may write and read, as MQTT topics. Both brokers' rules are made from these."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wid_stream.db.accounts import Account
from wid_stream.logins import PROBE, SPARES, login
from wid_stream.wire import INK_LEAVES, Topics, partition_of

PEN_LEAVES = ("ack", "error", "verdict")
CONSUMER_LEAVES = (*PEN_LEAVES, "writer", "text")


class Rights(NamedTuple):
    """The topics that a login may publish on, and those that it may subscribe to."""

    write: list[str]
    read: list[str]


class User(NamedTuple):
    """One login at the broker. The daemon's account has several."""

    login: str
    account: Account
    rights: Rights


def pen_rights(topics: Topics, pen: str, partitions: int | None = None) -> Rights:
    """A pen's own topics. NATS checks an ink topic after it has moved it to its partition."""
    ink = [
        topics.partition(partition_of(pen, partitions), pen, leaf) if partitions else topics.pen(pen, leaf)
        for leaf in INK_LEAVES
    ]
    return Rights(ink, [*(topics.pen(pen, leaf) for leaf in PEN_LEAVES), topics.status])


def consumer_rights(topics: Topics) -> Rights:
    """Every result, and no ink but what is routed."""
    shared = [topics.alerts, topics.status, topics.worker("+"), f"{topics.prefix}/routes/#"]
    return Rights([], [*(topics.pen("+", leaf) for leaf in CONSUMER_LEAVES), *shared])


def versioned_login(accounts: Sequence[Account]) -> str:
    """A login that changes with the accounts, by which `doctor` tells whether a node has loaded them."""
    return login("daemon", hashlib.sha256("".join(each.pbkdf2 for each in accounts).encode()).hexdigest()[:16])


def users(accounts: Sequence[Account], topics: Topics, partitions: int | None) -> Iterator[User]:
    """The logins that the broker must know for these accounts."""
    everything = [f"{topics.prefix}/#"]
    for account in accounts:
        if account.role == "pen":
            yield User(account.login, account, pen_rights(topics, account.name, partitions))
        elif account.role == "consumer":
            yield User(account.login, account, consumer_rights(topics))
        else:
            yield from (User(name, account, Rights(everything, everything)) for name in (account.login, *SPARES))
            yield User(versioned_login(accounts), account, Rights([], []))
            yield from users([account._replace(role="pen", name=PROBE)], topics, partitions)
