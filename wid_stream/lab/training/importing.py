"""Reads an exported network back, so that training can go on from it."""

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from wid_neural.packing import STRIDE
from wid_stream.arrays import Floats
from wid_stream.lab.training.network import Convolution, Network


def imported(exported: bytes) -> Network:
    """The network that `export` wrote, as exact as its 8 bits allow. Its normalizations hold only the biases."""
    graph = onnx.load_from_string(exported).graph
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}

    def dequantized(name: str) -> Floats:
        codes, scale = (constants[each] for each in makers[name].input[:2])  # weights are symmetric about 0
        values: Floats = (codes.T * scale).T.astype(np.float32)
        return values

    *hidden, head = (node for node in graph.node if node.op_type == "Conv")
    dilations = [onnx.helper.get_node_attr_value(node, "dilations")[1] for node in hidden]
    width, inputs, *_ = dequantized(hidden[0].input[1]).shape
    network = Network(inputs // STRIDE, width, dilations[1:], len(dequantized(head.input[1])), normed=True)
    layers = [(layer.linear, layer.norm) for layer in network.modules() if isinstance(layer, Convolution)]
    last, last_norm = network.head
    assert isinstance(last, nn.Linear)
    assert isinstance(last_norm, nn.BatchNorm1d)
    for node, (linear, norm) in zip([*hidden, head], [*layers, (last, last_norm)], strict=True):
        weight, bias = map(dequantized, node.input[1:])
        linear.weight.data = torch.from_numpy(weight).permute(0, 2, 3, 1).flatten(1)
        norm.bias.data = torch.from_numpy(bias)
    last.weight.data *= len(network.blocks) ** 0.5
    last.bias.data.zero_()
    return network.eval()
