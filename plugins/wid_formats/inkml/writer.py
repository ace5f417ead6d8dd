"""Strokes as InkML, with every value exact."""

from collections.abc import Iterable

from wid_stream import Stroke

UNITS = {"T": ' units="ms"'}


def write_inkml(strokes: Iterable[Stroke]) -> bytes:
    contexts: dict[str, str] = {}
    traces = []
    for stroke in strokes:
        axes = {name: axis for name, axis in zip("XYTF", (stroke.x, stroke.y, stroke.t, stroke.p), strict=True) if axis}
        key = "".join(axes)
        channels = "".join(f'<channel name="{name}" type="double"{UNITS.get(name, "")}/>' for name in axes)
        contexts[key] = f'    <context xml:id="{key}"><traceFormat>{channels}</traceFormat></context>'
        points = (" ".join(map(_number, point)) for point in zip(*axes.values(), strict=True))
        traces.append(f'  <trace contextRef="#{key}">{", ".join(points)}</trace>')
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<ink xmlns="http://www.w3.org/2003/InkML">',
        "  <definitions>",
        *contexts.values(),
        "  </definitions>",
        *traces,
        "</ink>\n",
    ]
    return "\n".join(lines).encode()


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
