"""What a worker passes on to the console: its status, and the replies to pens that another worker serves."""

import json
from types import SimpleNamespace

from rig import ZOE, page_by
from seat_rig import seat

from wid_stream.daemon.listeners import Listeners
from wid_stream.daemon.status import Health, other_workers
from wid_stream.db.directory import Directory
from wid_stream.wire import Topics


def test_other_workers_read_the_status_that_one_has(desk, site):
    watch = seat(desk, {ZOE: "seated"})[ZOE]
    for pen in ("seated", "console-1", "ended"):
        desk.send(pen, page_by(ZOE)[:30], end=pen == "ended")
    own, health = desk.status, Health("one", True, True, "connected", "writable", False, 2, [0])
    desk.core.writer.step(desk.now, health)
    (seen,) = other_workers(site.store.journal, "another", desk.now.wall)
    assert (seen.health, seen.streams) == (health, own)
    assert (own.ended["ended"].turn.candidates, own.watches[watch].characters > 0) == ((), True)
    assert own.sessions["console-1", "s"].turn.candidates


def test_a_pen_of_another_worker_is_heard_through_the_broker():
    changes, heard, listeners = [], [], Listeners(Topics())
    link = SimpleNamespace(change_subscriptions=lambda *both: changes.append(both))
    topics = [f"wid/pens/far/{leaf}" for leaf in ("ack", "error", "writer")]
    verdict = SimpleNamespace(topic=topics[2], payload=b'{"writer": "A", "candidates": []}')
    with listeners.listening("far", lambda *told: heard.append(told)), listeners.listening("near", print):
        listeners.follow_remote_pens(link, is_local="near".__eq__)
        listeners.hear([verdict], Directory())
    listeners.follow_remote_pens(link, is_local="near".__eq__)
    assert changes == [(topics, []), ([], topics)]
    assert [(leaf, json.loads(payload)) for leaf, payload in heard] == [("verdict", {"writer": "A"})]
