"""Runs one of the shipped networks over a batch of pieces."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wid_neural.packing import pack
from wid_stream import Floats, ModelFiles


def open_session(path: Path, **constants: np.ndarray) -> Any:
    """`constants` are those that the file leaves out."""
    import onnxruntime  # slow to import, and most commands never need it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches are small, and idle threads spin
    options.enable_mem_pattern = False  # it would be planned anew for every length
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in constants.values()]
    options.add_external_initializers(list(constants), values)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Network:
    """The first of `names` is the network itself. It is loaded at first use."""

    def __init__(self, models: Path | None, *names: str) -> None:
        self.files = ModelFiles(Path(__file__).parent / "models", models, *names)

    @property
    def version(self) -> str:
        return self.files.version

    @cached_property
    def session(self) -> Any:
        return open_session(self.files.paths[0])

    def run(self, pieces: Sequence[Floats]) -> tuple[Floats, list[slice]]:
        """Return the outputs (steps, width) of all the pieces, and the steps that belong to each."""
        inputs, mask, places = pack(pieces)
        (outputs,) = self.session.run(None, {"inputs": inputs, "mask": mask})
        return outputs, places
