"""The operators of ai.onnx.ml against onnxruntime. The conformance data covers few of them."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import oracle
from datum_files import decode, difference, read_outputs, write_inputs
from support.program import Program

TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
FEATURES = 3
MAPS = helper.make_sequence_type_proto(helper.make_map_type_proto(8, helper.make_tensor_type_proto(1, None)))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def agree(tmp_path):
    """Runs the nodes side by side on `x`, in both programs. Each node is (operator, attributes)."""

    def check(x, nodes, version=3, kind=None, domain="ai.onnx.ml"):
        kind = kind or helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        graph = helper.make_graph([], "g", [helper.make_value_info("x", kind)], [])
        for index, (op, attributes) in enumerate(nodes):
            names = [f"y{index}", f"z{index}"][: 1 + op.endswith("Classifier")]
            graph.node.append(helper.make_node(op, ["x"], names, domain=domain, **attributes))
            graph.output.extend(
                onnx.ValueInfoProto(name=name, type=MAPS if op == "ZipMap" else None) for name in names
            )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(domain, version)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        onnx.save(model, tmp_path / "model.onnx")
        write_inputs(tmp_path / "in", model, [x])
        Program(tmp_path)("run", "model.onnx", "--inputs", "in", "-o", "out", "--threads", "1")
        expected = oracle.session(tmp_path / "model.onnx", 1).run(None, {"x": x})
        makers = [node for node in nodes for _ in range(1 + node[0].endswith("Classifier"))]
        results = zip(makers, expected, read_outputs(tmp_path / "out", model), strict=True)
        assert [(fault, node) for node, want, got in results if (fault := difference(want, got, 1e-5))] == []

    return check


def table(rng, dtype=np.float32):
    """Small whole numbers, which often equal a threshold."""
    return rng.integers(-3, 4, (40, FEATURES)).astype(dtype)


def reals(rng, count, low=-1.0, high=1.0):
    return rng.uniform(low, high, count).tolist()


def labels(count, name):
    return {"classlabels_strings": ["c", "a", "b"]} if count == 3 else {name: [7, 5, 9, 2][:count]}


def trees(rng, prefix, targets, low=-1.0, modes=MODES):
    """Four full trees of depth 2, with ids that do not start at 0 and leaves that are not in order."""
    nodes, votes = [], []
    for tree, node in itertools.product([3, 1, 4, 9], [0, 1, 2, 6, 5, 4, 3]):
        mode = rng.choice(modes) if node < 3 else "LEAF"
        test = (mode, rng.integers(FEATURES), float(rng.integers(-2, 3)), rng.integers(2))
        nodes.append((tree, node, 2 * node + 1, 2 * node + 2, *test))
        votes += [
            (tree, node, target, rng.uniform(low, 0.25 if low == 0 else 1)) for target in targets if node > 2
        ]
    node_names = "treeids nodeids truenodeids falsenodeids modes featureids values missing_value_tracks_true"
    names = [f"nodes_{name}" for name in node_names.split()]
    names += [f"{prefix}_{name}" for name in ("treeids", "nodeids", "ids", "weights")]
    return dict(zip(names, [*zip(*nodes, strict=True), *zip(*votes, strict=True)], strict=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_tree_classifiers(agree, rng, dtype):
    nodes = []
    shapes = [(2, [0], 0), (2, [0], 1), (2, [1], 0), (3, [0, 1, 2], 3), (3, [0, 2], 0), (4, [0, 1, 2, 3], 0)]
    for transform, (classes, voted, bases), low in itertools.product(TRANSFORMS, shapes, [-1, 0]):
        attributes = trees(rng, "class", voted, low) | labels(classes, "classlabels_int64s")
        base = {"base_values": reals(rng, bases, -0.1, 0.1)} if bases else {}
        nodes.append(("TreeEnsembleClassifier", attributes | base | {"post_transform": transform}))
    agree(table(rng, dtype), nodes)


@pytest.mark.parametrize("version", [1, 3])
def test_tree_regressors_with_missing_values(agree, rng, version):
    nodes = []
    for transform, aggregate, count in itertools.product(
        TRANSFORMS, ["SUM", "AVERAGE", "MIN", "MAX"], [1, 3]
    ):
        options = {
            "post_transform": transform,
            "aggregate_function": aggregate,
            "base_values": reals(rng, count),
        }
        attributes = trees(rng, "target", range(count), modes=MODES[:5])
        nodes.append(("TreeEnsembleRegressor", attributes | options | {"n_targets": count}))
    probit = {"n_targets": 1, "post_transform": "PROBIT", "aggregate_function": "MAX"}
    nodes.append(("TreeEnsembleRegressor", trees(rng, "target", [0], 0, MODES[:5]) | probit))
    x = table(rng)
    agree(np.where(x == 3, np.float32("nan"), x), nodes, version)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tree_ensemble(agree, rng, dtype):
    nodes = []
    # onnxruntime mistakes the transforms 1 and 2 for each other.
    for transform, aggregate, count in itertools.product([0, 3], range(4), [1, 3]):
        modes = np.array([6, *rng.integers(6, size=4), 6], np.uint8)
        attributes = {
            "tree_roots": [0, 3],
            "nodes_modes": numpy_helper.from_array(modes),
            "nodes_featureids": rng.integers(FEATURES, size=6),
            "nodes_splits": numpy_helper.from_array(rng.integers(-2, 3, 6).astype(dtype)),
            "membership_values": numpy_helper.from_array(np.array([2, -1, 0, np.nan, 1, np.nan], dtype)),
            "nodes_truenodeids": [1, 0, 2, 4, 4, 6],
            "nodes_falsenodeids": [2, 1, 3, 5, 5, 7],
            "nodes_trueleafs": [0, 1, 1] * 2,
            "nodes_falseleafs": [0, 1, 1] * 2,
            "leaf_targetids": rng.integers(count, size=8),
            "leaf_weights": numpy_helper.from_array(rng.uniform(-1, 1, 8).astype(dtype)),
        }
        options = {"n_targets": count, "post_transform": transform, "aggregate_function": aggregate}
        nodes.append(("TreeEnsemble", attributes | options))
    agree(table(rng, dtype), nodes, 5)


def test_linear_models(agree, rng):
    nodes = []
    for transform, (vectors, classes) in itertools.product(TRANSFORMS, [(1, 0), (1, 2), (2, 2), (3, 3)]):
        model = {"coefficients": reals(rng, vectors * FEATURES), "intercepts": reals(rng, vectors)}
        model["post_transform"] = transform
        nodes.append(("LinearRegressor", model | {"targets": vectors}))
        nodes.append(("LinearClassifier", model | (labels(classes, "classlabels_ints") if classes else {})))
    agree(table(rng), nodes)
    agree(table(rng)[0], nodes)


def test_support_vector_machines(agree, rng):
    nodes = []
    for kind, transform, classes in itertools.product(
        ["LINEAR", "POLY", "RBF", "SIGMOID"], TRANSFORMS, [2, 3, 4]
    ):
        count, pairs = 2 * classes + 1, classes * (classes - 1) // 2
        kernel = {"kernel_type": kind, "kernel_params": [0.25, 0.5, 2.0]}
        kernel["support_vectors"] = reals(rng, count * FEATURES)
        regressor = {"n_supports": count, "coefficients": reals(rng, count), "rho": [0.25]}
        nodes.append(
            ("SVMRegressor", kernel | regressor | {"one_class": classes % 2, "post_transform": transform})
        )
        model = kernel | labels(classes, "classlabels_ints") | {"post_transform": transform}
        model |= {"vectors_per_class": [3] + [2] * (classes - 1), "rho": reals(rng, pairs)}
        model["coefficients"] = reals(rng, count * (classes - 1))
        nodes.append(("SVMClassifier", model))
        nodes.append(
            ("SVMClassifier", model | {"prob_a": reals(rng, pairs, -2, 0), "prob_b": reals(rng, pairs)})
        )
    linear = {"kernel_params": [0.0] * 3, "rho": [0.25]}
    nodes.append(
        ("SVMRegressor", linear | {"coefficients": reals(rng, FEATURES), "post_transform": "PROBIT"})
    )
    nodes.append(("SVMClassifier", linear | labels(3, "") | {"coefficients": reals(rng, 3 * FEATURES)}))
    agree(table(rng), nodes)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_preprocessing(agree, rng, dtype):
    nodes = [("Normalizer", {"norm": norm}) for norm in ("MAX", "L1", "L2")]
    nodes += [("Scaler", {"offset": reals(rng, n), "scale": reals(rng, n)}) for n in (1, FEATURES)]
    nodes += [("FeatureVectorizer", {"inputdimensions": [width]}) for width in (2, 3, 5)]
    if dtype != np.int32:
        nodes += [("OneHotEncoder", {"cats_int64s": [2, -1, 0]})]
    if dtype == np.float32:
        nodes += [("Binarizer", {"threshold": 1.0}), ("ZipMap", labels(3, ""))]
        nodes += [("Imputer", {"replaced_value_float": 2.0, "imputed_value_floats": reals(rng, FEATURES)})]
        nodes += [("LabelEncoder", {"keys_floats": [1.0, -2.0], "values_strings": ["one", "minus two"]})]
    if dtype == np.int64:
        nodes += [("Imputer", {"replaced_value_int64": -1, "imputed_value_int64s": [9]})]
        nodes += [
            ("CategoryMapper", {"cats_int64s": [1, 3], "cats_strings": ["a", "b"], "default_string": "?"})
        ]
    x = table(rng, dtype)
    x[0] = 0
    agree(x, nodes)
    agree(x[1], nodes)


def test_encoders_of_strings(agree):
    x = np.array([["b", "", "a"], ["c", "b", "d"]], object)
    mapper = ("CategoryMapper", {"cats_strings": ["a", "b", "a"], "cats_int64s": [4, 5, 6]})
    agree(x, [mapper, ("OneHotEncoder", {"cats_strings": ["d", "b"]})])
    agree(x, [("LabelEncoder", {"classes_strings": ["c", "b"], "default_int64": 9})], 1)
    agree(np.array([1, 2, 0, -1]), [("LabelEncoder", {"classes_strings": ["c", "b"]})], 1)
    agree(x, [("LabelEncoder", {"keys_strings": ["b", "c", "b"], "values_floats": [0.5, 1.5, 2.5]})], 2)


def test_maps(agree):
    def kind(key):
        return helper.make_map_type_proto(key, helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, None))

    forms = itertools.product(["TO_FLOAT", "TO_STRING", "TO_INT64"], ["DENSE", "SPARSE"])
    nodes = [("CastMap", {"cast_to": to, "map_form": form, "max_map": 6}) for to, form in forms]
    nodes.append(("DictVectorizer", {"int64_vocabulary": [4, 2, 1]}))
    agree({4: 2.75, 1: -1.5, 3: 8.0}, nodes, kind=kind(onnx.TensorProto.INT64))
    words = ("DictVectorizer", {"string_vocabulary": ["b", "z", "a"]})
    agree({"a": 1.0, "b": 2.0, "other": 3.0}, [words], kind=kind(onnx.TensorProto.STRING))


def test_tokenizer(agree):
    ways = [{"tokenexp": "[a-zé]+"}, {"tokenexp": "a|ab"}, {"separators": [" ", "[,;]+"]}, {"tokenexp": "#"}]
    settings = [way | {"mincharnum": least} for way in ways for least in (1, 2)]
    settings += [{"tokenexp": ".", "mincharnum": 1}, {"separators": [""], "mincharnum": 1}]
    nodes = [("Tokenizer", way | {"mark": mark, "pad_value": "-"}) for way in settings for mark in (0, 1)]
    agree(np.array([["ab é;,café  a", ""], [" x,ab", "A"]], object), nodes, 1, domain="com.microsoft")


def test_maps_pass_through_every_command(tmp_path):
    onnxhone = Program(tmp_path)
    for name, weight in (("a.onnxtxt", 2), ("b.onnxtxt", 3)):
        (tmp_path / name).write_text(f"""
            <ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 3]>
            g (map(int64, float) x) => (seq(map(string, float)) y, seq(map(int64, float)) fixed) {{
              row = ai.onnx.ml.DictVectorizer<int64_vocabulary = [100, 200]>(x)
              weights = Constant<value = float[2] {{1, {weight}}}>()
              scaled = Mul(row, weights)
              copy = Identity(scaled)
              y = ai.onnx.ml.ZipMap<classlabels_strings = ["p", "q"]>(copy)
              two = Constant<value = float[2] {{1, 2}}>()
              fixed = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 0]>(two)
            }}""")
    report = onnxhone.report("optimize", "a.onnxtxt", "-o", "a.onnx")
    assert report["verdict"] == "equal"
    assert "Identity" not in report["ops_after"]
    assert onnxhone.report("verify", "a.onnx", "b.onnxtxt", status=1)["verdict"] == "different"

    onnxhone("run", "a.onnx", "-o", "data")
    model = onnx.load(tmp_path / "a.onnx")
    x = decode((tmp_path / "data" / "input_0.pb").read_bytes(), model.graph.input[0].type)
    assert x
    assert set(x) <= {100, 200}
    assert read_outputs(tmp_path / "data", model) == [
        [{"p": x.get(100, 0), "q": 2 * x.get(200, 0)}],
        [{0: 2, 1: 1}],
    ]
