"""Backups: one zip file of the registry and the sittings' evidence. Live sessions are in none."""

import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sql

from wid_stream.db import erasure, schema, sittings
from wid_stream.db.database import copy_rows
from wid_stream.db.pairing import FILES
from wid_stream.db.scratch import scratch_folder
from wid_stream.db.sittings import Sitting
from wid_stream.db.store import Edit, Store
from wid_stream.errors import UserError

EVIDENCE = (schema.evidence, schema.findings, schema.snapshots)
NOT_RESTORED = (schema.site, schema.tokens, schema.pen_tokens, schema.accounts)  # or what was revoked would work again
NEVER_ROLLED_BACK = (schema.erasures, schema.audit)


def back_up(store: Store, target: Path) -> None:
    """Write a backup. The file gets its name only once it is whole and on disk."""
    if target.exists():
        raise UserError(f"{target} exists already; name a new file")
    with store.editing() as edit:
        edit.record("backup")
    with scratch_folder(store.folder) as scratch:
        with closing(Store(scratch)) as copy:
            with store.registry.reading() as old, copy.registry.writing() as new:
                new.execute(schema.site.delete())
                for table in schema.registry.sorted_tables:
                    copy_rows(old, new, table)
            _copy_evidence(store, copy)
        _write_archive(scratch, target)


def check_archive(source: Path) -> None:
    """Refuse a file that is no backup, before a store is made for it or a question is asked."""
    with _archive(source) as archive:
        for name in FILES:
            archive.getinfo(name)


def restore(store: Store, source: Path) -> list[str]:
    """Replace the registry's contents, and return the names of the sittings that had to be closed.

    Erased writers stay erased, no pen is watched or recorded again, and the audit log keeps both histories.
    """
    with scratch_folder(store.folder) as scratch:
        with _archive(source) as archive:
            archive.extractall(scratch, FILES)
        with closing(Store(scratch)) as backup, store.rebuilding:
            with store.editing() as edit, backup.registry.reading() as old:
                _refuse_to_lose_evidence(edit.connection, old)
                closed = {each.id: each for each in sittings.listing(edit.connection) if each.closed_at}
                erasure.erase_former_keys(edit, old)
                _replace_registry(edit, old)
                were_open = _close_sittings(edit, closed, old)
                erasure.remove_erased(edit)
                # Revisions from two histories must not be taken for each other.
                latest = max(edit.revision, backup.revision()) + 1
                edit.connection.execute(schema.site.update().values(revision=latest))
                edit.connection.execute(schema.writers.update().values(changed=latest))
                edit.record("restore")
            _copy_evidence(backup, store)
    erasure.drop_evidence_of_unopened(store)
    erasure.purge_journal(store)
    store.registry.purge_log()
    return were_open


def _replace_registry(edit: Edit, old: sql.Connection) -> None:
    recorded = schema.watches.c.sitting_id.is_(None)
    still_recorded = edit.connection.scalars(sql.select(schema.watches.c.id).where(recorded)).all()
    tables = [table for table in schema.registry.sorted_tables if table not in NOT_RESTORED]
    for table in reversed(tables):
        if table not in NEVER_ROLLED_BACK:
            edit.connection.execute(table.delete())
    for table in tables:
        copy_rows(old, edit.connection, table)
    # A live enrollment that has ended would take the ink of whoever has its pen by now.
    edit.connection.execute(schema.watches.delete().where(recorded, schema.watches.c.id.not_in(still_recorded)))


def _close_sittings(edit: Edit, closed: Mapping[int, Sitting], old: sql.Connection) -> list[str]:
    """An open sitting ends when it really did or, if this store does not know that, when the backup was made."""
    backed_up_at = old.scalar(sql.select(sql.func.max(schema.audit.c.at)))
    were_open = [each for each in sittings.listing(edit.connection) if each.state == "open"]
    for sitting in were_open:
        closed_at = closed[sitting.id].closed_at if sitting.id in closed else backed_up_at
        sittings.save(edit, sitting._replace(closed_at=closed_at))
        sittings.add_history(edit, sitting.id, "close sitting", "on restoring a backup that was made while it was open")
    return [sitting.name for sitting in were_open]


def _write_archive(folder: Path, target: Path) -> None:
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                for name in FILES:
                    archive.write(folder / name, name)
            file.flush()
            os.fsync(file.fileno())
        partial.rename(target)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":  # where a file's name lasts only once its folder is synced
        parent = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)


@contextmanager
def _archive(source: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except zipfile.BadZipFile, KeyError:
        raise UserError(f"{source} is not a whole backup made by `wid-stream backup`") from None


def _refuse_to_lose_evidence(present: sql.Connection, old: sql.Connection) -> None:
    backed_up = sittings.listing(old)
    for sitting in sittings.listing(present):
        if sitting.state == "open" or (sitting.held and sitting not in backed_up):
            raise UserError(
                f"the sitting {sitting.name!r} is open, or under a hold that this backup lacks, and would be lost"
            )


def _copy_evidence(source: Store, target: Store) -> None:
    watches = [key for (key,) in target.registry.rows(sql.select(schema.watches.c.id))]
    with source.journal.reading() as old, target.journal.writing() as new:
        for watch in watches:
            for table in EVIDENCE:
                copy_rows(old, new, table, table.c[0] == watch)
