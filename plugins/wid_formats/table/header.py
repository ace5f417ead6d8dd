"""What a point log's columns hold, from their names."""

import re
from typing import NamedTuple

# For each role, its names from the most to the least telling.
NAMES = {
    "x": ("x",),
    "y": ("y",),
    "time": ("t", "time", "timestamp", "ts", "elapsed", "datetime", ""),  # the last is a unit alone
    "pressure": ("pressure", "p", "force", "f"),
    "stroke": ("stroke", "strokeid", "strokeindex", "strokeidx", "strokeno", "strokenumber", "trace", "traceid"),
    "counter": ("idx", "id", "index"),
    "state": (
        *("pendown", "down", "isdown", "contact", "touch", "onsurface", "status", "state"),
        *("event", "eventtype", "action", "phase", "buttonstatus", "button"),
    ),
    "lift": ("penup", "up", "isup", "lift", "hover", "inair"),
    "last": ("eos", "endofstroke", "strokeend"),
    "tool": ("tool", "tooltype"),
    "device": ("pointertype", "pointerkind", "touchtype", "inputtype", "devicetype", "input", "device", "kind"),
    "type": ("type",),  # a browser's name for the event, and some apps' for the tool
    "pointer": ("pointerid", "touchid"),
}
ROLES = {name: (role, rank) for role, names in NAMES.items() for rank, name in enumerate(names)}
FILLER = re.compile("pen|sensor|spline|point|pos|position|coord|coordinate|raw|abs|client|in|px|mm|cm|num|nr")
MILLISECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1e3),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1.0),
    **dict.fromkeys(("us", "microseconds"), 1e-3),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-6),
}
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
MICRO = re.compile("[\u00b5\u03bc\ufffd](?=s)")  # A code page's micro sign arrives as U+FFFD.


class Header(NamedTuple):
    """The place of each role's column."""

    places: dict[str, int]
    time_unit: float | None  # in milliseconds


def read_header(cells: list[str]) -> Header | None:
    """None unless the row names an x and a y column."""
    found: dict[str, list[tuple[int, int, float | None]]] = {}
    for place, cell in enumerate(cells):
        name, unit = _name(cell), time_unit(cell)
        if name in ROLES and (name or unit):
            role, rank = ROLES[name]
            found.setdefault(role, []).append((rank, place, unit))
    if not found.keys() >= {"x", "y"}:
        return None
    for role, columns in found.items():
        columns.sort(key=lambda column: (column[0], len(cells[column[1]].strip()) > 1))
        if role in ("x", "y") and len(columns) > 1:
            first, second = (cells[place].strip() for _, place, _ in columns[:2])
            if (len(first) > 1) == (len(second) > 1):
                raise ValueError(f"columns {first!r} and {second!r} could both be {role}; rename or remove one")
    places = {role: columns[0][1] for role, columns in found.items()}
    return Header(places, found["time"][0][2] if "time" in found else None)


def time_unit(text: str) -> float | None:
    """The unit of time that the text names, in milliseconds."""
    return next((MILLISECONDS[word] for word in _words(text) if word in MILLISECONDS), None)


def _words(text: str) -> list[str]:
    return [word.lower() for word in WORD.findall(MICRO.sub("u", text))]


def _name(cell: str) -> str:
    """`Pen_Time (ms)` is named `time`."""
    words = _words(re.split(r"[(\[]", cell)[0])
    if (whole := "".join(words)) in ROLES:
        return whole
    return "".join(word for word in words if word not in MILLISECONDS and not FILLER.fullmatch(word))
