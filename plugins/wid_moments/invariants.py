"""Hu's moment invariants of an image, and the United Moment Invariants made from them."""

import numpy as np

from wid_moments.words import word_images
from wid_stream import Floats, Piece

FEATURES = 8
POWERS = np.arange(4)


def hu_invariants(image: Floats) -> Floats:
    """φ1 to φ6, which are all that the united invariants need."""
    mass = image.sum()
    x, y = (
        np.vander(np.arange(len(ink)) - np.arange(len(ink)) @ ink / mass, len(POWERS), increasing=True)
        for ink in (image.sum(axis=0), image.sum(axis=1))
    )
    eta = x.T @ image.T @ y / mass ** ((POWERS[:, None] + POWERS + 2) / 2)
    # Hu's polynomials are products of three complex moments.
    stretch = complex(eta[2, 0] - eta[0, 2], 2 * eta[1, 1])
    trefoil = complex(eta[3, 0] - 3 * eta[1, 2], 3 * eta[2, 1] - eta[0, 3])
    skew = complex(eta[3, 0] + eta[1, 2], eta[2, 1] + eta[0, 3])
    mixed = (trefoil * skew.conjugate() ** 3).real, (stretch * skew.conjugate() ** 2).real
    return np.array([eta[2, 0] + eta[0, 2], abs(stretch) ** 2, abs(trefoil) ** 2, abs(skew) ** 2, *mixed])


def united_invariants(hu: Floats) -> Floats:
    """|log10 |θ|| for θ1 to θ8, along the last axis. A symmetrical shape gives values that are not finite."""
    p1, p2, p3, p4, p5, p6 = np.moveaxis(hu, -1, 0)
    root2, root5 = np.sqrt(p2), np.sqrt(np.abs(p5))
    above = [root2, p6, root5, p5, p1 * p6, (p1 + root2) * p3, p1 * p5, p3 + p4]
    below = [p1, p1 * p4, p4, p3 * p4, p2 * p3, p6, p3 * p6, root5]
    with np.errstate(all="ignore"):
        features: Floats = np.abs(np.log10(np.abs(np.stack(above, axis=-1) / np.stack(below, axis=-1))))
    return features


def word_features(piece: Piece) -> Floats:
    """(words, FEATURES), for the words that have them."""
    features = united_invariants(np.reshape([hu_invariants(image) for image in word_images(piece)], (-1, 6)))
    usable: Floats = features[np.isfinite(features).all(axis=1)]
    return usable
