"""Trains the screen on handwriting in all eight orientations, mixed with made-up drawings."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_neural.packing import pack
from wid_stream.arrays import Floats, Points
from wid_stream.ink.frames import FEATURES, to_frames
from wid_stream.ink.orientation import ORIENTATIONS, turned
from wid_stream.ink.trace import Trace
from wid_stream.lab.training import augment, capture, doodles
from wid_stream.lab.training.batches import GAP, Batch, Course
from wid_stream.lab.training.formulas import formula
from wid_stream.lab.training.hands import Hand, draw_hands
from wid_stream.lab.training.network import Network, optimize

WIDTH, DILATIONS = 64, (1, 2, 4, 4)
ON_ONE_DEVICE = 4  # examples
LONGEST = 450  # frames
WRITING_WEIGHT = 2.0  # a drawing taken for writing does less harm than an unknown script taken for a drawing


def _writing(hand: Hand, random: Generator) -> Trace:
    """A few words or a formula, beginning at the origin."""
    words = Trace.of(formula(hand, random)) if random.random() < 0.15 else hand.somewhere(random.uniform(3, 14), random)
    words = augment.wavering(capture.changed(words, capture.CONTACT, random), random, random.uniform(0, 0.2))
    words = augment.reshaped(words, random.normal(0, 0.2), random.lognormal(0, 0.2))
    return words.moved(words.points - words.points[0].real - 1j * np.median(words.points.imag))


def _mixture(hand: Hand, random: Generator) -> list[tuple[Points, bool]]:
    """Strokes, each with whether it is writing."""
    words = _writing(hand, random)
    strokes = [(stroke, True) for stroke in words.strokes()]
    form = random.random()
    if form < 0.5:
        return strokes
    if form < 0.58:
        added = doodles.struck_or_underlined(0, words.points[-1].real, random)
    else:
        draw, count = (doodles.marks, 1) if random.random() < 0.35 else (doodles.doodle, random.integers(1, 3))
        figures = [(draw(random), complex(*random.normal((5, 0), 5))) for _ in range(count)]
        added = [stroke + place for figure, place in figures for stroke in figure]
    cut = len(strokes) if random.random() < 0.4 else random.integers(len(strokes) + 1)
    drawn = [(stroke, False) for stroke in added]
    return drawn if form > 0.82 else strokes[:cut] + drawn + strokes[cut:]


def examples(hands: list[Hand], random: Generator) -> Iterator[tuple[Floats, Floats]]:
    """Frames, and for each of them whether it is writing and the orientation."""
    indices = draw_hands(hands, random)
    while True:
        mixtures = [_mixture(hands[next(indices)], random) for _ in range(ON_ONE_DEVICE)]
        traces = capture.recorded([Trace.of([stroke for stroke, _ in each]) for each in mixtures], random)
        for mixture, trace in zip(mixtures, traces, strict=True):
            orientation = int(random.integers(len(ORIENTATIONS))) if random.random() < 0.75 else 0
            seen = trace.moved(turned(trace.points, orientation))
            if random.random() < 0.5:
                seen = augment.sized_alone(seen, fewest_runs=1, least=0.2 if random.random() < 0.7 else 0.03)
            frames = to_frames(augment.placed(seen, random, tilt=6, size=0.25))
            writing = np.repeat([is_writing for _, is_writing in mixture], np.diff(frames.bounds))
            yield frames.values[:LONGEST], np.c_[writing, np.full(len(frames), orientation)][:LONGEST]


def train_screen(hands: list[Hand], course: Course) -> Network:
    def by_step(labels: Sequence[Floats]) -> Tensor:
        return torch.from_numpy(pack(labels, GAP, course.steps)[0][:, :2].copy())

    def loss(outputs: Tensor, batch: Batch) -> Tensor:
        inked, writing, orientation = torch.cat([batch.mask, batch.targets], dim=1).to(outputs.device).T
        weights = inked * (1 + (WRITING_WEIGHT - 1) * writing)
        drawn = nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], writing, weights, reduction="sum")
        lying = nn.functional.cross_entropy(outputs[:, 1:], orientation.long(), reduction="none")
        return torch.add(drawn, (lying * writing).sum()) / int(batch.lengths.sum())

    network = Network(FEATURES, WIDTH, DILATIONS, 1 + len(ORIENTATIONS))
    return optimize(network, loss, partial(examples, hands), by_step, course, decay=0.05)
