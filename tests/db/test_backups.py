"""What a backup leaves behind, and what a restore must not bring back."""

import os
import shutil
from pathlib import Path

import pytest
from rig import BEN, SEVEN, ZOE, enroll_pages, page_by

from wid_stream.db import backup, scratch, writers
from wid_stream.db.evidence import read_evidence
from wid_stream.db.store import Store
from wid_stream.exams import sittings
from wid_stream.exams.report import sitting_report


def names(site):
    return set(writers.names(site.store).values())


@pytest.fixture
def planned(command, tmp_path):
    (tmp_path / "plan.csv").write_text(f"candidate,pen\n{ZOE},p\n", "utf-8")
    assert command("sitting", "create", "exam", tmp_path / "plan.csv").status == 0


def test_a_backup_is_synced_before_it_gets_its_name_and_its_folder_after(site, tmp_path, monkeypatch):
    target, synced = tmp_path / "b.zip", []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, target.exists())))
    backup.back_up(site.store, target)
    assert synced[-2:] == [(target.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_an_interrupted_backup_leaves_nothing(site, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        backup.back_up(site.store, tmp_path / "b.zip")
    assert [path.name for path in tmp_path.rglob("*") if path.is_dir() or "zip" in path.name] == ["data"]


@pytest.mark.parametrize("name", [scratch.NAME, "tmpk3_9xq0a"])
def test_what_a_killed_backup_left_goes_at_an_erasure_or_the_next_command(site, template, name):
    folder = site.store.folder
    (folder / "tmp_my_note").mkdir()
    for remove in (lambda: site.writers.erase(BEN), lambda: Store(folder).close()):
        (folder / name).mkdir()
        shutil.copy(template / "registry.db", folder / name)
        remove()
        assert [path.name for path in folder.iterdir() if path.is_dir()] == ["tmp_my_note"]


def test_a_running_backups_copy_is_left_alone(site):
    with scratch.scratch_folder(site.store.folder) as folder:
        Store(site.store.folder).close()
        assert folder.exists()


@pytest.mark.both_stores
@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.slow
def test_a_restore_reopens_no_sitting(site, desk, command, planned, tmp_path, deleted):
    sittings.open_(site, "exam")
    command("backup", tmp_path / "b.zip")
    sittings.close(site, "exam")
    closed_at = sittings.named(site, "exam").closed_at
    if deleted:
        sittings.delete(site, "exam")
    assert "restored as closed" in command("restore", tmp_path / "b.zip", "--yes").err
    restored = sittings.named(site, "exam", "closed")
    assert restored.opened_at < restored.closed_at < closed_at if deleted else restored.closed_at == closed_at
    desk.follow()
    desk.send("p", page_by(BEN), end=True)
    assert (desk.alerts, desk.final("p")["writer"]) == ([], BEN)


def test_a_sitting_that_is_restored_as_planned_has_no_evidence(site, desk, command, planned, tmp_path):
    command("backup", tmp_path / "b.zip")
    sittings.open_(site, "exam")
    desk.follow()
    desk.send("p", page_by(BEN)[:5])
    sittings.close(site, "exam")
    (seat,) = sitting_report(site, "exam").seats
    assert len(list(read_evidence(site.store.journal, seat.watch))) == 5
    command("restore", tmp_path / "b.zip", "--yes")
    assert (sittings.named(site, "exam").state, list(read_evidence(site.store.journal, seat.watch))) == ("planned", [])


@pytest.mark.both_stores
@pytest.mark.slow
def test_an_erased_writer_stays_erased_under_an_earlier_key(site, command, tmp_path):
    def saved(name):
        backup.back_up(site.store, Path(tmp_path, name))
        return Path(tmp_path, name)

    without = saved("without.zip")
    enroll_pages(site, "Ida", [page_by(ZOE, 60, 1)])
    first = saved("first.zip")
    backup.restore(site.store, without)
    enroll_pages(site, "Ida", [page_by(ZOE, 60, 2)])
    site.writers.erase("Ida")
    backup.restore(site.store, first)
    assert names(site) == {ZOE, BEN, SEVEN}

    enroll_pages(site, "Ida", [page_by(ZOE, 60, 3)])  # she has agreed again
    backup.restore(site.store, saved("later.zip"))
    assert "Ida" in names(site)
