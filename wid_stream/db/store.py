"""The registry and the journal, in the data folder or in PostgreSQL, and the revision that daemons follow."""

import copy
import getpass
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import sqlalchemy as sql
from filelock import FileLock, Timeout

from wid_stream.db import postgres, schema, scratch
from wid_stream.db.database import Database, cause_of, new_key
from wid_stream.db.pairing import FILES, UNFINISHED, open_pair
from wid_stream.errors import UserError
from wid_stream.settings import Settings

# How the names of the files in a data folder begin.
OWN_FILES = (
    "settings.toml",
    "registry.",
    "journal.",
    "open.lock",
    "rebuild.lock",
    "daemon.",
    "hang.",
    "reading.",
    "embedded-password",
    "scratch.",
    UNFINISHED,
)


@dataclass(frozen=True)
class Edit:
    """One transaction on the registry, under a revision of its own."""

    connection: sql.Connection
    revision: int
    actor: str

    def record(self, action: str, writer: int | None = None, detail: str = "") -> None:
        """Add to the audit log. `detail` must hold no writer's name, since the log outlives an erasure."""
        entry = {"at": time.time(), "actor": self.actor, "action": action, "writer_id": writer, "detail": detail}
        self.connection.execute(schema.audit.insert(), entry | {"id": new_key()})


class Store:
    """A site's two databases. `actor` is who the audit log says acted: by default the user who runs the program."""

    def __init__(self, folder: Path, actor: str | None = None, shared: sql.Engine | None = None) -> None:
        self.folder, self.actor, self.shared = folder, actor or system_user(), shared
        self.registry: Database
        self.journal: Database
        if shared:  # first, so that a server that is down leaves no folder behind
            self.registry, self.journal = (postgres.PostgresDatabase(shared, part) for part in ("registry", "journal"))
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder that others use too, such as /tmp, is not ours to close. The files are private anyway.
            if folder.stat().st_mode & 0o077 and all(path.name.startswith(OWN_FILES) for path in folder.iterdir()):
                folder.chmod(0o700)
            if not shared:
                self.registry, self.journal = open_pair(folder)
            self.remove_leftovers()
        except OSError as error:
            raise UserError(f"the data folder {folder} cannot be used: {error.strerror}") from None
        self._give_an_id()
        self.rebuilding = postgres.RebuildingLock(shared) if shared else FileLock(folder / "rebuild.lock", mode=0o600)

    @classmethod
    def of(cls, settings: Settings) -> Store:
        """The store that the settings name, which is made if there is none."""
        if not settings.database:
            return cls(settings.data)
        if has_files(settings.data):
            raise UserError(f"{settings.data} holds a SQLite store; `wid-stream move-store` moves it into the database")
        return cls(settings.data, shared=postgres.connect(settings))

    def acting_as(self, actor: str) -> Self:
        """The same databases, with another name in the audit log."""
        view = copy.copy(self)
        view.actor = actor
        return view

    @cached_property
    def id(self) -> str:
        """Random, and the same for as long as the store lasts."""
        return str(self.registry.rows(sql.select(schema.site))[0].id)

    def revision(self) -> int:
        """A number that every edit of the registry raises."""
        return int(self.registry.rows(sql.select(schema.site))[0].revision)

    @contextmanager
    def editing(self) -> Iterator[Edit]:
        """A transaction that changes the registry, and so raises its revision."""
        with self.registry.writing() as connection:
            connection.execute(schema.site.update().values(revision=schema.site.c.revision + 1))
            yield Edit(connection, connection.execute(sql.select(schema.site.c.revision)).scalar_one(), self.actor)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """The lock of the one daemon that may use this folder."""
        holder = self.folder / "daemon.txt"
        try:
            lock = FileLock(self.folder / "daemon.lock", mode=0o600).acquire(blocking=False)
        except Timeout:
            raise UserError(f"a daemon already serves {self.folder}: {holder.read_text()}") from None
        with lock:
            holder.write_text(f"process {os.getpid()} on {socket.gethostname()}")
            yield

    def remove_leftovers(self) -> None:
        """Delete the copies of the store that killed backups and restores have left in its folder."""
        scratch.remove_leftovers(self.folder)

    def close(self) -> None:
        """Close both databases."""
        self.registry.close()
        self.journal.close()

    def _give_an_id(self) -> None:
        if not self.registry.rows(sql.select(schema.site)):
            with self.registry.writing() as connection:
                if not connection.scalar(sql.select(schema.site)):
                    connection.execute(schema.site.insert(), {"id": secrets.token_hex(8), "revision": 0})


def has_files(folder: Path) -> bool:
    """Whether a folder holds a SQLite store, or what is left of one."""
    return any((folder / name).exists() for name in FILES)


def accept_loss(folder: Path, loss: str) -> None:
    """Pair a folder's files as they are, and record the `loss` that `loss_in` found."""
    for database in open_pair(folder, accept_loss=True):
        database.close()
    with closing(Store(folder)) as store, store.editing() as edit:
        edit.record("accept loss", detail=loss)


def absence(settings: Settings) -> str | None:
    """A sentence that says where there is no store, or None if there is one. Opening one would make one."""
    if has_files(settings.data):
        return None
    if settings.data.exists() and not settings.data.is_dir():
        raise UserError(f"the data folder {settings.data} cannot be used: it is a file")
    if not settings.database:
        return f"{settings.data} holds no store"
    engine = postgres.connect(settings)
    name = f"the database {engine.url.database}"
    try:
        return None if sql.inspect(engine).has_table("registry_version") else f"{name} holds no store"
    except sql.exc.DBAPIError as error:
        raise UserError(f"{name} cannot be opened: {cause_of(error)}") from None
    finally:
        engine.dispose()


def system_user() -> str:
    """The name of whoever runs the program."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except KeyError, OSError:  # a container may run under a number that has no name
        return f"user {os.getuid()}"
