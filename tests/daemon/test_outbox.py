"""The outbox's sender, on a link that confirms only when it is told to."""

import json
from types import SimpleNamespace

import msgspec
import paho.mqtt.client as paho
import pytest

from wid_stream.daemon import outbox
from wid_stream.daemon.journal_writer import Committed
from wid_stream.daemon.outbox import KEEP_SENT, OutboxSender
from wid_stream.daemon.replies import Reply
from wid_stream.db.directory import Directory, Watched
from wid_stream.db.journal import OutboxMessage
from wid_stream.settings import Settings
from wid_stream.wire import Topics

NOTHING = Committed()


class Link:
    def __init__(self):
        self.sent, self.confirmed = [], 0

    def send(self, topic, payload, qos):
        number = len(self.sent)
        self.sent.append((topic, json.loads(payload)))
        return SimpleNamespace(rc=paho.MQTT_ERR_SUCCESS, is_published=lambda: number < self.confirmed)

    @property
    def ids(self):
        return [body["id"] for _, body in self.sent]


def view(**directory):
    return SimpleNamespace(site=SimpleNamespace(settings=Settings()), directory=Directory(**directory))


def messages(*keys, topic="wid/alerts", stream=None, **body):
    return Committed(
        messages=[OutboxMessage(key, topic, stream, msgspec.msgpack.encode({"id": key, **body})) for key in keys]
    )


@pytest.fixture
def told():
    return []


@pytest.fixture
def sender(told):
    return OutboxSender(Topics(), lambda pen, leaf, payload: told.append((pen, leaf, json.loads(payload))))


def test_a_message_is_kept_until_the_broker_has_had_it_for_a_while(sender):
    link = Link()
    assert sender.publish(messages(1, 2), link, view(), 0) == []
    link.confirmed = 1
    assert sender.publish(NOTHING, link, view(), KEEP_SENT / 2) == []
    assert sender.publish(NOTHING, link, view(), KEEP_SENT) == [1]
    assert (link.ids, len(sender), sender.acknowledged()) == ([1, 2], 1, [])


def test_a_new_link_gets_all_that_is_kept_again_in_order(sender):
    lost, new = Link(), Link()
    sender.publish(messages(1, 2), lost, view(), 0)
    lost.confirmed = 1
    sender.publish(messages(3), None, view(), 1)
    sender.publish(messages(4), new, view(), 2)
    assert new.ids == [1, 2, 3, 4]


def test_only_so_many_are_in_flight(sender, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_SENT", 2)
    link = Link()
    sender.publish(messages(1, 2, 3), link, view(), 0)
    assert link.ids == [1, 2]
    link.confirmed = 2
    for now in (KEEP_SENT, KEEP_SENT + 1):
        sender.publish(NOTHING, link, view(), now)
    assert link.ids == [1, 2, 3]


def test_names_are_those_of_the_moment_of_sending(sender):
    link = Link()
    sender.publish(messages(1, claimed=7, likely=8), None, view(names={7: "Old", 8: "Erased"}), 0)
    sender.publish(NOTHING, link, view(names={7: "New"}), 1)
    assert link.sent == [("wid/alerts", {"id": 1, "claimed": "New", "likely": None})]


def test_erased_ink_is_not_sent_nor_sent_again(sender):
    sender.publish(messages(1, stream=5), Link(), view(), 0)
    sender.publish(messages(2, stream=5), None, view(), 1)
    sender.publish(messages(3, stream=6), None, view(), 1)
    sender.publish(Committed(erased={5}), link := Link(), view(), 2)
    assert link.ids == [3]


def test_a_damaged_message_blocks_no_other(sender, caplog):
    committed = messages(2)
    committed.messages.insert(0, OutboxMessage(1, "wid/alerts", None, b"\xc1"))
    assert sender.publish(committed, link := Link(), view(), 0) == [1]
    assert (link.ids, "damaged" in caplog.text) == ([2], True)


def test_a_listener_hears_its_pens_verdict_without_other_names_and_not_during_a_sitting(sender, told):
    verdict = {"topic": "wid/pens/p/writer", "writer": 7, "candidates": [], "tied": []}
    planned, running = ({1: Watched(7, 1, "exam", opened, None, "q")} for opened in (None, 1.0))
    sender.publish(messages(1, **verdict), link := Link(), view(names={7: "A"}, watches=planned), 0)
    sender.publish(messages(2, **verdict), link, view(names={7: "A"}, watches=running), 0)
    sender.publish(Committed([Reply("p", "ack", b'{"next": 1}')]), None, view(), 0)
    assert told == [("p", "verdict", {"id": 1, "writer": "A"}), ("p", "ack", {"next": 1})]
