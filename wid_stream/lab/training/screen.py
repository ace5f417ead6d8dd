"""Trains the screen on handwriting in all eight orientations, mixed with made-up drawings."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_neural.packing import pack
from wid_stream.arrays import Floats, Points
from wid_stream.ink.frames import FEATURES, to_frames
from wid_stream.ink.orientation import ORIENTATIONS, turned
from wid_stream.ink.size import vertical_runs, writing_size
from wid_stream.ink.trace import Trace
from wid_stream.lab.training import augment, doodles
from wid_stream.lab.training.hands import Hand, draw_hands
from wid_stream.lab.training.network import Network, Track, batch_of, compiled, optimize

WIDTH, DILATIONS = 64, (1, 2, 4, 4)
BATCH_STEPS = 4096
LONGEST = 450  # frames
DOUBT = 2.0  # a drawing taken for writing does less harm than an unknown script taken for a drawing


def _mixture(hand: Hand, random: Generator) -> list[tuple[Points, bool]]:
    """Strokes, each with whether it is writing."""
    words = hand.somewhere(random.uniform(3, 14), random)
    words = augment.wavering(words, random, random.uniform(0, 0.2))
    words = augment.reshaped(words, random.normal(0, 0.2), random.lognormal(0, 0.2))
    words = words.moved(words.points - words.points[0].real - 1j * np.median(words.points.imag))
    strokes = [(stroke, True) for stroke in words.strokes()]
    form = random.random()
    if form < 0.55:
        return strokes
    if form < 0.65:
        added = doodles.struck_or_underlined(0, words.points[-1].real, random)
    else:
        figures = [(doodles.doodle(random), complex(*random.normal((5, 0), 5))) for _ in range(random.integers(1, 3))]
        added = [stroke + place for figure, place in figures for stroke in figure]
    cut = len(strokes) if random.random() < 0.4 else random.integers(len(strokes) + 1)
    drawn = [(stroke, False) for stroke in added]
    return drawn if form > 0.85 else strokes[:cut] + drawn + strokes[cut:]


def examples(hands: list[Hand], random: Generator) -> Iterator[tuple[Floats, Floats]]:
    """Frames, and for each of them whether it is writing and the orientation."""
    for index in draw_hands(hands, random):
        strokes, writing = zip(*_mixture(hands[index], random), strict=True)
        orientation = int(random.integers(len(ORIENTATIONS))) if random.random() < 0.75 else 0
        trace = augment.on_another_device(Trace.of(strokes), random)
        trace = trace.moved(turned(trace.points, orientation))
        # A session's first ink has only itself to be sized by.
        if random.random() < 0.5 and len(runs := vertical_runs(trace)):
            trace = trace.moved(trace.points / max(writing_size(runs), 0.2))
        frames = to_frames(augment.placed(trace, random, tilt=6, size=0.25))
        labels = np.c_[np.repeat(writing, np.diff(frames.bounds)), np.full(len(frames), orientation)]
        yield frames.values[:LONGEST], labels[:LONGEST]


def train_screen(hands: list[Hand], updates: int, random: Generator, track: Track) -> Network:
    network = Network(FEATURES, WIDTH, DILATIONS, 1 + len(ORIENTATIONS))
    run, stream = compiled(network), examples(hands, random)

    def loss() -> Tensor:
        pieces, labels = batch_of(stream, BATCH_STEPS)
        inputs, mask, _ = pack(pieces, BATCH_STEPS)
        inked = torch.from_numpy(mask[:, 0] > 0)
        outputs = run(inputs, mask).float()[inked]
        writing, orientation = torch.from_numpy(pack(labels, BATCH_STEPS)[0])[inked, :2].T
        drawn = nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], writing, pos_weight=torch.tensor(DOUBT))
        lying = nn.functional.cross_entropy(outputs[:, 1:], orientation.long(), reduction="none")
        return torch.add(drawn, (lying * writing).mean())

    optimize(network, loss, updates, track, decay=0.05)
    return network
