"""The Sittings pages, in a browser."""

import os
import re
import zipfile

import pytest
from console_rig import MARKUP, as_file, seat_plan
from rig import BEN, SEVEN, STRANGER, ZOE, eventually, page_by

from wid_stream.db import schema

pytestmark = pytest.mark.system


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def press(place, label):
    place.get_by_role("button", name=label, exact=True).last.click()


def board_of(console, visit, sitting, role="invigilator"):
    page = visit(console, role)
    page.locator("h1").wait_for()
    page.goto(f"{console.url}/#{sitting}")
    return page


def tile(page, label):
    return page.locator("button.seat").filter(has=page.get_by_text(label, exact=True))


def top(page):
    return page.locator("dialog").last


def test_from_a_red_tile_through_reviews_and_spot_checks_to_an_appeal_pack(console, visit, tmp_path):
    sitting = console.open_sitting([ZOE, BEN])
    console.write("desk-0", page_by(ZOE) + page_by(STRANGER))
    page = board_of(console, visit, sitting)
    expect(tile(page, "A1")).to_have_attribute("data-state", "mismatched")
    expect(tile(page, "A1").locator(".strip .contradicted")).to_be_attached()
    expect(page.locator("aside .alert")).to_contain_text("strength")

    tile(page, "A1").click()
    expect(top(page)).to_contain_text(re.compile(r"\d+ verified"))
    press(top(page), "Review")
    page.get_by_label("What did you see?").fill(MARKUP)
    for _ in range(3):
        page.keyboard.press("Escape")
        expect(top(page)).to_contain_text("Discard your note?")
        page.keyboard.press("Escape")
    press(page, "Confirm: the hand differed")
    expect(page.get_by_label("What did you see?")).to_have_value("")
    expect(page.locator("aside .alert")).to_contain_text("Hand differed")
    page.get_by_label("What did you see?").fill("a bandage")
    press(page, "Dismiss")
    expect(top(page)).to_contain_text("the invigilator")
    assert console.seats(sitting)[0]["alerts"][0]["review"] == "confirmed"
    press(page, "Reverse it")
    expect(page.locator("dialog")).to_have_count(2)
    press(top(page), "Close")
    expect(tile(page, "A1")).to_have_attribute("data-state", "alert dismissed")
    top(page).get_by_text("History").click()
    expect(top(page).locator(".history blockquote")).to_have_text([MARKUP, "a bandage"])

    press(top(page), "Spot check")
    sample = {"name": "s.json", "mimeType": "application/json", "buffer": as_file(page_by(BEN))}
    top(page).locator("input[type=file]").set_input_files(sample)
    press(page, "Compare the file")
    expect(top(page)).to_contain_text("The sample differs")
    press(page, "Done")
    press(top(page), "Spot check")
    press(page, "Start at the seat")
    expect(top(page)).to_contain_text("is the sample")
    console.write("desk-0", page_by(STRANGER, page=1))
    press(page, "Compare")
    expect(top(page)).to_contain_text("The sample matches")
    press(page, "Done")
    expect(tile(page, "A1")).to_have_attribute("data-state", "confirmed")

    press(page, "Appeal pack")
    with page.expect_download() as download:
        press(page, "Download")
    assert b"the candidate&#39;s copy" in zipfile.ZipFile(download.value.path()).read("appeal.html")


def test_a_large_hall_can_be_read_searched_and_changed(console, visit):
    rows = [(f"c{number}", f"p{number}", f"Desk {number}") for number in range(1, 201)]
    sitting = f"/sittings/{console.invigilator.post('/sittings?name=Hall', content=seat_plan(rows)).json()['id']}"
    console.invigilator.post(f"{sitting}/open").raise_for_status()
    console.write("SPARE2", page_by(ZOE)[:3])
    page = board_of(console, visit, sitting)
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("button.seat")).to_have_count(200)
    is_whole = "labels => labels.every(each => each.scrollWidth <= each.clientWidth && each.clientHeight < 24)"
    assert page.locator("button.seat b").evaluate_all(is_whole)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_role("searchbox").fill("desk 199")
    expect(tile(page, "Desk 199")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("desk 1")
    page.keyboard.press("Enter")
    expect(top(page).locator("h2")).to_have_text("c1")
    page.get_by_label("Pen", exact=True).fill("spare2")
    press(page, "Save")
    expect(top(page)).to_contain_text("but SPARE2 has")
    page.get_by_label("Pen", exact=True).fill("p2")
    page.get_by_label("Seat", exact=True).fill("Desk 3")
    press(page, "Save")
    expect(top(page).locator(".notice")).to_contain_text(["c2 has the pen p2", "c3 has the seat Desk 3"])
    assert console.seats(sitting)[0]["pen"] == "p1"
    press(page, "Save anyway")
    page.get_by_role("searchbox").fill("")
    expect(tile(page, "Desk 2")).to_have_attribute("data-state", "no pen")
    expect(tile(page, "Desk 3")).to_have_count(1)

    tile(page, "Desk 4").click()
    press(page, "Correct the name")
    page.get_by_label("Candidate").last.fill(ZOE)
    press(page, "Correct")
    expect(tile(page, "Desk 4")).to_have_attribute("title", f"Desk 4 {ZOE}: waiting")
    tile(page, "Desk 5").click()
    press(page, "Remove")
    press(page.get_by_role("dialog", name="Remove this candidate?"), "Remove")
    expect(tile(page, "Desk 5")).to_have_count(0)
    press(page, "Add a candidate")
    top(page).locator("[name=candidate]").fill(SEVEN)
    top(page).locator("[name=pen]").fill("late")
    press(page, "Add")
    expect(tile(page, "late")).to_be_visible()
    press(page, "History")
    expect(top(page)).to_contain_text("Remove candidate: seat Desk 5")


def test_a_plan_that_is_mended_in_place_and_a_hold_that_is_released_late(console, visit, tmp_path):
    sitting = console.open_sitting([ZOE])
    (plan := tmp_path / "plan.csv").write_bytes(seat_plan([(BEN, "desk-0", "A1"), (SEVEN, "desk-0", "A2")]))
    page = board_of(console, visit, "/sittings", "administrator")
    press(page, "New sitting")
    page.get_by_label("Name", exact=True).fill("Exam")
    page.get_by_label("Seat plan").set_input_files(plan)
    press(page, "Check the plan")
    for said in ("a sitting named 'Exam' already", "used more than once", "In use in an open sitting"):
        expect(top(page)).to_contain_text(said)
    page.get_by_label("Name", exact=True).fill("Resit")
    plan.write_bytes(seat_plan([(BEN, "q1", "A1"), (SEVEN, "q2", "A2")]))
    os.utime(plan, (0, plan.stat().st_mtime + 10))
    with page.expect_file_chooser() as chooser:
        press(page, "Check the plan")
    chooser.value.set_files(plan)
    expect(top(page)).to_contain_text("In the manual's measurements")
    press(page, "Cancel")

    console.admin.post(f"{sitting}/close").raise_for_status()
    console.admin.put(f"{sitting}/hold", json={"held": True}).raise_for_status()
    with console.site.store.editing() as edit:
        edit.connection.execute(schema.sittings.update().values(keep_days=1e-9))
    assert console.admin.put(f"{sitting}/hold", json={"held": False}).status_code == 400
    page.goto(f"{console.url}/#{sitting}")
    press(page, "Release the hold")
    expect(top(page)).to_contain_text("deleted for good")
    assert console.admin.get("/sittings").json()[0]["held"]
    press(page, "Release and delete")
    eventually(lambda: not any(each["held"] for each in console.admin.get("/sittings").json()))
