"""Random graphs of Transposes and the operators that they move through, judged by onnxruntime.

Sizes are few and often equal, so that a wrong axis passes every check of shapes.
"""

import math
import random

import pytest

import cases


def listed(items):
    return ",".join(map(str, items))


class RandomGraph:
    """Each method of STEPS adds a node that reads `x`, and returns its text and the shape of its result."""

    STEPS = ["transpose"] * 7 + ["unary", "binary", "binary", "binary", "softmax", "concat", "reduce"]
    STEPS += ["slice", "pad", "tile", "gather", "squeeze", "unsqueeze", "reshape", "matmul"]

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.shapes, self.inputs, self.constants, self.nodes, self.read = {}, [], [], [], set()
        self.new_input([self.random.choice([1, 2, 3, 3]) for _ in range(self.random.randint(2, 4))])
        for index in range(self.random.randint(4, 24)):
            x = self.random.choice(list(self.shapes)[-self.random.choice([1, 1, 2, 5]) :])
            text, shape = getattr(self, self.random.choice(self.STEPS))(x, list(self.shapes[x]))
            if 0 < len(shape) <= 5 and math.prod(shape) < 2000:
                self.nodes.append(f"v{index} = {text}")
                self.shapes[f"v{index}"] = shape
                self.read.add(x)

    def text(self):
        made = [name for name in self.shapes if name not in self.inputs]
        outputs = [name for name in made if name not in self.read or self.random.random() < 0.05]
        inputs, outputs = (
            listed(f"float[{listed(self.shapes[name])}] {name}" for name in names)
            for names in (self.inputs, outputs)
        )
        constants = f"<{listed(self.constants)}>" if self.constants else ""
        body = "\n".join(self.nodes)
        header = '<ir_version: 8, opset_import: ["" : 18]>'
        return f"{header}\ng ({inputs}) => ({outputs}) {constants} {{\n{body}\n}}\n"

    def new_input(self, shape):
        self.inputs.append(f"x{len(self.inputs)}")
        self.shapes[self.inputs[-1]] = shape
        return self.inputs[-1]

    def constant(self, kind, shape, values):
        name = f"c{len(self.constants)}"
        self.constants.append(f"{kind}{f'[{listed(shape)}]' if shape else ''} {name} = {{{listed(values)}}}")
        return name

    def ints(self, *values):
        return self.constant("int64", [len(values)], values)

    def weights(self, shape):
        return self.constant(
            "float", shape, [self.random.randint(1, 99) / 64 for _ in range(math.prod(shape))]
        )

    def axis(self, shape):
        return self.random.randrange(-len(shape), len(shape))

    def partner(self, shape):
        known = [name for name, other in self.shapes.items() if other == shape]
        if known and self.random.random() < 0.7:
            return self.random.choice(known)
        return self.weights(shape) if not shape or self.random.random() < 0.6 else self.new_input(shape)

    def transpose(self, x, shape):
        axes = list(range(len(shape)))
        order = self.random.choice(
            [axes[1:] + axes[:1], axes[-1:] + axes[:-1], self.random.sample(axes, len(axes))]
        )
        return f"Transpose<perm = {order}>({x})", [shape[axis] for axis in order]

    def unary(self, x, shape):
        return f"{self.random.choice(['Relu', 'Neg', 'Tanh'])}({x})", shape

    def binary(self, x, shape):
        narrow = [self.random.choice([size, size, 1]) for size in shape[self.random.randint(0, len(shape)) :]]
        operands = self.random.sample([x, self.partner(self.random.choice([shape, narrow]))], 2)
        return f"{self.random.choice(['Add', 'Mul', 'Max'])}({listed(operands)})", shape

    def softmax(self, x, shape):
        return f"Softmax<axis = {self.axis(shape)}>({x})", shape

    def concat(self, x, shape):
        axis, other = self.axis(shape), self.partner(list(shape))
        shape[axis] *= 2
        return f"Concat<axis = {axis}>({x}, {other})", shape

    def reduce(self, x, shape):
        axis, keep = self.axis(shape), self.random.randint(0, 1)
        shape[axis % len(shape) : axis % len(shape) + 1] = [1] * keep
        return f"ReduceMean<keepdims = {keep}>({x}, {self.ints(axis)})", shape

    def slice(self, x, shape):
        axis = self.axis(shape)
        shape[axis] = min(shape[axis], 2)
        return f"Slice({x}, {self.ints(-2)}, {self.ints(99)}, {self.ints(axis)})", shape

    def pad(self, x, shape):
        pads = [self.random.choice([0, 0, 1]) for _ in shape * 2]
        return f"Pad({x}, {self.ints(*pads)})", [
            size + sum(pads[i :: len(shape)]) for i, size in enumerate(shape)
        ]

    def tile(self, x, shape):
        repeats = [self.random.choice([1, 1, 2]) for _ in shape]
        return f"Tile({x}, {self.ints(*repeats)})", [size * n for size, n in zip(shape, repeats, strict=True)]

    def gather(self, x, shape):
        axis, sizes = self.axis(shape) % len(shape), self.random.choice([[], [3], [3, 3]])
        indices = self.constant(
            "int64", sizes, [self.random.randrange(shape[axis]) for _ in range(math.prod(sizes))]
        )
        return f"Gather<axis = {axis}>({x}, {indices})", shape[:axis] + sizes + shape[axis + 1 :]

    def squeeze(self, x, shape):
        return f"Squeeze({x})", [size for size in shape if size != 1]

    def unsqueeze(self, x, shape):
        axis = self.random.randint(0, len(shape))
        return f"Unsqueeze({x}, {self.ints(axis)})", [*shape[:axis], 1, *shape[axis:]]

    def reshape(self, x, shape):
        sizes = [size for size in shape if size != 1]
        sizes.insert(self.random.randint(0, len(sizes)), 1)
        return f"Reshape({x}, {self.ints(*sizes)})", sizes

    def matmul(self, x, shape):
        return f"MatMul({x}, {self.partner([shape[-1], 3])})", [*shape[:-1], 3]


@pytest.mark.parametrize("seed", range(60))
def test_result_is_right_and_stable(seed, tmp_path):
    graph = RandomGraph(seed)
    path = tmp_path / "random.onnxtxt"
    path.write_text(f"# expect: nodes<={len(graph.nodes)}\n{graph.text()}")
    assert cases.verdict(path, "onnxhone") == ("passed", "")
