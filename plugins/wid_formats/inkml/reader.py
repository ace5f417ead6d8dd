"""The pen-down traces of an InkML file, in document order."""

from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from wid_formats.base import FileReader
from wid_formats.inkml.context import PLAIN, Context, Definitions, Layout
from wid_formats.inkml.values import channel_values, split_points
from wid_formats.markup import parse_xml
from wid_stream import Stroke

Axes = dict[str, list[float]]


class InkML(FileReader):
    """Reads W3C InkML, and joins the traces that continue one another."""

    name = "inkml"
    title = "InkML"

    def parse(self, content: bytes) -> list[Stroke]:
        walk = Walk(parse_xml(content, "ink"))
        lines: list[Axes] = []
        by_id: dict[str | None, Axes] = {}
        for number, (trace, context) in enumerate(walk.traces()):
            if not context.writes or trace.get("type", "").lower() == "penup":
                continue
            try:
                axes = _axes(trace, context.layout)
            except ValueError as error:
                raise ValueError(f"trace {number}: {error}") from None
            prior = by_id.get(trace.get("priorref", "").removeprefix("#"))
            if prior and prior.keys() == axes.keys():
                for name, values in axes.items():
                    prior[name] += values
                axes = prior
            elif axes:
                lines.append(axes)
            by_id[trace.get("id") or None] = axes
        return [stroke for axes in lines for stroke in _pen_down(axes)]


class Walk:
    def __init__(self, ink: Element) -> None:
        self.ink = ink
        self.definitions = Definitions(ink)
        # Most views point at traces that count where they stand. Those in <definitions> count once they are viewed.
        self.unseen = {element for block in ink.iterfind("definitions") for element in block.iter()}

    def traces(self) -> Iterator[tuple[Element, Context]]:
        return self._within(list(self.ink), self.definitions.default)

    def _within(self, elements: list[Element], context: Context) -> Iterator[tuple[Element, Context]]:
        for element in elements:
            self.unseen.discard(element)
            if element.tag in ("context", "traceformat", "inksource", "brush"):
                context = self.definitions.apply(element, context)
            elif element.tag == "trace":
                yield element, self.definitions.apply(element, context)
            elif element.tag in ("tracegroup", "traceview"):
                reference = element.get("tracedataref", "")
                targets = (self.definitions.find(tag, reference) for tag in ("trace", "tracegroup", "traceview"))
                viewed = [target for target in targets if target is not None and target in self.unseen]
                children, element[:] = list(element), []  # so that no group is walked twice
                yield from self._within(viewed + children, self.definitions.apply(element, context))


def _axes(trace: Element, layout: Layout) -> Axes:
    points, trace.text = split_points(trace.text or ""), None  # so that no trace counts twice
    if not points:
        return {}
    if not layout.channels.keys() >= {"X", "Y"}:
        raise ValueError("its format has no X and Y channels")
    fewest, most = min(map(len, points)), max(map(len, points))
    if fewest < layout.regular or most > layout.width:
        # Corpora leave channels undeclared, or declare some that they lack. Only a leading X and Y are sure then.
        if not (2 <= fewest == most <= 16 and (layout.channels["X"].place, layout.channels["Y"].place) == (0, 1)):
            raise ValueError(f"its points have {fewest} to {most} values, but its format has {layout.width} channels")
        layout = PLAIN
    axes = {}
    for name, (place, scale, from_trace_start) in layout.channels.items():
        if place < most:
            start = float(trace.get("timeoffset") or 0) if name == "T" and from_trace_start else 0.0
            values = channel_values(point[place] if place < len(point) else ("", "?") for point in points)
            axes[name] = [start + scale * value for value in values]
    if not axes.keys() >= {"X", "Y"}:
        raise ValueError("its points have no X and Y values")
    return axes


def _pen_down(axes: Axes) -> Iterator[Stroke]:
    """S is the switch in the pen's tip."""
    start = 0
    for down, run in groupby(axes.get("S") or [1.0] * len(axes["X"]), bool):
        end = start + len(list(run))
        if down:
            part = {name: values[start:end] for name, values in axes.items()}
            yield Stroke(part["X"], part["Y"], part.get("T"), part.get("F"))
        start = end
