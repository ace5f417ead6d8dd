"""Compares newly trained models with those in use, on writers that no stage has learned from."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from wid_stream.engine.calibration import trained_weights
from wid_stream.engine.context import Context
from wid_stream.engine.policy import Policy
from wid_stream.engine.statistic import Kind
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.outcomes import Differences, Outcome, differences, outcomes_at
from wid_stream.lab.training.fusion import LEAST_WRITTEN, read_writer
from wid_stream.lab.training.hands import Hand, is_held_out
from wid_stream.lab.trials import MockSite, Writer, gallery_for
from wid_stream.plugin.discovery import Plugins

FEWEST_COMPARED, MOST_COMPARED = 4, 24  # writers
ENOUGH_COMPARED = 12  # to show that the new models are no worse
COMPARED_SHARE = 1 / 3


class NotComparedError(Exception):
    """The message says why the models cannot be compared."""


def keep_for_comparison(hands: Sequence[Hand]) -> list[Hand]:
    """Some of the writers with enough ink. Those whom the networks never meet anyway come first."""
    ample = [hand for hand in hands if hand.characters > LEAST_WRITTEN]
    ample.sort(key=lambda hand: (not is_held_out(hand.writer), zlib.crc32(hand.writer.encode())))
    count = min(int(len(ample) * COMPARED_SHARE), MOST_COMPARED)
    return ample[:count] if count >= FEWEST_COMPARED else []


def compare_models(in_use: Plugins, trained: Plugins, hands: Sequence[Hand], policy: Policy) -> Differences:
    """Each half of the writers is enrolled in turn, and the other half are the strangers."""
    if not hands:
        raise NotComparedError(
            f"that takes {FEWEST_COMPARED / COMPARED_SHARE:.0f} writers with over {LEAST_WRITTEN} characters"
        )
    # The new models go first, since they are the ones that may lack a calibration.
    after, before = (list(_outcomes(plugins, hands, policy)) for plugins in (trained, in_use))
    return differences(before, after)


def _outcomes(plugins: Plugins, hands: Sequence[Hand], policy: Policy) -> Iterator[Outcome]:
    toolkit = Toolkit.choose(plugins)
    if (weights := trained_weights(toolkit, plugins.models)) is None:
        raise NotComparedError(f"those in {plugins.models} name nobody until the stage `calibration` has run")
    writers: list[Writer] = []
    for key, hand in enumerate(hands):
        # Seeded by the writer, so that both sets of models meet the same changes of day and device.
        if writer := read_writer(toolkit, hand, Kind.TEXT, np.random.default_rng(key)):
            writers.append(writer._replace(key=key))
    if len(writers) < FEWEST_COMPARED:
        raise NotComparedError(
            f"the models in {plugins.models or 'the package'} find too little running text in this ink"
        )
    for half in (0, 1):
        site = MockSite(writers[half::2], writers[1 - half :: 2], np.inf)
        yield from outcomes_at(site, Context(gallery_for(toolkit, site, weights), policy))
