"""Write strokes in each text format, as the programs that own them do."""

import gzip
import json
from collections.abc import Callable
from functools import partial

import msgspec

from wid_formats.inkml import write_inkml
from wid_stream import Ink, Stroke


def native(strokes):
    return msgspec.json.encode(Ink(strokes))


def points(stroke):
    """(x, y, t, p), with None for an axis that the stroke lacks."""
    missing = [None] * len(stroke.x)
    return zip(stroke.x, stroke.y, stroke.t or missing, stroke.p or missing, strict=True)


def table(strokes, separator=","):
    rows = [("stroke", "x", "y", "time_ms", "pressure")]
    rows += [(number, *point) for number, stroke in enumerate(strokes) for point in points(stroke)]
    return "".join(separator.join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows).encode()


def svc(strokes):
    """Every row needs a time, so untimed ink gets that of a 100 Hz pen."""
    pressed = all(stroke.p for stroke in strokes)
    rows = []
    for stroke in strokes:
        down = list(points(stroke))
        for status, (x, y, t, p) in [*((1, point) for point in down), (0, down[-1])]:
            time = 10 * len(rows) if t is None else t
            rows.append(f"{x} {y} {time} {status}" + (f" 0 0 {p * status}" if pressed else ""))
    return "\n".join([str(len(rows)), *rows, ""]).encode()


def iam(strokes):
    lines = ['<?xml version="1.0" encoding="ISO-8859-1"?>', "<WhiteboardCaptureSession>", "<StrokeSet>"]
    for stroke in strokes:
        lines.append('<Stroke colour="black">')
        for x, y, t, _ in points(stroke):
            time = "" if t is None else f' time="{t / 1000}"'
            lines.append(f'<Point x="{x}" y="{y}"{time}/>')
        lines.append("</Stroke>")
    return "\n".join([*lines, "</StrokeSet>", "</WhiteboardCaptureSession>"]).encode("latin-1")


def iink(strokes):
    def pointer(point):
        return {axis: value for axis, value in zip("xytp", point, strict=True) if value is not None}

    return json.dumps([{"type": "stroke", "pointers": [*map(pointer, points(stroke))]} for stroke in strokes]).encode()


def xournal(strokes):
    lines = ['<?xml version="1.0" standalone="no"?>', '<xournal fileversion="4">', '<page height="842">', "<layer>"]
    for stroke in strokes:
        widths = " ".join(str(2 * pressure) for pressure in [1, *(stroke.p or [])[:-1]])
        text = " ".join(f"{x} {y}" for x, y, _, _ in points(stroke))
        lines.append(f'<stroke tool="pen" width="{widths}">{text}</stroke>')
    return gzip.compress("\n".join([*lines, "</layer>", "</page>", "</xournal>"]).encode(), mtime=0)


WRITERS: dict[str, Callable[[list[Stroke]], bytes]] = {
    "native.json": native,
    "ink.inkml": write_inkml,
    "iam.xml": iam,
    "points.csv": table,
    "points.tsv": partial(table, separator="\t"),
    "signal.svc": svc,
    "iink.json": iink,
    "notes.xopp": xournal,
}
