"""The matcher and its variants, on simulated ink: this shows that they run as described, not how accurate they are."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from wid_stream.errors import UserError
from wid_stream.ink.piece import Letter, Piece
from wid_stream.ink.trace import Trace
from wid_stream.lab.evaluation.reading import Writer
from wid_stream.lab.methods.bench import Bench, Contest
from wid_stream.lab.methods.characters import Characters
from wid_stream.lab.methods.codebook import Prototypes, learn_codebook
from wid_stream.lab.methods.options import Options
from wid_stream.lab.methods.variant import Variant
from wid_stream.lab.methods.workshop import Workshop
from wid_thesis import Thesis

THESIS = Thesis()


def scribbles(text, seed):
    """A piece of one stroke for each letter."""
    random = np.random.default_rng(seed)
    paths = [(random.normal(size=12) + 1j * random.normal(size=12)).cumsum() for _ in text]
    return [
        Piece(Trace.of([path]), letters=[Letter(symbol, 1.0, ((0, 12),))])
        for symbol, path in zip(text, paths, strict=True)
    ]


def variant(options, pieces=()):
    return Workshop(THESIS, None).variant("variant", Options.parse(options), lambda: Characters.of(THESIS, [pieces]))


def batch_frequencies(pieces):
    """Equations 3-1 and 3-4, a character at a time."""
    memberships = defaultdict(list)
    for piece in pieces:
        if (symbol := piece.letters[0].symbol) in THESIS.alphabet:
            (shape,) = THESIS.describe([piece]).astype(float)
            prototypes = THESIS.files.arrays["prototypes"][THESIS.alphabet[symbol]]
            weights = np.array([np.exp(-THESIS.beta * np.linalg.norm(shape - each)) for each in prototypes])
            memberships[symbol].append(weights / weights.sum())
    return {symbol: (np.mean(own, axis=0), len(own)) for symbol, own in memberships.items()}


def batch_distance(probe, reference, idf):
    """Equations 4-2 and 4-4."""
    above = below = 0
    for symbol in probe.keys() & reference.keys():
        (tf, count), (other, other_count) = probe[symbol], reference[symbol]
        above += (count * other_count) ** 0.5 * (idf[THESIS.alphabet[symbol]] * (tf - other) ** 2 / (tf + other)).sum()
        below += (count * other_count) ** 0.5
    return above / below


def test_running_statistic_equals_the_batch_formulas_after_every_stroke():
    references = [scribbles("theratatethehat", seed) for seed in (1, 2)]
    statistics = [THESIS.statistic(pieces) for pieces in references]
    fit = THESIS.fit(statistics)
    profiles = THESIS.project(fit, np.array([own.sum(axis=0) for own in statistics]))
    batches = list(map(batch_frequencies, references))
    usage = 5.0 * THESIS.files.arrays["usage"].astype(float)
    for symbol, (tf, _) in (item for batch in batches for item in batch.items()):
        usage[THESIS.alphabet[symbol]] += tf
    idf = np.log(usage.sum(axis=1, keepdims=True) / usage)

    strokes, running = scribbles("that7heatZrate", 3), np.zeros((1, THESIS.width), dtype=np.float32)
    for count, stroke in enumerate(strokes, 1):
        running += THESIS.statistic([stroke])
        expected = [batch_distance(batch_frequencies(strokes[:count]), batch, idf) for batch in batches]
        assert -THESIS.score(fit, THESIS.project(fit, running), profiles)[0] == pytest.approx(expected, rel=1e-4)


def scores(matcher, pieces):
    statistics = matcher.statistic(pieces).reshape(3, -1, matcher.width)
    fit = matcher.fit(list(statistics))
    rows = matcher.project(fit, statistics.sum(axis=1))
    return matcher.score(fit, rows, rows)


def test_a_variant_that_changes_nothing_is_the_matcher():
    pieces = scribbles("theheat7" * 3, 0)
    assert scores(variant("aic=geometric"), pieces) == pytest.approx(scores(THESIS, pieces), abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        *(f"kernel={kernel}" for kernel in ("gaussian", "inverse", "hard")),
        *(f"aic={aic}" for aic in ("none", "step", "sigmoid,steepness=1", "two-sided,enrolled-steepness=2")),
        "distance=euclidean,aic=shares",
        "distance=kl",
        "beta=0.01",
        "only=th",
        "prior=false",
        "writer-weights=true",
        *(
            pytest.param(options, marks=pytest.mark.train)
            for options in ("metric=mahalanobis", "alphabet=false", "features=plain", "prototypes=2,prototypes.e=3")
        ),
    ],
)
def test_each_option_changes_the_scores_and_keeps_a_document_nearest_itself(options):
    pieces = scribbles("theheatee" * 3, 0)
    found = scores(variant(options, pieces), pieces)
    assert found.argmax(axis=1).tolist() == [0, 1, 2]
    assert not np.allclose(found, scores(THESIS, pieces), atol=1e-3)


def test_a_bigrams_second_letter_is_counted_apart():
    strokes = scribbles("thah", 0)
    letters = [piece.letters[0]._replace(spans=((12 * n, 12 * n + 12),)) for n, piece in enumerate(strokes)]
    word = replace(strokes[0], trace=Trace.of([piece.trace.points for piece in strokes]), letters=letters)
    paired = variant("bigrams=1", [word])
    counts = paired.statistic([word]).reshape(paired.shape).sum(axis=1)
    assert {key: round(counts[n]) for key, n in paired.alphabet.items() if counts[n]} == dict.fromkeys(
        ["th", "t", "a", "h"], 1
    )


@pytest.mark.train
def test_prototypes_are_the_clusters_of_each_letter():
    rows = np.array([[-1.0], [1], [9], [11], [9], [11], [50], [52]])
    characters = Characters(rows, np.array(list("aaaaaabb")), np.full(8, ""), np.ones(8), np.zeros(8, dtype=int))
    codebook = learn_codebook(characters, {"a": 2, "b": 5, "c": 2})
    assert sorted(zip(codebook["a"].centres[:, 0], 6 * codebook["a"].usage, strict=True)) == [(0, 2), (10, 4)]
    assert codebook["a"].deviations == pytest.approx(np.ones((2, 1)), abs=0.01)
    assert codebook["b"].centres.tolist() == [[51]]
    assert "c" not in codebook


def test_letter_powers_and_random_deletion():
    """Three writers share their b, and each has an a of their own."""
    own = Prototypes(np.array([[0.0], [10], [20]]), np.ones((3, 1)), np.full(3, 1 / 3))
    rows = np.array([[value] for a in (0.0, 10, 20) for value in (a, 0)])
    characters = Characters(rows, np.array(list("ababab")), np.full(6, ""), np.ones(6), np.arange(3).repeat(2))
    matcher = Variant("toy", THESIS, Options(), {"a": own, "b": own}, np.ones(1))
    contest = Contest(Bench(characters, np.arange(3), characters, np.arange(3)), matcher)
    assert [(each.letter, each.top1.percent) for each in contest.letter_powers] == [("a", 100), ("b", 33.3)]
    one, both = contest.by_length([1, 2])
    assert (one.trials, both.percent) == (30, 100)
    assert 33.3 < one.percent < 100


def test_one_reference_is_each_writers_first():
    writers = [Writer("", [scribbles(text, 0) for text in own], [[[]]]) for own in (["ab", "c"], ["d", "e", "f"])]
    assert "".join(Bench.of(THESIS, writers).with_one_reference().enrolled.symbols) == "abd"


@pytest.mark.parametrize(
    "options", ["aic=best", "colour=red", "prototypes=0", "beta=nan", "only=é", "source=independent", "beta"]
)
def test_wrong_options_are_refused(options):
    with pytest.raises(UserError):
        variant(options)
