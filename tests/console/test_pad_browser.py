"""The pad in real Chromium, when the connection, the device or the screen is awkward."""

import pytest
from browser_rig import Nginx, expect, go, press
from console_rig import PAD_PEN, draw
from rig import BEN, STRANGER, ZOE, eventually, page_by

from wid_stream.daemon.broker import free_port

pytestmark = pytest.mark.system


@pytest.fixture
def proxy(console, tmp_path):
    """Pages reach the console through it, and the test's own requests do not."""
    with Nginx(tmp_path / "nginx", free_port(), console.port) as proxy:
        console.url = f"https://127.0.0.1:{proxy.port}"
        yield proxy


def enroll(page, name):
    press(page, "Enroll")
    page.get_by_label("Name").fill(name)
    press(page, "Start")
    expect(page.locator(".prompt")).to_be_visible()


def enrolled_strokes(console, name):
    return sum(each["strokes"] for each in console.admin.get(console.writer(name)).json()["samples"])


def test_ink_outlives_a_silent_line_and_leaving_the_page_and_finishing_waits_for_it(console, proxy, visit):
    page = visit(console, ignore_https_errors=True)
    expect(page.locator("aside")).to_contain_text("after a few words")
    with proxy.silent():
        draw(page, strokes := page_by(ZOE))
        expect(page.locator(".warning")).to_contain_text(f"{len(strokes)} strokes will be sent")
        page.get_by_role("link", name="Live").click()
        go(page, "Pad")
        draw(page, page_by(BEN))
        press(page, "Finish")
        expect(page.locator("#verdict")).to_contain_text("Finishing")
    expect(page.locator("#verdict")).to_contain_text("Final verdict")
    expect(page.locator(".answer")).to_have_text(BEN)

    def finals():
        verdicts = [each["verdict"] for each in console.admin.get("/feed").json()["events"]]
        return {each["writer"]: each["strokes"] for each in verdicts if each["final"]}

    eventually(lambda: finals() == {ZOE: [0, len(strokes)], BEN: [0, len(page_by(BEN))]})


def test_an_enrollment_keeps_its_paragraph_over_a_reload_and_takes_no_other_devices_ink(console, visit):
    page, other, strokes = visit(console), visit(console), page_by(STRANGER)
    enroll(page, "New")
    draw(page, strokes[:100])
    press(page, "Next paragraph")
    page.reload()
    expect(page.locator(".task")).to_contain_text("paragraph 2 of 4")
    draw(other, page_by(BEN))
    expect(other.locator(".answer")).to_have_text(BEN)
    draw(page, strokes[100:])
    press(page, "Save profile")
    expect(page.get_by_text("Enrolled New, with")).to_be_visible()
    assert enrolled_strokes(console, "New") == len(strokes)


def test_ink_that_misses_an_enrollment_is_owned_up_to(console, proxy, visit):
    strokes = page_by(STRANGER)
    page = visit(console, "pad", ignore_https_errors=True)
    expect(page.locator(".answer")).to_be_visible()
    console.admin.put(f"/enrollments/{PAD_PEN}", json={"name": "New"}).raise_for_status()
    expect(page.locator(".prompt")).to_be_visible()
    draw(page, strokes[:60])
    page.evaluate("import('/static/pad/pen.js').then((module) => module.padPen().flush())")
    with proxy.silent():
        draw(page, strokes[60:])
        expect(page.locator(".warning")).to_contain_text("will be sent")
        warnings = console.admin.post(f"/enrollments/{PAD_PEN}/confirm").json()["warnings"]
        assert any("may be missing" in each for each in warnings)
    expect(page.locator(".warning")).to_contain_text(f"may lack {len(strokes) - 60} strokes")


@pytest.mark.parametrize(("width", "height"), [(844, 390), (360, 640), (390, 844)])
def test_a_phone_has_room_to_write_and_the_sheet_stays_put(console, visit, width, height):
    page = visit(console, viewport={"width": width, "height": height}, has_touch=True)
    expect(page.get_by_role("button", name="Enroll")).to_be_visible()
    before = page.locator("canvas").bounding_box()
    draw(page, page_by(ZOE))
    expect(page.locator(".answer")).to_have_text(ZOE)
    expect(page.get_by_role("button", name="Evidence")).to_be_visible()
    assert page.locator("canvas").bounding_box() == before
    enroll(page, "New")
    assert page.locator("canvas").bounding_box()["height"] >= 220
    for button in page.locator(".tools button").all():
        expect(button).to_be_in_viewport(ratio=1)
