"""A point log's cells as numbers, however a spreadsheet spelled them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from math import nan
from unicodedata import normalize

GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
PLAIN = str.maketrans({"\u2212": "-"} | dict.fromkeys(" '\u00a0\u2019\u202f\ufffd", ""))
MISSING = ("", "-", "na", "n/a", "#n/a", "null", "none")
TIME_OF_DAY = re.compile(r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d))?(?:[.,:](\d+))?\s*(?:([ap])\.?\s?m\b)?", re.IGNORECASE)
DATE_ALONE = re.compile(r"\d{1,4}[-/. ]+\w{1,9}[-/. ]+\d{1,4}")


@dataclass
class Columns:
    """The cells of the columns that have a role, as text."""

    lines: list[int]  # each row's line in the file
    cells: dict[str, list[str]]  # by role
    time_unit: float | None = None
    grouping: bool = True  # whether a spreadsheet may have grouped the thousands
    points_may_group: bool = False

    def take(self, rows: Sequence[int]) -> Columns:
        """These rows alone, in this order."""
        cells = {role: [column[row] for row in rows] for role, column in self.cells.items()}
        return replace(self, lines=[self.lines[row] for row in rows], cells=cells)

    def numbers(self, role: str) -> list[float]:
        """NaN where a value is missing."""
        if role not in self.cells:
            return [nan] * len(self.lines)
        if not self._group_mark:
            try:
                return [float(cell) for cell in self.cells[role]]
            except ValueError:
                pass
        return [self._number(role, line, cell) for line, cell in zip(self.lines, self.cells[role], strict=True)]

    def _number(self, role: str, line: int, cell: str) -> float:
        if cell.lower() in MISSING:
            return nan
        plain = normalize("NFKC", cell).translate(PLAIN)
        if self._group_mark and GROUPED[self._group_mark].fullmatch(plain):
            plain = plain.replace(self._group_mark, "")
        plain = plain.replace(",", ".")
        try:
            if role == "time" and ":" in cell:
                return _clock(cell) / (self.time_unit or 1)
            return float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)
        except ValueError:
            if role == "time" and DATE_ALONE.fullmatch(cell):
                return nan
            raise ValueError(f"line {line}: {role} is {cell!r}, which is not a number") from None

    @cached_property
    def _group_mark(self) -> str:
        """The mark between thousands. `1,234` alone could be either, but `0,5` elsewhere in the file settles it."""
        if not self.grouping:
            return ""
        roles = [role for role in ("x", "y", "time", "pressure") if role in self.cells]
        cells = [cell for role in roles for cell in self.cells[role] if ":" not in cell]
        marks = ",." if self.points_may_group or any("," in cell for cell in cells) else ""
        for mark in marks:
            marked = [cell.translate(PLAIN) for cell in cells if mark in cell]
            if not marked or not all(map(GROUPED[mark].fullmatch, marked)):
                continue
            other = ",.".replace(mark, "")
            if any(cell.count(mark) > 1 for cell in marked) or any(
                other in cell and not GROUPED[other].fullmatch(cell) for cell in cells
            ):
                return mark
            # If every position has the mark, the reading changes only the unit.
            if not all(mark in cell for cell in self.cells["x"] + self.cells["y"] if cell):
                raise ValueError(f"{marked[0]!r} may have decimals or thousands; save it without digit grouping")
        return ""


def _clock(cell: str) -> float:
    """An ISO 8601 time or a time of day, in milliseconds.

    A local date is passed over: 03/06 may be in March or in June, and only the time between rows matters.
    """
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
    if not (found := TIME_OF_DAY.search(cell)):
        raise ValueError(cell)
    hours, minutes, seconds, fraction, half_of_day = found.groups("")
    if fraction and not seconds:  # A spreadsheet shows a time with a fraction as mm:ss.0.
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half_of_day.lower() == "p") if half_of_day else int(hours)
    return (hour * 3600 + int(minutes) * 60 + float(f"{seconds or 0}.{fraction}")) * 1000
