"""Attention, and the operators around it."""

from __future__ import annotations

import numpy as np

from ..draw import FLOAT32, Draw, Recipe
from ..tolerance import CHAIN, SUM


def mask(d: Draw, scores: list[int]) -> None:
    shape = [*d.narrowed(scores[:2]), *scores[2:]]
    if d.chance():
        d.give(3, d.uniform(shape, 0, 1) < 0.8, np.dtype(bool))
    else:
        d.give(3, d.sprinkled(d.uniform(shape, -2, 2), [-np.inf]), d.dtype())


def attention(d: Draw) -> None:
    batch, kv_heads, queries, keys, width, value_width = d.shape(6, 6, least=1)
    heads, flat = kv_heads * d.between(1, 2), d.chance()
    if d.chance(0.7):
        d.types[d.parameter(0)] = FLOAT32
    d.tie(2, 0)
    operands = [(heads, queries, width), (kv_heads, keys, width), (kv_heads, keys, value_width)]
    for index, (count, length, size) in enumerate(operands):
        d.data(index, [batch, length, count * size] if flat else [batch, count, length, size])
    if flat:
        d.set("q_num_heads", heads)
        d.set("kv_num_heads", kv_heads)
    past = d.size() if (cached := d.chance(0.4)) else 0
    if cached:
        d.data(4, [batch, kv_heads, past, width])
        d.data(5, [batch, kv_heads, past, value_width])
    elif d.chance(0.3):
        d.option("nonpad_kv_seqlen", d.integers([batch], 1, keys))
    if d.chance():
        mask(d, [batch, heads, queries, past + keys])
    d.option("is_causal", 0, 1)
    d.option("scale", 0.25, 0.5)
    d.option("softcap", 0.0, 2.0)
    d.outputs = [True, True, True] if cached else [True]
    if d.chance(0.4):
        d.option("qk_matmul_output_mode", 0, 1, 2, 3)
        d.outputs = [True, cached, cached, True]
    d.magnitude = width**0.5


def rotary(d: Draw) -> None:
    (batch, heads, length), half = d.shape(3, 3), d.size(1)
    if d.chance():
        d.data(0, [batch, heads, length, 2 * half])
    else:
        d.data(0, [batch, length, heads * 2 * half])
        d.set("num_heads", heads)
    half = d.option("rotary_embedding_dim", 0, 2 * d.between(1, half)) // 2 or half
    d.option("interleaved", 0, 1)
    rows = length + d.between(1, 3)
    positions = d.option("position_ids", d.integers([batch, length], 0, rows - 1))
    for index in (1, 2):
        d.give(index, d.uniform([batch, length, half] if positions is None else [rows, half], -1, 1))


def causal_conv(d: Draw) -> None:
    (batch, channels, length), kernel = d.shape(3, 3, least=1), d.between(1, 4)
    d.data(0, [batch, channels, length])
    d.data(1, [channels, 1, kernel])
    d.option("bias", d.values(d.dtype(), [channels]))
    d.option("past_state", d.values(d.dtype(), [batch, channels, kernel - 1]))
    d.option("activation", "none", "silu", "swish")
    d.outputs *= 2


def linear_attention(d: Draw) -> None:
    (batch, kv_heads, width, value_width), length = d.shape(4, 4, least=1), d.between(1, 4)
    d.set("kv_num_heads", kv_heads)
    d.set("q_num_heads", kv_heads * d.between(1, 2))
    d.data(0, [batch, length, d["q_num_heads"] * width])
    d.give(1, d.uniform([batch, length, kv_heads * width], -1, 1) / width**0.5)
    d.data(2, [batch, length, kv_heads * value_width])
    d.tie(3, 0)
    d.option("past_state", d.uniform([batch, kv_heads, width, value_width], -1, 1))
    rule = d.option("update_rule", "linear", "gated", "delta", "gated_delta")
    if "gated" in rule:
        d.set("decay", d.uniform([batch, length, kv_heads * d.pick(1, width)], -1, 0))
    if "delta" in rule:
        d.set("beta", d.uniform([batch, length, d.pick(1, kv_heads)], 0, 1))
    d.option("scale", 0.0, 0.5)
    d.outputs *= 2


TABLE = {
    "Attention": Recipe(attention, CHAIN, 5),
    "RotaryEmbedding": Recipe(rotary, SUM),
    "CausalConvWithState": Recipe(causal_conv, CHAIN),
    "LinearAttention": Recipe(linear_attention, CHAIN),
}
