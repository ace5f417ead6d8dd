"""The training stage that derives the thresholds."""

import numpy as np
import pytest
from rig import BEN, STRANGER, ZOE, drawn, page_by

from wid_stream.engine.analysis import read_whole
from wid_stream.engine.policy import Policy
from wid_stream.engine.thresholds import save_thresholds, shipped_thresholds, trained_thresholds
from wid_stream.lab.training import thresholds as stage
from wid_stream.lab.trials import MockSite, Writer


def levels(shift):
    spread = list(np.linspace(0, 4, 1001) + shift)
    return stage.Levels(spread, spread, spread, spread, [-each for each in spread], spread)


def test_the_bars_follow_the_calibration(tmp_path):
    low, high = (stage.thresholds_for(levels(shift), shipped_thresholds()) for shift in (0, 2))
    assert low.verifying_llr == pytest.approx(4 * (1 - stage.VERIFIED), abs=0.011)
    for name in ("handover_llr", "verifying_llr", "same_hand_llr"):
        assert getattr(high, name) - getattr(low, name) == pytest.approx(2, abs=0.011)
    assert high.different_hand_llr - low.different_hand_llr == pytest.approx(-2, abs=0.011)
    alarms = [Policy(thresholds=each).alarm_threshold for each in (low, high)]
    assert alarms[1] - alarms[0] == pytest.approx(2, abs=0.02)
    save_thresholds(high, tmp_path)
    assert trained_thresholds(tmp_path) == high


def test_mock_sessions_tell_honest_ink_from_a_strangers(gallery):
    def writer(name):
        read = read_whole(gallery.toolkit, [drawn(page_by(name, page=page)) for page in range(2)])
        enrolled, passage = ([reading.statistic for reading in readings] for readings in read)
        return Writer(enrolled, [passage])

    site = MockSite([writer(ZOE), writer(BEN)], [writer(STRANGER)], 170)
    found = stage.measure(gallery.toolkit, gallery.weights, shipped_thresholds(), site)
    assert max(found.honest_lasting_doubt + found.impostor_support + found.two_hands) < 0 < min(found.one_hand)
