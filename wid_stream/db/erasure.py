"""Erasing a writer, and letting go of ink whose time is up."""

import hashlib
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sql

from wid_stream.db import adaptations, feed, schema, writers
from wid_stream.db.database import put
from wid_stream.db.derived import drop_fits_of_erased_writers
from wid_stream.db.schema import authors, evidence, outbox, relays, sessions, sittings, snapshots, strokes, watches
from wid_stream.db.sittings import record_erasure
from wid_stream.db.store import Edit, Store
from wid_stream.errors import UserError

DAY = 86_400
REMEMBER_SESSIONS = 30 * DAY  # ids and counts only, so that a repeat is known for one
KEEP_UNCONFIRMED = DAY
KEEP_SURVEYS = 600
LONGEST_TURN = 0.1  # seconds, after which a writer that waits for SQLite has tried again


def erase(store: Store, name: str, override_hold: bool = False) -> None:
    """Remove the writer and all that was made from their ink. The caller rebuilds the gallery's fit."""
    with erasing(store) as edit:
        writer = writers.key_of(edit.connection, name)
        holds = sql.select(sittings.c.name).join(watches).where(watches.c.writer_id == writer, sittings.c.held)
        if (held := edit.connection.scalars(holds).all()) and not override_hold:
            raise UserError(
                f"{name!r} figures in evidence under a hold, in {', '.join(map(repr, held))}; "
                "release the hold, or erase that evidence too",
                "--override-hold does that",
            )
        erase_writers(edit, [writer], "overrode a hold" if held else "")


def erase_writers(edit: Edit, keys: Collection[int], detail: str) -> None:
    """Erase these writers, hold or no hold, within `erasing`. `detail` is for the audit log."""
    for writer in keys:
        merged = edit.connection.scalars(sql.select(schema.aliases.c.id).where(schema.aliases.c.writer_id == writer))
        name = writers.name_of(edit.connection, writer)
        _note_erased(edit, [writer, *merged.all()], _name_digest(name) if name else None)
        record_erasure(edit, writer)
        edit.record("erase", writer, detail)
    remove_erased(edit)


@contextmanager
def erasing(store: Store) -> Iterator[Edit]:
    """A transaction in which writers are erased. Afterwards, their traces go from the journal and the logs."""
    with store.rebuilding, store.editing() as edit:
        yield edit
    purge_journal(store)
    store.registry.purge_log()
    store.remove_leftovers()


def erase_former_keys(edit: Edit, backup: sql.Connection) -> None:
    """Count as erased the writers in a backup whose name was erased after it, under whatever key they had by then."""
    erasures = schema.erasures
    known_to_backup = set(backup.scalars(sql.select(erasures.c.id)))
    present = edit.connection.execute(sql.select(erasures.c.id, erasures.c.name_digest))
    if later := {digest for key, digest in present if digest and key not in known_to_backup}:
        for key, name in backup.execute(sql.select(schema.writers.c.id, schema.writers.c.name)).all():
            if _name_digest(name) in later:
                _note_erased(edit, [key], None)


def _note_erased(edit: Edit, keys: Collection[int], name_digest: bytes | None) -> None:
    rows = [{"id": key, "at": time.time(), "name_digest": name_digest} for key in keys]
    put(edit.connection, schema.erasures, rows, replacing=False)


def _name_digest(name: str) -> bytes:
    """The salt is fixed, since it must be the same in every store that a backup reaches."""
    return hashlib.pbkdf2_hmac("sha256", name.encode(), b"wid-stream erasure", 1000)


def remove_erased(edit: Edit) -> None:
    removal = schema.writers.delete().where(schema.writers.c.id.in_(sql.select(schema.erasures.c.id)))
    if edit.connection.execute(removal).rowcount:
        adaptations.drop_those_of_the_erased(edit)
        drop_fits_of_erased_writers(edit.connection)


def drop_bare_names(edit: Edit) -> None:
    """A candidate who never enrolled is known only for as long as something needs the name."""
    uses = (schema.samples, watches, schema.memberships, schema.aliases)
    unused = (~sql.exists().where(table.c.writer_id == schema.writers.c.id) for table in uses)
    bare = schema.writers.c.route.is_(None), schema.writers.c.listed.is_(None)
    edit.connection.execute(schema.writers.delete().where(*bare, *unused))


def scrub_journal(store: Store) -> None:
    """Delete erased writers' live ink, and evidence whose watch is gone."""
    with store.journal.reading() as connection:
        gone = _gone_watches(store, connection)
    # A large sitting takes many seconds to delete, so the daemon gets its turn to commit after every seat.
    for watch in gone:
        began = time.monotonic()
        with store.journal.writing() as connection:
            _drop_evidence(connection, [watch])
        time.sleep(min(time.monotonic() - began, LONGEST_TURN))
    with store.journal.writing() as connection:
        scrub(store, connection)


def purge_journal(store: Store) -> None:
    """`scrub_journal`, and then empty the write-ahead log, which still holds what was deleted."""
    scrub_journal(store)
    store.journal.purge_log()


def scrub(store: Store, journal: sql.Connection, for_good: Callable[[str], bool] = lambda pen: False) -> list[int]:
    """Returns the sessions that held erased writers' ink.

    Only a pen's own daemon can scrub its sessions `for_good`, since it alone knows when it has let go of its copy.
    """
    written = sql.select(authors, sessions.c.pen).join(sessions, sessions.c.id == authors.c.session_id)
    known = journal.execute(written).all()
    erased = {key for (key,) in store.registry.rows(sql.select(schema.erasures.c.id))}
    touched = {session: pen for session, writer, pen in known if writer in erased}
    feed.erase(journal, erased)
    if touched:
        journal.execute(strokes.update().where(strokes.c.session_id.in_(touched)).values(ink=None))
        journal.execute(snapshots.update().where(snapshots.c.stream_id.in_(touched)).values(content=None))
        journal.execute(outbox.delete().where(outbox.c.stream_id.in_(touched)))
        done = [session for session, pen in touched.items() if for_good(pen)]
        journal.execute(authors.delete().where(authors.c.session_id.in_(done), authors.c.writer_id.in_(erased)))
    if gone := _gone_watches(store, journal):
        _drop_evidence(journal, gone)
    return list(touched)


def drop_evidence_of_unopened(store: Store) -> None:
    """Delete the evidence of sittings that a restore has made planned again, or it would count when they open."""
    planned = store.registry.rows(sql.select(watches.c.id).join(sittings).where(sittings.c.opened_at.is_(None)))
    with store.journal.writing() as connection:
        _drop_evidence(connection, [key for (key,) in planned])


def _drop_evidence(journal: sql.Connection, keys: Collection[int]) -> None:
    alerted = sql.select(schema.findings.c.watch_id).where(schema.findings.c.watch_id.in_(keys))
    if pens := journal.scalars(sql.select(evidence.c.pen).where(evidence.c.watch_id.in_(alerted)).distinct()).all():
        feed.erase_alerts(journal, keys, pens)
    for table in (evidence, relays, schema.activities, schema.findings):
        journal.execute(table.delete().where(table.c.watch_id.in_(keys)))
    journal.execute(snapshots.delete().where(snapshots.c.stream_id.in_(keys)))
    journal.execute(strokes.update().where(strokes.c.watch_id.in_(keys)).values(ink=None))


def _gone_watches(store: Store, journal: sql.Connection) -> set[int]:
    # The journal is read first, so that a watch that begins meanwhile is not taken for one that is gone.
    kept = _watches_with_evidence().union(sql.select(relays.c.watch_id), sql.select(schema.activities.c.watch_id))
    return set(journal.scalars(kept)) - {key for (key,) in store.registry.rows(sql.select(watches.c.id))}


def _watches_with_evidence() -> sql.Select[int]:
    """It steps from one watch to the next along the index, where DISTINCT would visit every stroke."""
    lowest = sql.select(sql.func.min(evidence.c.watch_id).label("watch_id"))
    found = lowest.cte(recursive=True)
    following = lowest.where(evidence.c.watch_id > found.c.watch_id).scalar_subquery()
    found = found.union_all(sql.select(following).where(found.c.watch_id.is_not(None)))
    return sql.select(found.c.watch_id).where(found.c.watch_id.is_not(None))


# While the outbox holds some of a session's ink, an erasure must be able to tell whose it is.
_NOTHING_TO_SEND = authors.c.session_id.not_in(sql.select(outbox.c.stream_id).where(outbox.c.stream_id.is_not(None)))


def drop_ink(connection: sql.Connection, keys: Collection[int]) -> None:
    """Of these sessions, only ids and counts remain."""
    if keys:
        connection.execute(strokes.delete().where(strokes.c.session_id.in_(keys)))
        connection.execute(authors.delete().where(authors.c.session_id.in_(keys), _NOTHING_TO_SEND))
        connection.execute(sessions.update().where(sessions.c.id.in_(keys)).values(holds_ink=False))


def expire(store: Store, now: float, keep_idle_ink: float) -> None:
    with store.journal.writing() as connection:
        idle = sql.select(sessions.c.id).where(sessions.c.resting).limit(2000)
        idle = idle.with_for_update(skip_locked=True)  # a worker may be waking one this very moment
        due = idle.where(sessions.c.holds_ink, sessions.c.active_at < now - keep_idle_ink)
        drop_ink(connection, connection.scalars(due).all())
        emptied = sql.exists().where(sessions.c.id == authors.c.session_id, ~sessions.c.holds_ink)
        connection.execute(authors.delete().where(emptied, _NOTHING_TO_SEND))
        old = idle.where(~sessions.c.holds_ink, sessions.c.active_at < now - REMEMBER_SESSIONS)
        forgotten = connection.scalars(old).all()
        connection.execute(snapshots.delete().where(snapshots.c.stream_id.in_(forgotten)))
        connection.execute(sessions.delete().where(sessions.c.id.in_(forgotten)))
        connection.execute(schema.surveys.delete().where(schema.surveys.c.at < now - KEEP_SURVEYS))
    expire_evidence(store, now)
    with suppress(UserError):  # another connection is reading, and the next call will do it
        store.journal.purge_log(patience=0)


def expire_evidence(store: Store, now: float) -> None:
    over = sql.select(sittings.c.id, sittings.c.name).where(
        ~sittings.c.held, sittings.c.closed_at + sittings.c.keep_days * DAY < now
    )
    stale = sql.select(watches.c.id).join(schema.placements)
    stale = stale.where(watches.c.sitting_id.is_(None), schema.placements.c.since < now - KEEP_UNCONFIRMED)
    if store.registry.rows(over) or store.registry.rows(stale):
        with store.editing() as edit:
            for key, name in edit.connection.execute(over).all():
                edit.connection.execute(sittings.delete().where(sittings.c.id == key))
                edit.record("expire sitting", detail=name)
            edit.connection.execute(watches.delete().where(watches.c.id.in_(stale)))
            adaptations.drop_unused(edit.connection)
            drop_bare_names(edit)
        scrub_journal(store)
        store.registry.purge_log()
