"""Opens a data folder's registry.db and journal.db, only if both are there and belong together.

Evidence is deleted when the registry does not know its seat, so a lost or older registry would destroy it. Two numbers
in SQLite's file header guard against that. Both are 0 in a store of schema 0002.

- `user_version` is random, and the same in both files.
- `application_id` tells how far the other file had come when this one was last written. The journal notes the
  registry's revision, and the registry notes the journal's note.
"""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sql
from filelock import FileLock

from wid_stream.db.database import Database
from wid_stream.db.sqlite import SqliteDatabase, connect
from wid_stream.errors import UserError

FILES = REGISTRY, JOURNAL = "registry.db", "journal.db"
UNFINISHED = "pairing.unfinished"  # there while the files are made or paired, so that a crash is not taken for a loss
RESTORE_ADVICE = "move the folder aside, and `wid-stream restore` a backup into a new one"
_PAIR, _NOTED = "PRAGMA user_version", "PRAGMA application_id"
_REVISION = "SELECT coalesce(max(revision), 0) FROM site"


class _Header(NamedTuple):
    pair: int
    noted: int
    revision: int  # only the registry has one


class _PairedFile(SqliteDatabase):
    """One of the two files. As it is written, it notes the number that `progress_of_other` gives."""

    progress_of_other: Callable[[], int] | None = None
    _noted = -1

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        with super().writing() as connection:
            yield connection
            progress = self.progress_of_other() if self.progress_of_other else self._noted
            if progress != self._noted:
                connection.exec_driver_sql(f"PRAGMA application_id={progress}")
        self._noted = progress

    def ask(self, query: str) -> int:
        """The number that a query gives."""
        self._require_same_file()
        with self.engine.connect() as connection:
            return int(connection.exec_driver_sql(query).scalar_one())


def open_pair(folder: Path, accept_loss: bool = False) -> tuple[Database, Database]:
    """The registry and the journal, which are made if the folder has neither."""
    unfinished = folder / UNFINISHED
    with FileLock(folder / "open.lock", mode=0o600):  # the switch to a write-ahead log waits for nobody
        if not unfinished.exists() and _needs_pairing(folder, accept_loss):
            unfinished.touch(mode=0o600)
        pairing = unfinished.exists()
        for name in FILES if pairing else ():
            (folder / name).touch(mode=0o600)
        registry, journal = _PairedFile(folder / REGISTRY), _PairedFile(folder / JOURNAL)
        registry.progress_of_other = lambda: journal.ask(_NOTED)
        journal.progress_of_other = lambda: registry.ask(_REVISION)
        if pairing:
            pair = secrets.randbelow(2**31 - 1) + 1
            for database in (journal, registry):
                with database.writing() as connection:
                    connection.exec_driver_sql(f"PRAGMA user_version={pair}")
            unfinished.unlink()
        return registry, journal


def loss_in(folder: Path) -> str | None:
    """What is lost, if the folder could go on without it. Raises `UserError` if it could not."""
    return _loss(folder, *_read_headers(folder))


def _needs_pairing(folder: Path, accept_loss: bool) -> bool:
    if not any((folder / name).exists() for name in FILES):
        return True
    registry, journal = _read_headers(folder)
    if (loss := _loss(folder, registry, journal)) and not accept_loss:
        raise UserError(loss, "put the right file back, or else `wid-stream accept-loss` goes on without it")
    return bool(loss or not (registry and registry.pair))


def _loss(folder: Path, registry: _Header | None, journal: _Header | None) -> str | None:
    if not registry:
        raise UserError(f"{folder / REGISTRY} is missing or empty", f"put it back, or else {RESTORE_ADVICE}")
    if not journal:
        # Under schema 0002 the journal was made only when it was needed, as by a daemon.
        had_one = registry.pair or any((folder / name).exists() for name in (JOURNAL, "daemon.txt"))
        return f"{folder / JOURNAL} is missing or empty, and all sittings' ink and alerts with it" if had_one else None
    if registry.pair and journal.pair and registry.pair != journal.pair:
        raise UserError(f"the {REGISTRY} and the {JOURNAL} in {folder} are of different stores; put the right one back")
    if registry.pair and (not journal.pair or journal.noted < registry.noted):
        return f"{folder / JOURNAL} is older than {REGISTRY}, so the latest ink and alerts are missing"
    if registry.pair != journal.pair or registry.revision < journal.noted:
        return f"{folder / REGISTRY} is older than {JOURNAL}, so the evidence of later sittings would be deleted"
    return None


def _read_headers(folder: Path) -> tuple[_Header | None, _Header | None]:
    """Each note is read before the number that it is compared with, since another program may be writing both."""
    before, journal, after = (_read_header(folder / name) for name in (REGISTRY, JOURNAL, REGISTRY))
    return before and after and after._replace(noted=before.noted), journal


def _read_header(path: Path) -> _Header | None:
    """None if the file is missing, or has no tables."""
    if not path.exists() or not path.stat().st_size:  # opening an empty file would delete its write-ahead log
        return None
    queries = _PAIR, _NOTED, _REVISION if path.name == REGISTRY else "SELECT 0"
    try:
        with closing(connect(path)) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                return None
            return _Header(*(connection.execute(each).fetchall()[0][0] for each in queries))
    except sqlite3.Error as error:
        raise UserError(f"{path} cannot be opened: {error}", f"if it is damaged, {RESTORE_ADVICE}") from None
