"""Trains the network that reads: CTC over whole words and lines."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_neural.packing import pack
from wid_stream.arrays import Floats
from wid_stream.ink.frames import FEATURES, to_frames
from wid_stream.lab.training import augment
from wid_stream.lab.training.hands import Hand, draw_hands
from wid_stream.lab.training.network import GAP, Network, Track, batch_of, compiled, optimize, side_by_side

WIDTH, DILATIONS = 160, (1, 2, 4, 1, 2, 4, 1)
BATCH_STEPS = 4096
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
        trace = augment.placed(augment.on_another_device(trace, random), random, tilt=3.5, size=0.16)
        yield to_frames(trace).values, " ".join(hand.texts[first:stop])


def train_recognizer(hands: list[Hand], alphabet: str, updates: int, random: Generator, track: Track) -> Network:
    network = Network(FEATURES, WIDTH, DILATIONS, len(alphabet) + 1)
    run, stream = compiled(network), examples(hands, random)
    codes = {symbol: code for code, symbol in enumerate(alphabet, 1)}

    def loss() -> Tensor:
        pieces, texts = batch_of(stream, BATCH_STEPS)
        inputs, mask, places = pack(pieces, GAP, BATCH_STEPS)
        lengths = [place.stop - place.start for place in places]
        chances = side_by_side(run(inputs, mask).float().log_softmax(1), places)
        labels = [[codes[symbol] for symbol in text if symbol in codes] for text in texts]
        joined = torch.tensor([code for label in labels for code in label])
        total = nn.functional.ctc_loss(
            chances,
            joined,
            torch.tensor(lengths),
            torch.tensor(list(map(len, labels))),
            reduction="sum",
            zero_infinity=True,
        )
        return total / len(joined)

    optimize(network, loss, updates, track, decay=0.05)
    return network
