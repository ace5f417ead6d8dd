"""The pages in real Chromium."""

import pytest
from browser_rig import expect, go, press, upload
from console_rig import FORMULA, MARKUP, PAD_PEN, as_file, draw, seat_plan
from rig import BEN, STRANGER, ZOE, page_by, real_page

from wid_stream.db.samples import strokes_of

pytestmark = pytest.mark.system


def enroll_on_pad(page, name, sheets):
    press(page, "Enroll")
    page.get_by_label("Name").fill(name)
    press(page, "Start")
    for number, strokes in enumerate(sheets, 1):
        expect(page.locator(".task")).to_contain_text(f"paragraph {number} of 4")
        draw(page, strokes)
        press(page, "Next paragraph")
    expect(page.locator(".progress").first).to_contain_text("✓")
    press(page, "Save profile")
    expect(page.get_by_text(f"Enrolled {name}, with")).to_be_visible()
    page.keyboard.press("Escape")


@pytest.mark.shared
def test_real_hands_on_the_pad_are_named_and_an_alert_is_reviewed_through_to_saved_evidence(
    empty_console, visit, tmp_path
):
    page = visit(empty_console)
    first, second, third = 1, 3, 4
    for writer, name in ((first, "First"), (second, "Second")):
        enroll_on_pad(page, name, [real_page(writer, number) for number in range(3)])
    assert all(each["characters"] > 300 for each in empty_console.admin.get("/writers").json())
    for writer, state, answer in ((second, "Identified", "Second"), (third, "Unknown", "No match")):
        draw(page, real_page(writer, 4))
        press(page, "Next sheet")
        draw(page, real_page(writer, 5))
        press(page, "Finish")
        expect(page.locator("#verdict")).to_contain_text("Final verdict")
        expect(page.locator("#verdict .badge")).to_contain_text(state)
        expect(page.locator(".answer")).to_have_text(answer)
        expect(page.locator(".candidates li")).to_have_count(2)
        press(page, "Start again")

    desk = visit(empty_console, "invigilator")
    press(desk, "New sitting")
    desk.get_by_label("Name", exact=True).fill("Exam")
    upload(desk, "Seat plan", "plan.csv", seat_plan([("First", PAD_PEN, "A1"), ("Second", "other", "A2")]))
    for label in ("Check the plan", "Create sitting", "Open", "Open the sitting"):
        press(desk, label)
    tablet = visit(empty_console, "pad")
    expect(tablet.locator("aside")).to_contain_text("A sitting is open")
    for writer, number in ((first, 6), (second, 6), (second, 7)):
        draw(tablet, real_page(writer, number))
    expect(desk.locator(".seat").first).to_have_attribute("data-state", "mismatched")
    assert "Second" not in tablet.locator("body").inner_text()

    press(desk, "Review")
    desk.get_by_label("What did you see?").fill(MARKUP)
    press(desk, "Confirm: the hand differed")
    expect(desk.frame_locator("iframe").locator("header")).to_contain_text("confirmed by the invigilator")
    with desk.expect_download() as saving:
        press(desk, "Save as HTML")
    saving.value.save_as(saved := tmp_path / "evidence.html")
    reader = desk.context.browser.new_page(offline=True)
    reader.goto(saved.as_uri())
    expect(reader.locator("h1")).to_contain_text("Possibly another hand")
    expect(reader.locator("h1")).to_have_css("font-size", "26px")
    expect(reader.locator("header")).to_contain_text(MARKUP)
    expect(reader.locator("#letters tbody tr")).to_have_count(8)
    assert reader.pdf().startswith(b"%PDF")
    reader.close()


def test_the_sheet_keeps_every_point_ignores_palms_and_warns_of_a_mouse(empty_console, visit):
    page, strokes = visit(empty_console), page_by(ZOE)
    press(page, "Enroll")
    page.get_by_label("Name").fill(ZOE)
    press(page, "Start")
    expect(page.locator(".prompt")).to_be_visible()
    draw(page, strokes[:5], "touch", width=90)
    draw(page, strokes)
    draw(page, strokes[:5], "touch")
    press(page, "Save profile")
    expect(page.locator(".toast")).to_contain_text("a quick profile")
    (sample,) = empty_console.site.writers.details(ZOE).samples
    assert [len(each.x) for each in strokes_of(sample.ink)] == [len(each.x) for each in strokes]

    page.mouse.move(200, 400)
    page.mouse.down()
    page.mouse.move(260, 440, steps=5)
    page.mouse.up()
    expect(page.locator(".warning")).to_contain_text("writing with a mouse. If you enrolled with a stylus")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    prompts = page.evaluate("import('/static/pad/prompts.js').then((module) => module.PROMPTS)")
    lengths = [len(each.replace(" ", "")) for each in prompts]
    assert all(set(each.lower()) >= set("abcdefghijklmnopqrstuvwxyz") for each in prompts)
    assert (lengths[0] >= 160, sum(lengths) >= 600) == (True, True)


def test_the_pad_says_so_when_an_enrollment_stops_at_another_hand(console, visit):
    console.admin.put(f"/enrollments/{PAD_PEN}", json={"name": "New"}).raise_for_status()
    page = visit(console, "pad")
    expect(page.locator(".prompt")).to_be_visible()
    draw(page, page_by(STRANGER))
    press(page, "Next paragraph")
    draw(page, page_by(BEN))
    expect(page.locator(".warning")).to_contain_text("Recording has stopped")
    expect(page.locator("aside")).to_contain_text("change of hand")
    expect(page.locator(".progress")).to_have_count(0)


def test_a_pad_resends_what_was_written_while_it_was_cut_off(console, visit):
    page = visit(console, "pad")
    expect(page.locator(".answer")).to_be_visible()
    page.context.set_offline(True)
    draw(page, page_by(BEN))
    expect(page.locator(".warning")).to_contain_text(f"{len(page_by(BEN))} strokes will be sent")
    page.context.set_offline(False)
    expect(page.locator("#verdict")).to_contain_text("Identified")
    expect(page.locator(".answer")).to_have_text(BEN)
    expect(page.locator("nav a, .candidates")).to_have_count(0)


def test_names_stay_text_on_every_page(console, visit):
    console.admin.patch(console.writer(ZOE), json={"name": MARKUP}).raise_for_status()
    console.admin.post("/tokens", json={"label": MARKUP, "role": "invigilator"}).raise_for_status()
    page = visit(console)

    def shows(selector, text=MARKUP):
        expect(page.locator(selector).first).to_contain_text(text)
        assert not any(frame.locator("img[onerror]").count() for frame in page.frames)

    draw(page, page_by(ZOE))
    shows(".answer")
    press(page, "Evidence")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text(MARKUP)
    press(page, "Close")
    go(page, "Live")
    shows("tbody")
    go(page, "Writers")
    press(page, "Enroll from files")
    page.get_by_label("Name").fill(FORMULA)
    upload(page, "Ink files", "page.json", as_file(page_by(STRANGER)))
    press(page, "Enroll")
    shows("tbody", FORMULA)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".picture svg").first).to_be_visible()
    shows("h1")
    console.open_sitting([MARKUP, FORMULA], MARKUP)
    go(page, "Sittings")
    page.get_by_role("link", name=MARKUP).click()
    shows(".seat")
    page.locator(".seat").first.click()
    shows("dialog")
    page.get_by_label("Exempt, as for a scribe").check()
    press(page, "Save")
    shows(".seat", "Exempt")
    go(page, "Access")
    shows("tbody")
    go(page, "API")
    shows(".operations", "/api/pens/feed")


def test_live_puts_problems_first_and_searches_and_filters(console, visit):
    page = visit(console)
    go(page, "Live")
    expect(page.locator(".empty")).to_contain_text("No pen is writing")
    console.write("a-1", page_by(ZOE))
    console.write("z-9", page_by(STRANGER))
    expect(page.locator("tbody code")).to_have_text(["z-9", "a-1"])
    page.get_by_role("searchbox").fill("zoë")
    expect(page.locator("tbody code")).to_have_text(["a-1"])
    page.get_by_role("searchbox").fill("")
    page.get_by_role("button", name="Problems").click()
    expect(page.locator("tbody code")).to_have_text(["z-9"])


def test_signing_in_hides_the_token_and_revoking_it_signs_out(empty_console, visit):
    page = visit(empty_console, None)
    page.get_by_label("Link or token").fill(f"{empty_console.url}/#token={empty_console.secrets['invigilator']}")
    press(page, "Sign in")
    expect(page.locator("nav a")).to_have_text(["Sittings", "API"])
    page.goto(f"{empty_console.url}/#token={empty_console.secrets['pad']}")
    expect(page.locator("h1")).to_have_text("Pad")
    assert "wid_" not in page.url
    key = empty_console.pad.get("/me").json()["id"]
    empty_console.admin.delete(f"/tokens/{key}").raise_for_status()
    expect(page.locator("h1")).to_have_text("Sign in")
