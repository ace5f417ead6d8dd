"""An appeal pack: all that is known of one seat, as a zip file that needs no software of ours to read."""

import hashlib
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from wid_stream import blobs
from wid_stream.db import reviews, sittings
from wid_stream.db.evidence import Evidence, EvidenceKind, read_evidence
from wid_stream.db.samples import strokes_of
from wid_stream.db.sittings import Seated, Sitting
from wid_stream.db.snapshots import read_watch_summaries
from wid_stream.engine.context import Context
from wid_stream.exams import error_rates
from wid_stream.exams.alerts import HEADLINES
from wid_stream.exams.coverage import with_matches
from wid_stream.exams.evidence import cases, page, sheets
from wid_stream.exams.history import OUTCOMES, Act
from wid_stream.exams.pins import pinned_context
from wid_stream.exams.report import SittingReport, sitting_report
from wid_stream.exams.seats import find_seat
from wid_stream.ink.stroke import Ink, Stroke
from wid_stream.plugin.model_files import ModelFiles
from wid_stream.wire import iso_time
from wid_stream.writers.installation import Installation


def appeal_pack(site: Installation, name: str, candidate: str | int, for_candidate: bool = False) -> bytes:
    """The pack for one seat. The copy `for_candidate` names nobody else."""
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name, "open", "closed")
        seat = find_seat(sitting, sittings.seats(connection, sitting.id).values(), candidate)
    context = pinned_context(site, sitting.id)
    report = sitting_report(site, name, [seat.watch])
    report = _without_others(report) if for_candidate else report
    (about,) = report.seats
    files, drawings, scored = _ink(site, seat)
    digests = {path: _digest(content) for path, content in files.items()} | _model_digests(site, sitting, seat, context)

    pages: list[tuple[str, int | None]]
    pages = [(f"alert-{number}.html", int(each.id.partition("/")[2])) for number, each in enumerate(about.alerts, 1)]
    for path, count in (pages or [("seat.html", None)]) if scored else ():
        files[path] = page.render(site, cases.of_seat(site, seat.watch, count, for_candidate)).encode()
    files["seat.json"] = msgspec.json.format(msgspec.json.encode(about))
    summary = page.template("appeal.html").render(
        report=report,
        seat=about,
        for_candidate=for_candidate,
        scored=scored,
        headlines=HEADLINES,
        outcomes=OUTCOMES,
        thresholds=cases.thresholds_of(context),
        colours=sheets.COLOURS,
        sheets=drawings,
        measurements=error_rates.measurements(),
        limits=error_rates.LIMITS,
        rehearsed=error_rates.rehearsed(site, context.gallery.toolkit.identity, context.policy),
        history=sorted([*report.history, *about.history], key=lambda act: act.time),
        provenance=page.provenance(context),
        digests=digests,
    )
    with site.store.editing() as edit:
        copy = "the candidate's copy" if for_candidate else "for staff"
        edit.record("make appeal pack", seat.writer, f"{sitting.name}: {copy}")
    return _zipped({"appeal.html": summary.encode(), **files})


def _without_others(report: SittingReport) -> SittingReport:
    """A note is free text, which nothing can be sure to rid of names, so notes go too."""

    def unsigned(acts: list[Act]) -> list[Act]:
        return [replace(act, actor="staff", note="") for act in acts]

    (seat,) = report.seats
    alerts = [replace(alert, likely=None, note=None, reviewer=None) for alert in seat.alerts]
    own = [act for act in report.history if not act.action.endswith(" candidate")]
    return replace(report, history=unsigned(own), seats=[replace(seat, alerts=alerts, history=unsigned(seat.history))])


def _ink(site: Installation, seat: Seated) -> tuple[dict[str, bytes], list[tuple[str, str]], bool]:
    """A file for each session and spot check; each page's caption and picture; and whether any ink was scored."""
    journal = site.store.journal
    with site.store.registry.reading() as connection:
        checks = reviews.spot_checks_of(connection, [seat.watch])
        samples = [(check, ink) for check in checks if (ink := reviews.sample_of(connection, check.id))]
    strip = with_matches(read_watch_summaries(journal, [seat.watch])[seat.watch].stretches, checks)
    sessions: dict[tuple[str, str], list[Evidence]] = defaultdict(list)
    for row in read_evidence(journal, seat.watch):
        if row.kind in (EvidenceKind.STROKE, EvidenceKind.FLAGGED):
            sessions[row.pen, row.session].append(row)
    files, drawings = {}, []
    for number, rows in enumerate(sessions.values(), 1):
        path = f"ink/session-{number}.json"
        files[path] = msgspec.json.encode(Ink([blobs.load(row.ink, Stroke) for row in rows if row.ink]))
        drawings += [(_caption(own, path), picture) for own, picture in sheets.sheets(rows, strip)]
    for number, (check, ink) in enumerate(samples, 1):
        path, strokes = f"ink/spot-check-{number}.json", strokes_of(ink)
        files[path] = msgspec.json.encode(Ink(strokes))
        caption = f"The sample for the spot check of {cases.readable(iso_time(check.started_at))} ({path})"
        drawings.append((caption, sheets.picture([each.drawn() for each in strokes], ["not scored"] * len(strokes))))
    return files, drawings, any(row.kind is EvidenceKind.STROKE for rows in sessions.values() for row in rows)


def _caption(rows: Sequence[Evidence], path: str) -> str:
    first, last = rows[0], rows[-1]
    since = cases.readable(iso_time(min(first.written_at or first.received_at, first.received_at)))
    return f"Strokes {first.position} to {last.position}, with pen {first.pen}, from {since} ({path})"


def _model_digests(site: Installation, sitting: Sitting, seat: Seated, context: Context) -> dict[str, str]:
    digests = {f"model file {name}": _digest(content) for name, content in _model_files(context)}
    with site.store.registry.reading() as connection:
        pin, profiles = sittings.pin_of(connection, sitting.id), dict(sittings.pinned_profiles(connection, sitting.id))
    pinned = {"the pinned fit, calibration and thresholds": pin, "the pinned profile": profiles.get(seat.writer)}
    return digests | {name: _digest(content) for name, content in pinned.items() if content}


def _model_files(context: Context) -> Iterator[tuple[str, bytes]]:
    """A plugin that keeps no `files` is known only by its version."""
    toolkit = context.gallery.toolkit
    for part in (toolkit.screen, toolkit.recognizer, *toolkit.matchers):
        kept = getattr(part, "files", None)
        for files in kept if isinstance(kept, list) else [kept]:
            if isinstance(files, ModelFiles):
                yield from ((path.name, files.content(path)) for path in files.paths)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """With a list of digests that `sha256sum --check` reads."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
        archive.writestr("SHA256SUMS", "".join(f"{_digest(content)}  {path}\n" for path, content in files.items()))
    return packed.getvalue()
