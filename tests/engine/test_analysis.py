"""Finished ink is measured behind the recognizer and in other batches than live ink, which must change nothing."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from rig import BEN, ZOE, drawn, page_by

from wid_stream.engine import analysis
from wid_stream.engine.analysis import Reading, read_next, read_sums, read_whole, recognize_whole
from wid_stream.engine.feed import Feed
from wid_stream.engine.toolkit import PluginError


class FailingOnText:
    name, version, width = "failing", "1", 1

    def __init__(self, text):
        self.text = text

    def statistic(self, pieces):
        assert all(piece.text != self.text for piece in pieces)
        return np.ones((len(pieces), 1))


@pytest.fixture(scope="module")
def inks():
    return [drawn(page_by(ZOE, 120)), drawn(page_by(BEN, 60))]


def feed_of(ink):
    return Feed(list(enumerate(ink))[::-1]), True


def test_finished_ink_gives_the_pieces_and_statistics_of_live_ink(gallery, inks):
    for ink, whole in zip(inks, read_whole(gallery.toolkit, inks), strict=True):
        feeds = [feed_of(ink)]
        live = list(iter(lambda feeds=feeds: read_next(gallery.toolkit, feeds)[0], None))
        assert len(live) > 4
        assert [(each.first, each.piece.text) for each in whole] == [(each.first, each.piece.text) for each in live]
        for one, other in zip(whole, live, strict=True):
            assert one.statistic.values == pytest.approx(other.statistic.values, abs=1e-3)


def test_a_piece_of_repeated_marks_adds_nothing_to_a_sum(gallery, inks, monkeypatch):
    monkeypatch.setattr(analysis, "repeats_one_mark", lambda letters: True)
    (readings,) = read_whole(gallery.toolkit, inks[1:])
    assert readings
    assert not any(each.statistic.characters or each.statistic.values.any() for each in readings)


def test_a_matchers_fault_stops_finished_ink_but_spoils_only_its_own_live_piece(gallery, inks):
    first_text = next(recognize_whole(gallery.toolkit, inks))[0].piece.text
    toolkit = replace(gallery.toolkit, matchers=(FailingOnText(first_text),))
    with pytest.raises(PluginError, match="'failing' raised AssertionError"):
        list(read_whole(toolkit, inks))

    feeds = list(map(feed_of, inks))
    assert list(map(type, read_next(toolkit, feeds))) == [PluginError, Reading]
    assert list(map(type, read_next(toolkit, feeds))) == [Reading, Reading]


@pytest.mark.slow
def test_summing_long_ink_does_not_keep_its_pieces(gallery, inks):
    def peak(read):
        tracemalloc.start()
        list(read(gallery.toolkit, [inks[0] * 8]))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(read_sums) < peak(read_whole) / 2
