"""The shipped reading network, fine-tuned on a few transcribed pages by one writer. It needs the `train` extra."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn

from wid_stream import Floats, Piece, Site, UserError

SITE = Site(matcher="style")  # it only reads, so nobody is enrolled
RECOGNIZER = SITE.toolkit().recognizer
ALPHABET = RECOGNIZER.alphabet  # output 0 is the blank, and output i + 1 is symbol i

PASSES, RATE, DROPOUT = 16, 4e-3, 0.2  # the rate is relative to the spread of each layer's weights
HALF_TRUSTED = 2  # examples of a symbol, at which the adapted and the generic network have an equal say on it


class Layer(NamedTuple):
    """A convolution over the steps, as a matrix over its taps."""

    weights: Tensor
    bias: Tensor
    dilation: int


def shipped_layers() -> list[Layer]:
    """The recognizer's layers, turned from 8 bits into floats."""
    graph = onnx.load(RECOGNIZER.files.paths[0]).graph
    arrays = {each.name: to_array(each).astype(np.float32) for each in graph.initializer}
    sources = {node.output[0]: node.input for node in graph.node}

    def floats(name: str) -> Tensor:
        levels, scale, zero = (arrays[each] for each in sources[name])
        return torch.tensor(((levels.T - zero) * scale).T)

    layers = []
    for node in (node for node in graph.node if node.op_type == "Conv"):
        dilation = next((each.ints[-1] for each in node.attribute if each.name == "dilations"), 0)
        layers.append(Layer(floats(node.input[1]).permute(0, 2, 3, 1).flatten(1), floats(node.input[2]), dilation))
    return layers


GENERIC = shipped_layers()
GAP = max(layer.dilation for layer in GENERIC)  # empty steps after a piece, so that it does not see the next
STEP_VALUES = GENERIC[0].weights.shape[1] // 3
# Most pieces end between two words, but not all.
BETWEEN_PIECES = torch.tensor([0.45] + [0.55 if symbol == " " else 1e-12 for symbol in ALPHABET]).log()


def log_chances(layers: Sequence[Layer], frames: Sequence[Floats], dropout: float = 0.0) -> Tensor:
    """(steps, outputs) for some pieces' frames, with one more step after each piece."""
    pieces = [np.pad(each.ravel(), (0, -each.size % STEP_VALUES)).reshape(-1, STEP_VALUES) for each in frames]
    steps = torch.tensor(np.concatenate([np.pad(each, ((0, GAP), (0, 0))) for each in pieces]))
    inked = torch.tensor(np.concatenate([np.arange(len(each) + GAP) < len(each) for each in pieces]))[:, None]
    *blocks, head = layers
    for depth, (weights, bias, dilation) in enumerate(blocks):
        padded = nn.functional.pad(steps, (0, 0, dilation, dilation))
        taps = torch.cat([padded[: -2 * dilation], steps, padded[2 * dilation :]], dim=1)
        found = nn.functional.linear(taps, weights, bias).relu() * inked
        steps = steps + nn.functional.dropout(found, dropout) if depth else found
    outputs = nn.functional.linear(steps, head.weights, head.bias).log_softmax(1)
    return torch.where(inked, outputs, BETWEEN_PIECES)[(inked | inked.roll(1)).ravel()]


def distorted(piece: Piece, random: np.random.Generator) -> Floats:
    """A piece's frames after a smooth warp and a change of width, slant, size and tilt."""
    points = piece.trace.points
    (a, b, c, d), (p, q) = random.normal(0, 1.3, 4), random.uniform(0, 2 * np.pi, 2)
    x, y = points.real, points.imag
    points = points + random.uniform(0, 0.2) * (np.sin(a * x + b * y + p) + 1j * np.sin(c * x + d * y + q))
    width, slant, size, tilt = random.normal(0, (0.16, 0.16, 0.16, 0.05))
    points = (np.exp(width) * points.real + (slant + 1j) * points.imag) * np.exp(size + 1j * tilt)
    return Piece(piece.trace.moved(points)).frames.values


class Page(NamedTuple):
    """A paragraph or so of ink, as `SITE.read` gives it, and what it says."""

    name: str
    pieces: Sequence[Piece]
    text: str

    @property
    def codes(self) -> list[int]:
        """The outputs that the text calls for. Symbols that the network lacks are left out."""
        return [1 + ALPHABET.index(symbol) for symbol in " ".join(self.text.split()) if symbol in ALPHABET]


class Adaptation(NamedTuple):
    """One writer's network, and for each output the share that it has against the generic one."""

    layers: list[Layer]
    trust: Tensor


def adapt(pages: Sequence[Page]) -> Adaptation:
    """Fine-tune every layer with the CTC loss, on distorted copies of the pages."""
    layers = [Layer(weights.clone(), bias.clone(), dilation) for weights, bias, dilation in GENERIC]
    tensors = [each.requires_grad_() for layer in layers for each in (layer.weights, layer.bias)]
    groups = [{"params": [each], "lr": RATE * each.std().item()} for each in tensors]
    optimizer, updates = torch.optim.Adam(groups, betas=(0.8, 0.99), fused=True), PASSES * len(pages)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: min((done + 1) / 3, 1, 2 - 2 * done / updates))
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    for page in [*pages] * PASSES:
        optimizer.zero_grad()
        _loss(layers, page, random).backward()
        nn.utils.clip_grad_norm_(tensors, 1.0)
        optimizer.step()
        schedule.step()
    optimizer.zero_grad()
    # A few pages lack most capitals and digits, and fine-tuning teaches the network that those never come.
    counts = Counter(code for page in pages for code in page.codes)
    trust = [counts[code] / (counts[code] + HALF_TRUSTED) for code in range(1, len(ALPHABET) + 1)]
    return Adaptation(layers, torch.tensor([1.0, *trust]))


def _loss(layers: Sequence[Layer], page: Page, random: np.random.Generator) -> Tensor:
    if not (page.pieces and (codes := page.codes)):
        raise UserError(f"{page.name}: it needs both handwriting and a transcription")
    outputs = log_chances(layers, [distorted(piece, random) for piece in page.pieces], DROPOUT)
    loss = nn.functional.ctc_loss(outputs, torch.tensor(codes), (len(outputs),), (len(codes),))
    if not loss.isfinite():
        raise UserError(f"{page.name}: its transcription is too long for its ink")
    return loss


@torch.no_grad()
def read(pieces: Sequence[Piece], adaptation: Adaptation | None = None) -> str:
    """What the pieces say, by one writer's network or else the generic one."""
    if not pieces:
        return ""
    frames = [piece.frames.values for piece in pieces]
    outputs = log_chances(GENERIC, frames)
    if adaptation:
        outputs = outputs.lerp(log_chances(adaptation.layers, frames), adaptation.trust)
    # A letter is read wherever the best output changes to one.
    return "".join(ALPHABET[code - 1] for code, _ in groupby(outputs.argmax(dim=1).tolist()) if code).strip()
