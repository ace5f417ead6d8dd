"""Erased and ended ink is gone from the daemon's memory and files."""

import msgspec
import pytest
from rig import BEN, ZOE, Desk, message, page_by, site_at

from wid_stream.db import schema


def routed_pens(desk):
    return {topic.rpartition("/")[2] for topic, heard in desk.heard.items() if "/routes/" in topic and heard}


@pytest.mark.parametrize("ended", [False, True])
def test_an_erased_writers_ink_does_not_go_out_when_the_broker_returns(site, ended):
    desk = Desk(site_at(site.settings.data, routing=True))
    link, desk.link = desk.link, None
    desk.send("erased", page_by(ZOE, 60), end=ended)
    desk.send("other", page_by(BEN, 20))
    desk.wait(31)
    site.writers.erase(ZOE)
    desk.follow()
    desk.link = link
    desk.settle()
    assert routed_pens(desk) == {"other"}
    assert not site.store.journal.rows(schema.outbox.select())


def test_ink_whose_verdict_was_under_way_is_erased_too(desk, site):
    desk.deliver("p", message(page_by(ZOE, 60)))
    while desk.core.analyst.has_work:
        desk.analyse()
    site.writers.erase(ZOE)
    desk.follow()
    assert desk.stored_ink("p") == []


def test_a_clean_stop_leaves_no_ended_ink_in_any_file(desk, site):
    def files_with_ink():
        trace = msgspec.msgpack.encode(page_by(ZOE)[3].x)
        return [path.name for path in site.settings.data.glob("journal*") if trace in path.read_bytes()]

    desk.send("p", page_by(ZOE)[:20], end=True)
    assert files_with_ink() == ["journal.db-wal"]
    desk.core.stop(desk.now)
    assert files_with_ink() == []
