"""What happens when ink comes faster than it can be stored or analysed."""

import asyncio
from types import SimpleNamespace

import msgspec
import paho.mqtt.client as paho
import pytest
from rig import BEN, ZOE, Desk, gist, message, page_by

from wid_stream.daemon import analyst, backlog, inbox, intake, service
from wid_stream.daemon.inbox import Inbox
from wid_stream.daemon.link import Role
from wid_stream.wire import Topics, decode_stroke

LONG_STROKE = {"x": [number // 200 for number in range(20_000)], "y": [number % 100 for number in range(20_000)]}


class Link:
    """Stands in for the connection to a broker."""

    role, window_was_full = Role(0, "test", (), "wid/status", durable=True), False

    def __init__(self):
        self.waiting, self.acknowledged, self.count = [], [], 0

    def offer(self, pen, payload, qos=1):
        self.count += 1
        offered = paho.MQTTMessage(self.count, f"wid/pens/{pen}/ink".encode())
        offered.payload, offered.qos = payload, qos
        self.waiting.append(offered)

    def read(self):
        arrived, self.waiting = self.waiting, []
        return arrived

    def ack(self, numbers):
        self.acknowledged += numbers

    def send(self, *_, **__):
        return SimpleNamespace(rc=paho.MQTT_ERR_SUCCESS, is_published=lambda: True)


def test_a_full_inbox_keeps_only_what_it_needs_to_refuse(monkeypatch):
    monkeypatch.setattr(inbox, "MOST_MESSAGES", 3)
    monkeypatch.setattr(inbox, "MOST_BYTES", 5)
    link, full = Link(), Inbox(Topics())
    for qos in (1, 1, 1, 1, 0):
        link.offer("p", b"four", qos)
    full.fill(link, link.read())
    batch = full.take({0})
    assert ([each.payload for each in batch.messages], full.dropped) == ([b"four", b"four", None, None], 1)
    assert link.acknowledged == []
    batch.acknowledge()
    assert link.acknowledged == [1, 2, 3, 4]


def test_a_large_upload_lets_other_pens_by_but_the_broker_is_acknowledged_in_order(monkeypatch):
    monkeypatch.setattr(inbox, "SHARE_BYTES", 4)
    link, shared, commits = Link(), Inbox(Topics()), []
    for pen in ("large", "large", "large", "small"):
        link.offer(pen, b"four")
    shared.fill(link, link.read())
    shared.add(1, "another worker's", b"{}")
    for _ in range(3):
        batch = shared.take({0})
        batch.acknowledge()
        commits.append(([each.pen for each in batch.messages], link.acknowledged.copy()))
    assert commits == [(["large", "small"], [1]), (["large"], [1, 2]), (["large"], [1, 2, 3, 4])]


def test_a_pen_is_told_of_a_message_that_found_no_room(desk):
    desk.deliver("p", None)
    assert (desk.errors("p"), desk.of("p", "ack")) == (["overloaded"], [])


def test_the_broker_is_not_acknowledged_while_the_analysis_is_far_behind(site, monkeypatch):
    link, stalled = Link(), [True]
    connections = SimpleNamespace(links=[link], publisher=link, connected=True, serve=lambda _: None)
    connections.close = lambda: asyncio.sleep(0)
    monkeypatch.setattr(service, "Connections", lambda *_: connections)
    monkeypatch.setattr(analyst, "MOST_POINTS", 100)
    monkeypatch.setattr(analyst.Analyst, "_next_streams", lambda self: [] if stalled else list(self._waiting))

    async def until(condition):
        async with asyncio.timeout(90):
            while not condition():
                await asyncio.sleep(0.02)

    def slowed_beats(daemon):
        return float(daemon.metrics_text().partition(b"\nwid_slowed_beats_total ")[2].split()[0])

    async def flood():
        daemon = service.Service(site, "test")
        running = asyncio.create_task(daemon.run())
        await until(lambda: daemon.status.streams.partitions)
        link.offer("p", message(page_by(ZOE, 30)))
        await until(lambda: daemon.status.health.overloaded)
        link.offer("q", message(page_by(BEN, 30)))
        await until(lambda: not link.waiting)
        read_at = slowed_beats(daemon)
        await until(lambda: slowed_beats(daemon) >= read_at + 2)
        assert (link.acknowledged, daemon.status.health.sessions) == ([1], 1)
        stalled.clear()
        await until(lambda: link.acknowledged == [1, 2])
        running.cancel()
        await asyncio.wait([running])

    asyncio.run(flood())


@pytest.mark.parametrize("bounded", [intake, backlog])
def test_ink_that_waits_on_disk_gets_the_same_verdicts(site, bounded, monkeypatch):
    desk, page = Desk(site), page_by(ZOE, 60)
    desk.send("roomy", page, end=True)
    monkeypatch.setattr(bounded, "MOST_POINTS", 200)
    desk.send("tight", page, end=True)
    assert list(map(gist, desk.of("tight"))) == list(map(gist, desk.of("roomy")))
    assert desk.core.analyst.backlog == 0


def test_long_strokes_wait_on_disk_and_hold_up_no_other_pen(desk, monkeypatch):
    monkeypatch.setattr(analyst, "MOST_POINTS", 2 * backlog.MOST_POINTS)
    desk.deliver("long", message([LONG_STROKE] * 30))
    desk.deliver("p", message(page_by(ZOE)[:20], end=True))
    for _ in range(2):
        desk.analyse()
    desk.deliver("")
    assert desk.final("p")
    assert desk.core.analyst.backlog > 0
    assert not desk.core.analyst.overloaded


@pytest.mark.parametrize("codec", [msgspec.msgpack, msgspec.json])
def test_a_long_stroke_takes_no_more_room_than_it_came_in(codec):
    sent = codec.encode(LONG_STROKE | {"unknown": "not kept"})
    packed = decode_stroke(sent, as_json=codec is msgspec.json).packed
    assert (len(packed) < len(sent), msgspec.msgpack.decode(packed)) == (True, LONG_STROKE)
