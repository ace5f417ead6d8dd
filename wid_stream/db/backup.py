"""Backups: one zip file of the registry and the sittings' evidence. Live sessions are in none."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sql

from wid_stream.db import erasure, schema
from wid_stream.db.database import copy_rows
from wid_stream.db.store import Store
from wid_stream.errors import UserError

FILES = ("registry.db", "journal.db")
EVIDENCE = (schema.evidence, schema.findings, schema.snapshots)
NOT_RESTORED = (schema.site, schema.tokens, schema.pen_tokens, schema.accounts)  # or what was revoked would work again
NEVER_ROLLED_BACK = (schema.erasures, schema.audit)


def back_up(store: Store, target: Path) -> None:
    if target.exists():
        raise UserError(f"{target} exists already; name a new file")
    with store.editing() as edit:
        edit.record("backup")
    with TemporaryDirectory(dir=store.folder) as scratch:
        with closing(Store(Path(scratch))) as copy:
            with store.registry.reading() as old, copy.registry.writing() as new:
                new.execute(schema.site.delete())
                for table in schema.registry.sorted_tables:
                    copy_rows(old, new, table)
            _copy_evidence(store, copy)
        try:
            with (
                os.fdopen(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file,
                zipfile.ZipFile(file, "w") as archive,
            ):
                for name in FILES:
                    archive.write(Path(scratch, name), name)
        except OSError:
            target.unlink(missing_ok=True)
            raise


def check_archive(source: Path) -> None:
    """So that a wrong file is refused before a store is made for it, or a question asked."""
    with _archive(source) as archive:
        for name in FILES:
            archive.getinfo(name)


def restore(store: Store, source: Path) -> None:
    """Replace the registry's contents. Erased writers stay erased, and the audit log keeps both histories."""
    with TemporaryDirectory(dir=store.folder) as scratch:
        with _archive(source) as archive:
            archive.extractall(scratch, FILES)
        with closing(Store(Path(scratch))) as backup, store.rebuilding:
            with store.editing() as edit, backup.registry.reading() as old:
                _refuse_to_lose_evidence(edit.connection, old)
                tables = [table for table in schema.registry.sorted_tables if table not in NOT_RESTORED]
                for table in reversed(tables):
                    if table not in NEVER_ROLLED_BACK:
                        edit.connection.execute(table.delete())
                for table in tables:
                    copy_rows(old, edit.connection, table)
                erasure.remove_erased(edit)
                # Revisions from two histories must not be taken for each other.
                latest = max(edit.revision, backup.revision()) + 1
                edit.connection.execute(schema.site.update().values(revision=latest))
                edit.connection.execute(schema.writers.update().values(changed=latest))
                edit.record("restore")
            _copy_evidence(backup, store)
    erasure.scrub_journal(store)
    store.registry.purge_log()
    store.journal.purge_log()


@contextmanager
def _archive(source: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except (zipfile.BadZipFile, KeyError):
        raise UserError(f"{source} is not a whole backup made by `wid-stream backup`") from None


def _refuse_to_lose_evidence(present: sql.Connection, old: sql.Connection) -> None:
    sittings = schema.sittings
    live = sittings.c.opened_at.is_not(None) & sittings.c.closed_at.is_(None)
    state = sql.select(sittings.c.name, sittings.c.id, sittings.c.held, sittings.c.closed_at)
    for row in present.execute(state.where(live | sittings.c.held)):
        if row.closed_at is None or row not in old.execute(state).all():
            raise UserError(
                f"the sitting {row.name!r} is open, or under a hold that this backup lacks, and would be lost"
            )


def _copy_evidence(source: Store, target: Store) -> None:
    watches = [key for (key,) in target.registry.rows(sql.select(schema.watches.c.id))]
    with source.journal.reading() as old, target.journal.writing() as new:
        for watch in watches:
            for table in EVIDENCE:
                copy_rows(old, new, table, table.c[0] == watch)
