"""Files that real programs and devices wrote."""

from pathlib import Path

import pytest
from reading import read

from wid_stream import InkError

pytestmark = pytest.mark.shared
SAMPLES = Path(__file__).parents[3] / "shared" / "formats"


def extra(*values):
    return pytest.param(*values, marks=pytest.mark.extras)


@pytest.mark.parametrize(
    ("name", "strokes", "points"),
    [
        ("inkml/ms_ink1.inkml", 13, 623),
        ("inkml/ms_ink2.inkml", 7, 685),
        ("inkml/y_up_undeclared.inkml", 113, 8839),
        ("iam/form.xml", 151, 5019),
        ("iink/hello-my-friend.json", 10, 422),
        ("iink/helloMultipleStrokes.json", 5, 116),
        ("iink/iinkjs_helloHowAreYou.json", 7, 359),
        ("csv/wacom_sensor_ink.csv", 4, 880),
        ("xopp/strokes.xopp", 7, 1122),  # less four highlighters and an eraser
        ("xopp/lecture_notes_ccby.xopp", 1225, 30250),
        ("svc/signal.svc", 5, 819),
        extra("rm/Lines_v2.rm", 10, 469),
        extra("rm/abcd.strokes.rm", 4, 205),
        extra("rm/text_and_strokes.rm", 12, 419),
        extra("uim/digital_ink_processable_v31.uim", 178, 2789),
        extra("uim/different_input_providers_v31.uim", 16, 1056),
    ],
)
def test_counts_with_and_without_a_suffix(name, strokes, points):
    ink = read(SAMPLES / name)
    assert (len(ink), sum(len(stroke.x) for stroke in ink)) == (strokes, points)
    assert read("unnamed", (SAMPLES / name).read_bytes()) == ink


@pytest.mark.parametrize(
    "name", ["iam/form.xml", "csv/wacom_sensor_ink.csv", "svc/signal.svc", extra("uim/digital_ink_processable_v31.uim")]
)
def test_time_is_in_milliseconds(name):
    first, second = read(SAMPLES / name)[:2]
    assert 3 < (first.t[-1] - first.t[0]) / len(first.t) < 30
    assert 0 < second.t[0] - first.t[-1] < 2000


def test_office_ink_fills_the_box_that_office_gives_its_word():
    word = read(SAMPLES / "inkml/ms_ink1.inkml")[0]
    assert (max(word.x) - min(word.x), max(word.y) - min(word.y)) == pytest.approx((3611, 1803), abs=10)


@pytest.mark.extras
def test_typed_text_is_not_ink():
    with pytest.raises(InkError, match="holds no pen strokes"):
        read(SAMPLES / "rm/Normal_AB.rm")


@pytest.mark.extras
def test_ink_beside_typed_text_moves_with_its_anchor():
    first = read(SAMPLES / "rm/text_and_strokes.rm")[0]
    assert (first.x[0], first.y[0]) == pytest.approx((2 - 391, 246 + 2 * 70), abs=1)


@pytest.mark.extras
@pytest.mark.parametrize("name", ["rm/Lines_v2.rm", "uim/different_input_providers_v31.uim"])
def test_a_cut_off_binary_file_is_refused(name):
    with pytest.raises(InkError, match="cut off"):
        read(name, (SAMPLES / name).read_bytes()[:-20])


@pytest.mark.extras
def test_uim_erasers_and_highlighters_are_left_out():
    from uim.codec.parser.uim import UIMParser
    from uim.codec.writer.encoder.encoder_3_1_0 import UIMEncoder310
    from uim.model.inkdata.strokes import Style

    sample = SAMPLES / "uim/different_input_providers_v31.uim"
    model = UIMParser().parse(sample)
    model.strokes[0].style.render_mode_uri = "will://rasterization/3.0/blend-mode/DestinationOut"
    model.strokes[1].style = Style(brush_uri="app://notes/vector-brush/Highlighter")
    kept = read("a.uim", UIMEncoder310().encode(model))
    assert [len(stroke.x) for stroke in kept] == [len(stroke.x) for stroke in read(sample)[2:]]
