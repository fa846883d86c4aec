"""RNN, GRU and LSTM."""

from __future__ import annotations

from ..draw import Draw, Recipe
from ..tolerance import CHAIN

# With how many of alpha and beta each takes.
ACTIVATIONS = {"Relu": 0, "Tanh": 0, "Sigmoid": 0, "Softsign": 0, "Softplus": 0, "LeakyRelu": 1, "Elu": 1}
ACTIVATIONS |= {"ThresholdedRelu": 1, "Affine": 2, "ScaledTanh": 2, "HardSigmoid": 2}


def activations(d: Draw, count: int) -> None:
    names = [d.pick(*ACTIVATIONS) for _ in range(count)]
    d.set("activations", names)
    for position, attribute in enumerate(("activation_alpha", "activation_beta")):
        if values := [d.pick(0.25, 0.5, 0.75) for name in names if ACTIVATIONS[name] > position]:
            d.set(attribute, values)


def recurrent(d: Draw) -> None:
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[d.op]
    steps, batch, width, hidden = d.between(1, 4), d.size(), d.size(1), d.size(1)
    ways = 2 if d.option("direction", "forward", "reverse", "bidirectional") == "bidirectional" else 1
    batch_first = d.option("layout", 0, 0, 0, 1)
    state = [batch, ways, hidden] if batch_first else [ways, batch, hidden]
    d.set("hidden_size", hidden)
    d.data(0, [batch, steps, width] if batch_first else [steps, batch, width])
    # Weights this small keep a step from magnifying the error of the one before.
    d.give(1, d.uniform([ways, gates * hidden, width], -1, 1) / width**0.5)
    d.give(2, d.uniform([ways, gates * hidden, hidden], -1, 1) / hidden)
    d.option("B", d.uniform([ways, 2 * gates * hidden], -0.5, 0.5))
    d.option("sequence_lens", d.integers([batch], 0 if d.with_empty else 1, steps))
    d.option("initial_h", d.uniform(state, -1, 1))
    if d.op == "GRU":
        d.option("linear_before_reset", 0, 1)
    if d.op == "LSTM":
        d.option("initial_c", d.uniform(state, -1, 1))
        d.option("P", d.uniform([ways, 3 * hidden], -0.5, 0.5))
        d.option("input_forget", 0, 0, 1)
    if d.chance(0.3):
        d.set("clip", d.pick(0.4, 2.0))
    if d.chance(0.3):
        activations(d, ways * functions)
    d.outputs = [*(d.chance(0.8) for _ in range(d.between(1, len(d.version.outputs)) - 1)), True]


TABLE = {"RNN GRU LSTM": Recipe(recurrent, CHAIN, 3)}
