import hashlib
import html
import zipfile

import msgspec
import pytest
from rig import BEN, ROOT, SEVEN, ZOE, enroll_pages, page_by, save
from sitting_rig import seat_of

from wid_stream import blobs
from wid_stream.db import schema
from wid_stream.exams import alerts
from wid_stream.exams.pins import pinned_context
from wid_stream.exams.report import sitting_report
from wid_stream.ink.stroke import Ink
from wid_stream.writers.export import export_writer


def pack(command, path, candidate, *options):
    ran = command("sitting", "appeal", "exam", candidate, "--out", path, *options)
    assert ran.status == 0, ran.err
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.slow
def test_a_pack_is_whole_and_the_candidates_copy_names_nobody_else(exam, site, command, tmp_path):
    ink = page_by(ZOE) + page_by(BEN)
    exam.send("p0", ink)
    alert = exam.alerts[0]["id"]
    alerts.review(site.acting_as("Invigilator Nine"), alert, True, "<b>Her brother Tom</b> sat there")
    command("sitting", "spot-check", alert, save(tmp_path / "sample.json", page_by(ZOE, page=1)))
    command("sitting", "close", "exam")
    exam.follow()

    files = pack(command, tmp_path / "staff.zip", ZOE)
    assert msgspec.json.decode(files["ink/session-1.json"], type=Ink).strokes == ink
    for line in files["SHA256SUMS"].decode().splitlines():
        digest, name = line.split("  ")
        assert hashlib.sha256(files[name]).hexdigest() == digest
    summary, page = files["appeal.html"].decode(), files["alert-1.html"].decode()
    model = hashlib.sha256((ROOT / "plugins/wid_neural/models/style.onnx").read_bytes()).hexdigest()
    strength, threshold = seat_of(site, ZOE).alerts[0].strength, site.policy.alarm_threshold
    for said in (model, f">{strength}<", f"needs {threshold:.1f}", "it differs", "Stand-ins caught", "&lt;b&gt;Her"):
        assert said in summary
    assert min(page.count("for one hand"), page.count("against one hand"), page.count("threshold for an alert")) > 0

    def names_in(files):
        text = html.unescape(b" ".join(content for name, content in files.items() if "ink/" not in name).decode())
        return [name for name in (ZOE, BEN, "Invigilator Nine", "Tom") if name in text]

    assert len(names_in(files)) == 4
    assert names_in(pack(command, tmp_path / "own.zip", ZOE, "--for-candidate")) == [ZOE]
    exported = export_writer(site.store, ZOE)
    (check,) = msgspec.json.decode(exported["writer.json"])["evidence"][0]["spot_checks"]
    assert (check["outcome"], exported[check["ink"]]) == ("differ", files["ink/spot-check-1.json"])
    assert "exists already" in command("sitting", "appeal", "exam", ZOE, "--out", tmp_path / "own.zip").err
    assert b"No ink is held" in pack(command, tmp_path / "empty.zip", SEVEN)["appeal.html"]


@pytest.mark.slow
def test_a_sitting_kept_from_other_models_is_pinned_anew_from_the_ink_of_its_time(exam, site, command, tmp_path):
    exam.send("p0", page_by(ZOE) + page_by(BEN))
    command("sitting", "close", "exam")
    exam.follow()
    before = seat_of(site, ZOE)
    enroll_pages(site, ZOE, [page_by(BEN, page=page) for page in (1, 2)])
    with site.store.editing() as edit:
        ((key, pinned),) = edit.connection.execute(
            schema.sittings.select().with_only_columns(*schema.sittings.c["id", "pinned"])
        )
        profiles = set(edit.connection.scalars(schema.watches.select().with_only_columns(schema.watches.c.profile)))
        outdated = msgspec.msgpack.decode(pinned) | {"identity": "older models", "fit": "of another shape"}
        edit.connection.execute(schema.sittings.update().values(pinned=blobs.dump(outdated)))
        edit.connection.execute(
            schema.watches.update().where(schema.watches.c.profile.is_not(None)).values(profile=b"?")
        )

    assert b"changed after the sitting opened" in pack(command, tmp_path / "pack.zip", ZOE)["alert-1.html"]
    assert pinned_context(site, key).gallery.toolkit.identity == site.toolkit().identity
    assert {row.profile for row in site.store.registry.rows(schema.watches.select())} == profiles
    (change,) = (act for act in sitting_report(site, "exam").history if act.action == "change models")
    assert change.detail.startswith("from older models to")
    assert seat_of(site, ZOE) == before
