from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import read

from wid_stream import InkError, Stroke


def ink(body):
    return read("a.inkml", f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>')


def channels(*names):
    return "".join(f"<channel name={name}/>" if '"' in name else f'<channel name="{name}"/>' for name in names)


def layout(*names):
    return f"<traceFormat>{channels(*names)}</traceFormat>"


def test_prefixes_stick_to_their_channel_and_values_run_together():
    assert ink("""<trace>10 20,'1'-2,"1 3,0-1,!5*,#A .5</trace>""") == [
        Stroke([10, 11, 13, 15, 5, 10], [20, 18, 21, 20, 19, 19.5])
    ]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(-9999, 9999), min_size=3, max_size=20))
def test_second_differences_decode(x):
    steps = [b - a for a, b in pairwise(x)]
    bends = ",".join(f"{b - a}-1" for a, b in pairwise(steps))
    assert ink(f"""<trace>{x[0]}-1,'{steps[0]}-1,"{bends}</trace>""") == [Stroke(x, [-1] * len(x))]


def test_channels_come_in_any_order_with_their_units_and_direction():
    body = layout('"T" units="s"', '"Y" orientation="-ve"', "OA", "X") + '<trace timeOffset="7">0.5 2 9 1</trace>'
    assert ink(body) == [Stroke([1], [-2], [507])]


def test_each_trace_has_the_format_of_its_context():
    assert ink(f"""<definitions>
        <context xml:id="a"><inkSource>{layout("X", "Y", "F")}</inkSource></context>
        <traceFormat xml:id="f">{channels("Y", "X", "T")}</traceFormat>
        <context xml:id="b" traceFormatRef="#f"/><context xml:id="c" contextRef="#b"/></definitions>
        <traceGroup contextRef="#c"><trace>1 2 3</trace><trace contextRef="#a">1 2 3</trace></traceGroup>
        <trace>1 2</trace><context contextRef="#a"/><trace>4 5 6</trace>""") == [
        Stroke([2], [1], t=[3]),
        Stroke([1], [2], p=[3]),
        Stroke([1], [2]),
        Stroke([4], [5], p=[6]),
    ]


def test_highlighters_and_hover_are_left_out():
    assert ink("""<definitions><brush xml:id="h"><brushProperty name="rasterOp" value="maskPen"/></brush>
        <brush xml:id="yellow" brushRef="#h"/><brush xml:id="pen"/></definitions>
        <traceGroup brushRef="#yellow"><trace>1 1</trace><trace brushRef="#pen">2 2</trace></traceGroup>
        <trace type="penUp">3 3</trace>""") == [Stroke([2], [2])]


def test_an_intermittent_tip_switch_holds_until_it_changes():
    body = (
        f"<traceFormat>{channels('X', 'Y')}<intermittentChannels>{channels('S')}</intermittentChannels></traceFormat>"
    )
    assert [stroke.x for stroke in ink(body + "<trace>1 0 T, 2 0, 3 0 F, 4 0 ?, 5 0 T</trace>")] == [[1, 2], [5]]


def test_a_view_adds_only_a_trace_that_is_not_yet_counted():
    assert ink("""<definitions><trace xml:id="b">3 4</trace><trace>5 6</trace></definitions><trace id="a">1 2</trace>
        <traceView traceDataRef="a"/><traceView traceDataRef="#b"/>""") == [Stroke([1], [2]), Stroke([3], [4])]


def test_a_continued_trace_is_one_stroke():
    assert ink("""<trace xml:id="a" continuation="begin">1 2</trace>
        <trace continuation="end" priorRef="#a">3 4</trace>""") == [Stroke([1, 3], [2, 4])]


@pytest.mark.parametrize("declared", ["", layout("X", "Y", "F", "T")])
def test_values_that_do_not_fit_the_format_give_only_positions(declared):
    assert ink(f"{declared}<trace>1 2 3, 4 5 6,</trace>") == [Stroke([1, 4], [2, 5])]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<trace>1 2, 3 oops</trace>", "trace 0: 'oops' is not a number"),
        ("<trace>1,5 2,5</trace>", "1 to 2 values"),
        ('<trace contextRef="#gone">1 2</trace>', "'#gone' is not defined"),
        (layout("A", "B") + "<trace>1 2</trace>", "no X and Y"),
    ],
)
def test_a_fault_is_named(body, cause):
    with pytest.raises(InkError, match=cause):
        ink(body)
