"""Enrolling a hall, adding a rehearsal's ink, and cohorts: on a phone, and by keyboard."""

import pytest
from browser_rig import PHONE, expect, faults_on, upload
from console_rig import PAD_PEN, seat_plan
from rig import BEN, SEVEN, ZOE, eventually, page_by

from wid_stream.lab.simulated import SimulatedWriter

pytestmark = pytest.mark.system

NEW = "<b>Maximiliane</b> Featherstonehaugh-Cholmondeley"


def enter(scope, label):
    scope.get_by_role("button", name=label).last.press("Enter")


def look(page, shown):
    """Waits for a text, and checks that the screen fits and is accessible."""
    expect(page.get_by_text(shown).first).to_be_visible()
    assert faults_on(page) == []


def test_a_hall_is_started_followed_and_confirmed(console, visit):
    page = visit(console, **PHONE)
    expect(page.locator("h1")).to_have_text("Pad")
    page.goto(f"{console.url}/#/writers")
    enter(page, "Enroll a hall")
    enter(page, "New hall")
    page.get_by_label("Name", exact=True).fill("Main hall")
    page.get_by_label("Group").fill("Year 1")
    upload(page, "Seat plan", "plan.csv", seat_plan([(NEW, "p0", "A1"), (ZOE, "p1", "A2"), ("Pat", PAD_PEN, "A10")]))
    enter(page, "Check the plan")
    look(page, "2 new, and 1 adding to a profile")
    enter(page, "Start every pen")
    look(page, "0 of 3 are enrolled")

    enter(page, "Prompts")
    look(page, "1 of 5: Everyday writing")
    page.keyboard.press("ArrowRight")
    look(page, "2 of 5: Your other way")
    page.emulate_media(media="print")
    expect(page.locator(".handout .copy").last).to_be_visible()
    expect(page.locator(".people")).to_be_hidden()
    page.emulate_media(media="screen")
    page.keyboard.press("Escape")
    pad = visit(console, "pad", **PHONE)
    for _ in range(3):
        enter(pad, "Next prompt")
    look(pad, "Copy this in capital letters")
    pad.close()

    console.write("p0", SimulatedWriter(10).page(660))
    console.write("p1", page_by(BEN, 120))
    expect(page.locator(".person", has_text="Enough ink")).to_have_count(2)
    enter(page, "Confirm the sound ones")
    look(page, "Still lacking a manner: 2")
    enter(page, "Check and confirm")
    look(page, "Some need a look")
    page.keyboard.press("Escape")
    enter(page, ZOE)
    expect(page.locator(".picture svg")).to_be_visible()
    look(page, f"is like that of {BEN}")
    enter(page, "It is all theirs")
    look(page, "2 of 3 are enrolled")

    enter(page, "End")
    look(page, "Not confirmed: 1 candidate")
    enter(page, "End the hall")
    look(page, "No hall is being enrolled")
    samples = {each["name"]: each["samples"] for each in console.admin.get("/writers").json()}
    assert samples == {NEW: 1, ZOE: 5, BEN: 4, SEVEN: 4}


def test_a_rehearsal_adds_to_profiles_and_a_cohort_expires_or_is_erased(console, visit):
    page = visit(console, **PHONE)
    expect(page.locator("h1")).to_have_text("Pad")
    page.goto(f"{console.url}/#/sittings")
    enter(page, "New sitting")
    page.get_by_label("Name", exact=True).fill("Trial")
    page.get_by_label("A rehearsal").check()
    upload(page, "Seat plan", "plan.csv", seat_plan([(ZOE, "p0", "A1"), (BEN, "p1", "A2")]))
    enter(page, "Check the plan")
    look(page, "2 without capitals")
    enter(page, "Create sitting")
    page.wait_for_url("**/sittings/*")
    sitting = page.url.partition("#")[2]
    console.admin.post(f"{sitting}/open")
    console.write("p0", page_by(ZOE, 80))
    console.admin.post(f"{sitting}/close")
    eventually(lambda: not console.admin.get(f"{sitting}/profile-ink").json()[0]["obstacle"])
    enter(page, "Add to profiles")
    look(page, f"{BEN}: there is no handwriting")
    enter(page.locator("dialog"), "Add to profiles")
    look(page, "Added ink to 1 profile")

    console.admin.put(f"{sitting}/hold", json={"held": True})
    for name in (ZOE, SEVEN):
        console.admin.patch(console.writer(name), json={"groups": ["leavers/2030"]})
    page.goto(f"{console.url}/#/writers")
    enter(page, "Cohorts")
    enter(page, "Expiry: leavers/2030")
    page.get_by_label("Last day").fill("2090-09-30")
    look(page, "Empty means never")
    enter(page, "Save")
    look(page, "2 writers: kept through Sep 30, 2090")
    enter(page, "Erase: leavers/2030")
    look(page, f"{ZOE}: the sitting Trial is under a hold")
    enter(page, "Erase for good")
    look(page, "Erased 1 writer")
    assert {each["name"]: each["samples"] for each in console.admin.get("/writers").json()} == {ZOE: 5, BEN: 4}
    page.goto(f"{console.url}/#{console.writer(ZOE)}")
    look(page, "Manners covered: print. Kept through")
