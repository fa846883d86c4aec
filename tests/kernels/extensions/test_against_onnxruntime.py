"""ONNX has no test data for these operators, and onnxruntime defines what they mean."""

import itertools

import numpy as np
import onnx
import onnx.parser
import pytest

import oracle
from support.program import Program

FLOATS = """
float[2,3,5,6] image, float[2,3,5,6] other, float[4,3,3,3] kernel, float[3,1,3,3] depthwise,
float[2,3,6] x, float[2,3,6] skip, float[3,6] shared, float[6] gamma, float[6] beta, float[6] bias,
float[3,3] square, float[3] row, float[4] four, float[3,3,3,3] cube, float[3,3,3,3] tesseract,
float[4,6] words, float[5,6] places, float[4,6] segments"""
# These are drawn from 0 to 3.
IDS = "int32[2,3] ids, int32[2,3] kinds, int32[2,3] mask, int32[1,3] positions"
CONSTANTS = "int64[2] starts = {1, -4}, int64[2] ends = {9, -1}, int64[2] axes = {3, 1}"

CONV_ACTIVATIONS = [
    *(f'activation = "{name}"' for name in ("Relu", "Tanh", "Sigmoid")),
    'activation = "LeakyRelu", activation_params = [0.3]',
    'activation = "Clip", activation_params = [-0.5, 2.0]',
    'activation = "HardSigmoid", activation_params = [0.1, 0.4]',
]
GEMM_ACTIVATIONS = [
    *(f'"{name}"' for name in ("Relu", "Tanh", "Sigmoid", "Softplus", "Softsign")),
    *(f'"{name}", activation_alpha = 0.3' for name in ("LeakyRelu", "Elu", "ThresholdedRelu")),
    *(
        f'"{name}", activation_alpha = 0.3, activation_beta = 0.6'
        for name in ("HardSigmoid", "ScaledTanh", "ParametricSoftplus")
    ),
    '"Selu", activation_alpha = 0.3, activation_gamma = 0.6',
]

# In each node, a $ stands for a result to compare.
EXPERIMENTAL = [
    "$ = Affine<alpha = 0.3, beta = 2.0>(x)",
    "$ = Scale<scale = 0.3>(x)",
    "$ = ThresholdedRelu<alpha = 0.3>(x)",
    "$ = ScaledTanh<alpha = 0.3, beta = 2.0>(x)",
    "$ = ParametricSoftplus<alpha = 0.3, beta = 2.0>(x)",
    "$ = ImageScaler<scale = 0.3, bias = [1.0, 2.0, 3.0]>(image)",
    "$ = Crop<border = [1, 2, 3, 0]>(image)",
    "$ = Crop<border = [1, 2, 0, 0], scale = [2, 4]>(image)",
    "$ = DynamicSlice(image, starts, ends)",
    "$ = DynamicSlice(image, starts, ends, axes)",
    "$ = MeanVarianceNormalization(image)",
    "$ = MeanVarianceNormalization<across_channels = 1>(image)",
    "$ = MeanVarianceNormalization<normalize_variance = 0>(image)",
]
GELUS = [
    "$ = com.microsoft.Gelu(x)",
    "$ = com.microsoft.BiasGelu(x, bias)",
    "$ = com.microsoft.FastGelu(x)",
    "$ = com.microsoft.FastGelu(x, bias)",
    "$ = com.microsoft.QuickGelu(x)",
    "$ = com.microsoft.QuickGelu<alpha = 0.7>(x)",
]
PRODUCTS = [
    '$ = com.microsoft.CDist<metric = "sqeuclidean">(shared, words)',
    '$ = com.microsoft.CDist<metric = "euclidean">(shared, words)',
    '$ = com.microsoft.FusedConv<auto_pad = "SAME_LOWER", strides = [2, 2]>(image, kernel, four)',
    '$ = com.microsoft.FusedConv<activation = "Relu", dilations = [2, 1]>(image, kernel)',
    *(
        f"$ = com.microsoft.FusedConv<{activation}, group = 3, pads = [1, 1, 1, 1]>"
        "(image, depthwise, row, other)"
        for activation in CONV_ACTIVATIONS
    ),
    '$ = com.microsoft.FusedGemm<activation = "Relu", transB = 1>(shared, words)',
    *(
        f"$ = com.microsoft.FusedGemm<activation = {activation}, alpha = 0.7, beta = 0.4, transA = 1>"
        "(square, shared, bias)"
        for activation in GEMM_ACTIVATIONS
    ),
    "$ = com.microsoft.FusedMatMul<transB = 1, alpha = 0.3>(x, words)",
    "$ = com.microsoft.FusedMatMul<transA = 1>(row, x)",
    "$ = com.microsoft.FusedMatMul<transA = 1>(x, square)",
    *(
        f"$ = com.microsoft.FusedMatMul<transA = {a}, transB = {b}, transBatchA = {c}, transBatchB = {d}>"
        "(cube, tesseract)"
        for a, b, c, d in itertools.product((0, 1), repeat=4)
    ),
]
NORMALIZATIONS = [
    "$, $, $ = LayerNormalization(x, gamma, beta)",
    "$ = LayerNormalization<axis = 1, epsilon = 0.1>(x, shared)",
    "$ = SimplifiedLayerNormalization<epsilon = 0.1>(x, gamma)",
    "$, $ = SimplifiedLayerNormalization<axis = 1>(x, shared)",
    "$ = com.microsoft.SkipLayerNormalization(x, shared, gamma)",
    '$, "", "", $ = com.microsoft.SkipLayerNormalization<epsilon = 0.1>(x, skip, gamma, beta, bias)',
    "$ = com.microsoft.SkipSimplifiedLayerNormalization(x, skip, gamma)",
    '$, "", "", $ = com.microsoft.SkipSimplifiedLayerNormalization<epsilon = 0.1>(x, skip, gamma, bias)',
    '$, $ = com.microsoft.EmbedLayerNormalization(ids, "", words, places, "", gamma, beta)',
    "$, $, $ = com.microsoft.EmbedLayerNormalization<epsilon = 0.1>"
    "(ids, kinds, words, places, segments, gamma, beta, mask, positions)",
]


def model_of(nodes):
    first, *rest = "\n".join(nodes).split("$")
    body = first + "".join(f"y{i}{text}" for i, text in enumerate(rest))
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 8, "com.microsoft" : 1]>'
        f"g ({FLOATS}, {IDS}) => () <{CONSTANTS}> {{ {body} }}"
    )
    model.graph.output.extend(onnx.ValueInfoProto(name=f"y{i}") for i in range(len(rest)))
    return model


@pytest.mark.parametrize(
    "nodes",
    [EXPERIMENTAL, GELUS, PRODUCTS, NORMALIZATIONS],
    ids=["experimental", "gelus", "products", "normalizations"],
)
@pytest.mark.parametrize("precision", ["model", "float64"])
def test_results_agree(tmp_path, nodes, precision):
    model = model_of(nodes)
    onnx.save(model, tmp_path / "model.onnx")
    rng = np.random.default_rng(0)
    feeds = {value.name: oracle.random_tensor(value, {}, rng) for value in model.graph.input}
    np.savez(tmp_path / "in.npz", **feeds)
    Program(tmp_path)("run", "model.onnx", "--inputs", "in.npz", "-o", "out.npz", "--precision", precision)

    expected = oracle.session(tmp_path / "model.onnx", threads=1).run(None, feeds)
    results = [(node, name) for node in model.graph.node for name in node.output if name]
    with np.load(tmp_path / "out.npz") as actual:
        for (node, name), want in zip(results, expected, strict=True):
            widened = want.astype(np.float64) if precision == "float64" and want.dtype.kind == "f" else want
            assert oracle.difference(widened, actual[name], 2e-6) is None, onnx.printer.to_text(node)
