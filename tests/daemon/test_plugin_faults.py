import os

import numpy as np
import pytest
from rig import ROOT, ZOE, Desk, Hall, eventually, message, page_by, site_at

from wid_gmm import Gmm
from wid_stream import hookimpl
from wid_stream.daemon.deadline import DEATHS_ALONE, Deadline
from wid_stream.ink.stroke import Stroke

POISON = [Stroke(stroke.x, stroke.y, letters=[{"symbol": "☠"}]) for stroke in page_by(ZOE, 30)]
HANGING = """
import time
from wid_neural.recognizer import NeuralRecognizer
from wid_stream import hookimpl

class Hanging(NeuralRecognizer):
    name = "hanging"

    def recognize(self, pieces):
        time.sleep(1000 * any(any(piece.labels) for piece in pieces))
        return super().recognize(pieces)

@hookimpl
def register_recognizers():
    return [Hanging()]
"""


def spoilt(how):
    class Spoilt(Gmm):
        name = "spoilt"

        def statistic(self, pieces):
            sums = super().statistic(pieces)
            return how(sums) if any(any(piece.labels) for piece in pieces) else sums

    class Plugin:
        @hookimpl
        def register_matchers(self):
            return [Spoilt()]

    return Plugin()


def fail(_):
    raise ValueError("a secret answer")


@pytest.mark.parametrize("how", [fail, lambda sums: sums * np.nan, lambda sums: sums[:, 1:], lambda _: None])
@pytest.mark.slow
def test_a_faulty_plugin_is_reported_and_harms_no_other_pen(site, how, caplog):
    desk = Desk(site_at(site.settings.data, [spoilt(how)], matcher="spoilt"))
    desk.deliver("bad", message(POISON))
    desk.send("good", page_by(ZOE), end=True)
    desk.wait(5)
    assert set(desk.errors("bad")) == {"plugin_failed"}
    assert len(desk.stored_ink("bad")) == len(POISON)
    # It came with no calibration, so it ranks but names nobody.
    assert (desk.final("good")["candidates"][0]["writer"], desk.final("good")["writer"]) == (ZOE, None)
    assert not desk.errors("good")
    assert "spoilt" in caplog.text
    assert "secret" not in caplog.text


def test_only_a_stream_that_dies_alone_again_and_again_is_blamed(tmp_path):
    def die_reading(streams):
        deadline = Deadline(tmp_path, 60)
        with pytest.raises(SystemExit), deadline.guarding(streams):
            raise SystemExit
        deadline.close()

    die_reading([1, 2])
    for _ in range(DEATHS_ALONE - 1):
        die_reading([1])
    die_reading([2])
    assert not any(map(Deadline(tmp_path, 60).is_to_blame, [1, 2]))
    for _ in range(DEATHS_ALONE):
        die_reading([2])
    assert list(filter(Deadline(tmp_path, 60).is_to_blame, [1, 2])) == [2]


@pytest.mark.system
def test_a_hang_ends_the_process_and_the_restart_sets_the_session_aside(site, tmp_path):
    (tmp_path / "hanging.py").write_text(HANGING)
    (installed := tmp_path / "hanging-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: hanging\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[wid_stream]\nhanging = hanging\n")
    settings = {"WID_STREAM_RECOGNIZER": "hanging", "WID_STREAM_PLUGIN_DEADLINE_SECONDS": "4"}
    with Hall(site.settings.data, environment=os.environ | settings | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}) as hall:
        hall.send("bad", POISON)
        assert hall.daemon.wait(60) == 1
        hall.start_daemon()
        hall.send("good", page_by(ZOE), end=True)
        assert eventually(lambda: hall.final("good"))["candidates"][0]["writer"] == ZOE
        assert eventually(lambda: hall.errors("bad")) == ["set_aside"]
        eventually(lambda: hall.acknowledged("bad") == len(POISON))
