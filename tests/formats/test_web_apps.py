"""The JSON that web apps hold."""

import json
from math import pi

import pytest
from reading import read, xs

from wid_stream import InkError, Stroke

POINTS = [{"time": 100, "x": 1, "y": 2, "pressure": 0.5}, {"time": 116, "x": 3, "y": 4, "pressure": 0.25}]
LINE = {"type": "freedraw", "x": 10, "y": 20, "points": [[0, 0], [4, 0]], "pressures": [0.5, 1], "versionNonce": 1}


@pytest.mark.parametrize("groups", [[{"penColor": "black", "points": POINTS}, {"points": []}], [POINTS]])
def test_signature_pad_groups_and_bare_lists(groups):
    assert read("a.json", json.dumps(groups)) == [Stroke([1, 3], [2, 4], [100, 116], [0.5, 0.25])]


def test_signature_pad_loses_what_is_painted_away():
    groups = [{"points": POINTS[:1], "compositeOperation": how} for how in ("destination-out", "source-over")]
    assert xs("a.json", json.dumps(groups)) == [[1]]


@pytest.mark.parametrize("name", ["a.excalidraw", "a.json", "a"])
def test_excalidraw_keeps_only_freehand_lines_that_are_on_the_page(name):
    marker = {"customData": {"strokeOptions": {"highlighter": True}}}
    elements = [LINE | {"type": "arrow"}, LINE | {"isDeleted": True}, LINE | marker, LINE | {"points": []}, LINE]
    for scene in ({"type": "excalidraw", "elements": elements}, elements):
        assert read(name, json.dumps(scene)) == [Stroke([10, 14], [20, 20], p=[0.5, 1])]


def test_an_excalidraw_line_turns_clockwise_about_its_middle():
    [stroke] = read("a.json", json.dumps([LINE | {"angle": pi / 2, "simulatePressure": True}]))
    assert (stroke.x + stroke.y, stroke.p) == (pytest.approx([12, 12, 18, 22]), None)


@pytest.mark.parametrize(
    ("document", "layout"),
    [
        ([[[1, 2], [3, 4]]], "[[[number, ...], ...], ...]"),
        ({"word": "a", "lines": [{"u": 1}]}, '{"word": text, "lines": [{"u": number}, ...]}'),
        ([{"points": [{"x": 1, "y": 2}]}], '[{"points": [{"x": number, "y": number}, ...]}, ...]'),
    ],
)
def test_other_json_is_described(document, layout):
    with pytest.raises(InkError) as refusal:
        read("a.json", json.dumps(document))
    assert f"laid out as {layout}, which is not understood" in str(refusal.value)


@pytest.mark.parametrize("gap", ['"p": []', '"p": [0.5, null]', '"p": [NaN, 1]', '"t": [null, 8]', '"p": null'])
def test_a_gap_in_time_or_pressure_and_an_empty_stroke_cost_no_ink(gap):
    text = f'{{"strokes": [{{"x": [], "y": []}}, {{"x": [1, 2], "y": [3, 4], {gap}}}, {{}}]}}'
    assert read("a.json", text) == [Stroke([1, 2], [3, 4])]
