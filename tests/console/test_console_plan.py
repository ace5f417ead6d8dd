"""A seat plan whose headings cannot be guessed."""

import pytest
from rig import ZOE

PLAN = f"Liste\nWer;Stift;Seat\n{ZOE};p1;A1\n<b>New</b>;p2;A2\n;p3;A3\n".encode()


def test_the_route_is_told_which_column_is_which(console):
    def check(*columns):
        query = {"name": "Exam", "dry_run": True, "column": columns}
        return console.invigilator.post("/sittings", params=query, content=PLAN).raise_for_status().json()

    unread = check()
    assert (unread["headings"], "no header names" in unread["faults"][0]) == (["Wer", "Stift", "Seat"], True)
    read = check("candidate=Wer", "pen=Stift")
    assert (read["faults"], read["rows"][0]) == ([], {"row": "line 3", "candidate": ZOE, "pen": "p1", "seat": "A1"})
    assert [note[:6] for note in read["notes"]] == ["line 1", "line 5"]


@pytest.mark.system
def test_the_form_asks_which_column_is_which(console, visit):
    page = visit(console, "invigilator")
    page.get_by_role("button", name="New sitting").click()
    page.get_by_label("Name", exact=True).fill("Exam")
    page.get_by_label("Seat plan").set_input_files({"name": "plan.csv", "mimeType": "text/csv", "buffer": PLAN})
    page.get_by_role("button", name="Check the plan").click()
    page.get_by_role("combobox", name="Candidate's id").select_option(label="Wer")
    page.get_by_role("combobox", name="Pen").select_option(label="Stift")
    page.get_by_role("button", name="Check the plan").click()
    page.get_by_role("cell", name="<b>New</b>").wait_for()
    page.get_by_role("button", name="Create sitting").click()
    page.wait_for_url("**/sittings/*")
    assert [each["name"] for each in console.invigilator.get("/sittings").json()] == ["Exam"]
