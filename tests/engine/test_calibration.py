import numpy as np
import pytest

from wid_stream.engine.calibration import CONDITIONS, conditions_of, features, fit_weights


def table(scores, writers, weights=None):
    """The features of one probe against these profiles."""
    count = len(scores)
    cohorts, ones = np.tile(np.arange(count), (count, 1)), np.ones(count)
    return features(
        np.c_[scores], np.array(writers), cohorts, conditions_of(30 * ones, 500 * ones, count), weights, ones == 0
    )


def test_the_fit_finds_the_true_ratio_whatever_the_share_of_strangers():
    """Scores are normal, and higher by 2 for the writer: the log-likelihood ratio is then 2 * score - 2."""
    random, count = np.random.default_rng(0), 4
    truths = np.where(random.random(20_000) < 0.7, -1, random.integers(count, size=20_000))
    scores = 2 * (truths[:, None] == np.arange(count)) + random.normal(size=(len(truths), count))
    trials = np.stack([scores, np.ones_like(scores)], axis=2)
    offsets = np.full(scores.shape, np.log(0.3 / 0.7 / count))
    assert fit_weights(trials, offsets, truths) == pytest.approx([2, -2], abs=0.1)


def test_a_score_is_judged_against_other_writers_only():
    spreads = table([0.9, 0.7, 0.1, 0.3], writers=[1, 1, 2, 3])[:, -CONDITIONS]
    assert spreads[:2] == pytest.approx(np.std([0.1, 0.3], ddof=1) * 2 / 5)
    assert table([0.9], writers=[1])[0, -CONDITIONS] == 0


def test_one_hand_under_two_names_is_not_its_own_rival():
    weights = 20 * np.eye(3 * CONDITIONS)[0]
    twice, once = table([0.7, 0.6, 0.0, 0.1], [1, 2, 3, 4], weights), table([0.7, 0.0, 0.1], [1, 3, 4], weights)
    assert twice[:2, -CONDITIONS] == pytest.approx(once[0, -CONDITIONS])
