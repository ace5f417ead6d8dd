"""Seat plans and group lists, as an office saves them."""

import io

import openpyxl
import pytest
from rig import BEN, SEVEN, ZOE

from wid_stream.errors import UserError
from wid_stream.exams.seat_plan import Seat, read_seat_plan

pytestmark = pytest.mark.both_stores

CLEAN = f"candidate,pen,seat\n{ZOE},01,A1\n007,p2,A2\n"
SEATS = [Seat(ZOE, "01", "A1"), Seat(SEVEN, "p2", "A2")]


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes for invigilators"])
    sheet = book.create_sheet("Hall")
    for row in (["Summer exam"], [], ["Seat No.", "Candidate ID", "Pen"], ["A1", ZOE, "01"], [], ["A2", 7, "p2"]):
        sheet.append(row)
    sheet["B6"].number_format = "000"
    book.save(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "clean": CLEAN.encode(),
    "semicolons, Windows": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "tabs, UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "old Mac lines": CLEAN.replace("\n", "\r").encode(),
    "letter case": CLEAN.replace(ZOE, ZOE.upper()).replace("candidate", "CANDIDATE").encode(),
    "curled apostrophe": CLEAN.replace("'", "\u2019").encode("cp1252"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308").encode(),
    "title, spaces, empty rows": f"sep=,\nHall 1, June; morning\n\n{CLEAN.replace(',', ' , ')},,\n\n".encode(),
    "column order": f'Seat,Name,Pen ID,Candidate\nA1,x,01,"{ZOE}"\nA2,y,p2,="007"\nA3,,p3,\n'.encode(),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_seat_plan_reads_the_same_however_it_is_saved(site, form):
    plan = read_seat_plan(site, "plan", SAVED[form])
    assert (plan.seats, plan.faults, plan.unknown) == (SEATS, [], [])


def test_a_cut_off_workbook_is_refused(site):
    with pytest.raises(UserError, match="plan: it is not a sound xlsx"):
        read_seat_plan(site, "plan", workbook()[:900])


def test_the_command_is_told_which_column_is_which_and_shows_the_rows(command, tmp_path):
    (plan := tmp_path / "plan.csv").write_text("Wer;Stift\n007;p1\n")
    refused = command("sitting", "create", "exam", plan, "--dry-run")
    assert (refused.status, "has 'Wer', 'Stift'" in refused.out, "--column" in refused.err) == (1, True, True)
    read = command("sitting", "create", "exam", plan, "--dry-run", "--column", "candidate=Wer", "--column", "pen=Stift")
    assert (read.status, read.out.splitlines()[1].split()) == (0, ["line", "2", "007", "p1"])


def test_the_dry_run_lists_what_is_wrong_and_changes_nothing(command, tmp_path):
    (plan := tmp_path / "plan.csv").write_text(f"{CLEAN}New,p3,A3\n", encoding="utf-8")
    fine = command("sitting", "create", "exam", plan, "--dry-run", "--hours", 100)
    assert (fine.status, "change of hand: New" in fine.out, "100 hours: 0 to " in fine.out) == (0, True, True)
    plan.write_text(f"candidate,pen\n7,p1\n{BEN},p2\nNew,p2\nOther,a pen\n")
    faulty = command("sitting", "create", "exam", plan)
    assert faulty.status == 1
    assert all(
        words in faulty.out for words in ("dropped the zeros", "lines 3 and 4: the pen 'p2'", "line 5: a pen id")
    )
    assert not command("sitting", "list", "--json").records


def test_groups_and_routes_are_imported_whole_or_not_at_all(command, tmp_path):
    (path := tmp_path / "groups.csv").write_text(f'Writer;Class;Route\n007;"Year 5; choir";r7\n{BEN};year 5;\n')
    command("groups", "import", path, "--dry-run")
    assert not command("groups", "list", "--json").records
    command("groups", "import", path)
    path.write_text("writer,group\n007,other\nNobody,other\n")
    assert "line 3: 'Nobody' is not enrolled" in command("groups", "import", path).err
    assert [tuple(each.values()) for each in command("groups", "list", "--json").records] == [
        ("choir", SEVEN),
        ("year 5", SEVEN),
        ("year 5", BEN),
    ]
    assert command("writers", "list", "--json").records[0]["route"] == "r7"
