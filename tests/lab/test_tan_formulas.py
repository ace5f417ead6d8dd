"""Each formula of the thesis, against values worked out by hand."""

from math import e, exp, log, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from wid_stream.lab.methods import proposals
from wid_stream.lab.methods.characters import Characters
from wid_stream.letters import formulas

# Figure 3-2 of Tan's thesis (2013): one letter, four prototypes, two reference writers and a test writer.
REFERENCES = np.array([[[0.71, 0.0, 0.0, 0.29]], [[0.10, 0.0, 0.60, 0.30]]])
TEST = np.array([[0.70, 0.20, 0.0, 0.10]])
IDF = np.array([[0.903868, 21.416413, 1.203973, 1.220780]])  # ln of 2/0.81, 2/1e-9, 2/0.6 and 2/0.59
CORNERS = np.array([[1.0, 1], [-1, 1], [-1, -1], [1, -1]])  # the prototypes of its Figure 3-9


def from_corners(x, y):
    return formulas.mahalanobis_distances(np.array([[x, y]]), CORNERS, np.ones((4, 2)))[0]


def test_euclidean_distances_to_prototypes():
    assert from_corners(1, 0) == approx([1, sqrt(5), sqrt(5), 1])


def test_mahalanobis_divides_by_each_prototypes_own_deviations():
    found = formulas.mahalanobis_distances(np.array([[7.0, 3]]), CORNERS[:2], np.array([[2, 0.5], [1, 1 / 3]]))
    assert found[0] == approx([5, 10])  # the sides 3 and 4, and 8 and 6


def test_kernels():
    distances = np.array([1.0, 2.0])
    assert formulas.exponential_membership(distances, log(3)) == approx([3 / 4, 1 / 4])
    assert formulas.gaussian_membership(distances) == approx([e**3 / (e**3 + 1), 1 / (e**3 + 1)])
    assert formulas.inverse_membership(distances) == approx([2 / 3, 1 / 3])
    assert formulas.hard_membership(distances).tolist() == [1, 0]


def test_inverse_kernel_along_the_spiral_of_figure_3_9():
    assert formulas.inverse_membership(from_corners(0, 0)) == approx([0.25] * 4)
    reach = 2 * 315 / 720 / sqrt(2)  # at 315°, for which the thesis gives these memberships
    assert formulas.inverse_membership(from_corners(reach, -reach)) == approx([0.17, 0.125, 0.17, 0.53], abs=0.006)
    assert formulas.inverse_membership(from_corners(1, 1)) == approx([1, 0, 0, 0], abs=1e-6)


def test_kernels_survive_a_character_far_from_every_prototype():
    assert formulas.gaussian_membership(np.array([1000.0, 1001.0])) == approx([1, 0])


def test_term_frequencies_are_per_letter():
    tf, counts = formulas.term_frequencies(np.array([[1.5, 0.5], [0, 0], [1, 4]]))
    assert tf == approx(np.array([[0.75, 0.25], [0, 0], [0.2, 0.8]]))
    assert counts.tolist() == [2, 0, 5]


def test_idf_of_figure_3_2():
    assert formulas.inverse_document_frequencies(REFERENCES) == approx(IDF)


@pytest.mark.parametrize(
    ("distance", "expected"),
    [
        # 0.000064 + 4.283283 + 0 + 0.113000, and 0.406741 + 4.283283 + 0.722384 + 0.122078
        (formulas.chi_square, [4.396347, 5.534486]),
        # The roots of 0.000082 + 18.346510 + 0 + 0.053800, and of 0.294112 + 18.346510 + 0.521838 + 0.059612
        (formulas.weighted_euclidean, [4.289568, 4.384298]),
        # -0.008975 + 81.869926 + 0 - 0.129978, and 1.231192 + 81.869926 + 0 - 0.134116
        (formulas.kullback_leibler, [81.730973, 82.967002]),
    ],
)
def test_figure_3_2_finds_the_first_writer(distance, expected):
    assert distance(TEST, REFERENCES, IDF)[:, 0] == approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("aic", "expected"),
    [
        (formulas.no_aic, [1, 1, 1]),
        (formulas.step_aic, [1, 0, 1]),
        (formulas.geometric_aic, [6, 0, 20]),
        (formulas.sigmoid_aic, [(1 - exp(-0.36)) / (1 + exp(-0.36)), 0, (1 - exp(-4)) / (1 + exp(-4))]),
        (formulas.letter_shares, [sqrt(4 / 24 * 9 / 36), 0, sqrt(20 / 24 * 20 / 36)]),
        (proposals.two_sided_aic, [0.379949 * 0.716298, 0, 0.964028**2]),
    ],
)
def test_weights_of_letters(aic, expected):
    assert aic(np.array([4.0, 0, 20]), np.array([9.0, 7, 20])) == approx(expected, rel=1e-5)


def test_only_two_sigmoids_tell_a_lopsided_pair_from_an_even_one():
    counts, others = np.array([10.0, 100]), np.array([10.0, 1])
    assert np.ptp(formulas.sigmoid_aic(counts, others)) == approx(0)
    assert proposals.two_sided_aic(counts, others) == approx([0.580026, 0.099668], rel=1e-5)


def test_document_distance_is_the_weighted_mean():
    assert formulas.document_distance(np.array([1.0, 9, 4]), np.array([2.0, 0, 1]), unrelated=7) == approx(2)
    assert formulas.document_distance(np.array([1.0, 9]), np.zeros(2), unrelated=7) == approx(7)


def test_a_writers_unusual_letters_weigh_more():
    tf, usual = np.array([[1.0, 0], [0.5, 0.5]]), np.full((2, 2), 0.5)
    # The first letter is 1/6 + 1/2 from the usual and the second 0, so that the mean over 1 + 3 letters is 1/6.
    assert proposals.writer_weights(tf, np.array([1.0, 3]), usual, np.ones((2, 2))) == approx([4, 0])


def test_commonest_bigrams():
    symbols, before = np.array(list("thethe" + "th")), np.array(["", "t", "h", "", "t", "h", "", "t"])
    characters = Characters(np.zeros((8, 1)), symbols, before, np.ones(8), np.zeros(8, dtype=int))
    assert proposals.frequent_pairs(characters, 5) == ["th", "he"]
