"""Fourier transforms, windows and the mel scale."""

from __future__ import annotations

from ..draw import Draw, Recipe
from ..tolerance import CHAIN, FORMULA


def taper(d: Draw) -> None:
    d.give(0, d.size())
    d.option("periodic", 0, 1)
    if d.chance():
        d.set("output_datatype", d.pick(1, 11))


def dft(d: Draw) -> None:
    shape, inverse, onesided = d.shape(2, 3, least=1), d.option("inverse", 0, 1), d.option("onesided", 0, 1)
    d.data(0, [*shape, (2 if inverse else 1) if onesided else d.between(1, 2)])
    axis = d.between(0, len(shape) - 1)
    d.option("axis", axis, axis - len(shape) - 1)
    d.magnitude = max(shape)
    if d.chance(0.4):
        d.set("dft_length", d.between(1, 12))


def stft(d: Draw) -> None:
    length = d.size(1) + d.between(0, 4)
    parts = 1 if d.option("onesided", 0, 1) else d.between(1, 2)
    d.data(0, [d.size(1), length + d.between(0, 12), parts])
    d.set("frame_step", d.between(1, 5))
    if d.option("window", d.uniform([length], 0, 1)) is None or d.chance():
        d.set("frame_length", length)
    d.magnitude = length


def mel(d: Draw) -> None:
    rate = d.pick(8000, 16000, 22050)
    edges = [d.between(0, 300), d.between(1000, rate // 2)]
    for index, value in enumerate([d.size(1), d.pick(8, 15, 16, 64, 400), rate, *edges]):
        d.give(index, value)
    d.option("output_datatype", 1, 11)


TABLE = {
    "BlackmanWindow HammingWindow HannWindow": Recipe(taper, FORMULA),
    "DFT": Recipe(dft, CHAIN, 3),
    "STFT": Recipe(stft, CHAIN, 2),
    "MelWeightMatrix": Recipe(mel, FORMULA),
}
