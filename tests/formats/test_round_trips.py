import gzip
from itertools import accumulate
from pathlib import PurePath

import pytest
from format_writers import WRITERS
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import INK, PLUGINS, read

from wid_stream import InkError, Stroke

SEEDED = settings(derandomize=True, deadline=None, max_examples=30, database=None)
KEPT = {"iam.xml": "t", "iink.json": "t", "notes.xopp": ""}
each_format = pytest.mark.parametrize("name", WRITERS)


@st.composite
def strokes(draw):
    count = draw(st.integers(1, 12))

    def axis(values):
        return draw(st.lists(values, min_size=count, max_size=count))

    place = st.floats(-1e9, 1e9)
    times = [*accumulate(axis(st.floats(1, 50)), initial=0)][:count]  # each stroke has a clock of its own
    return Stroke(axis(place), axis(place), times, axis(st.floats(0.001, 1024)))


def plain(name):
    content = WRITERS[name](INK)
    return (gzip.decompress(content) if name.endswith(".xopp") else content).decode()


@each_format
@SEEDED
@given(ink=st.lists(strokes(), min_size=1, max_size=4))
def test_ink_survives_a_round_trip(name, ink):
    for before, after in zip(ink, read(name, WRITERS[name](ink)), strict=True):
        assert (after.x, after.y) == (before.x, before.y)
        for axis in KEPT.get(name, "tp"):
            assert getattr(after, axis) == pytest.approx(getattr(before, axis))


@each_format
def test_ink_needs_no_time_or_pressure(name):
    bare = [Stroke(stroke.x, stroke.y) for stroke in INK]
    assert [(s.x, s.y, s.p) for s in read(name, WRITERS[name](bare))] == [(s.x, s.y, None) for s in INK]


def test_inkml_keeps_each_strokes_own_axes_exactly():
    ink = [*INK, Stroke([1e-7], [0.1 + 0.2]), Stroke([1.0], [2.0], p=[3.0]), Stroke([1.0], [2.0], [1722443386312.649])]
    assert read("ink.inkml", WRITERS["ink.inkml"](ink)) == ink


@each_format
@pytest.mark.parametrize("suffix", [None, "", ".txt", ".2024"])
def test_exactly_one_reader_takes_a_file_whatever_its_name(name, suffix):
    content = WRITERS[name](INK)
    suffix = PurePath(name).suffix if suffix is None else suffix
    assert sum(reader.accepts(suffix, content) for reader in PLUGINS.readers.values()) == 1
    assert read(f"ink{suffix}", content) == read(name, content)


@pytest.mark.parametrize("name", ["native.json", "points.csv"])
def test_another_plugins_suffix_is_left_to_it(name):
    assert [reader.name for reader in PLUGINS.readers.values() if reader.accepts(".pen", WRITERS[name](INK))] == []


@each_format
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(name, encoding, newline):
    saved = f"\n{plain(name)}\n\n".replace("\n", newline).encode(encoding)
    assert read(name, saved) == read(name, plain(name))


@each_format
def test_letter_case_changes_nothing(name):
    text = plain(name)
    declaration, mark, body = text.rpartition("?>")
    assert read(name, declaration + mark + body.upper()) == read(name, text)


@each_format
def test_a_cut_off_file_is_refused(name):
    with pytest.raises(InkError, match=f"{name}: .*cut off"):
        read(name, WRITERS[name](INK)[:-14])


@each_format
@SEEDED
@given(place=st.floats(0, 1), removed=st.integers(0, 9), inserted=st.binary(max_size=4))
def test_damage_gives_sound_strokes_or_a_message(name, place, removed, inserted):
    content = plain(name).encode()
    at = int(place * len(content))
    try:
        outcome = read(name, content[:at] + inserted + content[at + removed :])
    except InkError as error:
        outcome = str(error)
    assert outcome.startswith(f"{name}: ") if isinstance(outcome, str) else all(len(s.x) == len(s.y) for s in outcome)
