"""Names for the array types that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]
"""Positions as x + iy, so that a distance is `abs` and a rotation is a product."""
