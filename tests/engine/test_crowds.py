"""A gallery beyond `CROWD` is kept and searched more cheaply, and must still answer as an exact one does."""

import numpy as np
import pytest
from rig import drawn

from wid_neural import skimming
from wid_stream.engine import gallery as galleries
from wid_stream.engine import profile_rows
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.gallery import Answer, Gallery, Profile, Question, SiteFit
from wid_stream.engine.policy import Policy
from wid_stream.engine.ranking import rank
from wid_stream.engine.statistic import total
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.plugin.discovery import Plugins

WRITERS = range(1, 41)


@pytest.fixture(scope="module")
def pieces(gallery):
    readings = read_whole(gallery.toolkit, [drawn(SimulatedWriter(seed).page(90)) for seed in WRITERS])
    return {writer: [each.statistic for each in own] for writer, own in zip(WRITERS, readings, strict=True)}


@pytest.fixture
def profiles(pieces):
    return [Profile(writer, [total(own[2:])]) for writer, own in pieces.items()]


@pytest.fixture
def questions(pieces):
    return [Question(own[0], writer, [own[1]], frozenset({1, 2})) for writer, own in pieces.items()]


@pytest.fixture
def small_crowd(monkeypatch):
    monkeypatch.setattr(galleries, "CROWD", 20)
    monkeypatch.setattr(profile_rows, "BLOCK", 16)


def test_a_crowd_answers_as_an_exact_gallery_does_in_half_the_memory(gallery, profiles, questions, request):
    exact = gallery.updated(profiles, keep=[])
    request.getfixturevalue("small_crowd")
    crowd = gallery.updated(profiles, keep=[])
    assert all(isinstance(block, skimming.RoughProducts) for block in crowd.index.blocks)
    assert [2 * each.rows[0].nbytes for each in crowd.matcher_rows] == [
        each.rows[0].nbytes for each in exact.matcher_rows
    ]
    errors = []
    for one, other in zip(exact.answer(questions), crowd.answer(questions), strict=True):
        best = max(one.writers, key=one.writers.get)
        assert max(other.writers, key=other.writers.get) == best
        errors.append(max(abs(other.writers[best] - one.writers[best]), abs(other.references[0] - one.references[0])))
    # A near tie for the last place in the cohort may fall the other way.
    assert np.median(errors) < 0.02
    assert max(errors) < 0.5


@pytest.mark.usefixtures("small_crowd")
@pytest.mark.parametrize("erased", [1, 17, 40])
def test_a_crowd_does_not_depend_on_how_it_grew(gallery, profiles, questions, erased):
    grown = gallery.updated([], keep=[])
    for start in range(0, len(profiles), 7):
        grown = grown.updated(profiles[start : start + 7])
    grown = grown.updated([], keep=set(WRITERS) - {erased})
    whole = gallery.updated([each for each in profiles if each.writer != erased], keep=[])
    for one, other in zip(whole.answer(questions), grown.answer(questions), strict=True):
        assert erased not in other.writers
        assert other.writers == pytest.approx(one.writers, abs=1e-2)


@pytest.mark.usefixtures("small_crowd")
def test_enrolling_shares_the_rows_and_full_blocks(gallery, profiles):
    before = gallery.updated(profiles[:-1], keep=[])
    after = before.updated(profiles[-1:]).edition(2, gallery.weights)
    assert [a is b for a, b in zip(before.index.blocks, after.index.blocks, strict=True)] == [True, True, False]
    assert all(a is b for a, b in zip(before.matcher_rows[1].rows, after.matcher_rows[1].rows[:-1], strict=True))
    assert (len(before.rows_of), len(after.rows_of)) == (39, 40)


@pytest.mark.usefixtures("small_crowd")
def test_a_matcher_with_no_rough_scorer_can_lead_a_crowd():
    toolkit = Toolkit.choose(Plugins(), ["gmm"])
    readings = read_whole(toolkit, [drawn(SimulatedWriter(seed).page(60)) for seed in range(25)])
    statistics = [total(each.statistic for each in own) for own in readings]
    crowd = Gallery.empty(toolkit, SiteFit.of(toolkit, []), None)
    crowd = crowd.updated([Profile(writer, [statistic]) for writer, statistic in enumerate(statistics, 1)])
    answers = crowd.answer([Question(statistic) for statistic in statistics])
    assert [max(each.writers, key=each.writers.get) for each in answers] == list(range(1, 26))


def test_rough_products_hold_a_whole_block_and_do_not_overflow():
    rows = np.random.default_rng(0).choice([-1, 1], (profile_rows.BLOCK, 768)).astype(np.float32)
    assert np.allclose(skimming.RoughProducts(rows)(rows[:5]), rows[:5] @ rows.T, atol=1e-2)


@pytest.mark.train
def test_the_shipped_graph_is_one_integer_product():
    from onnx import parser

    source = """
        <ir_version: 8, opset_import: ["" : 17]>
        skim (uint8[rows, width] probes, int8[width, columns] profiles) => (float[rows, columns] products)
        <uint8 zero = {64}> {
            whole = MatMulInteger(probes, profiles, zero)
            products = Cast<to = 1>(whole)
        }"""
    assert skimming.GRAPH.read_bytes() == parser.parse_model(source).SerializeToString()


@pytest.mark.parametrize(("enrolled", "bar"), [(100, 4.01), (10_000, 6.77)])
def test_the_bar_for_a_name_rises_with_the_gallery_but_stays_in_reach(gallery, pieces, monkeypatch, enrolled, bar):
    """Enrolled writers' ratios level off near 8, however much they write."""
    monkeypatch.setattr(Gallery, "headcount", lambda *_: enrolled)
    writer = next(iter(gallery.rows_of))
    (best,) = rank(gallery, pieces[1][:1], [Answer({writer: bar}, [])], None)
    assert best.log_odds == pytest.approx(Policy().naming_threshold, abs=0.01)
