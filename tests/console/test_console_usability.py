"""Every page and its dialogs on a phone, by keyboard, and under axe-core's accessibility rules."""

import pytest
from browser_rig import PHONE, expect, faults_on, press, upload, violations_on
from console_rig import as_file
from rig import BEN, SEVEN, STRANGER, ZOE, eventually, page_by

pytestmark = pytest.mark.system

LONG_NAME = "Maximiliane Featherstonehaugh-Cholmondeley"


@pytest.fixture
def school(console):
    """A console with something on every page. Its `sitting` is the path of one with an alert."""
    console.enroll(LONG_NAME, [page_by(STRANGER, page=number) for number in range(3)] + [page_by(BEN, page=5)])
    console.sitting = console.open_sitting([ZOE, SEVEN], "Biology, second paper")
    console.write("desk-0", page_by(SEVEN, 500))
    console.write("tablet-by-the-window", page_by(STRANGER, page=4))
    eventually(lambda: console.seats(console.sitting)[0]["alerts"])
    return console


def scenes(page, console):
    """Opens each page and its dialogs in turn, and yields their names."""
    stops = {
        "/pad": ("canvas", ["Enroll"]),
        "/live": ("tbody button", ["Evidence"]),
        "/writers": ("tbody", ["Enroll from files", "Enroll a class", "Enroll from a live pen", "Limit a pen"]),
        console.writer(LONG_NAME): (".sample", ["Merge", "Groups and route", "Enlarge"]),
        "/sittings": ("tbody", ["New sitting"]),
        console.sitting: (".seat", ["Review"]),
        "/evidence": ("form", ["Compare"]),
        "/access": ("tbody", ["New token", "Revoke"]),
        "/api": (".operations", []),
    }
    for path, (ready, buttons) in stops.items():
        page.goto(f"{console.url}/#{path}")
        expect(page.locator(ready).first).to_be_visible()
        yield path
        if path == "/evidence":
            for label in ("First document", "Second document"):
                upload(page, label, "page.json", as_file(page_by(ZOE)))
        for label in buttons:
            page.get_by_role("button", name=label, exact=True).first.press("Enter")
            expect(page.locator("dialog")).to_be_visible()
            yield f"{path}: {label}"
            page.keyboard.press("Escape")
            expect(page.locator("dialog")).to_have_count(0)
    press(page, "Sign out")
    press(page.locator("dialog"), "Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")
    yield "sign-in"


def test_every_page_fits_a_phone_and_has_no_serious_fault_of_accessibility(school, visit):
    page, faults = visit(school, **PHONE), {}
    press(page, "Menu")
    expect(page.locator("nav a").last).to_be_in_viewport()
    for scene in scenes(page, school):
        faults[scene] = faults_on(page)
        if page.locator("iframe").count():
            evidence = page.frames[1].content()
    saved = page.context.new_page()
    saved.set_content(evidence)
    faults["saved evidence"] = violations_on(saved)
    assert {scene: found for scene, found in faults.items() if found} == {}


def tab_to(page, text):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == text:
            return
    raise AssertionError(f"{text!r} cannot be reached by keyboard")


def test_a_writer_is_found_and_renamed_by_keyboard_alone_and_the_focus_returns(console, visit):
    page = visit(console)
    expect(page.locator("h1")).to_have_text("Pad")
    for target, ready in (("Writers", "tbody"), (BEN, ".sample"), ("Rename", "dialog")):
        tab_to(page, target)
        page.keyboard.press("Enter")
        expect(page.locator(ready).first).to_be_visible()
    page.keyboard.press("Control+A")
    page.keyboard.type("Benjamin\n")
    expect(page.locator("h1")).to_have_text("Benjamin")
    expect(page.get_by_role("button", name="Rename")).to_be_focused()
