"""IAM-OnDB whiteboard recordings: whole forms and single lines."""

from xml.etree.ElementTree import Element

from wid_formats.base import NOT_A_PEN, FileReader
from wid_formats.markup import parse_xml
from wid_stream import Stroke


class Iam(FileReader):
    """Reads the strokes of a whiteboard session."""

    name = "iam"
    title = "IAM-OnDB XML"

    def parse(self, content: bytes) -> list[Stroke]:
        session = parse_xml(content, "WhiteboardCaptureSession")
        marks = (mark for mark in session.iter("stroke") if not NOT_A_PEN.search(mark.get("colour", "")))
        return [_stroke(points) for mark in marks if (points := mark.findall("point"))]


def _stroke(points: list[Element]) -> Stroke:
    def values(name: str, scale: int = 1) -> list[float]:
        try:
            return [float(point.attrib[name].replace(",", ".")) * scale for point in points]
        except KeyError:
            raise ValueError(f"a <Point> has no {name}") from None

    timed = all(point.get("time") for point in points)
    return Stroke(values("x"), values("y"), values("time", 1000) if timed else None)
