import pytest

from onnxhone.testing import assert_equivalent, assert_optimizes_to
from python.models import chain, cluttered


def test_assert_equivalent():
    assert assert_equivalent(chain("Tanh"), chain("Tanh")).verdict == "equal"
    with pytest.raises(AssertionError, match=r"first at the value 'b' \(Tanh\)"):
        assert_equivalent(chain("Tanh"), chain("Sigmoid"))
    with pytest.raises(AssertionError, match="could not be compared"):
        assert_equivalent(chain("Tanh"), chain("Tanh"), scale_limits=1e-15)


def test_assert_optimizes_to():
    assert assert_optimizes_to(cluttered(), {"Transpose": 0, "Relu": 1}).verdict == "equal"
    with pytest.raises(AssertionError, match="has 2 Transpose, not 0\n"):
        assert_optimizes_to(cluttered(), {"Transpose": 0, "Relu": 1}, only=["cleanup"])
    with pytest.raises(AssertionError, match="could not be compared"):
        assert_optimizes_to(cluttered(), {}, scale_limits=1e-15)
