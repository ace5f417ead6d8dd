"""Runs one of the shipped networks over a batch of pieces."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from wid_neural.packing import pack
from wid_stream import Floats, ModelFiles, UserError


def open_session(graph: bytes) -> Any:
    """An onnxruntime session that runs in the calling thread."""
    import onnxruntime  # slow to import, and most commands never need it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches are small, and idle threads spin
    options.enable_mem_pattern = False  # it would be planned anew for every length
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Network:
    """An ONNX network and its other files. The first of `names` is the network, which is loaded at first use."""

    def __init__(self, models: Path | None, *names: str, adapted: Mapping[str, bytes] | None = None) -> None:
        self.files = ModelFiles(Path(__file__).parent / "models", models, *names, adapted=adapted)

    @property
    def version(self) -> str:
        return self.files.version

    @cached_property
    def session(self) -> Any:
        return open_session(self.files.content(self.files.paths[0]))

    @cached_property
    def metadata(self) -> dict[str, str]:
        """What the network's file says of its own shape."""
        stated: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        if "gap" not in stated:
            raise UserError(f"{self.files.paths[0]} does not state its shape: build it again with `wid-stream train`")
        return stated

    def run(self, pieces: Sequence[Floats]) -> tuple[Floats, list[slice]]:
        """Return the outputs (steps, width) of all the pieces, and the steps that belong to each."""
        inputs, mask, places = pack(pieces, int(self.metadata["gap"]))
        (outputs,) = self.session.run(None, {"inputs": inputs, "mask": mask})
        return outputs, places
