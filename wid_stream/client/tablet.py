"""Turns a Linux tablet's input events into strokes."""

from collections.abc import Iterable
from typing import Protocol

from wid_stream.client.pen import Pen

# From the kernel's input-event-codes.h.
EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_REPORT, SYN_DROPPED = 0, 3
ABS_X, ABS_Y, ABS_PRESSURE = 0, 1, 24
BTN_TOOL_RUBBER, BTN_TOOL_FINGER, BTN_TOUCH = 0x141, 0x145, 0x14A


class Event(Protocol):
    """As python-evdev gives them."""

    type: int
    code: int
    value: int

    def timestamp(self) -> float: ...


def follow_tablet(events: Iterable[Event], pen: Pen, axes: dict[int, int], aspect: float = 1.0) -> None:
    """`axes` holds each axis's value at the start, and `aspect` is a step in y measured in steps of x."""
    axes = dict(axes)
    keys: dict[int, int] = {}
    down = dropping = False
    for event in events:
        if event.type == EV_SYN and event.code == SYN_DROPPED:
            # The kernel lost some events, so the pen may have lifted meanwhile.
            dropping, down = True, False
            pen.up()
        elif event.type == EV_SYN and event.code == SYN_REPORT:
            touching = keys.get(BTN_TOUCH) and not (keys.get(BTN_TOOL_RUBBER) or keys.get(BTN_TOOL_FINGER))
            if not touching:
                pen.up()
                down = False
            elif not dropping and ABS_X in axes and ABS_Y in axes:
                point = axes[ABS_X], axes[ABS_Y] * aspect, event.timestamp() * 1000, axes.get(ABS_PRESSURE)
                (pen.move if down else pen.down)(*point)
                down = True
            dropping = False
        elif event.type in (EV_KEY, EV_ABS):  # a frame carries only what has changed
            (keys if event.type == EV_KEY else axes)[event.code] = event.value
    pen.up()
