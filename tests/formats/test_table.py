import io

import openpyxl
import pytest
from format_writers import table
from reading import INK, read, xs

from wid_stream import InkError

CLEAN = table(INK).decode()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "decimal commas": GERMAN,
    "grouped with points": GERMAN.replace("1204,0", "1.204"),
    "grouped with commas": CLEAN.replace("1204.0", '"1,204"'),
    "separator hint": f"sep=;\n{GERMAN}",
    "title": f"Pen log: x, y and time,,,,\nExported 2024-01-02 10:00,,,,\n,,,,\n{CLEAN}",
    "row of units": CLEAN.replace("time_ms,pressure", "time,pressure\n,mm,mm,ms,"),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "bars": CLEAN.replace(",", "|"),
    "reversed": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "long names": CLEAN.replace("stroke,x,y,time_ms", "Stroke ID,Pos X [mm],posY,Time (ms)"),
    "joined files": CLEAN.replace("\n1,7", f"\n{CLEAN.split()[0]}\n1,7"),
    "code page": f"Müller\n{CLEAN}".encode("cp1252"),
    "newest first": "\n".join([CLEAN.split()[0], *CLEAN.split()[:0:-1]]),
    "newest stroke first": "\n".join(CLEAN.split()[row] for row in (0, 4, 5, 1, 2, 3)),
    "minus sign": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_log_reads_the_same_however_it_was_saved(way):
    assert read("a.csv", SAVED[way]) == INK


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("pen_down", "1 1 0 0 1 1"),
        ("Status", "TRUE TRUE FALSE FALSE TRUE TRUE"),
        ("state", "down down up up down down"),
        ("event", "pointerdown pointerup pointermove pointermove pointerdown pointermove"),
        ("type", "pointerdown pointerup pointermove pointermove pointerdown pointermove"),
        ("pen_up", "0 1 1 1 0 1"),
        ("pressure", "5 5 0 0 5 5"),
        ("tool", "pen pen eraser highlighter pen pen"),
    ],
)
def test_hover_and_other_tools_are_left_out(column, cells):
    rows = "".join(f"{x},0,{cell}\n" for x, cell in enumerate(cells.split()))
    assert xs("a.csv", f"x,y,{column}\n{rows}") == [[0, 1], [4, 5]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,0\n2,0\n\n3,0\n4,0",
        "x,y,eos\n1,0,0\n2,0,1\n3,0,0\n4,0,1",
        "x,y,event\n4,0,up\n3,0,down\n9,0,move\n2,0,up\n1,0,down",
        "id,stroke,x,y\n4,2,4,0\n3,2,3,0\n2,1,2,0\n1,1,1,0",
        "stroke,x,y,time\n1,1,0,03.06.2026\n1,2,0,03.06.2026\n2,3,0,03.06.2026\n2,4,0,03.06.2026",
        "stroke,x,y,t\n1,1,0,0\n1,2,0,8\n2,3,0,0\n2,4,0,8",
        "idx,x,y\n7,1,0\n7,2,0\n8,3,0\n8,4,0",
        "id,x,y,t\n1,1,0,0\n2,2,0,8\n3,3,0,300\n4,4,0,308",
    ],
)
def test_other_marks_of_a_lift(text):
    assert xs("a.csv", text) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("pen", "hand"), [("pen", "touch"), ("TOOL_TYPE_STYLUS", "TOOL_TYPE_FINGER"), ("touch", "palm")]
)
def test_a_resting_hand_neither_joins_nor_cuts_a_stroke(pen, hand):
    rows = f"down,1,0,{pen}\ndown,90,0,{hand}\nmove,2,0,{pen}\nup,91,0,{hand}\nup,3,0,{pen}"
    assert xs("a.csv", f"event,x,y,pointerType\n{rows}") == [[1, 2, 3]]


def test_a_log_may_be_a_workbook():
    book = openpyxl.Workbook()
    header, *rows = (line.split(",") for line in CLEAN.split())
    for row in (header, *([float(cell) for cell in row] for row in rows)):
        book.active.append(row)
    book.create_sheet("About", 0).append(["A log"])
    book.save(content := io.BytesIO())
    assert read("a.xlsx", content.getvalue()) == INK


def test_an_unused_button_is_not_the_pens_tip():
    assert xs("a.csv", "x,y,button,pressure\n1,0,0,5\n2,0,0,0\n3,0,0,5") == [[1], [3]]


def test_a_numbered_stroke_keeps_a_light_landing_but_not_a_hover():
    rows = "".join(f"1,{x},0,{pressure}\n" for x, pressure in enumerate("055000"))
    assert xs("a.csv", f"stroke,x,y,p\n{rows}") == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("t", "0", "0.008"),
        ("t", "0", "8"),
        ("t", "0", "8000"),
        ("t", "0", "8000000"),
        ("Time (µs)", "0", "8000"),
        ("t", "1700000000000.000", "1700000000000.008"),
        ("time", "10:00:59.996", "10:01:00.004"),
        ("time", "03/06/2026 09:15:59.996", "03/06/2026 09:16:00.004"),
        ("time", "6/3/2026 12:59:59.996 PM", "6/3/2026 1:00:00.004 PM"),
        ("time", '"3 Jun 2026 9:15:00,000"', '"3 Jun 2026 9:15:00,008"'),
        ("time", "45:59.996", "46:00.004"),
        ("time", "2024-01-02 10:00:00.000", "2024-01-02T10:00:00.008Z"),
    ],
)
def test_time_becomes_milliseconds(column, first, second):
    [stroke] = read("a.csv", f"stroke,x,y,{column}\n1,0,0,{first}\n1,1,1,{second}")
    assert stroke.t[1] - stroke.t[0] == pytest.approx(8, abs=0.2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,5,6", "add a header"),
        ("x,y\n1,2\n3,4", "where the pen lifts"),
        ("stroke,x,y\n1,2,3\n1,two,3", "line 3: x is 'two'"),
        ("stroke,x,y\n1,2,3\n1,,3", "line 3 lacks its x"),
        ("stroke,x,y\n1,2,5,3,5", "line 2 has more values"),
        ("stroke;x;y\n1;987;1,234", "'1,234' may have decimals or thousands"),
        ("x,y,state\n1,2,maybe", "line 2: the pen's state is 'maybe'"),
        ("x,y,event,pointerId\n1,1,down,1\n9,9,move,2\n2,2,up,1", "two pointers are down at once from line 2"),
        ("raw_x,pen_x,y\n1,2,3", "could both be x"),
        ("PK\3\4", "not a sound xlsx"),
    ],
)
def test_a_doubt_is_named(text, cause):
    with pytest.raises(InkError, match=cause):
        read("a.csv", text)
