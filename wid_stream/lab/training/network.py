"""The shape that every network shares, and the loop that trains one."""

from collections.abc import Callable, Iterator, Sequence

import torch
from numpy.random import Generator
from torch import Tensor, nn

from wid_neural.packing import STRIDE
from wid_stream.arrays import Floats
from wid_stream.lab.training.batches import DEVICE, GAP, Batch, Course, batches

# Where a processor lacks bfloat16, it is emulated at many times the cost of float32.
HALF_PRECISION = DEVICE.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))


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


def pace(update: int, updates: int, warm_up: int = 100) -> float:
    """The share of the learning rate to use: a short warm-up, and a long cool-down."""
    return min((update + 1) / warm_up, 1.0, (1.005 - update / updates) / 0.7)


def optimize[Label](
    network: Network,
    loss: Callable[[Tensor, Batch], Tensor],
    examples: Callable[[Generator], Iterator[tuple[Floats, Label]]],
    targets: Callable[[Sequence[Label]], Tensor],
    course: Course,
    *,
    decay: float,
    extras: Sequence[nn.Module] = (),
) -> Network:
    """Train the network and the `extras` that `loss` uses: by Muon for the convolutions, and AdamW for the rest."""
    model = nn.ModuleList([network, *extras]).to(DEVICE).train()
    matrices = [layer.linear.weight for layer in model.modules() if isinstance(layer, Convolution)]
    others = [weight for weight in model.parameters() if all(weight is not matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, lr=4e-3, weight_decay=decay, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=4e-3, weight_decay=0.02, fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda update: pace(update, course.updates)) for each in optimizers
    ]
    run = torch.compile(network, dynamic=False) if DEVICE.type == "cpu" else network
    torch.set_flush_denormal(True)
    for _, batch in zip(course.track(range(course.updates)), batches(course, examples, targets), strict=True):
        model.zero_grad()
        inputs, mask = (each.to(DEVICE, non_blocking=True) for each in (batch.inputs, batch.mask))
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HALF_PRECISION):
            outputs = run(inputs, mask.bfloat16() if HALF_PRECISION else mask)
        torch.autograd.backward(loss(outputs.float(), batch))
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
    return network.cpu().eval()
