"""What is particular to the smaller formats."""

import json

import pytest
from reading import read, xs, zipped

from wid_stream import InkError, Stroke


def test_xournal_pages_lie_one_below_another_and_only_the_pen_counts():
    page = """<page height="100"><layer><stroke tool="pen" width="2 1 0,5">1 2 3 4 5,5 6</stroke>
        <stroke tool="highlighter">1 1 2 2</stroke><stroke tool="eraser">1 1 2 2</stroke></layer></page>"""
    assert read("a.xopp", f"<xournal>{page * 2}</xournal>") == [
        Stroke([1, 3, 5.5], [top + 2, top + 4, top + 6], p=[0.5, 0.25, 0.25]) for top in (0, 100)
    ]


@pytest.mark.parametrize("width", ["2 nan", "2 -nan(ind)", "nan 1", "2 inf", ""])
def test_a_xournal_width_that_is_no_number_costs_only_the_pressure(width):
    notebook = f'<xournal><page><stroke width="{width}">1 2 3 4</stroke><stroke/></page></xournal>'
    assert read("a.xopp", notebook) == [Stroke([1, 3], [2, 4])]


def test_a_zipped_xournal_notebook():
    notebook = "<xournal><page><stroke>1 2</stroke></page></xournal>"
    assert xs("a.xopp", zipped({"mimetype": "application/xournal++", "content.xml": notebook})) == [[1]]


@pytest.mark.parametrize(
    ("tip", "transparency", "kept"), [("rectangle", 127, 0), ("rectangle", 0, 1), ("ellipse", 9, 1)]
)
def test_onenotes_highlighter_is_flat_and_see_through(tip, transparency, kept):
    brush = f'<brushProperty name="tip" value="{tip}"/><brushProperty name="transparency" value="{transparency}"/>'
    traces = '<trace>1 1</trace><trace brushRef="#b">2 2</trace>'
    assert (
        len(xs("a.inkml", f'<ink><definitions><brush xml:id="b">{brush}</brush></definitions>{traces}</ink>'))
        == 1 + kept
    )


def test_an_iink_request_loses_its_erasers_and_its_computed_pressure():
    strokes = [{"pointerType": tool, "x": [1], "y": [2], "t": [3], "p": [0.5]} for tool in ("PEN", "ERASER")]
    for request in ({"strokes": strokes}, {"strokeGroups": [{"strokes": strokes}]}):
        assert read("a.json", json.dumps(request)) == [Stroke([1], [2], [3])]


def test_jiix_lists_a_stroke_twice_and_counts_time_from_its_start():
    item = {"type": "stroke", "id": "a", "timestamp": "1970-01-01 00:00:02.000000", "X": [1], "Y": [2], "T": [5]}
    export = {"type": "Text", "words": [{"items": [item]}], "chars": [{"items": [item]}]}
    assert read("a.jiix", json.dumps(export)) == [Stroke([1], [2], [2005])]


def test_an_svc_count_may_be_wrong():
    assert xs("a.svc", "99\n1 1 0 1\n2 2 8 0\n3 3 16 1\n") == [[1], [3]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"strokes": [{"x": [1]}]}', r"missing required field `y` - at `\$.strokes\[0\]`"),
        ("a.json", '{"strokes": [],}', "line 1 column 15"),
        ("a.json", '[{"pointers": [{"x": 1}]}]', "stroke 0: .*`y`"),
        ("a.xml", '<WhiteboardCaptureSession><Stroke><Point x="1"/></Stroke></WhiteboardCaptureSession>', "has no y"),
        ("a.xopp", "<xournal><page><stroke>1 2 3</stroke></page></xournal>", "x without its y"),
        ("a.xopp", zipped({"a.txt": ""}), "zip file with no content.xml"),
        ("a.inkml", "<svg/>", "root element is <svg>"),
        ("a.xml", '<svg x="1" y="2"/>', "its format is none of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_fault_is_named(name, content, cause):
    with pytest.raises(InkError, match=cause):
        read(name, content)
