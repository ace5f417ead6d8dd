"""What `toData()` of the JavaScript library signature_pad returns, saved as JSON."""

import msgspec

from wid_formats.base import FileReader, complete
from wid_formats.text import load_json
from wid_stream import Stroke


class Point(msgspec.Struct):
    """A position in pixels, at a time in milliseconds."""

    x: float
    y: float
    time: float | None = None
    pressure: float | None = None


class PointGroup(msgspec.Struct):
    """One stroke, with how it is painted."""

    points: list[Point]
    operation: str = msgspec.field(name="compositeoperation", default="")


class SignaturePad(FileReader):
    """Reads a list of point groups or, from release 2, a list of lists of points."""

    name = "signature_pad"
    title = "signature_pad JSON"

    def parse(self, content: bytes) -> list[Stroke]:
        listed = msgspec.convert(load_json(content), list[PointGroup | list[Point]], strict=False)
        groups = (PointGroup(each) if isinstance(each, list) else each for each in listed)
        # The library has no eraser. Apps make one by painting the page away.
        return [_stroke(group.points) for group in groups if group.operation != "destination-out"]


def _stroke(points: list[Point]) -> Stroke:
    times, pressures = complete(point.time for point in points), complete(point.pressure for point in points)
    return Stroke([point.x for point in points], [point.y for point in points], times, pressures)
