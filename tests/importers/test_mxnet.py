"""What MXNet 1.9 does not write: older files, and symbols that we refuse."""

import numpy as np
import onnx
import pytest

from importers.sources import OUT, RECORDED, params, ports, run, symbol, write

FILTER = {"kernel": "(1, 1)", "num_filter": "3", "no_bias": "True"}
ADAPTIVE, BILINEAR = "_contrib_AdaptiveAvgPooling2D", "_contrib_BilinearResize2D"
WEIGHT = {"arg:w": np.ones((3, 2, 1, 1), np.float32)}


@pytest.mark.parametrize("magic", [None, 0xF993FAC8, 0xF993FAC9, 0xF993FACA])
@pytest.mark.parametrize("kind", ["f4", "f8", "f2", "u1", "i4", "i1", "i8"])
def test_params_of_each_version_and_type(onnxhone, magic, kind):
    array = np.arange(6).reshape(2, 3).astype(kind)
    stored = params({"arg:unused": np.ones(3, np.int8), "aux:w": array}, magic)
    onnxhone("import", *symbol("identity", ["w"], stored), *OUT)
    np.testing.assert_array_equal(run()[0], array, strict=True)


@pytest.mark.parametrize("key", ["attrs", "attr", "param"])
def test_first_convolution_tells_the_shape(onnxhone, key):
    onnxhone("import", *symbol("Convolution", ["data", "w"], WEIGHT, key, **FILTER, lr_mult="2"), *OUT)
    assert ports("input") == {"data": ["batch", 2, "data_2", "data_3"]}


@pytest.mark.parametrize(
    ("op", "variables", "attributes", "cause"),
    [
        ("Convolution", "x v", FILTER, 'node "y" (Convolution): its weight "v" is missing'),
        (
            "Convolution",
            "x w",
            FILTER | {"num_filter": "4"},
            '"w" has the shape [3,2,1,1], but must have [4,2,1,1]',
        ),
        ("Convolution", "x w", FILTER | {"layout": "NHWC"}, '"layout" is "NHWC"'),
        ("Convolution", "x w", FILTER | {"stride": "(1, x)"}, '"stride" must be whole numbers'),
        ("Convolution", "x w", FILTER | {"shift": "1"}, 'cannot translate its attribute "shift"'),
        ("Pooling", "x", {"kernel": "(2, 2)", "pool_type": "lp"}, '"pool_type" is "lp"'),
        ("Dropout", "w", {"mode": "always"}, '"mode" is "always"'),
        ("relu", "x", {}, "--input-shape x:"),
        ("Crop", "w", {"h_w": "(9, 9)"}, "does not fit"),
        (ADAPTIVE, "w", {"output_size": "0"}, "0 windows"),
        (ADAPTIVE, "w", {"output_size": "1000000000"}, "1000000000 windows"),
        (ADAPTIVE, "w", {"output_size": "(2, 3, 4)"}, "3 values for 2 axes"),
        (BILINEAR, "w", {"scale_width": "2"}, "both scale_height and scale_width"),
        (BILINEAR, "w", {"scale_height": "0.5", "scale_width": "2"}, "the new size 0"),
        (BILINEAR, "w", {"scale_height": "nan", "scale_width": "2"}, "is not valid"),
        (BILINEAR, "w", {"height": "40000"}, "the new size 40000"),
    ],
)
def test_refused(onnxhone, op, variables, attributes, cause):
    assert cause in onnxhone.refusal("import", *symbol(op, variables.split(), WEIGHT, **attributes), *OUT)


def test_other_json(onnxhone):
    for text in ('{"a": 1}', '{"nodes": [3], "heads": []}', '{"nodes": [], "heads": [[0, 0]]}'):
        assert onnxhone.refusal("import", *write({"a.json": text}), *OUT).startswith("error: a.json: it ")


def test_label_is_no_input(onnxhone):
    files = write(RECORDED["mxnet/softmax_output_last"].files)
    assert onnxhone.report("import", *files, *OUT, "--input-shape", "x:2,3")["notes"] == []


def test_attributes_of_a_deconvolution(onnxhone):
    """MXNet's own kernel misplaces a dilated one that has strides."""
    fields = {"kernel": "(4, 4)", "stride": "(2, 2)", "pad": "(4, 4)", "dilate": "(3, 3)", "workspace": "256"}
    weights = {"w": np.ones((14, 2, 4, 4), np.float32), "b": np.ones(28, np.float32)}
    files = symbol(
        "Deconvolution", "xwb", weights, **fields, num_group="14", num_filter="28", no_bias="False"
    )
    onnxhone("import", *files, *OUT, "--input-shape", "x:1,14,3,3")
    [node] = onnx.load("out.onnx").graph.node
    attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    assert list(node.input) == ["x", "w", "b"]
    assert [attributes[name] for name in ("strides", "pads", "dilations", "group")] == [
        [2, 2],
        [4] * 4,
        [3, 3],
        14,
    ]


def test_rrelu_has_the_mean_slope(onnxhone):
    files = symbol("LeakyReLU", "x", {}, act_type="rrelu", lower_bound="0.25", upper_bound="0.75")
    onnxhone("import", *files, *OUT, "--input-shape", "x:2")
    np.testing.assert_array_equal(run(x=[-2, 2])[0], [-1, 2])


def test_adaptive_pool_needs_fixed_sizes_and_is_one_pool_if_it_can(onnxhone):
    command = ("import", *symbol(ADAPTIVE, "x", {}, output_size="6"), *OUT, "--no-optimize", "--input-shape")
    assert "needs a fixed size on axis 2" in onnxhone.refusal(*command, "x:1,2,?,?")
    assert onnxhone.report(*command, "x:?,2,13,60")["ops_after"] == {"AveragePool": 1}


@pytest.mark.parametrize("mode", ["size", "odd_scale", "to_even_up"])
def test_resized_shape_is_known(onnxhone, mode):
    files = symbol(BILINEAR, "x", {}, mode=mode, scale_height="1.25", scale_width="1")
    onnxhone("import", *files, *OUT, "--no-optimize", "--input-shape", "x:?,2,5,8")
    assert ports("output") == {"y": ["batch", 2, 6, 8]}
