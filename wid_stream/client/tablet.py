"""Turns a Linux tablet's input events into strokes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from wid_stream.client.pen import Pen

# From the kernel's input-event-codes.h.
EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_REPORT, SYN_DROPPED = 0, 3
ABS_X, ABS_Y, ABS_PRESSURE = 0, 1, 24
BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOOL_BRUSH, BTN_TOOL_PENCIL, BTN_TOOL_AIRBRUSH = range(0x140, 0x145)
BTN_TOUCH = 0x14A
# A touchscreen reports a finger as a touch with no tool at all.
WRITING_TOOLS = {BTN_TOOL_PEN, BTN_TOOL_BRUSH, BTN_TOOL_PENCIL, BTN_TOOL_AIRBRUSH}


class Device(Protocol):
    """As much of python-evdev's `InputDevice` as is used."""

    def read_loop(self) -> Iterator[Any]: ...
    def active_keys(self) -> Sequence[Any]: ...
    def absinfo(self, axis: int, /) -> Any: ...
    def capabilities(self, *, absinfo: bool) -> Mapping[int, Sequence[Any]]: ...


def is_stylus(device: Device) -> bool:
    """Whether a device reports a pen, and its position."""
    codes = device.capabilities(absinfo=False)
    return {ABS_X, ABS_Y} <= set(codes.get(EV_ABS, ())) and not WRITING_TOOLS.isdisjoint(codes.get(EV_KEY, ()))


def follow_tablet(device: Device, pen: Pen) -> None:
    """Write what the stylus draws, with x and y in the same unit, until the device's events end."""
    across, along = device.absinfo(ABS_X).resolution, device.absinfo(ABS_Y).resolution
    aspect = across / along if across and along else 1.0
    keys, axes = _read_state(device)
    down = dropping = False
    for event in device.read_loop():
        if (event.type, event.code) == (EV_SYN, SYN_DROPPED):
            dropping, down = True, False
            pen.up()
        elif dropping:
            # Events tell only of changes, and the kernel has lost some, such as the pen's lifting.
            if (event.type, event.code) == (EV_SYN, SYN_REPORT):
                dropping, (keys, axes) = False, _read_state(device)
        elif event.type == EV_KEY:
            (keys.add if event.value else keys.discard)(event.code)
        elif event.type == EV_ABS:
            axes[event.code] = event.value
        elif (event.type, event.code) == (EV_SYN, SYN_REPORT):
            if BTN_TOUCH in keys and keys & WRITING_TOOLS and BTN_TOOL_RUBBER not in keys:
                point = axes[ABS_X], axes[ABS_Y] * aspect, event.timestamp() * 1000, axes.get(ABS_PRESSURE)
                (pen.move if down else pen.down)(*point)
                down = True
            else:
                pen.up()
                down = False
    pen.up()


def _read_state(device: Device) -> tuple[set[int], dict[int, int]]:
    """The keys that are down, and each axis's value."""
    wanted = {ABS_X, ABS_Y, ABS_PRESSURE}.intersection(device.capabilities(absinfo=False)[EV_ABS])
    return set(device.active_keys()), {axis: device.absinfo(axis).value for axis in wanted}
