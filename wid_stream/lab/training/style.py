"""Trains a network that describes a hand: a margin softmax over writers, on a few words at a time."""

from collections.abc import Callable

import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_neural.hand_network import Layout
from wid_stream.ink.frames import FEATURES
from wid_stream.lab.training.batches import Batch, Course
from wid_stream.lab.training.network import Network, optimize
from wid_stream.lab.training.style_examples import Examples

WIDTH, DILATIONS, EMBEDDED = 160, (1, 2, 3, 1), 192
LAYOUT = Layout(traits=256, shapes=32, manners=16)
MARGIN, SHARPNESS = 0.15, 24.0


def pooled(outputs: Tensor, batch: Batch, layout: Layout) -> Tensor:
    """(examples, pooled): what `Layout` makes of the network's outputs, here with gradients."""
    starts, lengths = (each.to(outputs.device, non_blocking=True)[:, None] for each in (batch.starts, batch.lengths))
    steps = torch.arange(len(outputs), device=outputs.device)
    members = ((steps >= starts) & (steps < starts + lengths)).float()
    traits = members @ outputs[:, : layout.traits].relu() / lengths
    rest = batch.side_by_side(outputs[:, layout.traits :]).transpose(0, 1)
    shapes = rest[..., : layout.shapes].softmax(2) * (steps[: rest.shape[1]] < lengths)[..., None]
    manners = (shapes.transpose(1, 2) @ rest[..., layout.shapes :]).flatten(1) / lengths
    return torch.cat([(traits + 1e-3).sqrt(), manners], dim=1)


def margin_loss(embedded: Tensor, centres: Tensor, truth: Tensor) -> Tensor:
    """The additive margin softmax of Wang, Cheng, Liu and Liu (2018)."""
    cosines, truth = embedded @ nn.functional.normalize(centres).T, truth.to(centres.device, non_blocking=True)
    margins = MARGIN * (torch.arange(len(centres), device=centres.device) == truth[:, None])
    return nn.functional.cross_entropy(SHARPNESS * (cosines - margins), truth)


def train_style(examples: Callable[[Generator], Examples], classes: int, course: Course) -> Network:
    """From examples of frames, each with the class of its writer."""
    network = Network(FEATURES + 1, WIDTH, DILATIONS, sum(LAYOUT), normed=True)
    embed = nn.Sequential(
        nn.BatchNorm1d(LAYOUT.pooled), nn.Dropout(0.1), nn.Linear(LAYOUT.pooled, EMBEDDED, bias=False)
    )
    writers = nn.Embedding(classes, EMBEDDED)
    nn.init.normal_(writers.weight, std=0.05)

    def loss(outputs: Tensor, batch: Batch) -> Tensor:
        embedded = nn.functional.normalize(embed(pooled(outputs, batch, LAYOUT)))
        return margin_loss(embedded, writers.weight, batch.targets)

    return optimize(network, loss, examples, torch.tensor, course, decay=0.1, extras=[embed, writers])
