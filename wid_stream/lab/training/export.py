"""Writes a trained network as ONNX, with its matrix products in 8 bits."""

import copy
import logging
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from wid_neural.packing import pack
from wid_stream.arrays import Floats
from wid_stream.lab.training.network import Convolution, Network


def _as_convolution(linear: nn.Linear, norm: nn.Module, taps: int, dilation: int = 1) -> nn.Conv2d:
    """A linear layer over `taps` steps, with its batch normalization folded in."""
    if isinstance(norm, nn.BatchNorm1d):
        linear = nn.utils.fuse_linear_bn_eval(linear, norm)
    inputs, outputs = linear.in_features // taps, linear.out_features
    convolution = nn.Conv2d(inputs, outputs, (1, taps), dilation=(1, dilation), padding=(0, taps // 2 * dilation))
    convolution.weight = nn.Parameter(linear.weight.reshape(outputs, 1, taps, inputs).permute(0, 3, 1, 2).contiguous())
    convolution.bias = linear.bias
    return convolution


class ImageNetwork(nn.Module):
    """A trained network as convolutions over an image one row high, which onnxruntime runs half again as fast."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        layers = [layer for layer in network.modules() if isinstance(layer, Convolution)]
        self.layers = nn.ModuleList(_as_convolution(layer.linear, layer.norm, 3, layer.dilation) for layer in layers)
        linear, norm = copy.deepcopy(network.head)
        assert isinstance(linear, nn.Linear)
        linear.weight.data *= len(network.blocks) ** -0.5
        self.head = _as_convolution(linear, norm, 1)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        steps, mask = (rows[None, None].permute(0, 3, 1, 2) for rows in (inputs, mask))
        for depth, layer in enumerate(self.layers):
            found = layer(steps).relu() * mask
            steps = steps + found if depth else found
        outputs: Tensor = self.head(steps).permute(0, 2, 3, 1).squeeze((0, 1))
        return outputs


def _to_onnx(network: Network) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional packages that are absent
    example = torch.zeros(16, network.stem.linear.in_features // 3), torch.ones(16, 1)
    any_length = {0: torch.export.Dim.DYNAMIC}
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            ImageNetwork(network).eval(), example, dynamic_shapes=(any_length, any_length), verbose=False
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter's notes hold paths on the machine that trained.
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input, *model.graph.output):
        part.ClearField("metadata_props")
    return model


def _is_no_advice(record: logging.LogRecord) -> bool:
    """The quantizer advises on the root logger to simplify the graph first, which the exporter has done."""
    return "pre-processing before quantization" not in record.getMessage()


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Iterator[tuple[Floats, object]], gap: int) -> None:
        self.batches = (pack([frames for frames, _ in islice(examples, 16)], gap) for _ in range(40))

    def get_next(self) -> dict[str, Floats] | None:
        batch = next(self.batches, None)
        return batch and {"inputs": batch[0], "mask": batch[1]}


def export(network: Network, examples: Iterator[tuple[Floats, object]], path: Path, **metadata: object) -> None:
    """The ranges are fixed here, from `examples`: ranges found at run time would let one pen sway another."""
    model = _to_onnx(network)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in (metadata | {"gap": network.gap}).items()})
    logging.getLogger().addFilter(_is_no_advice)
    with TemporaryDirectory() as scratch:
        onnx.save(model, exact := Path(scratch, "exact.onnx"))
        quantization.quantize_static(
            exact,
            path,
            _Examples(examples, network.gap),
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Relu", "Mul", "Add"],
            extra_options={"CalibMovingAverage": True},
        )
