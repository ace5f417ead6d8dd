import json

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import message

from wid_stream.errors import InkError
from wid_stream.wire import Refusal, decode_ink, decode_stroke

numbers = st.one_of(st.integers(-(2**40), 2**40), st.floats(-1e12, 1e12))
strokes = st.integers(1, 8).flatmap(
    lambda count: st.fixed_dictionaries(
        dict.fromkeys("xy", values := st.lists(numbers, min_size=count, max_size=count)),
        optional=dict.fromkeys("tp", values),
    )
)
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers(-(2**63), 2**64 - 1)
    | st.text(max_size=3)
    | st.binary(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["x", "y", "t", "letters", "symbol"]), inner),
)


@given(st.lists(strokes, max_size=4), st.integers(0, 10**6), st.booleans())
def test_both_encodings_give_back_what_another_library_sent(sent, seq, as_json):
    body = {"session": "é/1", "seq": seq, "strokes": sent, "unknown": [1]}
    decoded = decode_ink(json.dumps(body).encode() if as_json else msgpack.packb(body), as_json)
    assert (decoded.session, decoded.seq, decoded.end) == ("é/1", seq, False)
    assert [msgpack.unpackb(decode_stroke(raw, as_json).packed) for raw in decoded.strokes] == sent


@given(anything)
@pytest.mark.slow
def test_any_stroke_is_sound_or_refused(stroke):
    (raw,) = decode_ink(msgpack.packb({"session": "s", "seq": 0, "strokes": [stroke]}), False).strokes
    try:
        points = decode_stroke(raw).drawn.points
    except InkError:
        points = None
    assert points is None or list(points.real) == stroke["x"]


@given(strokes, st.data())
def test_a_message_that_is_cut_off_is_refused(stroke, data):
    whole = message([stroke])
    with pytest.raises(Refusal):
        decode_ink(whole[: data.draw(st.integers(0, len(whole) - 1))], False)


@pytest.mark.parametrize(
    ("payload", "as_json", "words"),
    [
        (b'{"session": "s", "seq": 0, "strokes": []}', False, "ink/json"),
        (message([], seq=-1), False, "seq"),
        (message([], session="a\nb"), False, "session"),
        (message([], at=float("nan")), False, "at"),
        (message([])[:-1] + b"\xdd\xff\xff\xff\xff", False, "length <= 10000"),
        (b'{"other": ' + b"[" * 200_000, True, "JSON"),
        (b" " * 3_000_000, True, "split it"),
    ],
    ids=range(7),
)
def test_a_refusal_says_what_to_change(payload, as_json, words):
    with pytest.raises(Refusal, match=words):
        decode_ink(payload, as_json)


@pytest.mark.parametrize(
    ("stroke", "words"),
    [
        ({"x": [], "y": []}, "1 to 20000 points"),
        ({"x": [0] * 20_001, "y": [0] * 20_001}, "1 to 20000 points"),
        ({"x": [1, 2], "y": [1, 2], "t": [1]}, "t has 1"),
        ({"x": [1, float("inf")], "y": [1, 2]}, "finite"),
        ({"x": [1], "y": [1], "p": [float("nan")]}, "finite"),
        ({"x": [0, 1] * 2000, "y": [0, 1] * 2000}, "times as long"),
        ({"x": [1], "y": [1], "letters": [{"symbol": "a", "stop": 2}]}, "within"),
    ],
)
def test_unsound_strokes(stroke, words):
    with pytest.raises(InkError, match=words):
        decode_stroke(msgpack.packb(stroke))
