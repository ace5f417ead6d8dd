"""A data folder whose two files do not belong together is refused, and nothing in it is changed."""

import os
import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest
from rig import BEN, ROOT, ZOE, Desk, page_by, site_at
from sqlalchemy import event

from wid_stream.db import schema
from wid_stream.db.database import DATABASE_ERRORS
from wid_stream.db.pairing import UNFINISHED
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.exams import sittings
from wid_stream.exams.seat_plan import read_seat_plan

COMMANDS = (
    ["serve"],
    ["doctor"],
    ["writers", "list"],
    ["sitting", "list"],
    ["tokens", "create", "x", "--role", "invigilator"],
)


def evidence_in(folder):
    with closing(sqlite3.connect(folder / "journal.db")) as journal:
        return journal.execute("SELECT count(*) FROM evidence").fetchone()[0]


def copy_database(source, target):
    for path in target.parent.glob(f"{target.name}*"):
        path.unlink()
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@pytest.fixture(scope="module")
def sat(template, tmp_path_factory):
    """A folder that holds a sitting's evidence."""
    site = site_at(shutil.copytree(template, tmp_path_factory.mktemp("sat") / "data"))
    (plan := site.settings.data.parent / "plan.csv").write_text(f"candidate,pen\n{ZOE},p\n", "utf-8")
    sittings.create(site, "exam", read_seat_plan(site, str(plan)))
    sittings.open_(site, "exam")
    desk = Desk(site)
    desk.follow()
    desk.send("p", page_by(BEN)[:10])
    sittings.close(site, "exam")
    desk.close()
    site.close()
    return site.settings.data


@pytest.fixture
def site(sat, tmp_path):
    """Not opened yet."""
    return site_at(shutil.copytree(sat, tmp_path / "data"))


@pytest.mark.parametrize("name", ["registry.db", "journal.db"])
@pytest.mark.parametrize("fate", ["missing", "empty", "no tables", "another store's"])
def test_every_command_refuses_and_putting_the_file_back_mends_all(site, sat, command, tmp_path, name, fate):
    folder = site.settings.data
    for path in folder.glob(f"{name}*"):
        path.unlink()
    if fate == "empty":
        (folder / name).touch()
    elif fate == "no tables":
        with closing(sqlite3.connect(folder / name)) as blank:
            blank.execute("PRAGMA journal_mode=WAL")
    elif fate == "another store's":
        Store(tmp_path / "other").close()
        copy_database(tmp_path / "other" / name, folder / name)
    for words in COMMANDS if fate == "missing" else COMMANDS[2:3]:
        ran = command(*words)
        assert (ran.status, name in ran.out + ran.err) == (1, True), words
    assert (folder / name).exists() == (fate != "missing")
    copy_database(sat / name, folder / name)
    assert (command("sitting", "list").status, evidence_in(folder)) == (0, 10)


@pytest.mark.parametrize(("name", "evidence"), [("registry.db", 10), ("journal.db", 0)])
def test_a_copy_from_before_the_sitting_is_refused(site, template, command, name, evidence):
    copy_database(template / name, site.settings.data / name)
    assert f"{name} is older than" in command("writers", "list").err
    assert evidence_in(site.settings.data) == evidence
    assert command("accept-loss", "--yes").status == command("writers", "list").status == 0


def test_a_lost_journal_can_be_accepted_and_is_recorded(site, command):
    assert command("accept-loss").out == "nothing is lost\n"
    for path in site.settings.data.glob("journal.db*"):
        path.unlink()
    assert "accept-loss" in command("writers", "list").err
    assert command("accept-loss", "--yes").status == 0
    last = command("audit", "--json").records[-1]
    assert (last["action"], "journal.db is missing" in last["detail"]) == ("accept loss", True)


def test_a_store_of_schema_0002_needs_a_journal_only_if_a_daemon_has_served_it(tmp_path):
    zipfile.ZipFile(ROOT / "tests" / "stores" / "0002.zip").extractall(tmp_path, ["registry.db"])
    (tmp_path / "daemon.txt").touch()
    with pytest.raises(UserError, match=r"journal\.db is missing"):
        Store(tmp_path)
    (tmp_path / "daemon.txt").unlink()
    assert Store(tmp_path).revision() > 0


def test_a_crash_while_a_store_is_made_is_no_loss(tmp_path):
    for name in (UNFINISHED, "registry.db"):
        (tmp_path / name).touch()
    Store(tmp_path).close()
    assert (Store(tmp_path).revision(), (tmp_path / UNFINISHED).exists()) == (0, False)


@pytest.mark.parametrize("lost", ["", "registry.db", "journal.db"])
def test_nothing_is_committed_once_a_file_or_the_folder_is_deleted(tmp_path, lost):
    store = Store(tmp_path / "data")
    (os.unlink if lost else shutil.rmtree)(store.folder / lost)
    with pytest.raises(DATABASE_ERRORS, match="deleted or replaced"), store.journal.writing():
        pass
    assert not (store.folder / lost).exists()


def test_no_checkpoint_starts_beside_a_write(tmp_path):
    """SQLite's own locks would let one start, which is the WAL-reset race."""
    writer, other, statements = Store(tmp_path), Store(tmp_path), []
    event.listen(other.journal.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))

    def purge():
        with pytest.raises(UserError, match="busy"):
            other.journal.purge_log(patience=0)
        statements.append("refused")

    with writer.journal.writing() as connection:
        connection.execute(schema.surveys.delete())
        (thread := threading.Thread(target=purge)).start()
        thread.join()
    assert statements[-1] == "refused"
    assert not any("checkpoint" in each for each in statements)
    other.journal.purge_log(patience=0)
    assert any("checkpoint" in each for each in statements)
