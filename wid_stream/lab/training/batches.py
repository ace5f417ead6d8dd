"""Batches of training examples. Each depends only on the seed and its number, so any process can make it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from wid_neural.packing import pack, steps_for
from wid_stream.arrays import Floats
from wid_stream.cores import cores

GAP = 4  # empty steps after each example in a batch: no network may have a wider dilation
BATCH_STEPS = 4096
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

type Track = Callable[[range], Iterable[int]]


class Course(NamedTuple):
    """How long one network trains, and how that is shown."""

    updates: int
    steps: int  # in a batch
    seed: int
    track: Track

    @classmethod
    def of(cls, updates: int, effort: float, seed: int, track: Track) -> Course:
        """Less effort makes fewer updates. More effort makes larger batches."""
        return cls(max(round(updates * min(effort, 1)), 1), round(BATCH_STEPS * max(effort, 1)), seed, track)


class Batch(NamedTuple):
    """Examples laid end to end, as `pack` does, with what the network should make of them."""

    inputs: Tensor
    mask: Tensor
    starts: Tensor  # each example's first step
    lengths: Tensor
    targets: Tensor

    @classmethod
    def of[Label](
        cls, examples: Iterator[tuple[Floats, Label]], steps: int, targets: Callable[[Sequence[Label]], Tensor]
    ) -> Batch:
        """As many examples as fit: a fixed number of steps lets the network be compiled once."""
        pieces: list[Floats] = []
        labels: list[Label] = []
        room = steps
        for frames, label in examples:
            if (needed := steps_for(len(frames)) + GAP) <= room:
                pieces.append(frames)
                labels.append(label)
                room -= needed
            elif pieces:
                break
        inputs, mask, places = pack(pieces, GAP, steps)
        starts, stops = torch.tensor([(place.start, place.stop) for place in places]).T
        return cls(torch.from_numpy(inputs), torch.from_numpy(mask), starts.clone(), stops - starts, targets(labels))

    def side_by_side(self, outputs: Tensor) -> Tensor:
        """Unpack a network's outputs to (longest, examples, width). Past an example's end come steps of others."""
        steps = torch.arange(int(self.lengths.max()))[:, None] + self.starts
        rows = steps.clamp(max=len(outputs) - 1).to(outputs.device, non_blocking=True)
        return outputs.index_select(0, rows.flatten()).view(*rows.shape, -1)


@dataclass(frozen=True)
class _Batches[Label](Dataset[Batch]):
    course: Course
    examples: Callable[[Generator], Iterator[tuple[Floats, Label]]]
    targets: Callable[[Sequence[Label]], Tensor]

    def __len__(self) -> int:
        return self.course.updates

    def __getitem__(self, index: int) -> Batch:
        random = np.random.default_rng([self.course.seed, index])
        return Batch.of(self.examples(random), self.course.steps, self.targets)


def batches[Label](
    course: Course,
    examples: Callable[[Generator], Iterator[tuple[Floats, Label]]],
    targets: Callable[[Sequence[Label]], Tensor],
) -> Iterable[Batch]:
    """A course's batches. A GPU takes them far faster than one core can make them, so all the others help."""
    dataset = _Batches(course, examples, targets)
    if DEVICE.type == "cpu" or cores() == 1:
        return DataLoader(dataset, batch_size=None)
    return DataLoader(
        dataset, batch_size=None, num_workers=cores() - 1, multiprocessing_context="fork", pin_memory=True
    )
