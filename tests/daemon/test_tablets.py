"""Shared tablets: groups, live enrollment, recognizers by pen, and routing."""

import pytest
from msgspec.structs import replace
from rig import BEN, STRANGER, ZOE, Desk, enroll_pages, message, page_by, site_at

from wid_stream import Label
from wid_stream.daemon import routing

pytestmark = pytest.mark.both_stores


def test_a_pen_is_limited_to_its_group(desk, command):
    assert command("pens", "set", "p", "--group", "choir").status == 1
    command("groups", "set", BEN, "--group", "Choir")
    command("pens", "set", "p", "q", "--group", "choir")
    desk.follow()
    for pen, name in (("p", ZOE), ("q", BEN), ("free", ZOE)):
        desk.send(pen, page_by(name), end=True)
    assert [desk.final(pen)["writer"] for pen in ("p", "q", "free")] == [None, BEN, ZOE]


def enrolling(desk, command, strokes):
    command("pens", "enroll", "p", "Dee")
    desk.follow()
    desk.send("p", strokes)
    desk.follow()
    return command("pens", "list", "--json").records[0]["state"]


@pytest.mark.slow
def test_live_enrollment_stops_at_another_hand_and_counts_only_once_confirmed(desk, command):
    own = page_by(STRANGER, 300, page=1)
    assert enrolling(desk, command, own + page_by(BEN)) == "stopped at a change of hand"
    desk.send("before", page_by(STRANGER), end=True)
    assert command("pens", "confirm", "p").status == 0
    desk.follow()
    desk.send("p", page_by(STRANGER), session="after", end=True)
    assert (desk.final("before")["writer"], desk.final("p")["writer"]) == (None, "Dee")
    assert abs(command("writers", "show", "Dee", "--json").records[0]["strokes"] - len(own)) <= 10


def test_live_enrollment_stops_at_enough_ink(desk, command):
    assert enrolling(desk, command, page_by(STRANGER, 700)) == "stopped with enough ink"


def test_live_enrollment_stops_on_idling_and_can_be_discarded(desk, command):
    assert enrolling(desk, command, page_by(STRANGER, 50)) == "recording"
    desk.wait(301)
    assert command("pens", "list", "--json").records[0]["state"] == "stopped when idle"
    command("pens", "discard", "p")
    assert "Dee" not in command("writers", "list").out


@pytest.mark.slow
def test_each_pen_has_its_own_recognizer(desk, site, command):
    def labelled(page):
        return [replace(stroke, letters=(Label("e"),)) for stroke in page]

    enroll_pages(site, ZOE, [labelled(page_by(ZOE, page=page)) for page in (1, 2)])
    command("pens", "set", "own", "--recognizer", "device")
    command("pens", "set", "any", "--recognizer", "graphemes")
    desk.follow()
    for pen in ("own", "any"):
        desk.send(pen, labelled(page_by(ZOE)), end=True)
    assert (desk.final("own")["writer"], desk.final("own")["characters"]) == (ZOE, len(page_by(ZOE)))
    assert desk.final("any")["writer"] == ZOE


def routed(desk):
    return [(topic.split("/")[2], body) for topic, own in desk.heard.items() if "/routes/" in topic for body in own]


def test_routed_ink_ends_up_on_each_writers_route_whatever_the_grouping(site, command):
    command("groups", "set", ZOE, "--route", "z")
    command("groups", "set", BEN, "--route", "b")
    ink, desk = page_by(ZOE, 100) + page_by(BEN, 100), Desk(site_at(site.settings.data, routing=True))
    for number, stroke in enumerate(ink):
        desk.deliver("p", message([stroke], number, end=number == len(ink) - 1))
        desk.analyse()
        if number == 70:
            desk.restart()
    desk.send("q", ink, end=True)

    boundary, held = desk.final("p")["strokes"][0], {"default": {}, "z": {}, "b": {}}
    for route, body in routed(desk):
        if body["pen"] == "p" and body["kind"] == "ink":
            held[route] |= {each["seq"]: each["x"] for each in body["ink"]}
        elif body["pen"] == "p" and body["kind"] == "withdrawn":
            held[route] = {seq: x for seq, x in held[route].items() if seq not in range(*body["strokes"])}
    assert held["z"] == {number: ink[number].x for number in range(boundary)}
    assert held["b"] == {number: ink[number].x for number in range(boundary, len(ink))}
    assert not held["default"]
    ids = [{body["id"][2:] for _, body in routed(desk) if body["pen"] == pen} for pen in "pq"]
    assert ids[0] == ids[1]


def test_routing_is_off_by_default(desk, command):
    command("groups", "set", ZOE, "--route", "z")
    desk.follow()
    desk.send("p", page_by(ZOE, 50), end=True)
    assert (desk.final("p")["writer"], routed(desk)) == (ZOE, [])


def test_routed_ink_is_split_by_size_too(site, command, monkeypatch):
    monkeypatch.setattr(routing, "BYTES_A_MESSAGE", 2000)
    command("groups", "set", ZOE, "--route", "z")
    desk = Desk(site_at(site.settings.data, routing=True))
    desk.send("p", page := page_by(ZOE, 50), end=True)
    messages = [body["ink"] for route, body in routed(desk) if (route, body["kind"]) == ("z", "ink")]
    assert [each["seq"] for ink in messages for each in ink] == list(range(len(page)))
    assert 1 < max(map(len, messages)) < 8
