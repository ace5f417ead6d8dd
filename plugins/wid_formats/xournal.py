"""Xournal++ and Xournal notebooks: XML, gzipped or in a zip package."""

from xml.etree.ElementTree import Element

from wid_formats.archive import gunzip, unzip
from wid_formats.base import FileReader
from wid_formats.markup import parse_xml
from wid_formats.sniff import GZIP, ZIP
from wid_stream import Stroke


class Xournal(FileReader):
    """Reads the pen strokes of every page."""

    name = "xournal"
    title = "a Xournal++ notebook"

    def parse(self, content: bytes) -> list[Stroke]:
        notebook = parse_xml(_xml(content), "xournal")
        strokes: list[Stroke] = []
        top = 0.0  # Coordinates restart on each page, so lay the pages one below another.
        for page in notebook.iterfind("page"):
            marks = (mark for mark in page.iter("stroke") if mark.get("tool", "pen").lower() == "pen")
            strokes += (_stroke(mark, top) for mark in marks)
            top += sum(_numbers(page.get("height", "")))
        return strokes


def _xml(content: bytes) -> bytes:
    if content.startswith(ZIP):
        if "content.xml" not in (members := unzip(content, "content.xml")):
            raise ValueError("it is a zip file with no content.xml")
        return members["content.xml"]
    return gunzip(content) if content.startswith(GZIP) else content


def _numbers(text: str) -> list[float]:
    """Some releases wrote the locale's decimal comma."""
    return [float(word) for word in text.replace(",", ".").split()]


def _stroke(mark: Element, top: float) -> Stroke:
    values = _numbers(mark.text or "")
    if len(values) % 2:
        raise ValueError("a <stroke> has an x without its y")
    x, y = values[::2], [value + top for value in values[1::2]]
    # After the pen's own width comes that of each segment, which is the first times the pressure.
    words = mark.get("width", "")
    try:
        pen, *widths = _numbers(words)
    except ValueError:  # Windows spells a width that is no number as -nan(ind).
        return Stroke(x, y)
    if not (pen and widths and len(widths) >= len(x) - 1):
        return Stroke(x, y)
    return Stroke(x, y, p=[width / pen for width in [*widths, widths[-1]][: len(x)]])
