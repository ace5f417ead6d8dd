"""Writes a trained network as ONNX, with its matrix products in 8 bits."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization
from torch import nn

from wid_neural import skimming
from wid_neural.packing import pack
from wid_neural.style import POOLED
from wid_stream.arrays import Floats
from wid_stream.lab.training.network import Convolution, Network


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, kind: str, *operands: str | np.ndarray, **attributes: Any) -> str:
        name, inputs = f"{kind}{len(self.nodes)}", []
        for operand in operands:
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(operand, f"constant{len(self.constants)}"))
            inputs.append(operand if isinstance(operand, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def convolve(self, steps: str, layer: Convolution) -> str:
        linear = nn.utils.fuse_linear_bn_eval(layer.linear, layer.norm)
        taps = linear.weight.detach().numpy().reshape(linear.out_features, 3, -1).transpose(0, 2, 1)
        spread = {"dilations": [1, layer.dilation], "pads": [0, layer.dilation] * 2}
        return self.add("Relu", self.add("Conv", steps, taps[:, :, None], linear.bias.detach().numpy(), **spread))

    def as_image(self, rows: str) -> str:
        return self.add("Transpose", self.add("Unsqueeze", rows, np.array([0, 1])), perm=[0, 3, 1, 2])


def _to_onnx(network: Network) -> onnx.ModelProto:
    graph = _Graph()
    mask = graph.as_image("mask")
    steps = graph.add("Mul", graph.convolve(graph.as_image("inputs"), network.stem), mask)
    for block in network.blocks:
        assert isinstance(block, Convolution)
        steps = graph.add("Add", steps, graph.add("Mul", graph.convolve(steps, block), mask))
    head: Any = network.head[0]
    if isinstance(norm := network.head[1], nn.BatchNorm1d):
        head = nn.utils.fuse_linear_bn_eval(head, norm)
    weight, bias = head.weight.detach().numpy(), head.bias.detach().numpy()
    outputs = graph.add("Conv", steps, weight[:, :, None, None] * len(network.blocks) ** -0.5, bias)
    outputs = graph.add("Squeeze", graph.add("Transpose", outputs, perm=[0, 2, 3, 1]), np.array([0, 1]))

    def rows(name: str, width: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["steps", width])

    inputs = [rows("inputs", network.stem.linear.in_features // 3), rows("mask", 1)]
    whole = helper.make_graph(graph.nodes, "network", inputs, [rows(outputs, len(bias))], graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def skim_graph() -> bytes:
    """The content of `skimming.GRAPH`, in which nothing is learned."""
    graph, kinds = _Graph(), onnx.TensorProto
    products = graph.add("MatMulInteger", "probes", "profiles", np.array(skimming.ZERO, dtype=np.uint8))
    inputs = [helper.make_tensor_value_info("probes", kinds.UINT8, ["probes", POOLED])]
    outputs = [helper.make_tensor_value_info(graph.add("Cast", products, to=kinds.FLOAT), kinds.FLOAT, None)]
    profiles = kinds(name="profiles", data_type=kinds.INT8, dims=[POOLED, skimming.CAPACITY])
    profiles.data_location = kinds.EXTERNAL
    profiles.external_data.add(key="location", value="given at run time")
    whole = helper.make_graph(graph.nodes, "skim", inputs, outputs, [*graph.constants, profiles])
    return bytes(
        helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    )


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Iterator[tuple[Floats, object]]) -> None:
        self.batches = (pack([frames for frames, _ in islice(examples, 16)]) for _ in range(40))

    def get_next(self) -> dict[str, Floats] | None:
        batch = next(self.batches, None)
        return batch and {"inputs": batch[0], "mask": batch[1]}


def export(network: Network, examples: Iterator[tuple[Floats, object]], path: Path, **metadata: str) -> None:
    """The ranges are fixed here, from `examples`: ranges found at run time would let one pen sway another."""
    model = _to_onnx(network)
    helper.set_model_props(model, metadata)
    with TemporaryDirectory() as scratch:
        onnx.save(model, exact := Path(scratch, "exact.onnx"))
        quantization.quantize_static(
            exact,
            path,
            _Examples(examples),
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Relu", "Mul", "Add"],
            extra_options={"CalibMovingAverage": True},
        )
