"""Random chains of nodes that move elements: under the NPU profile they settle, and give the same values."""

import math
import random

import numpy as np
import pytest

import cases


def listed(values):
    return ", ".join(str(value) for value in np.ravel(values))


class Chain:
    """Each step appends a node that reads the last value."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.shape = [self.random.choice([1, 2, 4, 6]) for _ in range(self.random.randint(2, 4))]
        self.input = f"float[{listed(self.shape)}] v0"
        self.nodes, self.constants, self.outputs = [], [], []

    def constant(self, values):
        sizes = f"[{listed(np.shape(values))}]" if np.ndim(values) else ""
        self.constants.append(f"int64{sizes} k{len(self.constants)} = {{{listed(values)}}}")
        return f"k{len(self.constants) - 1}"

    def add(self, op, shape, *operands, other_result=""):
        n = len(self.nodes)
        self.nodes.append(f"v{n + 1}{other_result} = {op}({', '.join([f'v{n}', *operands])})")
        self.shape = list(shape)

    def expose(self, name, shape):
        self.outputs.append(f"float[{listed(shape)}] {name}" if shape else f"float {name}")

    def replaced(self, axis, sizes):
        return [*self.shape[:axis], *sizes, *self.shape[axis + 1 :]]

    def gather(self, axis):
        length = self.shape[axis]
        rows = self.random.choice([d for d in range(1, length + 1) if length % d == 0])
        grid = np.arange(length).reshape(rows, -1)
        start = self.random.randrange(length)
        indices = self.random.choice([start, start - length, np.arange(start, length), grid, grid.T, grid.T])
        self.add(f"Gather<axis = {axis}>", self.replaced(axis, np.shape(indices)), self.constant(indices))

    def split(self, axis):
        rest = self.shape[axis] // 2
        first, name = self.shape[axis] - rest, f"rest{len(self.nodes)}"
        self.expose(name, self.replaced(axis, [rest]))
        sizes = self.constant([first, rest])
        self.add(f"Split<axis = {axis}>", self.replaced(axis, [first]), sizes, other_result=f", {name}")

    def unit_axis(self, axis):
        if self.shape[axis] == 1:
            self.add("Squeeze", self.replaced(axis, []), self.constant([axis]))
        else:
            self.add("Unsqueeze", self.replaced(axis, [1, self.shape[axis]]), self.constant([axis]))

    def join_axes(self, axis):
        shape = [*self.shape[:axis], math.prod(self.shape[axis:])]
        self.add("Reshape", shape, self.constant(shape))

    def transpose(self, axis):
        perm = [*range(axis + 1, len(self.shape)), *range(axis + 1)]
        self.add(f"Transpose<perm = [{listed(perm)}]>", [self.shape[a] for a in perm])

    def mean(self, axis):
        keep, axes = self.random.randint(0, 1), range(axis, len(self.shape))
        shape = self.shape[:axis] + [1] * len(axes) * keep
        self.add(f"ReduceMean<axes = [{listed(axes)}], keepdims = {keep}>", shape)

    def activate(self, _):
        self.add("Tanh", self.shape)

    def text(self):
        steps = [self.gather, self.split, self.unit_axis, self.join_axes, self.transpose, self.activate]
        while len(self.nodes) < 8 and self.shape:
            self.random.choice([*steps, *steps, self.mean])(self.random.randrange(len(self.shape)))
            if self.random.random() < 0.2 or len(self.nodes) == 8 or not self.shape:
                self.expose(f"v{len(self.nodes)}", self.shape)
        constants = f"<{', '.join(self.constants)}>" if self.constants else ""
        return f"""# flags: --profile npu --threads 1
# expect: Gather==0 Split==0 Squeeze==0 Unsqueeze==0
<ir_version: 8, opset_import: ["" : 13]>
g ({self.input}) => ({", ".join(self.outputs)}) {constants} {{ {" ".join(self.nodes)} }}"""


@pytest.mark.parametrize("seed", range(60))
def test_chain_is_lowered_right_and_for_good(seed, tmp_path):
    path = tmp_path / "chain.onnxtxt"
    path.write_text(Chain(seed).text())
    assert cases.verdict(path, "onnxhone") == ("passed", ""), path.read_text()
