"""What the two networks of `style` learn from. Slanted and stretched copies of a writer count as other writers."""

from collections.abc import Iterator
from itertools import product

from numpy.random import Generator

from wid_neural.hand_network import style_inputs
from wid_stream.arrays import Floats
from wid_stream.ink.frames import frames_of, to_frames
from wid_stream.ink.trace import Trace
from wid_stream.lab.training import augment, capture
from wid_stream.lab.training.hands import Hand, draw_hands

Examples = Iterator[tuple[Floats, int]]
"""Frames of a few characters, each with the class of the copy that wrote them."""

COPIES = 9
NEAR_COPIES = list(product((-0.3, 0.0, 0.3), (0.77, 1.0, 1.3)))  # slant and stretch
# These differ by more than a day or a device could explain: slant, then stretch and the lead of `augment.looped`.
FAR_COPIES = list(product((-0.4, 0.0, 0.4), ((0.75, 0.18), (1.0, 0.0), (1.33, -0.18))))
ON_ONE_DEVICE = 8  # examples


def mildly_changed(hands: list[Hand], random: Generator) -> Examples:
    """For the network `style`: a class keeps its proportions, and the ink most of its detail."""
    for index in draw_hands(hands, random):
        copy = int(random.integers(COPIES))
        slant, stretch = NEAR_COPIES[copy]
        trace = augment.wavering(hands[index].somewhere(random.uniform(6, 16), random), random, random.uniform(0, 0.06))
        trace = augment.reshaped(trace, slant + random.normal(0, 0.04), stretch * random.lognormal(0, 0.05))
        if random.random() < 0.5:
            trace = augment.sized_alone(trace, fewest_runs=9, least=0.4)
        if random.random() < 0.1:
            trace = capture.stroke_lost(trace, random)
        trace = augment.placed(augment.on_another_device(trace, random), random, tilt=2.5, size=0.09)
        inputs = style_inputs(to_frames(trace))
        inputs[:, -1] *= random.random() > 0.15  # some sources space their points evenly, which hides the speed
        yield inputs, index * COPIES + copy


def _passage(hands: list[Hand], index: int, random: Generator) -> tuple[Trace, int]:
    """A few characters by a copy of one writer, and the copy's class."""
    copy = int(random.integers(COPIES))
    slant, (stretch, lead) = FAR_COPIES[copy]
    trace = hands[index].somewhere(random.uniform(4, 16), random)
    if lead:
        trace = augment.looped(trace, lead if index % 2 else -lead)
    trace = augment.wavering(trace, random, random.uniform(0, 0.07))
    drift = 2.2 if random.random() < 0.25 else 1.0
    trace = augment.reshaped(trace, slant + random.normal(0, 0.05 * drift), stretch * random.lognormal(0, 0.08 * drift))
    return augment.placed(trace, random, tilt=2.5, size=0.09), index * COPIES + copy


def widely_changed(hands: list[Hand], random: Generator) -> Examples:
    """For the network `robust`: a class drifts in shape, and its ink passes through every kind of capture."""
    indices = draw_hands(hands, random)
    while True:
        traces, classes = zip(*[_passage(hands, next(indices), random) for _ in range(ON_ONE_DEVICE)], strict=True)
        sized = [
            augment.sized_alone(trace, fewest_runs=9, least=0.4) if random.random() < 0.4 else trace
            for trace in capture.captured(traces, random)
        ]
        yield from zip(map(style_inputs, frames_of(sized)), classes, strict=True)
