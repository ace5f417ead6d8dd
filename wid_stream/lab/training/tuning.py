"""Trains a hand network on from its exported weights, on one site's writers."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_neural.hand_network import HandNetwork
from wid_neural.whitening import fit_whitening
from wid_stream.lab.training.batches import Batch, Track
from wid_stream.lab.training.export import export
from wid_stream.lab.training.hands import Hand
from wid_stream.lab.training.importing import imported
from wid_stream.lab.training.network import Network, pace
from wid_stream.lab.training.style import margin_loss, pooled
from wid_stream.lab.training.style_examples import COPIES, mildly_changed

UPDATES, BATCH_STEPS = 200, 2048
RATE = 0.004  # of each matrix's own spread
CENTRES_RATE, BIASES_RATE = 2e-3, 4e-4
EXAMPLES_FOR_A_CENTRE = 5


def tuned(installed: HandNetwork, hands: Sequence[Hand], random: Generator, track: Track) -> Network:
    """The loss is taken after the installed whitening, so that training begins from the scores now in use."""
    torch.set_num_threads(1)
    network = imported(installed.files.content(installed.files.paths[0]))
    mean, whitening = (
        torch.tensor(each).float() for each in fit_whitening(installed.layout, installed.files.arrays, [])
    )
    examples = mildly_changed(list(hands), random)

    def next_batch() -> tuple[Tensor, Tensor]:
        batch = Batch.of(examples, BATCH_STEPS, torch.tensor)
        described = pooled(network(batch.inputs, batch.mask), batch, installed.layout)
        return nn.functional.normalize((described - mean) @ whitening), batch.targets

    sums, seen = torch.zeros(len(hands) * COPIES, len(mean)), 0
    with torch.no_grad():
        while seen < EXAMPLES_FOR_A_CENTRE * len(sums):
            embedded, classes = next_batch()
            sums.index_add_(0, classes, embedded)
            seen += len(classes)
    centres = nn.Parameter(nn.functional.normalize(sums))

    rates = {each: RATE * each.std().item() if each.ndim == 2 else BIASES_RATE for each in network.parameters()}
    optimizer = torch.optim.Adam(
        [{"params": [each], "lr": rate} for each, rate in (rates | {centres: CENTRES_RATE}).items()]
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda update: pace(update, UPDATES, warm_up=20))
    for _ in track(range(UPDATES)):
        optimizer.zero_grad()
        embedded, classes = next_batch()
        torch.autograd.backward(margin_loss(embedded, centres, classes))
        optimizer.step()
        schedule.step()
    return network


def exported(network: Network, installed: HandNetwork, hands: Sequence[Hand], random: Generator) -> bytes:
    """The content of the tuned network's .onnx file."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "tuned.onnx")
        export(network, mildly_changed(list(hands), random), path, **installed.layout._asdict())
        return path.read_bytes()
