import numpy as np
import pytest

from wid_stream.engine.calibration import CONDITIONS, features, fit_weights, ratios


def test_a_matcher_that_only_corrects_another_is_left_out_of_a_few_words():
    """Both matchers see the same nuisance, and only the first sees the writer."""
    random, count = np.random.default_rng(0), 4
    truths = random.integers(-1, count, 600)
    nuisance = random.normal(size=(len(truths), count))
    telling = 2 * (truths[:, None] == np.arange(count)) + nuisance + random.normal(size=nuisance.shape)
    cohorts, ones = np.tile(np.arange(count), (count, 1)), np.ones(count)
    trials = np.array(
        [
            features(np.c_[pair], np.arange(count), 500 * ones, 30 * ones, cohorts, count)
            for pair in zip(telling, nuisance, strict=True)
        ]
    )
    few, many = weights = fit_weights(trials, np.zeros(nuisance.shape), truths)
    second = slice(CONDITIONS, 2 * CONDITIONS)
    assert many[second].sum() < 0
    assert not few[second].any()
    pair = trials[0, 0]
    blended = ratios(np.array([pair] * 5), np.array([5, 20, 30, 40, 400]), weights)
    assert blended == pytest.approx([pair @ few] * 2 + [pair @ (few + many) / 2] + [pair @ many] * 2)
