"""Stands in for Vitis AI's `xir`. Its "xmodel" is what the `xmodel` fixture writes."""

import json
from types import SimpleNamespace

import numpy as np


class Tensor:
    def __init__(self, name, dims, fix_point):
        self.name, self.dims, self.get_attr = name, dims, {"fix_point": fix_point}.__getitem__


class Subgraph:
    def __init__(self, device, plan, constants):
        self.plan, self.constants = plan, constants
        attributes = {"device": device}
        self.has_attr, self.get_attr = attributes.__contains__, attributes.__getitem__

    def get_input_tensors(self):
        return {Tensor(**self.plan["input"])}

    def get_output_tensors(self):
        return {Tensor(**self.plan["output"])}


class Graph:
    @staticmethod
    def deserialize(path):
        constants = dict(np.load(path))
        plan = json.loads(str(constants.pop("plan")))
        parts = [Subgraph(device, plan, constants) for device in plan["devices"]]
        root = SimpleNamespace(is_leaf=False, toposort_child_subgraph=lambda: parts)
        return SimpleNamespace(get_root_subgraph=lambda: root)
