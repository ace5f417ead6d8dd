"""Enrolling, and what can be done with personal data afterwards."""

import json
import stat

import msgspec
import pytest
import sqlalchemy as sql
from rig import BEN, NAMES, SEVEN, STRANGER, ZOE, Desk, enroll_pages, page_by, save, site_at

from wid_stream import blobs
from wid_stream.db import erasure, schema, writers
from wid_stream.db.bulk import rows_in_bulk
from wid_stream.db.derived import Basis
from wid_stream.engine.gallery import Question
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Stroke
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.writers import galleries, grouping

pytestmark = pytest.mark.both_stores


def listed(command):
    return {each["writer"]: each["samples"] for each in command("writers", "list", "--json").records}


def named(command, path, *options):
    return command("identify", "--json", path, *options).records[-1]["writer"]


def on_disk(site, content):
    """Where it is found: in the data folder's files, or in any row. PostgreSQL's own files are beyond a client."""
    found = [path.name for path in site.settings.data.rglob("*") if path.is_file() and content in path.read_bytes()]
    for part in ("registry", "journal"):
        for table in getattr(schema, part).sorted_tables:
            values = (value for row in getattr(site.store, part).rows(table.select()) for value in row)
            if any(content in (value if isinstance(value, bytes) else str(value).encode()) for value in values):
                found.append(table.name)
    return found


@pytest.mark.slow
def test_enrollment_reports_and_counts_a_file_once(command, tmp_path):
    short = save(tmp_path / "short.json", page_by(STRANGER, 40))
    assert "too little" in command("enroll", "Dee", short).out
    again = command("enroll", "Dee", short, save(tmp_path / "long.json", page_by(STRANGER, page=1)))
    assert (again.status, "quick profile" in again.out, "counts once" in again.err) == (0, True, True)
    assert listed(command)["Dee"] == 2
    assert named(command, save(tmp_path / "probe.json", page_by(STRANGER, page=2))) == "Dee"


def test_one_bad_file_enrolls_nobody_by_halves(command, tmp_path):
    for name, seed in (("Good", 5), ("Cut", 6), ("Ruled", 7)):
        save(tmp_path / "in" / name / "1.json", SimulatedWriter(seed).page())
    (tmp_path / "in" / "Good" / ".DS_Store").write_text("x")
    (tmp_path / "in" / "Cut" / "2.json").write_text('{"strokes": [{"x": [1')
    save(tmp_path / "in" / "Ruled" / "2.json", [Stroke([0, 500, 1000], [y, y + 0.5, y]) for y in range(0, 500, 50)])
    done = command("enroll", "--from", tmp_path / "in")
    assert (done.status, "Cut/2.json" in done.err, "no handwriting" in done.err) == (1, True, True)
    assert listed(command).keys() == {*NAMES, "Good"}


def test_two_styles_are_found_and_both_are_named(site, command, tmp_path):
    done = enroll_pages(site, ZOE, [page_by(STRANGER, page=page) for page in (1, 2)])
    assert len(site.galleries().current().styles_of(done.key)) == 2
    assert [named(command, save(tmp_path / "probe.json", page_by(hand))) for hand in (ZOE, STRANGER)] == [ZOE, ZOE]


@pytest.mark.parametrize(
    "option", [*(("--matcher", m) for m in ("thesis", "letters", "style", "gmm")), ("--recognizer", "graphemes")]
)
@pytest.mark.slow
def test_profiles_are_rebuilt_from_the_ink_for_another_toolkit(command, tmp_path, option):
    assert named(command, save(tmp_path / "probe.json", page_by(BEN)), *option) == BEN


@pytest.mark.slow
def test_profiles_are_rebuilt_when_a_model_changes(site, command, tmp_path):
    with site.store.registry.writing() as connection:
        for table in (schema.analyses, schema.profiles, schema.fits):
            connection.execute(table.update().values(version="older", content=b"of no use now"))
    assert named(command, save(tmp_path / "probe.json", page_by(BEN))) == BEN


@pytest.mark.slow
def test_a_running_daemon_follows_every_change(desk, command, tmp_path):
    def heard(hand, pen):
        desk.follow()
        desk.send(pen, page_by(hand), end=True)
        return desk.final(pen)["writer"]

    assert heard(STRANGER, "a") is None
    assert listed(command).keys() == set(NAMES)
    command("enroll", "Dee", save(tmp_path / "dee.json", page_by(STRANGER, 400, page=1)))
    assert heard(STRANGER, "b") == "Dee"
    command("writers", "rename", "Dee", "=1+1")
    assert heard(STRANGER, "c") == "=1+1"
    command("writers", "merge", "=1+1", SEVEN)
    assert (heard(STRANGER, "d"), listed(command)[SEVEN]) == (SEVEN, 5)
    command("writers", "remove-sample", SEVEN, command("writers", "show", SEVEN, "--json").records[-1]["sample"])
    assert (heard(STRANGER, "e"), heard(SEVEN, "f")) == (None, SEVEN)


def test_export_holds_the_ink_as_it_was_enrolled(command, tmp_path):
    command("writers", "export", BEN, tmp_path / "out")
    assert msgspec.to_builtins(SimulatedWriter(1).page()) in [
        json.loads(path.read_text())["strokes"] for path in (tmp_path / "out" / "samples").iterdir()
    ]
    about = json.loads((tmp_path / "out" / "writer.json").read_text())
    assert (about["name"], [entry["action"] for entry in about["audit"]]) == (BEN, ["enroll", "export"])


@pytest.mark.slow
def test_erasure_is_complete_and_survives_a_restore(site, desk, command, tmp_path):
    page = page_by(ZOE)
    desk.send("p", page[:150])
    traces = [
        ZOE.encode(),
        site.writers.details(ZOE).samples[0].ink[200:260],
        msgspec.msgpack.encode(page[140].x),
    ]
    traces.append(page[149].points().tobytes())
    assert all(on_disk(site, trace) for trace in traces[:3])
    command("backup", tmp_path / "before.zip")
    entries = len(command("audit", "--json").records)

    assert command("writers", "erase", ZOE, "--yes").status == 0
    assert [on_disk(site, trace) for trace in traces] == [[]] * 4
    desk.follow()
    before = len(desk.of("p"))
    desk.send("p", page_by(BEN, 30), 150)
    desk.send("q", page, end=True)
    assert ZOE not in json.dumps(desk.of("p")[before:] + desk.of("q"), ensure_ascii=False)
    assert not on_disk(site, traces[3])

    assert command("restore", tmp_path / "before.zip", "--yes").status == 0
    assert (listed(command).keys(), on_disk(site, traces[0]), on_disk(site, traces[1])) == ({BEN, SEVEN}, [], [])
    log = command("audit", "--json").records
    assert [entry["action"] for entry in log[entries:]] == ["erase", "restore"]
    assert log[0]["writer"] == log[entries]["writer"] != ZOE


def test_erasing_reaches_a_name_that_was_merged_in(command, tmp_path):
    command("backup", tmp_path / "before.zip")
    command("writers", "merge", BEN, SEVEN)
    command("writers", "erase", SEVEN, "--yes")
    command("restore", tmp_path / "before.zip", "--yes")
    assert listed(command).keys() == {ZOE}


@pytest.mark.slow
def test_erasure_drops_exactly_the_fits_that_learned_from_the_writer(site, monkeypatch):
    def learned_from():
        stored = site.store.registry.rows(sql.select(schema.fits.c.toolkit, schema.fits.c.basis))
        return {toolkit: set(blobs.load(basis, Basis).revisions) for toolkit, basis in stored}

    for name in (SEVEN, ZOE):  # so that theirs are the fullest profiles
        enroll_pages(site, name, [page_by(name)])
    monkeypatch.setattr(galleries, "MOST_FITTED", 2)
    alone, keys = site_at(site.settings.data, matcher="style"), {n: k for k, n in writers.names(site.store).items()}
    alone.galleries().rebuild()
    fullest = {alone.toolkit().name: {keys[SEVEN], keys[ZOE]}}
    assert learned_from() == fullest | {site.toolkit().name: set(keys.values())}
    erasure.erase(site.store, BEN)
    assert learned_from() == fullest
    assert alone.galleries().current().rows_of.keys() == {keys[SEVEN], keys[ZOE]}

    # No refit comes between, so the fit knows the merged writer only by a key that is gone.
    dee = enroll_pages(site, "Dee", [page_by(STRANGER)]).name
    with site.store.editing() as edit:
        writers.merge(edit, keys[ZOE], writers.key_of(edit.connection, dee))
    erasure.erase(site.store, dee)
    assert alone.toolkit().name not in learned_from()


def test_a_gallery_read_in_steps_is_the_one_read_whole(site, monkeypatch):
    follower = site_at(site.settings.data).galleries()
    monkeypatch.setattr(galleries, "PROFILES_AT_ONCE", 2)
    follower.load()
    dee = enroll_pages(site, "Dee", [page_by(STRANGER)]).key
    follower.load()
    erasure.erase(site.store, BEN)
    assert len(follower.load().rows_of) == 3
    monkeypatch.undo()
    whole = site_at(site.settings.data).galleries().current()
    question = [Question(site.galleries().samples_of([dee])[dee].popitem()[1].statistics()[0])]
    assert follower.load().answer(question)[0].writers == pytest.approx(whole.answer(question)[0].writers, abs=1e-3)
    assert follower.only([dee]).styles_of(dee) == whole.styles_of(dee)


def test_a_large_gallery_loses_an_erased_writer_at_once_and_takes_the_new_fit_apart(site, desk, command, monkeypatch):
    def seen():
        desk.core.follower.follow()
        gallery = desk.core.view.default_gallery
        return len(gallery.rows_of), gallery.fit.writers

    monkeypatch.setattr(galleries, "PROFILES_AT_ONCE", 2)
    command("writers", "erase", BEN, "--yes")
    assert seen() == (2, 3)
    desk.core.rebuild()
    assert seen() == (2, 2)
    assert not desk.core.view.is_outdated()


def test_acting_as_another_shares_the_gallery_and_changes_only_the_audit_log(site):
    gallery, other = site.galleries().load(), site.acting_as("the head")
    assert other.galleries().load() is gallery
    other.writers.rename(BEN, "Benjamin")
    site.writers.rename(ZOE, "Zo")
    assert [entry.actor for entry in writers.audit_log(site.store, latest=2)] == ["the head", site.store.actor]


def test_a_command_says_which_command_helps(command):
    assert "merge them; `wid-stream writers merge` does that" in command("writers", "rename", BEN, ZOE).err


def test_rows_fetched_in_bulk_are_the_same_rows(site, command):
    command("writers", "rename", BEN, "None, 1 \u2028 '")
    grouping.set_writers(site, [grouping.Grouping(ZOE, route="7")])
    query = sql.select(schema.writers)
    with site.store.registry.reading() as connection:
        assert set(rows_in_bulk(connection, query)) == {tuple(row) for row in connection.execute(query)}
        assert rows_in_bulk(connection, query.where(sql.false())) == []


def test_erase_asks_first(command, monkeypatch):
    import io

    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert command("writers", "erase", ZOE).status == 1
    assert ZOE in listed(command)


def test_a_backup_restores_elsewhere(command, tmp_path):
    from wid_stream.db.backup import restore

    command("backup", tmp_path / "all.zip")
    assert command("backup", tmp_path / "all.zip").status == 1
    other = site_at(tmp_path / "other")
    desk = Desk(other)
    restore(other.store, tmp_path / "all.zip")
    desk.follow()
    desk.send("p", page_by(BEN), end=True)
    assert desk.final("p")["writer"] == BEN
    (tmp_path / "cut.zip").write_bytes((tmp_path / "all.zip").read_bytes()[:5000])
    assert "not a whole backup" in command("restore", tmp_path / "cut.zip", "--yes").err


def test_the_data_folder_is_private(tmp_path):
    (folder := tmp_path / "data").mkdir(mode=0o755)
    Desk(site_at(folder))
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir())} == {0}


def test_a_folder_that_holds_other_things_keeps_its_permissions(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    assert site_at(tmp_path).store.revision() == 0
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, tmp_path / "registry.db")] == [0o755, 0o600]


def test_a_store_from_a_newer_release_is_refused(site):
    assert site.store.revision()
    with site.store.registry.writing() as connection:
        connection.exec_driver_sql("UPDATE registry_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer release"):
        site_at(site.settings.data).store.revision()
