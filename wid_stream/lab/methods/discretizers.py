"""The discretizers that Muda's paper compares its own with. Each returns the cuts of every feature."""

import numpy as np

from wid_stream.arrays import Floats, Ints


def naive_cuts(values: Floats, classes: Ints) -> list[Floats]:
    """A cut midway between every two neighbouring values, unless one class alone has both."""
    cuts = []
    for column in values.T:
        levels, counts = _classes_by_level(column, classes)
        cuts.append(_midpoints(levels)[((counts[1:] + counts[:-1]) > 0).sum(axis=1) > 1])
    return cuts


def semi_naive_cuts(values: Floats, classes: Ints) -> list[Floats]:
    """No cut either where the commonest classes of one value are all among those of its neighbour."""
    cuts = []
    for column in values.T:
        levels, counts = _classes_by_level(column, classes)
        commonest = counts == counts.max(axis=1, keepdims=True)
        lower, upper = commonest[:-1], commonest[1:]
        cuts.append(_midpoints(levels)[(lower & ~upper).any(axis=1) & (upper & ~lower).any(axis=1)])
    return cuts


def boolean_cuts(values: Floats, classes: Ints) -> list[Floats]:
    """Boolean reasoning, greedily: take the cut that parts most pairs of unlike class, until no cut parts any."""
    orders = values.argsort(axis=0, kind="stable").T
    ordered = np.take_along_axis(values.T, orders, axis=1)
    cells = np.zeros(len(values), dtype=int)
    cuts: list[list[float]] = [[] for _ in orders]
    while True:
        alike = cells * (classes.max() + 1) + classes
        gains = np.array([_pairs_parted(cells[order]) - _pairs_parted(alike[order]) for order in orders])
        gains[np.diff(ordered, axis=1) == 0] = 0
        if not gains.any():
            return [np.sort(own) for own in cuts]
        feature, place = np.unravel_index(gains.argmax(), gains.shape)
        cuts[feature].append(cut := float(ordered[feature, place : place + 2].mean()))
        cells = np.unique(2 * cells + (values[:, feature] > cut), return_inverse=True)[1]


def intervals(values: Floats, cuts: list[Floats]) -> Floats:
    """The number of each value's interval."""
    return np.array([own.searchsorted(column) for own, column in zip(cuts, values.T, strict=True)], dtype=float).T


def _classes_by_level(column: Floats, classes: Ints) -> tuple[Floats, Ints]:
    levels, places = np.unique(column, return_inverse=True)
    counts = np.zeros((len(levels), classes.max() + 1), dtype=int)
    np.add.at(counts, (places, classes), 1)
    return levels, counts


def _midpoints(levels: Floats) -> Floats:
    return (levels[1:] + levels[:-1]) / 2


def _pairs_parted(groups: Ints) -> Ints:
    """For a cut after each item but the last, the pairs from one group that lie on either side of it."""
    order = groups.argsort(kind="stable")
    ordered = groups[order]
    first, stop = ordered.searchsorted(ordered, "left"), ordered.searchsorted(ordered, "right")
    places, change = np.arange(len(groups)), np.empty(len(groups), dtype=int)
    change[order] = (stop - 1 - places) - (places - first)  # the later members of its group, less the earlier
    return change.cumsum()[:-1]
