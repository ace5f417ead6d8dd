"""What Live and Evidence say of doubtful ink, in real Chromium."""

import msgspec
import pytest
from browser_rig import expect, go, press, upload
from console_rig import as_file, serving
from rig import BEN, SEVEN, STRANGER, ZOE, eventually, page_by, thinned

from wid_stream.admin.doctor.daemon import check_daemon

pytestmark = pytest.mark.system


def test_a_row_stays_put_and_keeps_the_focus_while_pens_arrive(console, visit):
    page = visit(console)
    go(page, "Live")
    console.write("m", page_by(ZOE))
    expect(page.locator("tbody")).to_contain_text("Identified")
    button = page.get_by_role("button", name="Evidence")
    place = button.bounding_box()
    button.hover()
    console.write("a", page_by(BEN))
    expect(page.locator("tbody code")).to_have_text(["m", "a"])
    page.mouse.click(place["x"] + 9, place["y"] + 9)
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text(ZOE)
    press(page, "Close")

    page.mouse.move(0, 0)
    expect(page.locator("tbody code")).to_have_text(["a", "m"])
    page.keyboard.press("Shift+Tab")
    console.write("0", page_by(BEN)[:20])
    expect(page.locator("tbody code")).to_have_text(["a", "m", "0"])
    expect(page.locator("tbody tr").first.get_by_role("button")).to_be_focused()


def test_ink_with_two_hands_or_two_matches_says_so_and_a_stranger_is_logged_against_nobody(console, visit):
    console.enroll("Twin", [page_by(ZOE, page=number) for number in (1, 2, 3)])
    console.write("tied", page_by(ZOE))
    console.write("shared", page_by(SEVEN, 300) + page_by(BEN, 300))
    page = visit(console)
    go(page, "Live")
    for pen, note, headline in (
        ("tied", "Matches 2 writers", "Matches more than one writer"),
        ("shared", "1 change of hand", f"Two hands: {SEVEN}, then {BEN}"),
    ):
        row = page.get_by_role("row", name=pen)
        expect(row).to_contain_text(note)
        press(row, "Evidence")
        expect(page.frame_locator("iframe").locator("h1")).to_contain_text(headline)
        press(page, "Close")

    go(page, "Evidence")
    upload(page, "Ink file", "stranger.json", as_file(page_by(STRANGER)))
    press(page, "Show the evidence")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("which is not a match")
    entry = console.admin.get("/audit").json()[0]
    assert (entry["action"], entry["writer"]) == ("view evidence", None)


def test_a_pen_with_missing_strokes_stays_a_problem_when_it_finishes(site, visit):
    strokes = page_by(ZOE, 400)
    with serving(site.settings.data, gap_seconds=1) as console:

        def send(seq, stop, end=False):
            message = {"session": "s", "seq": seq, "strokes": strokes[seq:stop], "end": end}
            console.pad.post("/pad/ink", json=msgspec.to_builtins(message)).raise_for_status()

        page = visit(console)
        go(page, "Live")
        send(0, 40)
        send(50, None)
        expect(page.locator("tbody")).to_contain_text("Identified")
        press(page, "Evidence")
        expect(page.frame_locator("iframe").locator("h1")).to_contain_text("with strokes missing")
        press(page, "Close")
        send(len(strokes), None, end=True)
        expect(page.locator("tbody .problem")).to_have_text("Strokes are missing; finished")
        expect(page.locator("tbody .badge")).to_contain_text("Incomplete")


def test_a_pen_whose_capture_has_changed_is_shown_until_its_ink_is_enrolled(console, visit):
    def write(pages):
        for number in pages:
            console.write("new-tablet", thinned(page_by(ZOE, page=number)), end=True)

    page = visit(console)
    go(page, "Live")
    write(range(5))
    expect(page.locator(".heading")).to_contain_text("Drift")
    expect(page.locator(".drifts")).to_contain_text("The ink of 1 pen is captured unlike the enrollment")
    expect(page.locator(".drifts code")).to_have_text(["new-tablet", "wid-stream adapt"])
    ready, drift = check_daemon(console.site)
    assert (ready.state, drift.state, "add a page of ink" in drift.detail) == ("ok", "warning", True)
    assert "new-tablet" not in console.client().get(f"{console.url}/ready").text

    styles = len(console.service.view.default_gallery.owners)
    console.enroll(ZOE, [thinned(page_by(ZOE, 400, page=9))])
    eventually(lambda: len(console.service.view.default_gallery.owners) > styles)
    write(range(5))
    expect(page.locator(".drifts")).to_be_empty()
    expect(page.locator(".heading")).not_to_contain_text("Drift")
    assert [each.state for each in check_daemon(console.site)] == ["ok"]
