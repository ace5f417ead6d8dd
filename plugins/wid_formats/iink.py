"""MyScript iink JSON: stroke lists of iinkJS and iinkTS, recognition requests, and JIIX exports."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from wid_formats.base import NOT_A_PEN, FileReader, complete
from wid_formats.sniff import HEAD, IINK
from wid_formats.text import decode, load_json, unknown_json
from wid_stream import Stroke


class Pointer(msgspec.Struct):
    """One point of a stroke that is a list of points."""

    x: float
    y: float
    t: float | None = None


class Axes(msgspec.Struct):
    """A stroke that is a list for each axis."""

    x: list[float]
    y: list[float]
    t: list[float | None] | None = None
    timestamp: datetime | float | None = None


class Iink(FileReader):
    """Reads strokes wherever they lie in the document."""

    name = "iink"
    title = "MyScript iink JSON"

    def parse(self, content: bytes) -> list[Stroke]:
        strokes: dict[object, Stroke] = {}
        document = load_json(content)
        items = list(_items(document))
        if document and not items and not IINK.search(decode(content[:HEAD])):
            raise unknown_json(document)
        for number, item in enumerate(items):
            try:
                stroke = _stroke(item)
            except ValueError as error:
                raise ValueError(f"stroke {number}: {error}") from None
            if stroke.x:
                # JIIX lists a stroke again under each word and character that it is part of.
                strokes[(str(item["id"]), *stroke.x, *stroke.y) if item.get("id") else number] = stroke
        return list(strokes.values())


def _items(node: object) -> Iterator[dict[str, Any]]:
    """Each product wraps its strokes differently, so look for them at any depth."""
    if isinstance(node, list):
        for child in node:
            yield from _items(child)
    elif isinstance(node, dict) and not _left_out(node):
        if "pointers" in node or isinstance(node.get("x"), list) or isinstance(node.get("y"), list):
            yield node
        else:
            yield from _items(list(node.values()))


def _left_out(node: dict[str, Any]) -> bool:
    tools = (node.get(key) for key in ("pointertype", "type", "tool"))
    return node.get("deleting") is True or any(isinstance(tool, str) and NOT_A_PEN.search(tool) for tool in tools)


def _stroke(item: dict[str, Any]) -> Stroke:
    """Without pressure: iink computes it from distance, so it says nothing of the writer."""
    if "pointers" in item:
        pointers = msgspec.convert(item["pointers"], list[Pointer], strict=False)
        x, y = [pointer.x for pointer in pointers], [pointer.y for pointer in pointers]
        return Stroke(x, y, complete(pointer.t for pointer in pointers))
    axes = msgspec.convert(item, Axes, strict=False)
    # JIIX counts from each stroke's own timestamp.
    start = axes.timestamp.replace(tzinfo=UTC).timestamp() * 1000 if isinstance(axes.timestamp, datetime) else 0
    return Stroke(axes.x, axes.y, [start + time for time in complete(axes.t or ()) or ()])
