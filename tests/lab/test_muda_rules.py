"""Discretizers and rule classifiers on tables small enough to work by hand."""

import numpy as np
import pytest

from wid_stream.lab.methods import discretizers, muda, rules

# The class is the first two features' exclusive or; the third repeats the second, and the last says nothing.
TABLE = np.array([[0.0, 0, 0, 5], [0, 1, 1, 5], [1, 0, 0, 5], [1, 1, 1, 5]])
CLASSES = np.array([0, 1, 1, 0])


def test_naive_cuts_wherever_two_classes_meet_and_semi_naive_only_where_the_commonest_changes():
    values, classes = np.array([[1.0, 2, 3, 3, 3, 4, 5]]).T, np.array([0, 0, 0, 0, 1, 1, 1])
    assert discretizers.naive_cuts(values, classes)[0].tolist() == [2.5, 3.5]
    assert discretizers.semi_naive_cuts(values, classes)[0].tolist() == [3.5]


def test_boolean_reasoning_takes_only_the_cuts_that_it_needs():
    values = np.array([[1.0, 1], [2, 5], [3, 2], [4, 6], [8, 3], [9, 4], [10, 3.5]])
    # x < 6 parts 12 of the 16 pairs, and no other cut more than 11; then y < 2.5 parts the other four.
    cuts = discretizers.boolean_cuts(values, np.array([0, 1, 0, 1, 2, 2, 2]))
    assert [own.tolist() for own in cuts] == [[6], [2.5]]
    assert discretizers.intervals(values, cuts).tolist() == [[0, 0], [0, 1], [0, 0], [0, 1], [1, 1], [1, 1], [1, 1]]


def test_boolean_reasoning_ends_when_equal_rows_differ_in_class():
    assert not len(discretizers.boolean_cuts(np.ones((2, 1)), np.arange(2))[0])


def test_reducts():
    assert rules.single_features(TABLE, CLASSES) == [(0,), (1,), (2,), (3,)]
    assert rules.johnson_reduct(TABLE, CLASSES) == [(0, 1)]
    assert rules.genetic_reducts(TABLE, CLASSES) == [(0, 1), (0, 2)]


def test_rules_vote_with_their_support_and_abstain_on_what_they_never_saw():
    classifier = rules.Rules(np.array([[0.0, 0], [0, 1], [0, 1], [1, 0]]), np.array([0, 1, 1, 0]), [(0,), (0, 1)])
    votes = classifier.votes(np.array([[0.0, 1], [1, 1], [2, 0]]))
    assert votes.tolist() == [[1, 4], [1, 0], [0, 0]]
    assert rules.elected(votes).tolist() == [1, 0, -1]


def test_the_papers_procedure_identifies_random_numbers_and_the_honest_one_does_not():
    words = muda.Words(np.full((1000, 8), 5.0), np.arange(20).repeat(50)).randomized()
    trained = words.trained_on(80)
    assert min(map(np.mean, muda.as_published(words, trained, "invariant"))) > 0.97
    for discretizer in muda.PUBLISHED:
        assert max(map(np.mean, muda.honestly(words, trained, discretizer))) < 0.12


@pytest.mark.parametrize("discretizer", ["invariant", "naive", "semi-naive", "Boolean"])
def test_the_honest_procedure_finds_a_difference_that_is_there(discretizer):
    random, writers = np.random.default_rng(0), np.arange(3).repeat(100)
    habits = 10.0 * np.array([np.roll(np.arange(8), shift) for shift in (0, 3, 5)])
    words = muda.Words(habits[writers] + random.random((300, 8)), writers)
    assert min(map(np.mean, muda.honestly(words, words.trained_on(80), discretizer))) > 0.95
