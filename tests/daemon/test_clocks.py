"""The system's clock jumps, and the process is paused."""

import signal
import subprocess
import sys
import time

import pytest
from rig import ZOE, page_by
from seat_rig import seat, strokes_of

from wid_stream.daemon.clock import SETTLING
from wid_stream.daemon.deadline import Deadline
from wid_stream.exams import sittings
from wid_stream.writers import live_enrollment

MONTH = 31 * 86_400
ONE_ROUND = """
import sys, time
from pathlib import Path
from wid_stream.daemon.deadline import Deadline
with Deadline(Path(sys.argv[1]), 2).guarding([7]):
    print(flush=True)
    sys.stdin.readline()
    time.sleep(0.2)
"""


@pytest.fixture
def closed(desk, site):
    watch = seat(desk, {ZOE: "p"})[ZOE]
    desk.send("p", page_by(ZOE)[:5])
    sittings.close(site, "exam")
    desk.wait(31)
    return watch


def test_a_step_back_locks_out_no_pen(desk):
    desk.send("p", page_by(ZOE)[:1])
    desk.ahead -= 3600
    desk.send("p", page_by(ZOE)[1:2], 1, end=True)
    assert (desk.errors("p"), desk.acknowledged("p")) == ([], 2)


@pytest.mark.parametrize("restart", [False, True])
def test_a_passing_jump_ahead_deletes_nothing(desk, closed, restart):
    desk.ahead += MONTH
    if restart:
        desk.restart()
    for _ in range(3):
        desk.wait(31)
    desk.ahead -= MONTH
    desk.wait(2 * SETTLING)
    assert len(strokes_of(desk, closed)) == 5


def test_a_later_time_that_stands_is_believed_across_restarts(desk, closed):
    desk.ahead += MONTH
    desk.wait(31)
    for _ in range(2):
        assert strokes_of(desk, closed)
        desk.restart()
        desk.follow()
        desk.wait(SETTLING / 2)
    assert not strokes_of(desk, closed)


def test_time_for_which_a_pen_could_not_be_heard_stops_no_live_enrollment(desk, site):
    def states():
        return [each.state for each in live_enrollment.recordings(site.store)]

    live_enrollment.start(site, "p", "Dee")
    desk.ahead += 400
    desk.restart()
    desk.wait(200)
    desk.core.tidy(desk.now, cut_off=frozenset("p"))
    desk.wait(200)
    assert states() == ["recording"]
    desk.wait(101)
    assert states() == ["stopped when idle"]


@pytest.mark.system
@pytest.mark.parametrize("paused", [True, False])
def test_a_pause_of_the_whole_process_is_no_hang(tmp_path, paused):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ONE_ROUND, tmp_path], **pipes) as process:
        process.stdout.readline()
        if paused:
            process.send_signal(signal.SIGSTOP)
            time.sleep(2.5)
            process.stdin.close()
            process.send_signal(signal.SIGCONT)
        assert process.wait(60) == (0 if paused else 1)
    assert Deadline(tmp_path, 60).is_to_blame(7) is not paused
