"""The matchers' models that need no gradients: prototypes and the background mixture."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigh
from sklearn.mixture import GaussianMixture

from wid_gmm import point_features
from wid_neural.letters import Letters, in_writer_space
from wid_stream.arrays import Floats, Ints
from wid_stream.errors import UserError
from wid_stream.ink.piece import Piece
from wid_stream.lab.methods.codebook import MOST_EXAMPLES, SURE, k_means
from wid_stream.letters.formulas import exponential_membership, mahalanobis_distances
from wid_stream.letters.matcher import PrototypeMatcher

Writers = Sequence[Sequence[Piece]]
Arrays = dict[str, np.ndarray]

SHAPE_PROTOTYPES, LEARNED_PROTOTYPES = 60, 30
COMPONENTS = 256
DIRECTIONS = 64


def small_letters(symbols: str) -> str:
    """Those of a recognizer's symbols that get prototypes. Where it knows only capitals or figures, they do."""
    letters = [symbol for symbol in symbols if symbol.isalpha()]
    return "".join([letter for letter in letters if not letter.isupper()] or letters or symbols.split())


def _described(matcher: PrototypeMatcher, writers: Writers, alphabet: str) -> tuple[Floats, Ints, Ints]:
    """The description, letter and writer of every small letter that was read with confidence."""
    rows, letters, authors = [], [], []
    for author, pieces in enumerate(writers):
        read = [letter for piece in pieces for letter in piece.letters]
        codes = np.array([alphabet.find(letter.symbol) if letter.confidence > SURE else -1 for letter in read])
        if (kept := codes >= 0).any():
            rows.append(matcher.describe(pieces)[kept])
            letters.append(codes[kept])
            authors.append(np.full(kept.sum(), author))
    if sum(map(len, rows)) < 2 * SHAPE_PROTOTYPES:
        raise UserError("too few letters were read with confidence to build prototypes: add ink, or raise --effort")
    return np.concatenate(rows), np.concatenate(letters), np.concatenate(authors)


def _prototypes(rows: Floats, letters: Ints, alphabet: str, count: int, beta: float, random: Generator) -> Arrays:
    prototypes, usage = [], []
    for letter in range(len(alphabet)):
        own = random.permutation(rows[letters == letter])[:MOST_EXAMPLES]
        # A small corpus may hold too few of a letter, and then any letters stand in.
        own = own if len(own) >= count else random.permutation(rows)[: 2 * count]
        prototypes.append(centres := k_means(own, count, random)[0])
        distances = mahalanobis_distances(own, centres, np.ones_like(centres))
        usage.append(exponential_membership(distances, beta).mean(axis=0))
    codes = np.array(list(map(ord, alphabet)))
    return {"alphabet": codes, "prototypes": np.array(prototypes, dtype=np.float16), "usage": np.array(usage)}


def shape_prototypes(matcher: PrototypeMatcher, writers: Writers, alphabet: str, random: Generator) -> Arrays:
    rows, letters, _ = _described(matcher, writers, alphabet)
    return _prototypes(rows, letters, alphabet, SHAPE_PROTOTYPES, matcher.beta, random)


def learned_prototypes(matcher: Letters, writers: Writers, alphabet: str, random: Generator) -> Arrays:
    """Take away each letter's mean, keep the directions that part writers best, and cluster there."""
    rows, letters, authors = _described(matcher, writers, alphabet)
    means = _group_means(rows, letters, len(alphabet))
    offsets = rows - means[letters]
    # A habit may belong to one letter, so a class is one writer's one letter.
    _, classes = np.unique(authors * len(alphabet) + letters, return_inverse=True)
    within = np.cov(np.subtract(offsets, _group_means(offsets, classes, int(classes.max()) + 1)[classes]).T)
    ridge = 0.02 * np.diag(np.diag(within) + 0.1 * np.diag(within).mean())
    directions = eigh(np.cov(offsets.T), within + ridge)[1][:, -DIRECTIONS:].astype(np.float32)
    embedded = in_writer_space(offsets, directions)
    model = _prototypes(embedded, letters, alphabet, LEARNED_PROTOTYPES, matcher.beta, random)
    return model | {"means": means, "directions": directions}


def _group_means(rows: Floats, groups: Ints, count: int) -> Floats:
    sums = np.zeros((count, rows.shape[1]), dtype=np.float32)
    np.add.at(sums, groups, rows)
    sums /= np.maximum(np.bincount(groups, minlength=count), 1)[:, None]
    return sums


def background_mixture(writers: Writers, random: Generator) -> Arrays:
    frames = np.concatenate([point_features(pieces[:8]) for pieces in writers if pieces])
    seed = int(random.integers(2**31))
    mixture = GaussianMixture(
        COMPONENTS, covariance_type="diag", tol=0.02, reg_covar=0.01, init_params="k-means++", random_state=seed
    ).fit(random.permutation(frames)[:120_000])
    return {"weights": mixture.weights_, "means": mixture.means_, "deviations": np.sqrt(mixture.covariances_)}
