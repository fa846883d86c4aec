import subprocess
import sys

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


def test_a_misspelled_operator_cannot_pass():
    with pytest.raises(ValueError, match="'Tranpose'"):
        assert_optimizes_to(cluttered(), {"Softmax": 0, "Tranpose": 0})


def test_it_needs_no_import_of_its_own():
    script = "import onnxhone; print(onnxhone.testing.__name__, onnxhone.backend.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"onnxhone.testing onnxhone.backend\n"
