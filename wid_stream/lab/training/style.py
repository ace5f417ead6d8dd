"""Trains a network that describes a hand: a margin softmax over writers, on a few words at a time."""

from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor, nn

from wid_neural.hand_network import Layout
from wid_neural.packing import pack
from wid_stream.arrays import Floats
from wid_stream.ink.frames import FEATURES
from wid_stream.lab.training.network import GAP, PRECISION, Network, Track, batch_of, compiled, optimize, side_by_side

WIDTH, DILATIONS, EMBEDDED = 160, (1, 2, 3, 1), 192
LAYOUT = Layout(traits=256, shapes=32, manners=16)
BATCH_STEPS = 4096
MARGIN, SHARPNESS = 0.15, 24.0
MOST_EXAMPLES, NO_CLASS = 80, -1


def pooled(outputs: Tensor, places: list[slice], layout: Layout) -> Tensor:
    """(pieces, pooled): what `Layout` makes of the network's outputs, here with gradients."""
    lengths = torch.tensor([place.stop - place.start for place in places])
    # Padded to a round number of rows, since every new shape makes the matrix library plan anew.
    members = torch.zeros(-(-len(places) // 16) * 16, len(outputs), dtype=outputs.dtype)
    for row, place in enumerate(places):
        members[row, place] = 1
    traits = (members @ outputs[:, : layout.traits].relu())[: len(places)].float() / lengths[:, None]
    rest = side_by_side(outputs[:, layout.traits :].float(), places).transpose(0, 1)
    shapes = rest[..., : layout.shapes].softmax(2) * (torch.arange(rest.shape[1]) < lengths[:, None])[..., None]
    manners = (shapes.transpose(1, 2) @ rest[..., layout.shapes :]).flatten(1) / lengths[:, None]
    return torch.cat([(traits + 1e-3).sqrt(), manners], dim=1)


def margin_loss(embedded: Tensor, centres: Tensor, truth: Tensor) -> Tensor:
    """The additive margin softmax of Wang, Cheng, Liu and Liu (2018)."""
    cosines = (embedded.to(PRECISION) @ nn.functional.normalize(centres).to(PRECISION).T).float()
    margins = MARGIN * (torch.arange(len(centres)) == truth[:, None])
    return nn.functional.cross_entropy(SHARPNESS * (cosines - margins), truth, ignore_index=NO_CLASS)


def train_style(examples: Iterator[tuple[Floats, int]], classes: int, updates: int, track: Track) -> Network:
    """From examples of frames, each with the class of its writer."""
    network = Network(FEATURES + 1, WIDTH, DILATIONS, sum(LAYOUT), normed=True)
    embed = nn.Sequential(
        nn.BatchNorm1d(LAYOUT.pooled), nn.Dropout(0.1), nn.Linear(LAYOUT.pooled, EMBEDDED, bias=False)
    )
    writers = nn.Embedding(classes, EMBEDDED)
    nn.init.normal_(writers.weight, std=0.05)
    run, fast_loss = compiled(network), torch.compile(margin_loss, dynamic=False)

    def loss() -> Tensor:
        pieces, labels = batch_of(islice(examples, MOST_EXAMPLES), BATCH_STEPS)
        inputs, mask, places = pack(pieces, GAP, BATCH_STEPS)
        embedded = nn.functional.normalize(embed(pooled(run(inputs, mask), places, LAYOUT)))
        # Padded, so that the loss is compiled once.
        spare = MOST_EXAMPLES - len(labels)
        truth = torch.tensor(labels + [NO_CLASS] * spare)
        return fast_loss(nn.functional.pad(embedded, (0, 0, 0, spare)), writers.weight, truth)

    optimize(nn.ModuleList([network, embed, writers]), loss, updates, track, decay=0.1)
    return network
