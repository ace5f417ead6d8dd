from types import SimpleNamespace

import pytest
from rig import SHARED

from wid_stream import Pen, Stroke
from wid_stream.client import tablet
from wid_stream.errors import UserError


class Recording(Pen):
    """It never connects, since that takes a `with` block."""

    def __init__(self):
        super().__init__("p", spool=False)
        self.strokes = []

    def write(self, stroke, at=None):
        self.strokes.append(stroke)


class Device:
    """An evdev device whose steps in y are half those in x. `states` are the keys down at each reading."""

    def __init__(self, events, *states, tools=(tablet.BTN_TOOL_PEN,)):
        self.read_loop, self.states, self.tools = lambda: events, iter(states), tools

    def active_keys(self):
        return [code for _, code in next(self.states, [])]

    def absinfo(self, axis):
        return SimpleNamespace(value=10, resolution=2 if axis == tablet.ABS_Y else 1)

    def capabilities(self, absinfo):
        return {tablet.EV_ABS: [tablet.ABS_X, tablet.ABS_Y], tablet.EV_KEY: [tablet.BTN_TOUCH, *self.tools]}


@pytest.mark.shared
@pytest.mark.parametrize(("name", "strokes", "points"), [("cintiq13hd_pen", 2, 35), ("intuos4_stylus_drag", 1, 295)])
def test_recordings_of_real_tablets(name, strokes, points):
    from evdev import InputEvent

    lines = (SHARED / "formats" / "evdev" / f"{name}.evemu").read_text().splitlines()
    rows = [line.split()[1:5] for line in lines if line.startswith("E:")]
    events = [
        InputEvent(*map(int, when.split(".")), int(kind, 16), int(code, 16), int(value))
        for when, kind, code, value in rows
    ]
    tablet.follow_tablet(Device(events), pen := Recording())
    assert (len(pen.strokes), sum(len(stroke.x) for stroke in pen.strokes)) == (strokes, points)


PEN, TOUCH, RUBBER = ((tablet.EV_KEY, key) for key in (tablet.BTN_TOOL_PEN, tablet.BTN_TOUCH, tablet.BTN_TOOL_RUBBER))
X, DROPPED = (tablet.EV_ABS, tablet.ABS_X), (tablet.EV_SYN, tablet.SYN_DROPPED)


def drawn_by(frames, *states):
    events = [
        SimpleNamespace(type=kind, code=code, value=value, timestamp=lambda: 1.0)
        for frame in frames
        for (kind, code), value in [*frame.items(), ((tablet.EV_SYN, tablet.SYN_REPORT), 0)]
    ]
    tablet.follow_tablet(Device(events, *states), pen := Recording())
    return [stroke.x for stroke in pen.strokes], {y for stroke in pen.strokes for y in stroke.y}


def test_hover_the_eraser_and_a_touchscreens_finger_leave_no_ink():
    finger = [{TOUCH: 1, X: 7}, {X: 8}, {TOUCH: 0}]
    pen = [{PEN: 1, X: 1}, {TOUCH: 1, X: 2}, {X: 3}, {TOUCH: 0}, {RUBBER: 1, TOUCH: 1}, {X: 5}]
    assert drawn_by(finger + pen) == ([[2, 3]], {5})
    assert not tablet.is_stylus(Device([], tools=[]))
    assert tablet.is_stylus(Device([]))


@pytest.mark.parametrize(
    ("before", "after", "strokes"),
    [([PEN, TOUCH], [PEN], [[2]]), ([PEN], [PEN, TOUCH], [[4, 5]]), ([PEN, TOUCH], [PEN, TOUCH], [[2], [4, 5]])],
)
def test_after_dropped_events_the_state_is_read_again(before, after, strokes):
    assert drawn_by([{X: 2}, {DROPPED: 0, X: 99}, {X: 4}, {X: 5}], before, after)[0] == strokes


def test_one_program_has_a_spool_at_a_time(tmp_path):
    first = Pen("p", spool=tmp_path / "spool.db")
    first.write(Stroke([1], [1]))
    with pytest.raises(UserError, match="another program"):
        Pen("p", spool=tmp_path / "spool.db")
    assert first.unacknowledged == 1
