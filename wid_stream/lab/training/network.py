"""The shape that every network shares, and the loop that trains one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from wid_neural.packing import STRIDE, steps_for
from wid_stream.arrays import Floats

Label = TypeVar("Label")
GAP = 4  # empty steps after each example in a batch: no network may have a wider dilation
# Where the processor lacks bfloat16, it is emulated at many times the cost of float32.
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
Track = Callable[[range], Iterable[int]]


class Convolution(nn.Module):
    """Three taps as one matrix product, which quantizes well and treats every step alike."""

    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.linear = nn.Linear(3 * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, steps: Tensor) -> Tensor:
        padded = nn.functional.pad(steps, (0, 0, self.dilation, self.dilation))
        taps = torch.cat([padded[: -2 * self.dilation], steps, padded[2 * self.dilation :]], dim=1)
        return torch.relu(self.norm(self.linear(taps)))


class Network(nn.Module):
    """Dilated residual convolutions over packed pieces, then one linear layer a step."""

    def __init__(self, features: int, width: int, dilations: Sequence[int], outputs: int, normed: bool = False) -> None:
        super().__init__()
        self.gap = max(dilations)
        assert self.gap <= GAP
        self.stem = Convolution(STRIDE * features, width, 1)
        self.blocks = nn.ModuleList(Convolution(width, width, dilation) for dilation in dilations)
        self.head = nn.Sequential(nn.Linear(width, outputs), nn.BatchNorm1d(outputs) if normed else nn.Identity())

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        steps = self.stem(inputs) * mask
        for block in self.blocks:
            steps = steps + block(steps) * mask
        outputs: Tensor = self.head(steps * len(self.blocks) ** -0.5)
        return outputs


def batch_of(examples: Iterator[tuple[Floats, Label]], steps: int) -> tuple[list[Floats], list[Label]]:
    """As many examples as fit: a fixed number of steps lets the network be compiled once."""
    pieces: list[Floats] = []
    labels: list[Label] = []
    for frames, label in examples:
        if (needed := steps_for(len(frames)) + GAP) <= steps:
            pieces.append(frames)
            labels.append(label)
            steps -= needed
        elif pieces:
            break
    return pieces, labels


def side_by_side(outputs: Tensor, places: list[slice]) -> Tensor:
    """Unpack to (longest, pieces, width). Past a piece's end come steps that are not its own."""
    longest = max(place.stop - place.start for place in places)
    rows = torch.arange(longest)[:, None] + torch.tensor([place.start for place in places])
    return outputs.index_select(0, rows.clamp(max=len(outputs) - 1).flatten()).view(*rows.shape, -1)


def pace(update: int, updates: int, warm_up: int = 100) -> float:
    """The share of the learning rate to use: a short warm-up, and a long cool-down."""
    return min((update + 1) / warm_up, 1.0, (1.005 - update / updates) / 0.7)


def optimize(model: nn.Module, loss: Callable[[], Tensor], updates: int, track: Track, decay: float) -> None:
    """Muon for the convolutions and AdamW for the rest."""
    matrices = [layer.linear.weight for layer in model.modules() if isinstance(layer, Convolution)]
    others = [weight for weight in model.parameters() if all(weight is not matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, lr=4e-3, weight_decay=decay, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=4e-3, weight_decay=0.02, fused=True),
    ]

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, lambda update: pace(update, updates)) for each in optimizers]
    torch.set_flush_denormal(True)
    model.train()
    for _ in track(range(updates)):
        model.zero_grad()
        torch.autograd.backward(loss())
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
    model.eval()


def compiled(network: Network) -> Callable[[Floats, Floats], Tensor]:
    """The network in `PRECISION`, taking what `pack` returns."""
    fast = torch.compile(network, dynamic=False)

    def run(inputs: Floats, mask: Floats) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16):
            outputs: Tensor = fast(torch.from_numpy(inputs).to(PRECISION), torch.from_numpy(mask).to(PRECISION))
        return outputs

    return run
