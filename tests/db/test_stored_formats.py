"""What an earlier schema stored opens whole. tests/stores holds one store for each."""

import time
import zipfile

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from rig import BEN, ROOT, SEVEN, ZOE, Desk, page_by, site_at

from wid_stream import read_ink
from wid_stream.db import groups, schema, writers
from wid_stream.db.database import MIGRATIONS
from wid_stream.db.evidence import read_evidence
from wid_stream.exams import sittings
from wid_stream.exams.report import sitting_report

STORES = sorted((ROOT / "tests" / "stores").glob("*.zip"))


@pytest.mark.parametrize("part", ["registry", "journal"])
def test_the_migrations_build_todays_schema(site, part):
    with getattr(site.store, part).reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": f"{part}_version"})
        assert compare_metadata(context, getattr(schema, part)) == []


def test_every_earlier_schema_has_a_store():
    *earlier, _ = sorted({path.name[:4] for path in MIGRATIONS.glob("*/*_*.py")})
    assert {path.stem for path in STORES} >= set(earlier)


@pytest.mark.slow
def test_a_store_that_was_in_use_carries_on(tmp_path, monkeypatch):
    """Its daemon was stopped amid a sitting, with an alert reviewed, and amid Zoë's session on a tablet."""
    zipfile.ZipFile(ROOT / "tests" / "stores" / "running" / "0002.zip").extractall(tmp_path)
    site = site_at(tmp_path)
    (sitting,) = sittings.listing(site)
    now, since_then = time.time, time.time() - sitting.opened_at - 60
    monkeypatch.setattr(time, "time", lambda: now() - since_then)
    desk = Desk(site)
    desk.follow()
    assert [(each.name, each.samples) for each in site.writers.list()] == [(SEVEN, 2), (BEN, 2), (ZOE, 2)]
    before = sitting_report(site, "exam")
    assert [(seat.candidate, seat.state) for seat in before.seats] == [(BEN, "mismatched"), (SEVEN, "confirmed")]
    assert (before.state, desk.alerts) == ("open", [])

    rest_of_zoe, stranger = (read_ink(tmp_path / "later" / f"{name}.json").strokes for name in ("zoe", "stranger"))
    desk.send("tablet", rest_of_zoe, 60, end=True)
    assert (desk.final("tablet")["writer"], desk.final("tablet")["strokes"]) == (ZOE, [0, 60 + len(rest_of_zoe)])
    desk.send("seven-pen", stranger, before.seats[1].strokes, end=True)
    assert [(alert["claimed"], alert["alert"]) for alert in desk.alerts] == [(SEVEN, "other_hand_midway")]
    (reviewed,), (raised,) = (seat.alerts for seat in sitting_report(site, "exam").seats)
    assert (reviewed.review, reviewed.note, raised.review) == ("confirmed", "another hand", "unreviewed")


@pytest.mark.parametrize("archive", STORES, ids=lambda path: path.stem)
@pytest.mark.slow
def test_everything_is_found(archive, tmp_path):
    zipfile.ZipFile(archive).extractall(tmp_path)
    site = site_at(tmp_path)
    desk = Desk(site)
    listed = writers.listing(site.store, site.toolkit().name)
    assert [(each.name, each.samples, each.route) for each in listed] == [(BEN, 2, None), (ZOE, 1, "zoe")]
    assert all(each.characters > 250 for each in listed)
    assert groups.members(site.store) == {"choir": [ZOE]}
    kept = [row.name for row in site.store.registry.rows(schema.accounts.select())]
    assert kept == (["tablet"] if archive.stem >= "0002" else [])
    actions = [(entry.action, entry.name) for entry in writers.audit_log(site.store)]
    assert actions[:6] == [
        ("enroll", ZOE),
        ("enroll", BEN),
        ("enroll", None),
        ("enroll", BEN),
        ("merge", BEN),
        ("erase", None),
    ]

    report = sitting_report(site, "exam")
    ((alert,),) = (seat.alerts for seat in report.seats)
    assert (report.state, report.held, report.seats[0].state) == ("closed", True, "mismatched")
    assert (alert.alert, alert.review, alert.note) == ("other_hand_from_start", "confirmed", "another hand")
    assert (
        report.seats[0].strokes == len([row for row in read_evidence(site.store.journal, alert.watch) if row.ink]) > 80
    )

    desk.send("tablet", page_by(ZOE)[60:], 60, end=True)
    final = desk.final("tablet")
    assert (final["writer"], final["strokes"], len(final["candidates"])) == (ZOE, [0, len(page_by(ZOE))], 1)
