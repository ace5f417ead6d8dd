"""MyScript iink JSON: stroke lists of iinkJS and iinkTS, recognition requests, and JIIX exports."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from wid_formats.base import NOT_A_PEN, FileReader
from wid_formats.text import load_json
from wid_stream import Stroke


class Pointer(msgspec.Struct):
    x: float
    y: float
    t: float | None = None


class Axes(msgspec.Struct):
    x: list[float]
    y: list[float]
    t: list[float] | None = None
    timestamp: datetime | float | None = None


class Iink(FileReader):
    name = "iink"
    title = "MyScript iink JSON"

    def parse(self, content: bytes) -> list[Stroke]:
        strokes: dict[object, Stroke] = {}
        for number, item in enumerate(_items(load_json(content))):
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
        times = [pointer.t for pointer in pointers if pointer.t is not None]
        x, y = [pointer.x for pointer in pointers], [pointer.y for pointer in pointers]
        return Stroke(x, y, times if len(times) == len(pointers) else None)
    axes = msgspec.convert(item, Axes, strict=False)
    # JIIX counts from each stroke's own timestamp.
    start = axes.timestamp.replace(tzinfo=UTC).timestamp() * 1000 if isinstance(axes.timestamp, datetime) else 0
    return Stroke(axes.x, axes.y, [start + time for time in axes.t] if axes.t else None)
