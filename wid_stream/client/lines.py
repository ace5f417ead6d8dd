"""Pen events as lines of JSON, so that a vendor's SDK needs only a few lines of glue."""

from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

from wid_stream.client.pen import Pen
from wid_stream.errors import InkError


class Line(msgspec.Struct):
    """One pen event."""

    event: Literal["down", "move", "up", "end"]
    x: float | None = None
    y: float | None = None
    t: float | None = None
    p: float | None = None


def follow_lines(lines: Iterable[bytes], pen: Pen, complain: Callable[[str], None]) -> None:
    """Send each line's event through a pen. A bad line is reported and passed over, so that it costs no other ink."""
    for number, text in enumerate(lines, 1):
        try:
            if text.strip():
                _apply(msgspec.json.decode(text, type=Line), pen)
        except (msgspec.DecodeError, UnicodeError, RecursionError, InkError) as error:
            complain(f"line {number}: {error}")


def _apply(line: Line, pen: Pen) -> None:
    if line.x is not None and line.y is not None:
        (pen.down if line.event == "down" else pen.move)(line.x, line.y, line.t, line.p)
    elif line.event in ("down", "move"):
        raise InkError(f"a {line.event} event needs x and y")
    if line.event in ("up", "end"):
        (pen.up if line.event == "up" else pen.end)()
