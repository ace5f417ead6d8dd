"""Order, bounds and restarts, through the daemon's core."""

import itertools
import json
import time

import msgspec
import pytest
import sqlalchemy as sql
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import BEN, ZOE, Desk, gist, message, page_by, site_at

from wid_stream.daemon import pens
from wid_stream.db import schema

pytestmark = pytest.mark.both_stores

DOT = {"x": [1], "y": [1]}
fresh_pens = (f"pen{number}" for number in itertools.count())


def stored(desk):
    query = sql.select(schema.strokes.c.number).where(schema.strokes.c.ink != b"").order_by("number")
    return [number for (number,) in desk.site.store.journal.rows(query)]


def test_a_session_from_start_to_end(desk):
    page = page_by(ZOE)
    desk.send("p", page[:10])
    assert not desk.of("p", "ack")
    desk.wait(5)
    assert desk.of("p", "ack") == [{"session": "s", "next": 10}]
    assert stored(desk) == list(range(10))

    desk.deliver(
        "p", msgspec.json.encode({"session": "s", "seq": 10, "strokes": page[10:], "end": True}), leaf="ink/json"
    )
    desk.settle()
    final = desk.final("p")
    assert (final["state"], final["writer"], final["strokes"], final["late"]) == (
        "identified",
        ZOE,
        [0, len(page)],
        False,
    )
    assert [verdict["id"] for verdict in desk.of("p")] == [f"p/s/{count}" for count in range(len(desk.of("p")))]
    assert desk.of("p", "ack")[-1] == {"session": "s", "next": len(page), "ended": True}
    assert stored(desk) == []
    desk.wait(2)
    assert not desk.status.sessions


@settings(max_examples=12)
@given(st.data())
@pytest.mark.slow
def test_any_order_of_repeats_gaps_and_restarts_gives_the_same_verdicts(desk, data):
    page, calm, rough = page_by(ZOE, 60) + page_by(BEN, 60), next(fresh_pens), next(fresh_pens)
    desk.send(calm, page, end=True)
    expected = list(map(gist, desk.of(calm)))
    starts = sorted({0, *data.draw(st.lists(st.integers(1, len(page) - 1), max_size=8))})
    parts = [message(page[a:b], a, end=b == len(page)) for a, b in itertools.pairwise([*starts, len(page)])]
    overlaps = [message(page[a : a + 30], a) for a in data.draw(st.lists(st.integers(0, len(page) - 1), max_size=3))]
    for action in data.draw(
        st.permutations([*parts, *parts[::2], *overlaps, "kill", "kill", *["analyse", "settle"] * 2])
    ):
        if isinstance(action, bytes):
            desk.deliver(rough, action)
        else:
            {"kill": desk.restart, "analyse": desk.analyse, "settle": desk.settle}[action]()
    desk.wait(5)
    by_id = {}
    for verdict in desk.of(rough):
        assert by_id.setdefault(verdict["id"], verdict) == verdict
    assert list(map(gist, by_id.values())) == expected
    assert (desk.acknowledged(rough), desk.errors(rough)) == (len(page), [])


def test_a_gap_is_skipped_reported_and_still_filled(desk):
    page = page_by(ZOE)
    desk.send("p", page[:20])
    desk.send("p", page[25:], 25, end=True)
    desk.wait(59)
    assert not desk.final("p")
    desk.wait(2)
    assert [(each["error"], each["strokes"]) for each in desk.of("p", "error")] == [("gap", [20, 25])]
    assert (desk.final("p")["writer"], desk.acknowledged("p")) == (ZOE, 20)

    desk.restart()
    verdicts = len(desk.of("p"))
    desk.send("p", page[20:23], 20)
    assert desk.acknowledged("p") == 23
    assert stored(desk) == [*range(23), *range(25, len(page))]
    desk.send("p", page[23:25], 23)
    assert (desk.acknowledged("p"), len(desk.of("p")), stored(desk)) == (len(page), verdicts, [])


def test_idling_ends_a_turn_and_new_ink_begins_another_even_after_expiry(desk):
    first, second = page_by(ZOE, 50), page_by(BEN, 50)
    desk.send("p", first)
    desk.wait(299)
    desk.restart()  # the wait starts again, since the pen could not be heard meanwhile
    desk.wait(299)
    assert not desk.final("p")
    desk.wait(2)
    assert (desk.final("p")["writer"], len(stored(desk))) == (ZOE, len(first))
    desk.wait(3600)
    assert stored(desk) == []

    desk.send("p", second, len(first), end=True)
    final = desk.final("p")
    assert (final["turn"], final["writer"], final["strokes"]) == (1, BEN, [len(first), len(first + second)])
    assert len({verdict["id"] for verdict in desk.of("p")}) == len(desk.of("p"))


def test_an_ended_session_stays_ended(desk):
    page = page_by(ZOE, 30)
    desk.send("p", page, end=True)
    desk.wait(5)
    verdicts, acks = len(desk.of("p")), len(desk.of("p", "ack"))
    desk.send("p", page, end=True)
    assert (len(desk.of("p")), len(desk.of("p", "ack")), desk.errors("p")) == (verdicts, acks + 1, [])
    desk.send("p", page[:1], len(page))
    desk.send("p", page_by(BEN)[:1])
    desk.send("p", page_by(BEN)[1:2], 1)
    assert desk.errors("p") == ["session_ended", "conflict", "conflict"]
    assert len(desk.of("p", "ack")) == acks + 1


def test_two_devices_with_one_id_are_reported(desk):
    for number in range(3):
        desk.send("p", [DOT], number, session="one")
        desk.send("p", [DOT], number, session="other")
        desk.send("q", [DOT], session=f"s{number}")
    assert (desk.errors("p"), desk.errors("q")) == (["shared_pen"], [])


def test_a_late_upload_says_when_it_was_written(desk):
    desk.send("p", page_by(ZOE, 30), end=True, at=1_000_000_000_000)
    desk.send("q", page_by(ZOE, 30), end=True, at=time.time() * 1000)
    assert {(each["late"], each["written"]) for each in desk.of("p")} == {(True, "2001-09-09T01:46:40.000Z")}
    assert not desk.final("q")["late"]


def test_a_bad_stroke_is_passed_over_for_good(desk):
    page = page_by(ZOE)
    desk.send("p", [*page[:5], {"x": [1, 2], "y": [1]}, *page[5:]], end=True)
    desk.deliver("not.a.pen", message([DOT]))
    assert [(each["error"], each["strokes"]) for each in desk.of("p", "error")] == [("bad_stroke", [5, 6])]
    assert (desk.acknowledged("p"), desk.final("p")["writer"]) == (len(page) + 1, ZOE)
    assert desk.errors("not.a.pen") == ["bad_pen"]


def test_a_flood_is_refused_its_excess_and_takes_only_its_turn(desk):
    desk.deliver("flood", *(message([DOT] * 10_000, seq) for seq in range(0, 60_000, 10_000)))
    assert set(desk.errors("flood")) == {"too_fast"}
    assert desk.acknowledged("flood") == 30_000 <= pens.BURST / pens.LEAST_COST
    desk.deliver("p", message(page_by(ZOE, 30), end=True))
    for _ in range(4):
        desk.analyse()
    desk.deliver("")
    assert desk.final("p")["writer"] == ZOE


def test_the_reorder_buffer_and_the_sessions_are_bounded(site):
    desk = Desk(site_at(site.settings.data, most_sessions=2))
    desk.send("p", [DOT] * 5001, 1)
    desk.send("q", [DOT])
    desk.send("r", [DOT])
    assert (desk.errors("p"), desk.errors("r"), stored(desk)) == (["too_far_ahead"], ["too_many_sessions"], [0])


def test_a_full_disk_stops_acks_and_loses_nothing(desk, database):
    page, engine = page_by(ZOE), desk.site.store.journal.engine

    def fill(full):
        if not database:
            limit = f"PRAGMA max_page_count={1 if full else 10**6}"
            sql.event.listen(engine, "checkout", lambda connection, *_: connection.execute(limit))
            return
        with desk.site.store.journal.writing() as connection:
            refusal = "RAISE disk_full;" * full
            connection.exec_driver_sql(
                f"CREATE OR REPLACE FUNCTION disk() RETURNS trigger AS 'BEGIN {refusal} RETURN NEW; END' "
                "LANGUAGE plpgsql; CREATE OR REPLACE TRIGGER disk BEFORE INSERT ON strokes "
                "FOR EACH ROW EXECUTE FUNCTION disk()"
            )

    fill(True)
    with pytest.raises(sql.exc.OperationalError, match="full"):
        desk.deliver("p", message(page, end=True))
    assert not desk.heard
    fill(False)
    desk.settle()
    assert (desk.acknowledged("p"), desk.final("p")["writer"]) == (len(page), ZOE)


def test_text_is_published_only_if_asked_for(site):
    quiet = Desk(site)
    quiet.send("p", page_by(ZOE, 60), end=True)
    quiet.close()
    telling = Desk(site_at(site.settings.data, publish_text=True))
    telling.send("q", page_by(ZOE, 60), end=True)
    assert not quiet.of("p", "text")
    assert (
        len("".join(each["text"] for each in telling.of("q", "text")).replace(" ", ""))
        == telling.final("q")["characters"]
    )
    assert "text" not in json.dumps(telling.of("q"))
