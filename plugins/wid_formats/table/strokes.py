"""Where a point log's pen went down and came up."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, pairwise
from math import isnan
from statistics import median

from wid_formats.base import NOT_A_PEN
from wid_formats.table.clock import to_milliseconds
from wid_formats.table.columns import Columns
from wid_formats.table.rows import TOOL_ROLES, pen_rows, runs_backward
from wid_stream import Stroke

SHORTEST_HOVER = 3  # rows; a numbered stroke may land and lift with no pressure
SHORTEST_LIFT = 60  # ms
LIFT_STEPS = 4  # a pause of this many samples is a lift


class Pen(Enum):
    """What a row says of the pen."""

    AIR = auto()
    ON = auto()
    DOWN = auto()  # the first point of a stroke
    MOVE = auto()  # on the page only between DOWN and UP
    UP = auto()  # the last point of a stroke, if one is under way
    LAST = auto()  # the last point of a stroke, which may be its only one


YES = ("1", "1.0", "1,0", "true", "yes", "y", "on", "wahr", "vrai", "verdadero")
NO = ("0", "0.0", "0,0", "false", "no", "n", "off", "falsch", "faux", "falso")
EVENTS = {
    **dict.fromkeys(("down", "start", "begin", "began"), Pen.DOWN),
    **dict.fromkeys(("move", "moved", "drag"), Pen.MOVE),
    **dict.fromkeys(("up", "end", "ended", "cancel"), Pen.UP),
    **dict.fromkeys(("hover", "hovermove", "air", "enter", "leave", "over", "out"), Pen.AIR),
}
STATES = {
    "state": dict.fromkeys(YES, Pen.ON) | dict.fromkeys(NO, Pen.AIR) | EVENTS,
    "lift": dict.fromkeys(YES, Pen.UP) | dict.fromkeys(NO, Pen.ON),
    "last": dict.fromkeys(YES, Pen.LAST) | dict.fromkeys(NO, Pen.ON),
}


def cut_strokes(columns: Columns) -> list[Stroke]:
    """The pen's strokes, in writing order."""
    columns = pen_rows(columns)
    x, y, times, pressures = map(columns.numbers, ("x", "y", "time", "pressure"))
    if _newest_first(columns, times):
        columns = columns.take(range(len(x))[::-1])
        x, y, times, pressures = x[::-1], y[::-1], times[::-1], pressures[::-1]
    labels = _labels(columns)
    states = _stated(columns) or _pressed(pressures, SHORTEST_HOVER if labels else 1)
    marked = bool(labels or states)
    states = states or [Pen.ON] * len(x)
    for role in TOOL_ROLES:
        for row, tool in enumerate(columns.cells.get(role, ())):
            if NOT_A_PEN.search(tool):
                states[row] = Pen.AIR
    for row, line in enumerate(columns.lines):
        if isnan(x[row]) and isnan(y[row]):
            states[row] = Pen.AIR
        elif states[row] is not Pen.AIR and (isnan(x[row]) or isnan(y[row]) or (labels and not labels[row])):
            raise ValueError(f"line {line} lacks its {'x' if isnan(x[row]) else 'y' if isnan(y[row]) else 'stroke'}")
    runs = list(_runs(states, labels))
    times = to_milliseconds(times, runs, columns)
    if not marked and len(runs) == 1:
        runs = _unmarked(runs[0], times, columns.lines)
    if all(times[later.stop - 1] < times[earlier.start] for earlier, later in pairwise(runs)):
        runs.reverse()  # sorted by stroke, with the newest first
    _refuse_mixed_pointers(columns, runs)
    return [Stroke(x[run], y[run], times[run], pressures[run]) for run in runs]


def _newest_first(columns: Columns, times: list[float]) -> bool:
    """Told by the time or, where that stands still or is missing, by the pen's events or the rows' numbers."""
    if len({time for time in times if not isnan(time)}) > 1:
        return runs_backward(times)
    states = _stated(columns)
    if Pen.MOVE in states and Pen.DOWN in states:
        ends = [state for state in states if state in (Pen.DOWN, Pen.UP)]
        return (ends[0], ends[-1]) == (Pen.UP, Pen.DOWN)
    counter = columns.cells.get("counter", [])
    numbers_rows = len(set(counter)) == len(counter) and all(map(str.isdecimal, counter))
    return numbers_rows and runs_backward(list(map(float, counter)))


def _refuse_mixed_pointers(columns: Columns, runs: list[slice]) -> None:
    pointers = columns.cells.get("pointer", [])
    for run in runs:
        if len(set(pointers[run]) - {""}) > 1:
            raise ValueError(
                f"two pointers are down at once from line {columns.lines[run.start]}, and nothing tells which is "
                "the pen; add a pointer_type column, or remove the other's rows"
            )


def _labels(columns: Columns) -> list[str]:
    """A column named `id` or `idx` may number the strokes, the rows or the writer."""
    counter = columns.cells.get("counter", [])
    return columns.cells.get("stroke") or (counter if 1 < len(set(counter)) <= len(counter) / 2 else [])


def _stated(columns: Columns) -> list[Pen]:
    role = next((role for role in STATES if any(columns.cells.get(role, ()))), None)
    cells = columns.cells.get(role or "type", [])
    if role is None:
        if not (cells and all(_event(cell) in EVENTS for cell in set(cells))):
            return []
        role = "state"
    known = {cell: STATES[role].get(_event(cell)) for cell in set(cells)}
    states = []
    for line, cell in zip(columns.lines, cells, strict=True):
        if (state := known[cell]) is None:
            raise ValueError(f"line {line}: the pen's state is {cell!r}; use 1 and 0, or down, move and up")
        states.append(state)
    if set(states) == {Pen.AIR} and "pressure" in columns.cells:
        return []  # a barrel button that nobody pressed
    if Pen.MOVE in states:
        return states
    # With no moves, "down" and "up" tell where the pen is, and not what it just did.
    return [
        Pen.ON if state is Pen.DOWN else Pen.AIR if state is Pen.UP and role == "state" else state for state in states
    ]


def _event(cell: str) -> str:
    word = cell.lower()
    for prefix in ("pointer", "pen", "mouse", "touch", "action"):
        word = word.removeprefix(prefix)
    return word.replace("_", "").strip(" -")


def _pressed(pressures: list[float], shortest_hover: int) -> list[Pen]:
    """Empty unless there are rows both with and without pressure."""
    if not any(pressure > 0 for pressure in pressures):
        return []
    states: list[Pen] = []
    for idle, run in groupby(pressures, lambda pressure: pressure <= 0):
        length = len(list(run))
        states += [Pen.AIR if idle and length >= shortest_hover else Pen.ON] * length
    return states if Pen.AIR in states else []


def _runs(states: list[Pen], labels: list[str]) -> Iterator[slice]:
    start = None
    for row, state in enumerate(states):
        relabelled = bool(labels) and labels[row] != labels[row - 1]
        if start is not None and (state in (Pen.AIR, Pen.DOWN) or relabelled):
            yield slice(start, row)
            start = None
        if start is None and state in (Pen.ON, Pen.DOWN, Pen.LAST):
            start = row
        if start is not None and state in (Pen.UP, Pen.LAST):
            yield slice(start, row + 1)
            start = None
    if start is not None:
        yield slice(start, len(states))


def _unmarked(run: slice, times: list[float], lines: list[int]) -> list[slice]:
    """With no column to tell, a lift is a pause or, where there is no time, an empty line."""
    rows = range(run.start + 1, run.stop)
    steps = [times[row] - times[row - 1] for row in rows]
    if any(steps) and not any(map(isnan, steps)):
        pause = max(SHORTEST_LIFT, LIFT_STEPS * median(abs(step) for step in steps if step))
        cuts = [row for row, step in zip(rows, steps, strict=True) if abs(step) > pause]
    else:
        cuts = [row for row in rows if abs(lines[row] - lines[row - 1]) > 1]
        if len(cuts) in (0, len(rows)):
            raise ValueError("nothing in it tells where the pen lifts; add a stroke, pen_down or time column")
    return [slice(*ends) for ends in pairwise([run.start, *cuts, run.stop])]
