"""The text of a trace: points apart by commas, with values that may run together and may be differences."""

import re
from collections.abc import Iterable

# The second branch catches what is not a value, which `findall` would pass over.
VALUE = re.compile(r"""([!'"]?) ?([-+]?(?:#[\dA-F]+|(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)|[TF*?])|(\S+)""", re.IGNORECASE)
LONGEST = 4_000_000  # characters; more than the longest stroke needs
ORDERS = {"!": 0, "'": 1, '"': 2}
SWITCHES = {"T": 1.0, "F": 0.0}

Value = tuple[str, str]
"""A difference prefix, which may be empty, and what follows it."""


def split_points(text: str) -> list[list[Value]]:
    if len(text) > LONGEST:
        raise ValueError("it is too long for one stroke")
    points = []
    for point in " ".join(text.split()).split(","):
        values = []
        for prefix, word, stray in VALUE.findall(point):
            if stray:
                raise ValueError(f"{stray!r} is not a number")
            values.append((prefix, word))
        if values:
            points.append(values)
    return points


def channel_values(column: Iterable[Value]) -> list[float]:
    """A prefix holds for its channel until the next one."""
    values: list[float] = []
    order, value, step, bend = 0, 0.0, 0.0, 0.0
    for prefix, word in column:
        order = ORDERS.get(prefix, order)
        if word != "?":
            number = (value, step, bend)[order] if word == "*" else _number(word)
            new_step = (number - value if values else 0.0, number, step + number)[order]
            value, step, bend = value + new_step if order else number, new_step, new_step - step
        values.append(value)
    return values


def _number(word: str) -> float:
    if "#" in word:
        return float(int(word.replace("#", ""), 16))
    return SWITCHES[word.upper()] if word.isalpha() else float(word)
