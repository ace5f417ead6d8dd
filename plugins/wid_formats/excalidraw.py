"""The freehand lines of an Excalidraw scene."""

from cmath import rect
from typing import Any

import msgspec

from wid_formats.base import FileReader, complete
from wid_formats.text import load_json
from wid_stream import Stroke


class Scene(msgspec.Struct):
    """A saved file, or what the app puts on the clipboard."""

    elements: list[dict[str, Any]]


class Freedraw(msgspec.Struct):
    """A freehand line. Its points count from `x` and `y`, and it is turned by `angle` about the middle of its box."""

    x: float
    y: float
    points: list[tuple[float, float]]
    angle: float = 0.0
    pressures: list[float | None] | None = None
    simulated: bool = msgspec.field(name="simulatepressure", default=False)


class Excalidraw(FileReader):
    """Reads a scene, or the bare list of elements that an embedding app keeps."""

    name = "excalidraw"
    title = "an Excalidraw scene"

    def parse(self, content: bytes) -> list[Stroke]:
        scene = msgspec.convert(load_json(content), Scene | list[dict[str, Any]])
        strokes = []
        for number, element in enumerate(scene.elements if isinstance(scene, Scene) else scene):
            if _is_ink(element):
                try:
                    strokes.append(_stroke(msgspec.convert(element, Freedraw, strict=False)))
                except msgspec.ValidationError as error:
                    raise ValueError(f"element {number}: {error}") from None
        return strokes


def _is_ink(element: dict[str, Any]) -> bool:
    match element:
        # The second is the highlighter of Excalidraw's plugin for Obsidian.
        case {"isdeleted": True} | {"customdata": {"strokeoptions": {"highlighter": True}}}:
            return False
    return element.get("type") == "freedraw" and bool(element.get("points"))


def _stroke(line: Freedraw) -> Stroke:
    x, y = zip(*line.points, strict=True)
    middle = complex(min(x) + max(x), min(y) + max(y)) / 2
    origin, rotation = complex(line.x, line.y), rect(1, line.angle)
    points = [origin + middle + (complex(*point) - middle) * rotation for point in line.points]
    pressures = line.pressures or []
    measured = not line.simulated and len(pressures) == len(points)
    return Stroke(
        [point.real for point in points], [point.imag for point in points], p=complete(pressures) if measured else None
    )
