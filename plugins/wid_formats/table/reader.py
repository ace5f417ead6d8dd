"""Finds a point log's header and separator, and gathers its columns."""

import csv
import re
from itertools import islice

from wid_formats.base import FileReader
from wid_formats.table.columns import Columns
from wid_formats.table.header import Header, read_header, time_unit
from wid_formats.table.strokes import cut_strokes
from wid_formats.text import split_lines
from wid_stream import Stroke, read_workbook

SEPARATORS = ",\t;| "
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
NUMBER = re.compile(r"-?\d[\d.,]*")
LONGEST_PREAMBLE = 100  # lines
LONGEST_HEADER = 10_000  # characters


class Table(FileReader):
    """Reads a log with one row for each point."""

    name = "csv"
    title = "a point log"

    def parse(self, content: bytes) -> list[Stroke]:
        lines = _sheet_lines(content) if content.startswith(WORKBOOK) else split_lines(content)
        try:
            return cut_strokes(_columns(lines, *_find_header(lines)))
        except csv.Error as error:
            raise ValueError(f"its rows cannot be split ({error})") from None


def _sheet_lines(content: bytes) -> list[str]:
    """The lines of the workbook's one log, as if it had been saved with tabs."""
    sheets = [sheet.rows for sheet in read_workbook(content) if sheet.visible]
    logs = [rows for rows in sheets if any(map(read_header, rows[:LONGEST_PREAMBLE]))]
    if len(logs) > 1:
        raise ValueError("several of its sheets have an x and a y column; give each a file of its own")
    return ["\t".join(" ".join(cell.replace('"', " ").split()) for cell in row) for rows in logs for row in rows]


def _find_header(lines: list[str]) -> tuple[int, str, Header]:
    """A title may mention x and y too, so the header is the last such line before the first row of numbers."""
    found = None
    for start, line in enumerate(lines[:LONGEST_PREAMBLE]):
        splits = {separator: _split(line, separator) for separator in SEPARATORS}
        if found and _is_point(splits[found[1]], found[2]):
            break
        headers = ((start, separator, header) for separator, cells in splits.items() if (header := read_header(cells)))
        found = next(headers, found)
    if found is None:
        raise ValueError("no row names an x and a y column; add a header such as stroke,x,y,time,pressure")
    return found


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))


def _is_point(cells: list[str], header: Header) -> bool:
    places = header.places["x"], header.places["y"]
    return all(place < len(cells) and NUMBER.fullmatch(cells[place].strip()) for place in places)


def _columns(lines: list[str], start: int, separator: str, header: Header) -> Columns:
    rows = csv.reader(islice(lines, start, None), delimiter=separator, skipinitialspace=True)
    names = next(rows)
    numbers: list[int] = []
    cells: dict[str, list[str]] = {role: [] for role in header.places}
    widths, unit = [0, 0], header.time_unit
    for row in rows:
        line = start + rows.line_num
        if any(row[len(names) :]):
            raise ValueError(f"line {line} has more values than the header has names; quote decimal commas")
        if not "".join(row).strip() or row == names or row[0].startswith("#"):
            continue
        if not numbers and not any(map(str.isdigit, "".join(row))):
            unit = unit or time_unit(" ".join(row))  # a row of units under the names
            continue
        widths = [widths[1], len(row)]
        numbers.append(line)
        for role, place in header.places.items():
            cells[role].append(row[place].strip() if place < len(row) else "")
    if widths[1] < min(widths[0], len(names)):
        raise ValueError(f"line {numbers[-1]} has too few values; the file is cut off")
    return Columns(numbers, cells, unit, points_may_group=separator == ";")
