"""Invariant discretization: as many equal bins as there are features, over all of one writer's values."""

from typing import NamedTuple

import numpy as np

from wid_moments.invariants import FEATURES
from wid_stream import Floats, Ints


class Bins(NamedTuple):
    low: float
    width: float

    @classmethod
    def over(cls, values: Floats) -> Bins:
        """Equation 4. The range pools every feature."""
        return cls(float(values.min()), float(np.ptp(values)) / FEATURES or 1.0)

    def number(self, values: Floats) -> Ints:
        """A value out of range, as another writer's may be, goes to the nearest bin."""
        numbers: Ints = np.clip((values - self.low) // self.width, 0, FEATURES - 1).astype(int)
        return numbers

    def represent(self, values: Floats) -> Floats:
        """Each bin's midpoint, except that the first has half the width, as in the paper's Figure 6."""
        number = self.number(values)
        represented: Floats = (number + 0.5) * self.width + self.low * (number > 0)
        return represented
