"""All that is held about one writer, in files that they can read and take elsewhere."""

import msgspec

from wid_stream import blobs
from wid_stream.db import cohorts, feed, groups, samples, watches, writers
from wid_stream.db.evidence import read_evidence
from wid_stream.db.findings import episodes_of
from wid_stream.db.reviews import reviews_of, sample_of, spot_checks_of
from wid_stream.db.store import Store
from wid_stream.ink.stroke import Ink, Stroke
from wid_stream.wire import iso_time


def export_writer(store: Store, name: str) -> dict[str, bytes]:
    """The content of each file, by its relative path. The samples can be enrolled again as they are."""
    with store.editing() as edit:
        connection, key = edit.connection, writers.key_of(edit.connection, name)
        edit.record("export", key)
        about = {"name": name, "groups": groups.groups_of(connection, key), "route": groups.route_of(connection, key)}
        about["expires"] = iso_time(expires_at) if (expires_at := cohorts.expiry_of(connection, key)) else None
        enrolled, watched = samples.samples_of(connection, key), watches.watches_of(connection, key)
    files = {f"samples/{each.id}.json": msgspec.json.encode(Ink(samples.strokes_of(each.ink))) for each in enrolled}
    origins = {f"samples/{each.id}.json": {"file": each.file, "merged_from": each.merged_from} for each in enrolled}
    held = []
    for watch in watched:
        strokes = [blobs.load(row.ink, Stroke) for row in read_evidence(store.journal, watch.id) if row.ink]
        files[path := f"evidence/{watch.id}.json"] = msgspec.json.encode(Ink(strokes))
        checks, written = _spot_checks(store, watch.id)
        files |= written
        held.append({"sitting": watch.sitting, "ink": path, "alerts": _alerts(store, watch.id), "spot_checks": checks})
    log = [
        {"time": iso_time(entry.at), "actor": entry.actor, "action": entry.action, "detail": entry.detail}
        for entry in writers.audit_log(store, about=name)
    ]
    shown = ("time", "pen", "session", "strokes", "state", "alert")
    recent = [{field: body[field] for field in shown if field in body} for body in feed.about(store.journal, key)]
    whole = {**about, "samples": origins, "evidence": held, "feed": recent, "audit": log}
    files["writer.json"] = msgspec.json.format(msgspec.json.encode(whole))
    return files


def _alerts(store: Store, watch: int) -> list[dict[str, object]]:
    """A watch's alerts, without who else it may have been: that is the other person's data."""
    with store.registry.reading() as connection:
        every = reviews_of(connection, [watch])
    listed: list[dict[str, object]] = []
    for episode in episodes_of(store.journal, [watch]):
        reviews: list[dict[str, str | None]] = [
            {"review": "confirmed" if each.confirmed else "dismissed", "note": each.note}
            for each in every
            if each.finding in episode.numbers
        ]
        *earlier, latest = reviews or [{"review": "unreviewed", "note": None}]
        listed.append({"alert": episode.kind, **latest, "earlier_reviews": earlier})
    return listed


def _spot_checks(store: Store, watch: int) -> tuple[list[dict[str, object]], dict[str, bytes]]:
    """A watch's spot checks, and the file of each one's sample."""
    listed: list[dict[str, object]] = []
    files = {}
    with store.registry.reading() as connection:
        for check in spot_checks_of(connection, [watch]):
            listed.append({"time": iso_time(check.started_at), "outcome": check.outcome, "note": check.note})
            if ink := sample_of(connection, check.id):
                listed[-1]["ink"] = path = f"evidence/spot-check-{check.id}.json"
                files[path] = msgspec.json.encode(Ink(samples.strokes_of(ink)))
    return listed, files
