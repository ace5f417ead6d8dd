"""Xournal++ and Xournal notebooks: XML, usually gzipped."""

import zlib
from gzip import BadGzipFile, GzipFile
from io import BytesIO
from xml.etree.ElementTree import Element

from wid_formats.base import FileReader
from wid_formats.markup import parse_xml
from wid_formats.sniff import GZIP
from wid_stream import Stroke

MOST_EXPANSION = 100  # real notebooks expand about twofold
LARGEST_XML = 128 * 2**20


class Xournal(FileReader):
    name = "xournal"
    title = "a Xournal++ notebook"

    def parse(self, content: bytes) -> list[Stroke]:
        notebook = parse_xml(_unzip(content) if content.startswith(GZIP) else content, "xournal")
        strokes: list[Stroke] = []
        top = 0.0  # Coordinates restart on each page, so lay the pages one below another.
        for page in notebook.iterfind("page"):
            marks = (mark for mark in page.iter("stroke") if mark.get("tool", "pen").lower() == "pen")
            strokes += (stroke for mark in marks if (stroke := _stroke(mark, top)).x)
            top += sum(_numbers(page.get("height", "")))
        return strokes


def _unzip(content: bytes) -> bytes:
    limit = min(LARGEST_XML, 2**20 + MOST_EXPANSION * len(content))
    try:
        xml = GzipFile(fileobj=BytesIO(content)).read(limit + 1)
    except (BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"its gzip data is cut off or damaged ({error})") from None
    if len(xml) > limit:
        raise ValueError(f"it expands to more than {limit >> 20} MB, too much for a file of its size")
    return xml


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
    pen, *widths = _numbers(words) if " " in words else [0.0]
    if not (pen and widths and len(widths) >= len(x) - 1):
        return Stroke(x, y)
    return Stroke(x, y, p=[width / pen for width in [*widths, widths[-1]][: len(x)]])
