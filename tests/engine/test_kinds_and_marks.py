"""What counts as writing, and of which kind and manner."""

import numpy as np
import pytest
from rig import ZOE, drawn, page_by

from wid_stream.engine.analysis import read_sums, read_whole
from wid_stream.engine.enrollment import Sample, find_styles
from wid_stream.engine.kinds import Kind, kinds_of
from wid_stream.engine.manners import Description, covered, manners_of
from wid_stream.engine.marks import marks_among, repeats_one_mark
from wid_stream.engine.statistic import Statistic, characters_in
from wid_stream.engine.toolkit import Toolkit
from wid_stream.engine.traits import Traits
from wid_stream.ink.outline import Outline
from wid_stream.ink.piece import Letter
from wid_stream.ink.stroke import Drawn
from wid_stream.plugin.roles import Look

TEXT, CAPITALS, FIGURES = Kind


def letters(text):
    return [Letter(symbol, 1.0, ()) for symbol in text if symbol != " "]


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["The river", "in 3 days", "is wide"], [TEXT] * 3),
        (["and so", "y=2x+1", "b-4ac", "sin x", "= 0", "therefore"], [TEXT, *[FIGURES] * 4, TEXT]),
        (["THE RIVER", "cOoL", "was wide"], [CAPITALS, CAPITALS, TEXT]),
        (["καλημέρα", "שלום"], [TEXT, TEXT]),
        (["7" * 5000, ""], [FIGURES, FIGURES]),
    ],
)
def test_a_piece_is_classed_in_the_light_of_those_before_it(pieces, expected):
    assert kinds_of(map(letters, pieces)) == expected


@pytest.mark.parametrize(
    ("text", "mark"), [("xxXx+x", True), ("oO0oo", True), ("l1/ll.", True), ("to tell", False), ("1011", False)]
)
def test_one_mark_over_and_over_is_not_writing(text, mark):
    assert repeats_one_mark(letters(text)) is mark


class Credulous:
    """A screen that takes everything for upright writing."""

    name, version = "credulous", "1"

    def look(self, pieces):
        return [Look(np.ones(len(piece.trace), dtype=bool), np.zeros(8)) for piece in pieces]


def figures(random):
    """Beside writing that is 40 high."""

    def line(start, way, points=8):
        return start + way * np.linspace(0, 1, points) + random.normal(0, 0.3, 2 * points).view(complex)

    places = random.normal(1000, 300, 400).view(complex)
    angles = np.exp(1j * np.linspace(0, 12, 200))
    return {
        "dotted lines": [np.array([30 * (n % 60) + 90j * (n // 60)]) for n in range(200)],
        "scatter": [line(place, 0, random.integers(1, 5)) for place in places],
        "stipple": [line(place / 6, 0, 3) for place in places],
        "dashes": [line(45 * (n % 40) + 90j * (n // 40), 25) for n in range(200)],
        "dashed ring": [line(900 * angle, 25j * angle) for angle in angles],
        "hatching": [line(14 * (n % 50) + 150j * (n // 50), 40 - 70j) for n in range(200)],
        "long hatching": [line(20 * n, 300 - 500j, 60) for n in range(60)],
        "crosses": [line(place - way / 2, way) for place in places[:100] for way in (25 + 25j, -25 + 25j)],
    }


@pytest.mark.parametrize("figure", figures(np.random.default_rng(0)))
@pytest.mark.slow
def test_dots_dashes_and_hatching_are_not_read_whatever_the_screen_says(gallery, figure):
    toolkit = Toolkit(Credulous(), gallery.toolkit.recognizer, gallery.toolkit.matchers[:1])
    marks, page = list(map(Drawn, figures(np.random.default_rng(0))[figure])), drawn(page_by(ZOE, 40))
    plain, mixed, alone = map(characters_in, read_sums(toolkit, [page + page, page + marks + page, marks]))
    assert plain - 25 <= mixed <= plain + 3  # the words that share a piece with the marks go with them
    assert alone <= 6


def stretch(kind, characters, joins=0, values=None):
    return Statistic(kind, characters, values, Traits(joins, 30 * characters, 0))


def test_a_manner_is_covered_from_80_characters():
    stretches = [stretch(TEXT, 80, 4), stretch(TEXT, 50, 30), stretch(TEXT, 50, 40), stretch(CAPITALS, 79)]
    assert manners_of(stretches) == {"print": 80, "joined": 100, "capitals": 79, "figures": 0}
    assert covered(manners_of(stretches)) == ["print", "joined"]


def test_joined_letters_and_another_capture_show_in_the_description(gallery):
    page = drawn(page_by(ZOE, 80))
    joined = [Drawn(np.concatenate([each.points for each in page[at : at + 4]])) for at in range(0, len(page), 4)]
    inks = [page, drawn(page_by(ZOE, 80, page=1)), joined, [Drawn(each.points[::3]) for each in page]]
    own, again, cursive, sparse = (Description.of(sums[0]) for sums in read_sums(gallery.toolkit, inks))
    assert (own.manner, cursive.manner) == ("print", "joined")
    assert [own.written_like(each) for each in (again, cursive, sparse)] == [True, False, True]
    assert [own.captured_like(each) for each in (again, sparse)] == [True, False]


def test_each_manner_of_text_is_a_style_of_its_own(gallery):
    (readings,) = read_whole(gallery.toolkit, [drawn(page_by(ZOE, 100))])
    sample = Sample.of(gallery.toolkit, [reading.statistic for reading in readings])
    (printed,) = sample.stretches
    joined = Sample([stretch(TEXT, printed.characters, 70, printed.values)], sample.lead_pieces)
    blank = gallery.updated([], keep=[])
    one, two = blank.run_batched(find_styles(blank, 1, samples) for samples in ([sample] * 2, [sample, joined]))
    assert (len(one.styles), len(two.styles)) == (1, 3)


def test_quotation_marks_and_a_line_break_are_not_taken_for_marks():
    ticks = [Outline(0.5, [0.5], x, 0, x + 0.05, 0.5) for x in range(9)]
    letters = [Outline(4, [1, 1], x, 0, x + 1, 1) for x in (9, 10)]
    assert not any(marks_among(ticks + letters))
    assert not any(marks_among([*letters, Outline(4, [1, 1], -40, 4, -39, 5), Outline(4, [1, 1], -38, 4, -37, 5)]))
    assert marks_among(ticks + ticks + letters) == [True] * 18 + [False] * 2
