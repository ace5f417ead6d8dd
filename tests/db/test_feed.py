"""The stored feed of verdicts and alerts."""

import time

import msgspec
import pytest
from rig import BEN, STRANGER, ZOE, page_by

from wid_stream.db import erasure, feed, writers

pytestmark = pytest.mark.both_stores


def add(journal, *keys):
    with journal.writing() as connection:
        feed.append(connection, [(key, msgspec.msgpack.encode({"pen": "a", "id": key})) for key in keys])


def read(journal, after, limit=100):
    page = feed.read_after(journal, after, limit)
    return [entry.body["id"] for entry in page.entries], page.last, page.missed


def test_an_entry_that_is_committed_late_under_a_lower_key_is_not_skipped(site):
    journal = site.store.journal
    add(journal, 50, 60, 70)
    assert read(journal, None, limit=2) == ([50, 60], 2, False)
    add(journal, 10)
    assert read(journal, 2) == ([70, 10], 4, False)
    assert read(journal, 4) == ([], 4, False)


def test_a_consumer_is_told_exactly_when_expiry_took_something_unread(site):
    journal = site.store.journal
    add(journal, 1, 2)
    assert read(journal, None) == ([1, 2], 2, False)
    feed.expire(journal, time.time())
    assert read(journal, 2) == ([], 2, False)
    add(journal, 3)
    feed.expire(journal, time.time())
    assert read(journal, 2) == ([], 3, True)
    add(journal, 4)
    assert read(journal, 2) == ([4], 4, True)
    assert read(journal, 3) == read(journal, None) == ([4], 4, False)
    assert read(journal, 99) == ([4], 4, True)


def test_it_holds_every_verdict_until_its_writer_is_erased(desk):
    store = desk.site.store
    desk.send("a", page_by(ZOE), end=True)
    desk.send("b", page_by(BEN), end=True)
    assert read(store.journal, None)[0] == [each["id"] for each in desk.of("a") + desk.of("b")]
    assert [each["id"] for each in feed.verdicts_on(store.journal, "a", ["s"])] == [each["id"] for each in desk.of("a")]
    zoe = next(key for key, name in writers.names(store).items() if name == ZOE)
    assert feed.about(store.journal, zoe)
    erasure.erase(store, ZOE)
    left = [each["id"] for each in desk.of("a") + desk.of("b") if each["writer"] != ZOE]
    assert read(store.journal, 0)[::2] == (left, False)
    assert feed.about(store.journal, zoe) == []


def test_a_deleted_sitting_takes_its_alerts_and_nothing_else(desk, command, tmp_path):
    desk.send("a", page_by(ZOE), end=True)
    for name in "first", "second":
        (plan := tmp_path / "plan.csv").write_text(f"candidate,pen\n{BEN},a\n")
        command("sitting", "create", name, plan)
        command("sitting", "open", name)
        desk.follow()
        desk.send("a", page_by(STRANGER), session=name, at=time.time() * 1000)
        command("sitting", "close", name)
        desk.wait(4)
    verdicts, (first, second) = ([each["id"] for each in heard] for heard in (desk.of("a"), desk.alerts))
    assert read(desk.site.store.journal, 0)[0] == [*verdicts, first, second]
    assert command("sitting", "delete", "first", "--yes").status == 0
    assert read(desk.site.store.journal, 0)[::2] == ([*verdicts, second], False)
