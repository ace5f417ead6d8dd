"""The doctor shows what the daemon knows to be wrong."""

from console_rig import serving
from rig import ZOE, eventually

from wid_stream.admin.doctor.broker import check_broker
from wid_stream.admin.doctor.daemon import check_daemon, check_sittings
from wid_stream.admin.doctor.local import check_store
from wid_stream.db import schema, sittings, tokens
from wid_stream.db.database import put
from wid_stream.db.snapshots import Snapshot, WatchSummary


def states(findings):
    return [finding.state for finding in findings]


def test_a_daemon_whose_journal_is_deleted_is_not_ready_and_the_doctor_says_why(tmp_path):
    with serving(tmp_path) as console:
        site = console.site
        assert states(check_daemon(site)) == ["ok"]
        assert states(check_broker(site)) == ["ok", "ok", "ok"]
        (tmp_path / "journal.db").unlink()
        console.pad.post("/pad/ink", json={"session": "s", "seq": 0, "strokes": [{"x": [1], "y": [1]}]})
        eventually(lambda: not console.service.status.health.ready)
        found = next(check_daemon(site))
        assert (found.state, "journal.db was deleted" in found.detail) == ("fault", True)
    assert states(check_daemon(site)) == []


def test_seats_that_are_not_judged_are_a_fault(site, command, tmp_path):
    (tmp_path / "plan.csv").write_text(f"candidate,pen\n{ZOE},p\n", "utf-8")
    command("sitting", "create", "exam", tmp_path / "plan.csv")
    command("sitting", "open", "exam")
    assert states(check_sittings(site)) == []
    with site.store.registry.reading() as connection:
        (watch,) = sittings.seats(connection, sittings.named(connection, "exam").id)
    with site.store.journal.writing() as connection:
        put(connection, schema.snapshots, [Snapshot(WatchSummary(problem="a plugin hangs")).row(watch)])
    assert list(check_sittings(site)) == [("fault", "in 'exam', 1 of 1 seats are not being judged: a plugin hangs")]


def test_a_lasting_first_link_is_pointed_out(site):
    tokens.first(site.store)
    assert not any("first start" in each.detail for each in check_store(site))
    tokens.create(site.store, "first start", "administrator")
    assert any("first start" in each.detail for each in check_store(site))
