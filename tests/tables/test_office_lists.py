"""Seat plans, group lists, class lists and pen lists, as schools export them."""

import csv
import io
import re
import zipfile

import openpyxl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from wid_stream.admin.pen_list import read_pen_list
from wid_stream.errors import UserError
from wid_stream.exams.seat_plan import Seat, read_seats
from wid_stream.tables import NoHeader, parse_choices, spreadsheet_csv
from wid_stream.writers.group_list import read_class_list, read_group_list
from wid_stream.writers.grouping import group_name
from wid_stream.writers.roster import Roster

ANN, BOB = "Ann Lee", "Bob Ray"
NAMES = [ANN, BOB, "00417", "5120", "123456789012", "Ayşe Yıldız", "İpek Öz", "Łucja Żak", "Иван Орлов", "José Peña"]  # noqa: RUF001
ROSTER = Roster(NAMES)


def encoded(content):
    return content.encode() if isinstance(content, str) else content


def plan(content, **chosen):
    return read_seats(ROSTER, "plan", encoded(content), chosen)


def seats(content, **chosen):
    read = plan(content, **chosen)
    assert read.faults == []
    return read.seats


def groups(content):
    return {name: own for name, own, _ in read_group_list(NAMES, "list", encoded(content)).groupings}


def xlsx(merge=None, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(content := io.BytesIO())
    return content.getvalue()


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Hall")
    for line, row in enumerate(rows):
        for place, value in enumerate(row):
            sheet.write(line, place, value)
    book.save(content := io.BytesIO())
    return content.getvalue()


def ods(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr(
            "content.xml", f'<office:body><table:table table:name="Hall">{body}</table:table></office:body>'
        )
    return content.getvalue()


@pytest.mark.parametrize("save", [lambda rows: xlsx(Hall=rows), xls, ods], ids=["xlsx", "xls", "ods"])
def test_workbooks_read_alike(save):
    rows = [["June"], ["Candidate", "Pen"], ["00417", "p1"], [5120, 2]]
    assert seats(save(rows)) == [Seat("00417", "p1", ""), Seat("5120", "2", "")]


@pytest.mark.parametrize("corner", ["XFD1048576", "CU1000000"])
def test_a_small_workbook_with_a_far_cell_is_refused(corner):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[corner] = "x"
    book.save(content := io.BytesIO())
    with pytest.raises(UserError, match="too large for a list"):
        plan(content.getvalue())


@pytest.mark.parametrize(
    ("header", "row", "writer"),
    [
        ("Surname,First name", "Lee,Ann", ANN),
        ("Surname,First name", "Ann,Lee", ANN),
        ("Name,Vorname", "Lee,Ann", ANN),
        ("Name,Surname", "Ann,Lee", ANN),
        ("Name,Surname", "Ann Lee,Lee", ANN),
        ("Full name (legal)", "Ann Lee", ANN),
        ("Student ID,Name", "9001,Ann Lee", ANN),
        ("Student ID,Name", ",Ann Lee", ANN),
        ("ID,Name", "417,Ann Lee", ANN),
        ("First name,Last name,ID number", "Al,Doe,00417", "00417"),
        ("Student #,Exam Number", "9,00417", "00417"),
        ("Name", '"LEE, Ann"', ANN),
        ("Name", "\u200bAnn\xa0Lee", ANN),
        ("Name", "AYŞE YILDIZ", NAMES[5]),
        ("Name", "ipek öz", "İpek Öz"),
        ("Name", "'00417", "00417"),
        ("Name", "5120.0", "5120"),
    ],
)
def test_what_is_certain_is_matched(header, row, writer):
    assert seats(f"{header},Pen\n{row},p1\n") == [Seat(writer, "p1", "")]


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("417", "'00417' is; a spreadsheet may have dropped the zeros"),
        ("417.0", "'00417' is"),
        ('"5,120"', "'5120' is"),
        ("1.23457E+11", "has rounded the id"),
        ("#N/A", "a spreadsheet's error"),
        ("Lee Ann", "'Ann Lee' is"),
        ("Jose Pena", "'José Peña' is"),
        ("?ucja ?ak", "encoding has lost letters"),
        ("Łucja Żak".encode("cp1250"), "'Łucja Żak' is; the file's encoding"),
        (NAMES[8].encode("cp1251"), "the file's encoding"),
        ("José Peña".encode("mac_roman"), "'José Peña' is; the file's encoding"),
        ("JosÃ© PeÃ±a", "'José Peña' is; the file's encoding"),
        ("Lee, Ann", "more cells than the header"),
    ],
)
def test_what_is_likely_must_be_mended(cell, fault):
    read = plan(b"Name,Pen\n" + encoded(cell) + b",p1\n")
    assert (read.seats, len(read.faults)) == ([], 1)
    assert read.faults[0].startswith("line 2") and fault in read.faults[0]  # noqa: PT018


def test_a_near_name_is_seated_with_a_question_unless_that_writer_has_a_row():
    assert plan("Name,Pen\nAnne Lee,p1").notes == ["line 2: is 'Anne Lee' meant to be 'Ann Lee'?"]
    both = plan("Name,Pen\nLee Ann,p1\nAnn Lee,p2")
    assert (len(both.seats), both.faults, both.notes) == (2, [], [])


def test_an_id_and_a_name_of_two_writers_is_a_fault_until_a_column_is_chosen():
    text = "Student ID,Name,Pen\n5120,Ann Lee,p1"
    assert "names both '5120' and 'Ann Lee'" in plan(text).faults[0]
    assert seats(text, candidate="name")[0].candidate == ANN


def test_a_newcomer_goes_by_the_column_that_the_others_were_found_by():
    assert seats("Student ID,Name,Pen\n1,Ann Lee,p1\n2,Cy Orr,p2")[1].candidate == "Cy Orr"


@pytest.mark.parametrize("name", ["Zoë", "Ñ", "Øy Ås", "Åsa Öberg", "王芳", "Đặng Thu", "Çağ"])
def test_valid_utf_8_is_read_as_such(name):
    read = plan(f"Name,Pen\n{name},p1")
    assert (read.seats[0].candidate, read.notes) == (name, [])


def test_another_encoding_is_named():
    assert "taken for Windows Western" in plan("Name,Pen\nŁukasz Nowak,p1".encode("cp1250")).notes[0]
    with pytest.raises(UserError, match="its encoding is neither"):
        plan("Name,Pen\nŹdzisław,p1".encode("cp1250"))


@pytest.mark.parametrize(
    ("header", "first", "second", "labels"),
    [
        ("Room,Seat", "Hall,A1", "Gym,A1", ["Hall A1", "Gym A1"]),
        ("Room,Seat", "Hall,A1", ",A2", ["A1", "A2"]),
        ("Row,Seat", "A,1", "B,1", ["A1", "B1"]),
        ("Row,Seat", "1,11", "11,1", ["1-11", "11-1"]),
        ("Row,Seat", "1,A1", "2,A2", ["A1", "A2"]),
    ],
)
def test_a_seat_is_told_by_its_room_and_row(header, first, second, labels):
    assert [each.seat for each in seats(f"Name,Pen,{header}\n{ANN},p1,{first}\n{BOB},p2,{second}")] == labels


def test_each_room_may_have_a_sheet_and_the_other_sheets_are_reported():
    header = ["Name", "Pen", "Seat"]
    rooms = {"Hall": [header, [ANN, "p1", "A1"]], "Gym": [header, [BOB, "p2", "A1"]]}
    read = plan(xlsx(**rooms, Old=rooms["Hall"], Key=[["Bring ink"]], hidden=["Old"]))
    assert (read.seats, read.faults) == ([Seat(ANN, "p1", "Hall A1"), Seat(BOB, "p2", "Gym A1")], [])
    assert read.notes == ["the sheet 'Old' is left out: it is hidden", "the sheet 'Key' is left out: it has no header"]


def test_a_header_may_come_again_in_another_order():
    assert seats(f"Name,Pen\n{ANN},p1\nPen,Name\np2,{BOB}") == [Seat(ANN, "p1", ""), Seat(BOB, "p2", "")]


def test_the_user_says_which_column_is_which():
    text = f"Liste\nÉlève;Stylo;Place\n{ANN};p1;x"
    with pytest.raises(NoHeader, match="for 'candidate' and 'pen'") as refusal:
        plan(text)
    assert refusal.value.headings == ["Élève", "Stylo", "Place"]
    assert seats(text, **parse_choices(["Candidate=eleve", "pen = Stylo", "seat="])) == [Seat(ANN, "p1", "")]
    with pytest.raises(NoHeader, match="for 'Crayon'"):
        plan(text, candidate="Élève", pen="Crayon")
    with pytest.raises(UserError, match="which 'desk' is not"):
        plan(text, desk="Place")


def test_a_stray_quote_swallows_no_row():
    with pytest.raises(UserError, match=r"line 2: a quote .* is never closed"):
        plan(f'Name,Pen,Notes\n{ANN},p1,"extra time\n{BOB},p2,\n')
    assert "lines 2 to 3: a quote" in plan(f'Name,Pen,Notes\n{ANN},p1,"extra\n{BOB},p2,12" ruler\n').faults[0]
    sound = plan(f'Name,Pen,Notes\n{ANN},p1,"extra\ntime"\n{BOB},p2,\n')
    assert (sound.lines, sound.faults) == (["line 2", "line 4"], [])


def test_rows_that_seat_nobody_are_reported():
    read = plan(f"Name,Pen\n{ANN},p1\n,p2\n{BOB},\nTotal,2")
    assert [note[:23] for note in read.notes] == ["line 3 has no candidate", "line 5 has no candidate"]
    assert read.faults == ["line 4: 'Bob Ray' has no pen; give them one, or delete the row"]
    assert "two columns are headed 'Pen'" in plan("Name,Pen,Pen\na,b,c").faults[0]


CELLS = st.sampled_from([*NAMES[:4], "", "", "417", "Cy Orr", "p1", "p2", "p3", "A1", "Total", "Name", "Pen"])
MESSY = CELLS | st.text('ab1 ,;"\t\n\x00é', max_size=5)


def lines_told(read):
    told = set()
    for text in read.lines + read.faults + read.notes:
        if place := re.match(r"lines? (\d+)(?: to (\d+))?", text):
            told.update(range(int(place[1]), int(place[2] or place[1]) + 1))
    return told


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    header=st.permutations(["Student ID", "Name", "Pen", "Seat", "Notes"]),
    rows=st.lists(st.lists(MESSY, max_size=6), max_size=8),
    title=st.integers(0, 2),
    separator=st.sampled_from(",;\t"),
    quoted=st.booleans(),
)
def test_no_row_of_a_plan_is_dropped_without_a_word(header, rows, title, separator, quoted):
    grid = [*rows[:title], header, *rows[title:]]
    csv.writer(saved := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(grid)
    text = saved.getvalue() if quoted else "\n".join(map(separator.join, grid))
    try:
        read = plan(text)
    except UserError:
        return
    lines = dict(enumerate(text.split("\n"), 1))
    written = {number for number, line in lines.items() if re.search(r"\w", line)}
    headers = {number for number, line in lines.items() if line == separator.join(header)}
    assert written - headers <= lines_told(read)


def test_a_list_of_nobody_is_refused():
    with pytest.raises(UserError, match="plan: it is empty"):
        plan("")
    with pytest.raises(UserError, match="list: it names nobody; line 2"):
        groups("Name,Class\n,5A")


def test_our_own_csv_reads_back():
    rows = [("00417", "007"), ("=Cy", "-1"), ("'t Hooft", "p3")]
    assert [each[:2] for each in seats(spreadsheet_csv(["candidate", "pen"], rows))] == rows


def test_a_merged_class_holds_for_all_its_pupils():
    rows = [["Class", "Name"], ["5A", ANN], [None, BOB]]
    assert groups(xlsx("A2:A3", Classes=rows)) == {ANN: ["5a"], BOB: ["5a"]}
    with pytest.raises(UserError, match="line 3: the group is empty, as below a merged cell; fill in '5A'"):
        groups(f"Class,Name\n5A,{ANN}\n,{BOB}")


def test_a_writer_is_taken_out_of_their_groups():
    assert groups(f"Class,Name\n5A,{ANN}\n-,{BOB}")[BOB] == []
    assert groups(f"Class,Name\n5A,{ANN}\n5A,5120\n,{BOB}")[BOB] == []


def test_a_group_has_one_unicode_form():
    assert groups(f"Name,Class\n{ANN},6\xe8me\n{BOB},6e\u0300me") == {ANN: ["6ème"], BOB: ["6ème"]}
    assert group_name("6E\u0300ME") == "6\xe8me"


def test_a_class_list_has_newcomers_but_no_namesakes():
    read = read_class_list(NAMES, "list", b"Surname,Forename,Form\nLee,Ann,5A\nOrr,Cy,5B\nORR,CY,5A")
    assert [pupil[1:4] for pupil in read.pupils] == [(ANN, True, ["5a"]), ("Cy Orr", False, ["5b"])]
    assert "line 4: 'CY ORR' is on line 3 too" in read.faults[0]


def test_a_pen_list(tmp_path):
    (path := tmp_path / "pens.csv").write_text("Pens\nStylo;Room\n'007;1\n8.0;1\n;2\n")
    pens, notes = read_pen_list(str(path), {"pen": "Stylo"})
    assert (pens, [note[:6] for note in notes]) == (["007", "8"], ["line 1", "line 5"])
