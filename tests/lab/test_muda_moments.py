"""Muda's method, against the paper's figures and against sums written out in full."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from wid_moments import LEVELS, STEPS, Moments
from wid_moments.bins import Bins
from wid_moments.invariants import hu_invariants, united_invariants, word_features
from wid_moments.words import word_images
from wid_stream.ink.piece import Piece
from wid_stream.ink.trace import Trace
from wid_stream.lab.methods.muda import Words, mean_absolute_errors

# Writer 16 in Figures 5 and 6 of Muda, Shamsuddin and Abraham.
FIGURE_5 = np.array(
    [
        [2.79721, 3.26465, 0.0212332, 0.76082, 1.61141, 3.98369, 2.50383, 0.815597],
        [3.64931, 3.65676, 0.051381, 0.102505, 3.84713, 3.45159, 3.75927, 0.261794],
        [3.70957, 3.73107, 0.222039, 0.684015, 2.55998, 4.85924, 3.04705, 0.937243],
    ]
)
FIGURE_6 = np.array(
    [
        [2.74261, 3.34736, 0.302375, 0.928359, 1.53311, 3.95211, 2.74261, 0.928359],
        [3.34736, 3.95211, 0.302375, 0.302375, 3.95211, 3.34736, 3.95211, 0.302375],
        [3.95211, 3.95211, 0.302375, 0.928359, 2.74261, 4.55686, 3.34736, 0.928359],
    ]
)
HOOK = np.array([0, 1j, 1.5 + 1j, 2 + 0.2j, 0.8 + 0.5j])


def misfit(row):
    """θ1 to θ4 fix the other four, but for the signs that the figure's absolute logarithms hide."""
    thetas = 10.0 ** (row[:4] * np.array(list(product((-1, 1), repeat=4))))
    hu = np.array([[1, a**2, c**2 / d, 1, c**2, b] for a, b, c, d in thetas])
    return np.abs(united_invariants(hu) - row).max(axis=1).min()


def test_united_invariants_agree_with_figure_5():
    assert max(map(misfit, FIGURE_5)) < 1e-4


def test_discretization_turns_figure_5_into_figure_6():
    assert Bins.over(FIGURE_5).represent(FIGURE_5) == pytest.approx(FIGURE_6, abs=1e-5)


@pytest.mark.shared
def test_every_row_of_figures_5_and_6():
    paper = (Path(__file__).parents[3] / "shared/papers/muda-2010-moments.txt").read_text(encoding="utf-8")
    rows = [line.split("\t") for line in paper.splitlines() if line.count("\t") == 8 and line[0].isdigit()]
    before, after = np.array(rows, dtype=float).reshape(2, 20, 9)
    assert max(map(misfit, before[:, :8])) < 1e-4
    before = before[before[:, 8].argsort(kind="stable")]
    found = Words(before[:, :8], before[:, 8].astype(int)).discretized()
    assert found.values == pytest.approx(after[:, :8], abs=2e-5)


def test_hu_invariants_against_hus_polynomials():
    image = (np.random.default_rng(0).random((7, 11)) < 0.3).astype(float)
    y, x = np.nonzero(image)

    def eta(p, q):
        return ((x - x.mean()) ** p * (y - y.mean()) ** q).sum() / len(x) ** ((p + q + 2) / 2)

    a, b = eta(3, 0) + eta(1, 2), eta(2, 1) + eta(0, 3)
    c, d = eta(3, 0) - 3 * eta(1, 2), 3 * eta(2, 1) - eta(0, 3)
    expected = [
        eta(2, 0) + eta(0, 2),
        (eta(2, 0) - eta(0, 2)) ** 2 + 4 * eta(1, 1) ** 2,
        c**2 + d**2,
        a**2 + b**2,
        c * a * (a**2 - 3 * b**2) + d * b * (3 * a**2 - b**2),
        (eta(2, 0) - eta(0, 2)) * (a**2 - b**2) + 4 * eta(1, 1) * a * b,
    ]
    assert hu_invariants(image) == pytest.approx(expected)
    assert hu_invariants(np.pad(np.rot90(image), ((3, 0), (0, 5)))) == pytest.approx(expected)


def test_united_invariants_by_hand():
    thetas = [3 / 4, 2 / 20, 10 / 5, 100 / 100, 8 / 180, 7 * 20 / 2, 400 / 40, 25 / 10]
    assert united_invariants(np.array([4.0, 9, 20, 5, -100, 2])) == pytest.approx(np.abs(np.log10(thetas)))


def test_words_part_at_gaps_and_lines_and_keep_their_late_dots():
    strokes = [HOOK, HOOK + 2.3, HOOK + 7, HOOK + 4j, np.array([1 - 0.5j]), np.array([20 + 0j])]
    assert [image.shape for image in word_images(Piece(Trace.of(strokes)))] == [(26, 71), (18, 34), (18, 34)]


def test_a_symmetrical_mark_is_no_word():
    piece = Piece(Trace.of([np.array([0, 3 + 0j])]))
    assert word_features(piece).shape == (0, 8)
    assert not Moments().statistic([piece]).any()


def test_a_statistic_counts_each_word_once_for_each_feature():
    piece = Piece(Trace.of([HOOK, HOOK.conj() * 2 + 9]))
    counts = Moments().statistic([piece]).reshape(8, STEPS)
    assert counts @ LEVELS == pytest.approx(word_features(piece).sum(axis=0), abs=1 / 16)
    assert counts.sum(axis=1).tolist() == [2] * 8


def test_a_probe_is_scored_in_each_candidates_own_bins():
    counts = np.zeros((3, 8, STEPS))
    counts[0, :, [0, 127]] = 15  # bins of 16 levels
    counts[1, :, [0, 15]] = 15  # bins of 2 levels, the last of which takes all above
    counts[2, :, 9] = 1
    matcher, fit = Moments(), {"site": np.full((8, STEPS), 1 / STEPS)}
    rows = matcher.project(fit, counts.reshape(3, -1))
    # The probe shares a bin with 15 of the first writer's 30 words, and with none of the second's.
    assert matcher.score(fit, rows[2:], rows[:2])[0] == pytest.approx(8 * np.log([(15 * 8 + 30) / 60, 30 / 60]))


def test_mean_absolute_error_divides_by_the_features():
    words = Words(np.array([[0.0, 0], [1, 2], [10, 10], [10, 13]]), np.array([0, 0, 1, 1]))
    assert mean_absolute_errors(words) == ((1.5 + 1.5) / 2, (11.5 + 8.5) / 2)
