"""All that is held about one writer, in files that they can read and take elsewhere."""

import msgspec
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db import schema, writers
from wid_stream.db.findings import episodes_of
from wid_stream.db.journal import Journal
from wid_stream.db.reviews import reviews_of
from wid_stream.db.store import Store
from wid_stream.ink.stroke import Ink, Stroke
from wid_stream.wire import iso_time


def export_writer(store: Store, name: str) -> dict[str, bytes]:
    """File contents by relative path. The samples can be enrolled again as they are."""
    files = {
        f"samples/{sample.id}.json": msgspec.json.encode(Ink(writers.strokes_of(sample.ink)))
        for sample in writers.samples_of(store, name, "")
    }
    with store.editing() as edit:
        run, key = edit.connection.execute, writers.key_of(edit.connection, name)
        edit.record("export", key)
        groups = run(sql.select(schema.memberships.c.group_name).where(schema.memberships.c.writer_id == key))
        about = {"name": name, "groups": groups.scalars().all()}
        about["route"] = run(sql.select(schema.writers.c.route).where(schema.writers.c.id == key)).scalar_one()
        seated = sql.select(schema.watches.c.id, schema.sittings.c.name).outerjoin(schema.sittings)
        watches = run(seated.where(schema.watches.c.writer_id == key)).all()
    held, journal = [], Journal(store.journal)
    for watch, sitting in watches:
        strokes = [blobs.load(row.ink, Stroke) for row in journal.evidence(watch, 0) if row.ink]
        files[f"evidence/{watch}.json"] = msgspec.json.encode(Ink(strokes))
        # Who else it may have been is that person's data.
        alerts = _alerts(store, watch)
        held.append({"sitting": sitting, "ink": f"evidence/{watch}.json", "alerts": alerts})
    log = [
        {"time": iso_time(entry.at), "actor": entry.actor, "action": entry.action, "detail": entry.detail}
        for entry in writers.audit_log(store, about=name)
    ]
    files["writer.json"] = msgspec.json.format(msgspec.json.encode({**about, "evidence": held, "audit": log}))
    return files


def _alerts(store: Store, watch: int) -> list[dict[str, str | None]]:
    with store.registry.reading() as connection:
        latest = {each.finding: each for each in reviews_of(connection, [watch])}
    listed = []
    for episode in episodes_of(store.journal, [watch]):
        review = latest.get(episode.alert.number)
        judged = "unreviewed" if not review else "confirmed" if review.confirmed else "dismissed"
        listed.append({"alert": episode.kind, "review": judged, "note": review.note if review else None})
    return listed
