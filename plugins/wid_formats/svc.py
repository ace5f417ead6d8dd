"""SVC tablet recordings: a count, then rows of x, y, time, pen status and maybe azimuth, altitude and pressure."""

from wid_formats.base import FileReader
from wid_formats.table.columns import Columns
from wid_formats.table.strokes import cut_strokes
from wid_formats.text import split_lines
from wid_stream import Stroke

PLACES = {"x": 0, "y": 1, "time": 2, "state": 3, "pressure": 6}


class Svc(FileReader):
    name = "svc"
    title = "an SVC recording"

    def parse(self, content: bytes) -> list[Stroke]:
        rows = [(line, row) for line, text in enumerate(split_lines(content), 1) if (row := text.split())]
        if rows and len(rows[0][1]) == 1:
            del rows[0]  # The count is wrong too often to be of use.
        if not rows:
            return []
        width = max(4, len(rows[0][1]))
        for line, row in rows:
            if len(row) != width:
                raise ValueError(f"line {line} has {len(row)} values, not {width}; it is cut off or damaged")
        cells = {role: [row[place] for _, row in rows] for role, place in PLACES.items() if place < width}
        return cut_strokes(Columns([line for line, _ in rows], cells, grouping=False))
