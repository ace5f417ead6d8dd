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
    tablet.follow_tablet(events, pen := Recording(), {})
    assert (len(pen.strokes), sum(len(stroke.x) for stroke in pen.strokes)) == (strokes, points)


def test_hover_the_eraser_and_dropped_events_leave_no_ink():
    touch, rubber = (tablet.EV_KEY, tablet.BTN_TOUCH), (tablet.EV_KEY, tablet.BTN_TOOL_RUBBER)
    x, dropped = (tablet.EV_ABS, tablet.ABS_X), (tablet.EV_SYN, tablet.SYN_DROPPED)
    frames = [{x: 1}, {touch: 1, x: 2}, {x: 3}, {dropped: 0, x: 99}, {x: 4}, {touch: 0}, {rubber: 1, touch: 1}, {x: 5}]
    events = [
        SimpleNamespace(type=kind, code=code, value=value, timestamp=lambda: 1.0)
        for frame in frames
        for (kind, code), value in [*frame.items(), ((tablet.EV_SYN, tablet.SYN_REPORT), 0)]
    ]
    tablet.follow_tablet(events, pen := Recording(), {tablet.ABS_Y: 10}, aspect=0.5)
    assert pen.strokes == [Stroke([2, 3], [5, 5], [1000, 1000]), Stroke([4], [5], [1000])]


def test_one_program_has_a_spool_at_a_time(tmp_path):
    first = Pen("p", spool=tmp_path / "spool.db")
    first.write(Stroke([1], [1]))
    with pytest.raises(UserError, match="another program"):
        Pen("p", spool=tmp_path / "spool.db")
    assert first.unacknowledged == 1
