"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
type Points = NDArray[np.complexfloating[Any, Any]]
"""Positions as x + iy, so that a distance is `abs` and a rotation is a product."""
