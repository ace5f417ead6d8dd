"""Enrolling a hall in one go."""

import numpy as np
import pytest
from rig import BEN, SEVEN, STRANGER, ZOE, corpus_pages, page_by
from sitting_rig import open_sitting, write_plan

from wid_stream.engine.gallery import SiteFit
from wid_stream.engine.kinds import Kind
from wid_stream.engine.manners import MannerTally
from wid_stream.engine.statistic import Statistic
from wid_stream.engine.traits import Traits
from wid_stream.exams.halls import confirming
from wid_stream.ink.stroke import Stroke
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.writers.prompts import PROMPTS


@pytest.fixture
def start(desk, command, tmp_path):
    def start(candidates, *options):
        ran = command("hall", "start", "hall", write_plan(tmp_path, candidates), *options)
        desk.follow()
        return ran

    return start


def write(desk, **inks):
    for pen, strokes in inks.items():
        desk.send(pen, strokes)
    desk.wait(4)


def column(command, key):
    return {seat["candidate"]: seat[key] for seat in command("hall", "status", "hall", "--json").records}


def enrolled(site):
    return {each.name for each in site.writers.list() if each.samples} - {ZOE, BEN, SEVEN}


@pytest.mark.both_stores
@pytest.mark.slow
def test_one_action_starts_every_pen_and_one_enrolls_the_sound_with_one_refit(start, desk, site, command, monkeypatch):
    start(["Ann", "Bo", "Short", "Absent"], "--group", "Year 1")
    write(desk, p0=SimulatedWriter(10).page(720), p1=SimulatedWriter(11).page(660), p2=SimulatedWriter(12).page(60))
    assert list(column(command, "state").values()) == ["enough ink", "enough ink", "writing", "waiting"]
    assert column(command, "characters")["Ann"] > 650
    assert (column(command, "lacks")["Ann"], enrolled(site)) == ("joined, capitals, figures", set())
    assert "0 of 4" in command("hall", "confirm", "hall", "--complete-only").out

    fits, fit = [], SiteFit.of
    monkeypatch.setattr(SiteFit, "of", lambda toolkit, rows: fits.append(len(rows)) or fit(toolkit, rows))
    assert "2 of 4 are enrolled" in command("hall", "confirm", "hall").out
    assert [count for count in fits if count] == [5]
    assert {row["writer"] for row in command("groups", "list", "--json").records} == enrolled(site) == {"Ann", "Bo"}
    assert "Manners covered: print." in command("writers", "show", "Ann").out
    desk.follow()
    desk.send("p0", SimulatedWriter(11).page(200), session="after", end=True)
    assert desk.final("p0")["writer"] == "Bo"

    assert "3 of 4" in command("hall", "confirm", "hall", "short").out
    absent = command("hall", "confirm", "hall", "Absent")
    assert (absent.status, "written nothing" in absent.err) == (1, True)
    command("hall", "end", "hall", "--yes")
    assert "Absent" not in command("writers", "list").out
    assert (command("hall", "list", "--json").records, command("pens", "list", "--json").records) == ([], [])


@pytest.mark.slow
def test_ink_that_may_be_anothers_is_recorded_whole_but_not_confirmed_unseen(start, desk, site, command, tmp_path):
    start(["Two hands", "Copy of Ben", ZOE])
    mixed = SimulatedWriter(10).page(400) + SimulatedWriter(11).page(260)
    write(desk, p0=mixed, p1=page_by(BEN, 100), p2=page_by(STRANGER, 120))
    assert {pen["state"] for pen in command("pens", "list", "--json").records} == {"recording"}
    assert "with a hall" in command("pens", "confirm", "p0").err
    assert "no check has doubted" in command("hall", "vouch", "hall", "Two hands", "--yes").err

    assert command("hall", "confirm", "hall").out.count("held back") == 2
    command("hall", "confirm", "hall", "Copy of Ben")
    doubts = column(command, "doubts")
    assert "by two people" in doubts["Two hands"]
    assert f"like that of {BEN}" in doubts["Copy of Ben"]
    assert "unlike what was enrolled" in doubts[ZOE]
    assert (enrolled(site), len(site.writers.details(ZOE).samples)) == (set(), 4)

    command("hall", "ink", "hall", "Copy of Ben", tmp_path / "ink.html")
    assert "<svg" in (tmp_path / "ink.html").read_text()
    command("hall", "vouch", "hall", "Copy of Ben", "--yes")
    assert enrolled(site) == {"Copy of Ben"}
    assert "confirm doubted enrollment" in command("audit").out
    command("hall", "resume", "hall", "Two hands", "--afresh")
    assert (column(command, "state")["Two hands"], column(command, "characters")["Two hands"]) == ("waiting", 0)


def test_a_sample_that_was_vouched_for_draws_no_advice_to_remove_it(start, desk, site, command):
    start([ZOE])
    write(desk, p0=page_by(STRANGER))
    command("hall", "confirm", "hall", ZOE)
    assert command("hall", "vouch", "hall", ZOE, "--yes").err == ""
    assert site.writers.details(ZOE).samples[-1].mark == "kept"


@pytest.mark.slow
def test_one_hand_at_two_seats_of_a_new_crowd_holds_both_back(start, desk, command):
    names = ["Ann", "Twin", "Bo", "Cy"]
    start(names)
    hands = [SimulatedWriter(seed) for seed in (10, 11, 12)]
    write(desk, **{f"p{number}": hand.page(170) for number, hand in enumerate([hands[0], *hands])})
    command("hall", "confirm", "hall", *names)
    assert list(column(command, "state").values()) == ["doubted", "doubted", "enrolled", "enrolled"]


def test_a_pen_waits_for_its_writer_stops_after_them_and_can_be_replaced(start, desk, site, command):
    start(["Ann", "Late"])
    hand = SimulatedWriter(10)
    write(desk, p0=(first := hand.page(60)))
    desk.wait(301)
    assert column(command, "state") == {"Ann": "stopped short", "Late": "waiting"}
    desk.ahead = 0  # commands go by the real clock
    assert "neither confirmed" in command("hall", "resume", "hall", "Ann", "--pen", "p1").err
    command("hall", "resume", "hall", "Ann", "--pen", "spare")
    desk.follow()
    write(desk, spare=(second := hand.page(60)))
    command("hall", "confirm", "hall", "Ann")
    assert sorted(each.strokes for each in site.writers.details("Ann").samples) == sorted([len(first), len(second)])

    command("hall", "remove", "hall", "Late")
    assert command("hall", "add", "hall", "Later", "p1", "--seat", "B1").status == 0
    assert column(command, "state") == {"Ann": "enrolled", "Later": "waiting"}


def test_someone_who_is_erased_while_the_ink_is_read_stays_erased(start, desk, site, command, monkeypatch):
    start(["Ann"])
    write(desk, p0=SimulatedWriter(10).page(60))
    monkeypatch.setattr(confirming, "_doubts", lambda *_: site.writers.erase("Ann") or {})
    assert confirming.confirm(site, "hall", ["Ann"]) == ([], [])
    assert "Ann" not in command("writers", "list").out


def test_a_stopped_pen_that_a_sitting_has_taken_cannot_resume(start, desk, command, tmp_path):
    start(["Ann"])
    desk.wait(3601)
    open_sitting(command, tmp_path, [ZOE])
    assert "in use in an open sitting" in command("hall", "resume", "hall", "Ann").err


def test_no_pen_starts_unless_all_can(start, command, tmp_path):
    open_sitting(command, tmp_path, [ZOE])
    assert "p0 is in use in an open sitting" in start(["Ann", "Bo"]).out
    command("sitting", "close", "exam")
    assert "would start 2 pens" in start(["Ann", "Bo"], "--dry-run").out
    assert command("pens", "list", "--json").records == []
    start(["Ann"])
    refused = start(["Bo"])
    assert (refused.status, refused.out.count("must be mended")) == (1, 2)


def test_a_forgotten_hall_ends_after_a_day(start, desk, command):
    start(["Ann"])
    desk.wait(86_401)
    assert command("hall", "list", "--json").records == []
    assert "Ann" not in command("writers", "list").out


def test_the_dry_run_lists_who_lacks_which_manner(command, tmp_path):
    plan = write_plan(tmp_path, [ZOE, BEN, "New"])
    lines = [line for line in command("sitting", "create", "e", plan, "--dry-run").out.splitlines() if "lacks" in line]
    assert [line.split()[3] for line in lines] == ["joined,", "capitals,", "figures,"]
    assert all(line.endswith(f": {BEN}; {ZOE}") for line in lines)


def test_the_tally_tells_print_from_joined_a_stretch_at_a_time():
    tally = MannerTally()
    pieces = [(Kind.TEXT, 0)] * 8 + [(Kind.CAPITALS, 0), *[(Kind.TEXT, 7)] * 11, (Kind.FIGURES, 0)]
    for kind, joins in pieces:
        tally.add(Statistic(kind, 10, np.zeros(1), Traits(joins)))
    assert tally.characters == {"print": 80, "joined": 80, "capitals": 10, "figures": 10}


def test_the_prompts_ask_for_a_full_profile_within_ten_minutes():
    sizes = [len("".join(prompt.text.split())) for prompt in PROMPTS]
    assert (min(sizes) >= 120, sum(sizes) >= 800, sum(prompt.minutes for prompt in PROMPTS)) == (True, True, 10)


@pytest.mark.shared
def test_a_real_change_of_manner_neither_stops_nor_holds_back(start, desk, site, command):
    def stroke_length(page):
        return np.mean([len(points) for points in page])

    def range_of_manner(pages):
        return max(map(stroke_length, pages)) / min(map(stroke_length, pages))

    pages = sorted(max(corpus_pages("ibm-dev"), key=range_of_manner), key=stroke_length)
    start(["Ann"])
    write(desk, p0=[Stroke.through(points) for points in pages[0][:350] + pages[-1][:150]])
    assert command("pens", "list", "--json").records[0]["state"] == "recording"
    lacks = column(command, "lacks")["Ann"].split(", ")
    assert "1 of 1 are enrolled" in command("hall", "confirm", "hall", "Ann").out
    covered = site.writers.details("Ann").manners
    assert "joined" in covered
    assert len(covered) > 1
    assert not set(covered) & set(lacks)
