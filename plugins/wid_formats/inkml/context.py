"""Which channels and which brush a trace has, through InkML's chains of references."""

from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from wid_formats.base import NOT_A_PEN

MILLISECONDS = {"s": 1000.0, "us": 0.001}


class Channel(NamedTuple):
    place: int
    scale: float = 1.0
    from_trace_start: bool = True


class Layout(NamedTuple):
    channels: dict[str, Channel]
    regular: int  # values that every point has
    width: int  # with the intermittent ones


class Context(NamedTuple):
    layout: Layout
    writes: bool = True


PLAIN = Layout({"X": Channel(0), "Y": Channel(1)}, 2, 2)


class Definitions:
    """One file's elements by id. Each is worked out once, however many traces refer to it."""

    def __init__(self, ink: Element) -> None:
        self.elements = {(element.tag, element.get("id")): element for element in ink.iter() if element.get("id")}
        self.layout, self.changes, self.writes = cache(_layout), cache(self._changes), cache(self._writes)
        self.source_layout = cache(self._source_layout)
        # Corpora often define one format and never refer to it.
        formats = list(ink.iter("traceformat"))
        self.default = Context(self.layout(formats[0]) if len(formats) == 1 else PLAIN)

    def find(self, tag: str, reference: str) -> Element | None:
        return self.elements.get((tag, reference.removeprefix("#")))

    def apply(self, element: Element, context: Context) -> Context:
        """The context as a context, format, source, brush, group or trace changes it."""
        layout, writes = self.changes(element)
        return Context(layout or context.layout, context.writes if writes is None else writes)

    def _part(self, element: Element, tag: str) -> Element | None:
        """The element itself, its child or what it refers to."""
        if element.tag == tag:
            return element
        if element.tag == "context" and (child := element.find(tag)) is not None:
            return child
        return self.find(tag, element.get(f"{tag}ref", ""))

    def _changes(self, element: Element) -> tuple[Layout | None, bool | None]:
        layout, writes = None, None
        if reference := element.get("contextref"):
            if (parent := self.find("context", reference)) is not None:
                layout, writes = self.changes(parent)
            elif reference == "#DefaultContext":
                layout, writes = PLAIN, True
            else:
                raise ValueError(f"its context {reference!r} is not defined in the file")
        if (source := self._part(element, "inksource")) is not None:
            layout = self.source_layout(source) or layout
        if (trace_format := self._part(element, "traceformat")) is not None:
            layout = self.layout(trace_format)
        if (brush := self._part(element, "brush")) is not None:
            writes = self.writes(brush)
        return layout, writes

    def _source_layout(self, source: Element) -> Layout | None:
        trace_format = source.find("traceformat")
        return None if trace_format is None else self.layout(trace_format)

    def _writes(self, brush: Element) -> bool:
        """Office and OneNote mark a highlighter only by how it mixes with the page, or by a see-through flat tip."""
        properties = {item.get("name", "").lower(): item.get("value", "") for item in brush.iterfind("brushproperty")}
        if properties.get("tip", "").lower() == "rectangle" and float(properties.get("transparency") or 0) > 0:
            return False
        if "rasterop" in properties:
            return properties["rasterop"].lower() != "maskpen"
        if (parent := self.find("brush", brush.get("brushref", ""))) is not None:
            return self.writes(parent)
        return not NOT_A_PEN.search(brush.get("id", ""))


def _layout(trace_format: Element) -> Layout:
    """Resolutions are ignored: Office states the tablet's, which differ by axis, for values it has already scaled."""
    regular = trace_format.findall("channel") + trace_format.findall("regularchannels/channel")
    elements = regular + trace_format.findall("intermittentchannels/channel")
    channels = {}
    for place, element in enumerate(elements):
        name = element.get("name", "").upper()
        scale = MILLISECONDS.get(element.get("units", "").lower(), 1.0) if name == "T" else 1.0
        if name in ("X", "Y") and element.get("orientation") == "-ve":
            scale = -1.0
        if name in ("X", "Y", "T", "F", "S"):
            channels[name] = Channel(place, scale, "respectto" not in element.attrib)
    return Layout(channels, len(regular), len(elements))
