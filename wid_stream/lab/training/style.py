"""Trains the network that describes a hand: a margin softmax over writers, on a few words at a time."""

from collections.abc import Iterator
from itertools import product

import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_neural.packing import pack
from wid_neural.style import MANNERS, POOLED, SHAPES, TRAITS, style_inputs
from wid_stream.arrays import Floats
from wid_stream.ink.frames import FEATURES, to_frames
from wid_stream.ink.size import vertical_runs, writing_size
from wid_stream.lab.training import augment
from wid_stream.lab.training.hands import Hand, draw_hands
from wid_stream.lab.training.network import Network, Track, batch_of, compiled, optimize, side_by_side

WIDTH, DILATIONS, EMBEDDED = 160, (1, 2, 3, 1), 192
BATCH_STEPS = 4096
MARGIN, SHARPNESS = 0.15, 24.0
# Slanted and stretched copies of a writer count as other writers.
COPIES = list(product((-0.3, 0.0, 0.3), (0.77, 1.0, 1.3)))


def examples(hands: list[Hand], random: Generator) -> Iterator[tuple[Floats, int]]:
    for index in draw_hands(hands, random):
        copy = int(random.integers(len(COPIES)))
        slant, stretch = COPIES[copy]
        trace = augment.wavering(hands[index].somewhere(random.uniform(6, 16), random), random, random.uniform(0, 0.06))
        trace = augment.reshaped(trace, slant + random.normal(0, 0.04), stretch * random.lognormal(0, 0.05))
        # Early in a turn the size comes from these few characters alone.
        if random.random() < 0.5 and len(runs := vertical_runs(trace)) > 8:
            trace = trace.moved(trace.points / max(writing_size(runs), 0.4))
        if random.random() < 0.1:
            trace = augment.with_a_stroke_lost(trace, random)
        trace = augment.placed(augment.on_another_device(trace, random), random, tilt=2.5, size=0.09)
        inputs = style_inputs(to_frames(trace))
        inputs[:, -1] *= random.random() > 0.15  # some sources space their points evenly, which hides the speed
        yield inputs, index * len(COPIES) + copy


def _pooled(outputs: Tensor, places: list[slice]) -> Tensor:
    """The same pooling as `wid_neural.style` does, here with gradients."""
    lengths = torch.tensor([place.stop - place.start for place in places])
    # Padded to a round number of rows, since every new shape makes the matrix library plan anew.
    members = torch.zeros(-(-len(places) // 16) * 16, len(outputs), dtype=outputs.dtype)
    for row, place in enumerate(places):
        members[row, place] = 1
    traits = (members @ outputs[:, :TRAITS].relu())[: len(places)].float() / lengths[:, None]
    rest = side_by_side(outputs[:, TRAITS:].float(), places).transpose(0, 1)
    shapes = rest[..., :SHAPES].softmax(2) * (torch.arange(rest.shape[1]) < lengths[:, None])[..., None]
    manners = (shapes.transpose(1, 2) @ rest[..., SHAPES:]).flatten(1) / lengths[:, None]
    return torch.cat([(traits + 1e-3).sqrt(), manners], dim=1)


def train_style(hands: list[Hand], updates: int, random: Generator, track: Track) -> Network:
    network = Network(FEATURES + 1, WIDTH, DILATIONS, TRAITS + SHAPES + MANNERS, normed=True)
    embed = nn.Sequential(nn.BatchNorm1d(POOLED), nn.Dropout(0.1), nn.Linear(POOLED, EMBEDDED, bias=False))
    writers = nn.Embedding(len(hands) * len(COPIES), EMBEDDED)
    nn.init.normal_(writers.weight, std=0.05)
    run, stream = compiled(network), examples(hands, random)

    def loss() -> Tensor:
        pieces, labels = batch_of(stream, BATCH_STEPS)
        inputs, mask, places = pack(pieces, BATCH_STEPS)
        embedded = nn.functional.normalize(embed(_pooled(run(inputs, mask), places)))
        cosines = embedded @ writers.weight.T / writers.weight.norm(dim=1)
        truth = torch.tensor(labels)
        cosines[torch.arange(len(truth)), truth] -= MARGIN
        return nn.functional.cross_entropy(SHARPNESS * cosines, truth)

    optimize(nn.ModuleList([network, embed, writers]), loss, updates, track, decay=0.1)
    return network
