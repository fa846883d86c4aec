"""Each importer against what independent readers made of small models. onnxruntime runs our result."""

import numpy as np
import onnx
import pytest

import oracle
from importers.sources import RECORDED, write


def shape_flags(case, is_open):
    for name, x in case.inputs.items():
        fixed = [axis % x.ndim for axis in case.fixed_axes] if is_open and x.ndim > 1 else range(x.ndim)
        yield f"--input-shape={name}:" + ",".join(
            str(size) if axis in fixed else "?" for axis, size in enumerate(x.shape)
        )


def check(onnxhone, case, files, *flags):
    report = onnxhone.report("import", *write(files), "-o", "out.onnx", *case.flags, *flags)
    assert report["repairs"] == []
    model = onnx.load("out.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} <= {""}
    assert [value.name for value in model.graph.input] == list(case.inputs)
    names = [value.name for value in model.graph.output]
    assert sorted(names) == sorted(case.outputs)
    for name, got in zip(names, oracle.session("out.onnx", 1).run(None, case.inputs), strict=True):
        want = case.outputs[name]
        assert (got.dtype, got.shape) == (want.dtype, want.shape), name
        if want.dtype.kind != "f":
            np.testing.assert_array_equal(got, want, name)
            continue
        # The least float stands for a window with nothing in it.
        scale = np.abs(want[np.abs(want.astype(np.float64)) < 1e30]).max(initial=0)
        np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-5 * scale, err_msg=name)
    return model


@pytest.mark.parametrize("name", RECORDED)
def test_optimized(onnxhone, name):
    case = RECORDED[name]
    check(onnxhone, case, case.files, *(shape_flags(case, False) if name.startswith("mxnet") else ()))


@pytest.mark.parametrize("name", RECORDED)
def test_direct_translation_of_another_spelling_at_the_first_opset(onnxhone, name):
    case = RECORDED[name]
    flags = ["--no-optimize", f"--opset={case.first_opset}", *shape_flags(case, False)]
    assert (
        check(onnxhone, case, case.other_files or case.files, *flags).opset_import[0].version
        == case.first_opset
    )


@pytest.mark.parametrize("name", [name for name, case in RECORDED.items() if case.fixed_axes and case.inputs])
def test_open_sizes_at_a_late_opset(onnxhone, name):
    case = RECORDED[name]
    check(onnxhone, case, case.files, "--opset=21", "--no-verify", *shape_flags(case, True))


@pytest.mark.parametrize("kind", ["conv", "depthwise"])
def test_dilation_through_the_batch_becomes_one_convolution(onnxhone, kind):
    case = RECORDED[f"tensorflow/{kind}_dilated_through_batch"]
    model = check(onnxhone, case, case.files)
    assert oracle.op_counts(model) == {"Conv": 1, "Transpose": 2}
    assert onnx.helper.get_node_attr_value(model.graph.node[1], "dilations") == [2, 3]
