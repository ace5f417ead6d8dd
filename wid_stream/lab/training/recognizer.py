"""Trains the network that reads: CTC over whole words and lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_stream.arrays import Floats
from wid_stream.ink.frames import FEATURES, to_frames
from wid_stream.lab.training import augment, capture
from wid_stream.lab.training.batches import Batch, Course
from wid_stream.lab.training.hands import Hand, draw_hands
from wid_stream.lab.training.network import Network, optimize

WIDTH, DILATIONS = 160, (1, 2, 4, 1, 2, 4, 1)
CAPTURED = 0.3  # the share of examples that pass through any kind of capture, and not only mild ones
RAREST = 3e-4  # the share of all characters that one needs to be learned


def alphabet_of(hands: list[Hand]) -> str:
    """The characters that the network can return. Output 0 is the blank, and output i + 1 is character i."""
    counts = Counter("".join(text for hand in hands for text in hand.texts))
    return "".join(sorted({" "} | {symbol for symbol, count in counts.items() if count >= RAREST * counts.total()}))


def examples(hands: list[Hand], random: Generator) -> Iterator[tuple[Floats, str]]:
    for index in draw_hands(hands, random, most=np.inf):
        hand = hands[index]
        first = int(random.integers(len(hand.texts)))
        stop, wanted = first + 1, random.integers(4, 24)
        while stop < len(hand.texts) and sum(map(len, hand.texts[first:stop])) < wanted:
            stop += 1
        trace = hand.trace.part(hand.unit_bounds[first], hand.unit_bounds[stop])
        trace = augment.wavering(trace, random, random.uniform(0, 0.13))
        trace = augment.reshaped(trace, random.normal(0, 0.22), random.lognormal(0, 0.17))
        is_captured = random.random() < CAPTURED
        trace = capture.captured([trace], random)[0] if is_captured else augment.on_another_device(trace, random)
        trace = augment.placed(trace, random, tilt=3.5, size=0.16)
        yield to_frames(trace).values, " ".join(hand.texts[first:stop])


def train_recognizer(hands: list[Hand], alphabet: str, course: Course) -> Network:
    codes = {symbol: code for code, symbol in enumerate(alphabet, 1)}

    def coded(texts: Sequence[str]) -> Tensor:
        """(examples, longest), padded with the blank."""
        rows = [[codes[symbol] for symbol in text if symbol in codes] for text in texts]
        longest = max(map(len, rows))
        return torch.tensor([row + [0] * (longest - len(row)) for row in rows])

    def loss(outputs: Tensor, batch: Batch) -> Tensor:
        chances, counts = batch.side_by_side(outputs.log_softmax(1)), batch.targets.count_nonzero(1)
        targets = batch.targets.to(outputs.device, non_blocking=True)
        total = nn.functional.ctc_loss(chances, targets, batch.lengths, counts, reduction="sum", zero_infinity=True)
        return total / int(counts.sum())

    network = Network(FEATURES, WIDTH, DILATIONS, len(alphabet) + 1)
    return optimize(network, loss, partial(examples, hands), coded, course, decay=0.05)
