"""What Live and Evidence say of doubtful ink, in real Chromium."""

import pytest
from browser_rig import expect, go, press
from rig import BEN, ZOE, page_by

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
