"""Stands in for Vitis AI's `vart`, and computes as a DPU does.

Tensors, weights and biases are int8 with power-of-two scales. Sums are exact, and are rounded half
up and saturated after each layer. Floats hold these integers, for the sake of fast matrix products.
"""

import os
import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

FINGERPRINT = 0x101000016010407


def convolve(x, weight, bias, strides, pads, kernel_shape):
    padded = np.pad(x, ((pads[0], pads[2]), (pads[1], pads[3]), (0, 0)))
    patches = sliding_window_view(padded, kernel_shape, (0, 1))[:: strides[0], :: strides[1]]
    columns = patches.transpose(0, 1, 3, 4, 2).reshape(-1, weight[0].size)
    sums = columns @ weight.transpose(2, 3, 1, 0).reshape(weight[0].size, -1) + bias
    return sums.reshape(*patches.shape[:2], -1)


STEPS = {
    "QuantizeLinear": lambda x, step, _: np.clip(np.floor(x / step + 0.5), -128, 127),
    "DequantizeLinear": lambda x, step, _, axis=0: x * step,
    "Conv": convolve,
    "Relu": lambda x: np.maximum(x, 0),
    "Add": np.add,
    "Resize": lambda x, _: x.repeat(2, axis=0).repeat(2, axis=1),
}


class Runner:
    def __init__(self, subgraph, _mode):
        self.plan, self.constants = subgraph.plan, subgraph.constants
        self.get_input_tensors = lambda: list(subgraph.get_input_tensors())
        self.get_output_tensors = lambda: list(subgraph.get_output_tensors())

    @staticmethod
    def create_runner(subgraph, mode):
        return Runner(subgraph, mode)

    def execute_async(self, inputs, outputs):
        if self.plan["fingerprint"] != FINGERPRINT:
            print("F0101 fingerprint check failure.\n*** stack trace: ***", file=sys.stderr)
            os.abort()
        for buffer, end in ((inputs[0], "input"), (outputs[0], "output")):
            assert buffer.dtype == np.int8
            assert buffer.flags.c_contiguous
            assert list(buffer.shape) == self.plan[end]["dims"]
        values = {**self.constants, self.plan["input"]["name"]: inputs[0][0]}
        for kind, sources, name, attributes in self.plan["steps"]:
            values[name] = STEPS[kind](*(values[source] for source in sources), **attributes)
        outputs[0][0] = values[self.plan["output"]["name"]]
        return 1, 0

    def wait(self, _job):
        return 0
