"""A matcher that compares how much of the ink runs in each direction."""

import numpy as np

from wid_stream import hookimpl


class Slant:
    name = "slant"
    version = "1"
    width = 24

    def statistic(self, pieces):
        """Lengths of ink add, so any stretch of writing is the sum of its pieces."""
        steps = [piece.trace.steps() for piece in pieces]
        return np.array([np.histogram(np.angle(s), self.width, (-np.pi, np.pi), weights=abs(s))[0] for s in steps])

    def fit(self, writers):
        return {}

    def project(self, fit, sums):
        return np.sqrt(sums / (sums.sum(axis=1, keepdims=True) + 1e-9))

    def score(self, fit, probes, profiles):
        """Calibration needs scores that spread out, and these cosines all lie close to 1."""
        return -np.log(1.001 - probes @ profiles.T)


@hookimpl
def register_matchers():
    return [Slant()]
