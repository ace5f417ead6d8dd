"""Enrolling and looking after writers, in real Chromium."""

import shutil

import pytest
from browser_rig import expect, go, press, upload, upload_all
from console_rig import PAD_PEN, as_file
from rig import BEN, SEVEN, STRANGER, ZOE, eventually, page_by, save

pytestmark = pytest.mark.system

UPLOADS = "**/api/writers?*"


@pytest.fixture
def page(console, visit):
    page = visit(console)
    go(page, "Writers")
    return page


def begin_upload(page, name, files):
    press(page, "Enroll from files")
    page.get_by_label("Name").fill(name)
    upload_all(page, "Ink files", files)
    press(page, "Enroll")


def pages_by(name, count):
    return {f"page {number}.json": as_file(page_by(name, page=number)) for number in range(count)}


def samples(console):
    return {each["name"]: each["samples"] for each in console.admin.get("/writers").json()}


def names_shown(page):
    return page.locator("tbody a")


def test_a_page_by_someone_else_is_flagged_by_name_until_it_is_removed(console, page):
    begin_upload(page, "New", {"slip.json": as_file(page_by(BEN))} | pages_by(STRANGER, 3))
    expect(page.locator("dialog h2")).to_have_text("Enrollment finished")
    expect(page.locator("dialog .notice")).to_contain_text(["slip.json is unlike"])
    expect(page.locator("dialog .notice")).to_have_count(1)
    press(page, "Done")

    page.get_by_role("combobox", name="Warnings").select_option("some")
    expect(names_shown(page)).to_have_text(["New"])
    names_shown(page).click()
    page.reload()
    expect(page.locator(".doubted")).to_contain_text(["slip.json"])
    expect(page.locator(".doubted")).to_contain_text("Unlike the others")
    assert "good for an exam" not in page.locator("main").inner_text()
    press(page.locator(".doubted"), "Remove")
    press(page.locator("dialog"), "Remove")
    expect(page.locator(".sample")).to_have_count(3)
    expect(page.locator("main .notice")).to_have_count(0)


def test_merging_two_hands_draws_a_warning_and_leaves_a_record(console, page):
    page.get_by_role("link", name=BEN).click()
    press(page, "Merge")
    page.get_by_label("Merge into").fill(ZOE.upper())
    press(page.locator("dialog"), "Merge")
    expect(page.locator("dialog .notice")).to_contain_text("two different hands")
    assert BEN in samples(console)
    press(page, "Merge anyway")
    expect(page.locator("h1")).to_have_text(ZOE)
    expect(page.locator(".doubted")).to_contain_text([f"merged from {BEN}"] * 4)
    go(page, "Access")
    expect(page.locator(".log tbody tr").first).to_contain_text("the hands differ")


def test_erasing_a_seated_writer_names_the_sitting(console, page):
    page.get_by_role("link", name=BEN).click()
    console.open_sitting([BEN], "June")
    press(page, "Erase")
    expect(page.locator("dialog .notice")).to_contain_text("seated in the open sitting June")
    press(page, "Erase for good")
    expect(names_shown(page)).to_have_text([SEVEN, ZOE])


def test_an_upload_can_be_cancelled_and_closes_no_later_dialog(console, page):
    held = []
    page.route(UPLOADS, lambda route: held.append(route))
    begin_upload(page, "Mistyped", pages_by(STRANGER, 2))
    expect(page.locator(".files .badge")).to_contain_text(["Sending"] * 2)
    expect(page.get_by_label("Name")).to_have_count(0)
    press(page, "Cancel")
    expect(page.locator(".files .badge")).to_contain_text(["Not enrolled"] * 2)
    press(page, "Done")

    begin_upload(page, "Mistyped", pages_by(STRANGER, 2))
    expect(page.locator(".files")).to_be_visible()
    page.keyboard.press("Escape")
    press(page, "Enroll a class")
    expect(page.locator(".toast")).to_contain_text("0 of 2 files enrolled")
    expect(page.locator("dialog h2")).to_have_text("Enroll a class")
    assert "Mistyped" not in samples(console)


def test_files_follow_a_renamed_writer_and_each_says_what_became_of_it(console, page):
    page.get_by_role("link", name=ZOE).click()
    press(page, "Add files")
    console.enroll(ZOE, [page_by(ZOE)])
    console.admin.patch(console.writer(ZOE), json={"name": "Renamed"}).raise_for_status()
    upload_all(page, "Ink files", pages_by(ZOE, 2) | {"scan.png": b"\x89PNG"})
    press(page, "Enroll")
    expect(page.locator(".files .badge")).to_contain_text(["Already enrolled", "Enrolled", "Refused"])
    assert samples(console) == {"Renamed": 6, BEN: 4, SEVEN: 4}


def test_an_upload_whose_answer_is_lost_says_so_and_is_finished(console, page):
    def lose_the_answer(route):
        route.fetch()
        page.context.set_offline(True)
        route.abort()

    page.route(UPLOADS, lose_the_answer, times=1)
    begin_upload(page, "New", pages_by(STRANGER, 2))
    expect(page.locator(".files .badge")).to_contain_text(["Not confirmed"] * 2)
    page.context.set_offline(False)
    expect(page.locator(".toast")).to_contain_text("Enrolled New")
    assert samples(console)["New"] == 2


def test_a_known_name_and_an_unknown_pen_are_pointed_out_first(console, page, visit):
    expect(visit(console, "pad").locator("canvas")).to_be_visible()
    eventually(lambda: any(each["present"] for each in console.admin.get("/pens/known").json()))
    press(page, "Enroll from a live pen")
    page.get_by_label("Name").fill(ZOE.lower())
    expect(page.locator("dialog .notice")).to_contain_text(f"{ZOE} is already enrolled, with 4 samples")
    page.get_by_role("combobox", name="Pen").fill("tablet-9")
    press(page, "Start recording")
    expect(page.locator("dialog")).to_contain_text("No pen called tablet-9")
    page.get_by_role("button", name=PAD_PEN).click()
    press(page, "Start recording")
    expect(page.locator(".card.between")).to_contain_text(f"{ZOE} on {PAD_PEN}")


def test_a_class_is_planned_enrolled_grouped_sorted_and_filtered(console, page, tmp_path):
    folder = tmp_path / "Class 4b"
    save(folder / "Åsa" / "one.json", page_by(STRANGER))
    save(folder / ZOE.upper() / "week 2" / "two.json", page_by(ZOE))
    (folder / "notes.txt").write_text("no ink")
    (folder / "Åsa" / ".DS_Store").write_text("no ink")
    press(page, "Enroll a class")
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.locator("dialog")).to_contain_text("1 new writer, and 1 already here")
    expect(page.locator("dialog .notice")).to_contain_text("notes.txt")
    page.get_by_label("Choose a zip or roster").set_input_files(
        shutil.make_archive(tmp_path / "class", "zip", tmp_path, folder.name)
    )
    page.get_by_label("Add them all to the group").fill("4B")
    assert len(samples(console)) == 3
    press(page, "Enroll 2 writers")
    expect(page.locator("dialog h2")).to_have_text("Enrollment finished")
    press(page, "Done")
    assert samples(console) == {"Åsa": 1, ZOE: 5, BEN: 4, SEVEN: 4}

    roster = f"Name;Class;Route\r\n{BEN};4c;ben\r\nCarla;4c;\r\n"
    dropped = page.evaluate_handle(
        "(text) => { const drop = new DataTransfer(); drop.items.add(new File([text], 'list.csv')); return drop; }",
        roster,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    press(page, "Apply the roster")
    expect(names_shown(page)).to_have_text([SEVEN, "Åsa", BEN, ZOE, "Carla"])
    page.get_by_label("Sort by").select_option("Weakest profile")
    expect(names_shown(page).first).to_have_text("Carla")
    page.get_by_role("combobox", name="Group").select_option("4b")
    expect(names_shown(page)).to_have_text(["Åsa", ZOE])
    page.get_by_role("combobox", name="Profile", exact=True).select_option("quick")
    expect(names_shown(page)).to_have_text(["Åsa"])

    press(page, "Limit a pen")
    page.get_by_role("combobox", name="Pen").fill("desk")
    page.get_by_label("May name").select_option("4c")
    press(page, "Save")
    page.get_by_role("link", name="Åsa").click()
    press(page, "Groups and route")
    page.get_by_role("textbox", name="Route").fill("asa")
    press(page, "Save")
    expect(page.locator(".card.between")).to_contain_text("Groups: 4b. Route: asa.")
    assert console.admin.get("/groups").json() == [
        {"name": "4b", "writers": 2, "pens": []},
        {"name": "4c", "writers": 2, "pens": ["desk"]},
    ]


def test_a_long_sample_is_paged_through_and_enlarged(console, page):
    console.enroll("Long", [[stroke for number in range(4) for stroke in page_by(STRANGER, 400, number)]])
    page.goto(f"{console.url}/#{console.writer('Long')}")
    expect(page.locator(".paging")).to_contain_text("Part 1 of")
    first = page.locator(".picture").inner_html()
    press(page, "Next")
    expect(page.locator(".paging")).to_contain_text("Part 2 of")
    assert page.locator(".picture").inner_html() != first
    small = page.locator(".picture svg").bounding_box()["width"]
    press(page, "Enlarge")
    expect(page.locator("dialog .paging")).to_contain_text("Part 2 of")
    press(page, "Zoom in")
    assert page.locator("dialog svg").bounding_box()["width"] > 2 * small


def test_two_documents_are_compared(console, page):
    go(page, "Evidence")
    upload(page, "First document", "first.json", as_file(page_by(STRANGER)))
    for other, finding in ((STRANGER, "the same hand"), (BEN, "different hands")):
        upload(page, "Second document", "second.json", as_file(page_by(other, page=1)))
        press(page, "Compare")
        expect(page.locator(".finding")).to_contain_text(finding)
        expect(page.locator("dialog svg")).to_have_count(2)
        press(page, "Close")
