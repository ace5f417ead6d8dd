"""Which rows of a point log are the pen's, and in which order they were written."""

import re
from itertools import pairwise

from wid_formats.table.columns import Columns

PEN = re.compile("pen|stylus", re.IGNORECASE)
HAND = re.compile("touch|finger|direct|mouse", re.IGNORECASE)
PALM = re.compile("palm", re.IGNORECASE)
TOOL_ROLES = ("tool", "device", "type")


def pen_rows(columns: Columns) -> Columns:
    """Without a resting hand. Its rows lie between the pen's, so they must go, and not just count as lifts."""
    resting: set[int] = set()
    for role in TOOL_ROLES:
        tools = columns.cells.get(role, [])
        kinds = set(tools)
        others = set(filter(PALM.search, kinds))
        if any(map(PEN.search, kinds)):  # or else it was written with a finger
            others |= {kind for kind in kinds if HAND.search(kind) and not PEN.search(kind)}
        resting.update(row for row, tool in enumerate(tools) if tool in others)
    return columns.take([row for row in range(len(columns.lines)) if row not in resting]) if resting else columns


def runs_backward(values: list[float]) -> bool:
    """Whether most steps go down. A clock that restarts with each stroke goes down only now and then."""
    return sum((later < earlier) - (later > earlier) for earlier, later in pairwise(values)) > 0
