"""SVC tablet recordings: a count, then rows of x, y, time, pen status and maybe azimuth, altitude and pressure."""

from itertools import chain

from wid_formats.base import FileReader
from wid_formats.table.columns import Columns
from wid_formats.table.strokes import cut_strokes
from wid_formats.text import split_lines
from wid_stream import Stroke

PLACES = {"x": 0, "y": 1, "time": 2, "state": 3, "pressure": 6}


class Svc(FileReader):
    """Reads the rows in which the pen is down."""

    name = "svc"
    title = "an SVC recording"

    def parse(self, content: bytes) -> list[Stroke]:
        rows = ((line, row) for line, text in enumerate(split_lines(content), 1) if (row := text.split()))
        if (first := next(rows, None)) and len(first[1]) == 1:
            first = next(rows, None)  # The count is wrong too often to be of use.
        if not first:
            return []
        width, lines = max(4, len(first[1])), []
        cells: dict[str, list[str]] = {role: [] for role, place in PLACES.items() if place < width}
        # Rows are not kept: the garbage collector would walk them all, again and again.
        for line, row in chain([first], rows):
            if len(row) != width:
                raise ValueError(f"line {line} has {len(row)} values, not {width}; it is cut off or damaged")
            lines.append(line)
            for role, column in cells.items():
                column.append(row[PLACES[role]])
        return cut_strokes(Columns(lines, cells, grouping=False))
