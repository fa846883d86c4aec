"""Records tensorflow.json.gz. Needs tensorflow-cpu 2, whose oneDNN kernels also run NCHW."""

import numpy as np
import tensorflow as tf
from archive import Case, draw, save
from google.protobuf import text_format
from tensorflow.python.framework import op_def_registry

CASES = {}
IMAGE = (2, 5, 6, 4)
SMALL = (2, 3, 4)
O = tf.raw_ops  # noqa: E741
v1 = tf.compat.v1


def without_defaults(graph):
    bare = v1.GraphDef()
    bare.CopyFrom(graph)
    for node in bare.node:
        for attribute in op_def_registry.get(node.op).attr:
            if attribute.HasField("default_value") and node.attr[attribute.name] == attribute.default_value:
                del node.attr[attribute.name]
    return bare


def add(name, build, *inputs, fixed_axes=(-1,), first_opset=11, truths=None):
    """The second spelling is text, without the attributes that have their default.

    `truths` has values for the bool placeholders that `build` makes, by name.
    """
    truths = truths or {}
    arrays = {f"x{i}": draw(*x) if isinstance(x, tuple) else x for i, x in enumerate(inputs)}
    with tf.Graph().as_default() as graph:
        results = build(*(v1.placeholder(x.dtype, x.shape, key) for key, x in arrays.items()))
        fetches = {f"y{i}": tf.identity(y, f"y{i}") for i, y in enumerate(tf.nest.flatten(results))}
        outputs = v1.Session().run(fetches, {f"{key}:0": x for key, x in (arrays | truths).items()})
    frozen = v1.graph_util.extract_sub_graph(graph.as_graph_def(), list(fetches))
    files, text = {"graph.pb": frozen.SerializeToString()}, {"graph.pbtxt": str(without_defaults(frozen))}
    flags = [f"--input={key}={str(value).lower()}" for key, value in truths.items()]
    CASES[name] = Case(
        files, arrays, outputs, f"TensorFlow {tf.__version__}", text, fixed_axes, first_opset, flags
    )


def constant(kind, shape, values):
    """With its values in the field that `values` names."""
    sizes = " ".join(f"dim {{ size: {size} }}" for size in shape)
    text = f"""node {{ name: "k" op: "Const" attr {{ key: "dtype" value {{ type: {kind} }} }}
        attr {{ key: "value" value {{ tensor {{ dtype: {kind}
        tensor_shape {{ {sizes} }} {values} }} }} }} }}"""
    return tf.import_graph_def(text_format.Parse(text, v1.GraphDef()), return_elements=["k:0"])[0]


def sources():
    kinds = (
        "float32",
        "float64",
        "float16",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "int8",
        "int16",
        "int32",
        "int64",
        "bool",
    )
    add(
        "tensor_content", lambda: [tf.constant(np.arange(-3, 3).reshape(2, 3).astype(kind)) for kind in kinds]
    )
    lists = {
        "FLOAT": "float_val: [1.5, -2]",
        "DOUBLE": "double_val: 0.1",
        "INT8": "int_val: [-128, 5]",
        "UINT8": "int_val: 255",
        "INT16": "int_val: -300",
        "UINT16": "int_val: [1, 65535]",
        "INT32": "",
        "INT64": "int64_val: [1, -9007199254740993]",
        "UINT32": "uint32_val: 4294967295",
        "UINT64": "uint64_val: 18446744073709551615",
        "BOOL": "bool_val: [false, true]",
        "HALF": "half_val: [15360, 49152]",
    }
    add("short_lists", lambda: [constant(f"DT_{kind}", (2, 2), values) for kind, values in lists.items()])
    add(
        "bfloat16",
        lambda: tf.cast(constant("DT_BFLOAT16", (3,), "half_val: [16256, 49216]"), tf.float32),
        first_opset=13,
    )

    def copies(x):
        with tf.control_dependencies([tf.no_op(), tf.debugging.Assert(True, [x])]):
            return tf.stop_gradient(x), tf.debugging.check_numerics(x, "bad"), tf.identity_n([x, -x])[1]

    add("copies_and_control_inputs", copies, SMALL)
    add(
        "sizes",
        lambda x: [O.Shape(input=x), O.Shape(input=x, out_type=tf.int64), O.Size(input=x), O.Rank(input=x)],
        SMALL,
    )
    add(
        "from_sizes",
        lambda x: [
            tf.fill(O.Shape(input=x), 2.0),
            O.ZerosLike(x=x),
            O.OnesLike(x=x),
            tf.range(1, O.Size(input=x), 5),
        ],
        SMALL,
    )

    def learning_phase(x):
        v1.disable_control_flow_v2()
        is_training = v1.placeholder_with_default(False, (), "keras_learning_phase")
        return v1.cond(is_training, lambda: x * tf.random.uniform(SMALL), lambda: x + 1)

    add("learning_phase", learning_phase, SMALL)


def windows():
    def convolution(
        name, shape=(3, 2, 4, 3), op=O.Conv2D, size=IMAGE, strides=(1, 1, 1, 1), padding="VALID", **fields
    ):
        fixed = (1,) if fields.get("data_format") == "NCHW" else (-1,)
        add(
            name,
            lambda x: op(input=x, filter=draw(*shape), strides=strides, padding=padding, **fields),
            size,
            fixed_axes=fixed,
        )

    convolution("conv_valid", strides=[1, 2, 1, 1])
    convolution("conv_same_odd_cell_last", (2, 3, 4, 3), strides=[1, 2, 2, 1], padding="SAME")
    convolution("conv_same_dilated", padding="SAME", dilations=[1, 2, 3, 1])
    convolution("conv_same_small_kernel", (1, 1, 4, 2), strides=[1, 3, 3, 1], padding="SAME")
    convolution("conv_same_with_gaps", (2, 2, 4, 1), size=(1, 10, 6, 4), strides=[1, 5, 5, 1], padding="SAME")
    convolution("conv_explicit", padding="EXPLICIT", explicit_paddings=[0, 0, 1, 2, 3, 0, 0, 0])
    convolution("conv_nchw", size=(2, 4, 5, 6), strides=[1, 1, 2, 1], padding="SAME", data_format="NCHW")
    convolution("conv_groups", (3, 3, 2, 4))
    convolution("conv_3d", (2, 2, 2, 2, 3), O.Conv3D, (1, 3, 4, 3, 2), [1, 1, 2, 1, 1], "SAME")
    convolution("depthwise", (3, 3, 4, 2), O.DepthwiseConv2dNative, strides=[1, 2, 2, 1], padding="SAME")
    for name, op in (("conv", O.Conv2D), ("depthwise", O.DepthwiseConv2dNative)):

        def through_batch(x, op=op):
            blocks = tf.space_to_batch(x, [2, 3], [[2, 3], [3, 3]])
            y = op(input=blocks, filter=draw(3, 3, 4, 2), strides=[1] * 4, padding="VALID")
            return tf.batch_to_space(y, [2, 3], [[0, 1], [0, 0]])

        add(f"{name}_dilated_through_batch", through_batch, IMAGE)
    for padding, sizes in (("SAME", (1, 6, 5, 2)), ("VALID", (1, 8, 7, 2))):
        fields = {
            "input_sizes": sizes,
            "filter": draw(3, 3, 2, 4),
            "strides": [1, 2, 2, 1],
            "padding": padding,
        }
        add(
            f"conv_transposed_{padding}",
            lambda x, f=fields: O.Conv2DBackpropInput(out_backprop=x, **f),
            (1, 3, 3, 4),
            fixed_axes=None,
        )
    for padding in ("SAME", "VALID"):
        fields = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 2, 1], "padding": padding}
        add(f"pools_{padding}", lambda x, f=fields: [O.AvgPool(value=x, **f), O.MaxPool(input=x, **f)], IMAGE)
    fields = {"ksize": [1, 1, 2, 3], "strides": [1, 1, 2, 2], "padding": "SAME", "data_format": "NCHW"}
    add(
        "pools_nchw",
        lambda x: [O.AvgPool(value=x, **fields), O.MaxPool(input=x, **fields)],
        (2, 4, 5, 6),
        fixed_axes=(1,),
    )


def normalizations():
    def batch_norm(name, op, statistics=4, **fields):
        weights = {
            "scale": draw(4),
            "offset": draw(4),
            "mean": draw(statistics),
            "variance": draw(statistics, low=0.01, high=0.1),
        }
        add(name, lambda x: op(x=x, **weights, **fields)[0], (2, 4, 2, 4), fixed_axes=(1, 3))

    batch_norm("batch_norm", O.FusedBatchNorm, is_training=False)
    batch_norm("batch_norm_nchw", O.FusedBatchNormV3, is_training=False, epsilon=0.5, data_format="NCHW")
    batch_norm("batch_norm_trains_by_default", O.FusedBatchNormV3, 0)
    add(
        "lrn",
        lambda x: [O.LRN(input=x), O.LRN(input=x, depth_radius=1, alpha=0.3, beta=0.75, bias=2)],
        (1, 2, 2, 7),
    )
    add("softmax", lambda x: [O.Softmax(logits=x), O.LogSoftmax(logits=x)], SMALL)
    add(
        "bias_add",
        lambda x: [tf.nn.bias_add(x, draw(3), form) for form in ("NHWC", "NCHW")],
        (2, 3, 3, 3),
        fixed_axes=(1, 3),
    )


def arithmetic():
    def each(names, *operands):
        return [
            getattr(O, name)(
                **dict(zip([a.name for a in op_def_registry.get(name).input_arg], operands, strict=True))
            )
            for name in names.split()
        ]

    unary = "Abs Neg Sign Floor Ceil Round Exp Square Sin Cos Erf Erfc "
    unary += "Tanh Sigmoid Relu Relu6 LeakyRelu Elu Selu Softplus Softsign"
    add("unary", lambda x: each(unary, x * 4), (2, 4))
    add("roots", lambda x: each("Log Sqrt Rsqrt Reciprocal", x) + each("Pow", x, x), draw(2, 4, low=0.25))
    binary = "Add AddV2 Sub Mul RealDiv FloorDiv FloorMod Maximum Minimum SquaredDifference"
    comparisons = "Equal NotEqual Greater Less GreaterEqual LessEqual"
    add(
        "binary",
        lambda x, y: each(f"{binary} {comparisons}", x, y),
        np.round(draw(3, 4) * 2),
        np.float32([-2, 1, 3, -0.5]),
    )
    whole = np.int32([[-7, 7, 6, -1], [5, -5, 0, 9]]), np.int32([2, -2, 3, 4])
    add("integers", lambda x, y: each("Add Mul Div FloorDiv FloorMod Maximum", x, y), *whole, first_opset=12)
    add("doubles", lambda x: each("Relu", x) + each("Add Mul", x, x), draw(2, 4).astype(np.float64))
    add("logic", lambda x: each("LogicalAnd LogicalOr", x > 0, ~(x > 1)), SMALL)
    add("select", lambda x, c: [v1.where(c > 0, x, -x), tf.where(c > 0, x, -x)], (3, 3), (3,))
    add(
        "others",
        lambda x: [
            tf.add_n([x, x, -x * x]),
            O.ClipByValue(t=x, clip_value_min=-1.0, clip_value_max=0.5),
            tf.cast(x, tf.int32),
        ],
        SMALL,
    )
    flags = [(a, b) for a in (False, True) for b in (False, True)]
    add(
        "matmul",
        lambda x, y: [O.MatMul(a=x, b=y, transpose_a=a, transpose_b=b) for a, b in flags],
        (3, 3),
        (3, 3),
    )
    add(
        "batch_matmul",
        lambda x: [O.BatchMatMulV2(x=x, y=x, adj_x=True), O.BatchMatMul(x=x, y=x, adj_y=True)],
        SMALL,
    )
    add("einsum", lambda x: O.Einsum(inputs=[x, x], equation="abc,adc->abd"), SMALL, first_opset=12)
    reductions = (O.Mean, O.Sum, O.Prod, O.Max, O.Min)
    add(
        "reductions",
        lambda x: [op(input=x, axis=[1, -1], keep_dims=k) for op in reductions for k in (False, True)],
        SMALL,
    )
    add("reduce_nothing", lambda x: O.Sum(input=x, axis=np.int32([])), SMALL)
    add("any_and_all", lambda x: [O.Any(input=x > 1, axis=1), O.All(input=x > -1, axis=1)], SMALL)
    add("rankings", lambda x: [tf.argmax(x, 1), tf.argmin(x, -1, tf.int32), *tf.math.top_k(x, 2)], SMALL)


def movement():
    add(
        "concat",
        lambda x: [O.Concat(concat_dim=1, values=[x, -x, x]), O.ConcatV2(values=[x, -x], axis=-1)],
        SMALL,
    )
    add(
        "squeeze",
        lambda x: [O.Squeeze(input=x, axis=[1, 2]), O.Squeeze(input=x)],
        (2, 1, 1, 3, 1),
        fixed_axes=None,
    )
    add("reshape", lambda x: [tf.reshape(x, [-1, 2]), tf.reshape(x, [O.Shape(input=x)[0], 1, -1])], SMALL)
    add("reshape_to_nothing", lambda x: tf.reshape(x[:, :0], [0, 7]), SMALL, first_opset=14)
    add(
        "axes",
        lambda x: [
            tf.expand_dims(x, -1),
            tf.transpose(x, [2, 0, 1]),
            tf.stack([x, -x], 2),
            tf.reverse(x, [0, 2]),
        ],
        SMALL,
    )
    add("repeats", lambda x: [tf.tile(x, [1, 2, 1]), tf.broadcast_to(x, [2, 2, 3, 4])], SMALL)
    pads = [[0, 1], [1, 0], [1, 1]]
    add(
        "pads",
        lambda x: [
            tf.pad(x, pads),
            tf.pad(x, pads, constant_values=3),
            tf.pad(x, pads, "REFLECT"),
            tf.pad(x, pads, "SYMMETRIC"),
        ],
        SMALL,
    )
    add(
        "strided_slices",
        lambda x: [
            x[1],
            x[:, -1],
            x[..., 1:3],
            x[None, :, 1:, None, ::2],
            x[-1, ..., None, 0],
            x[:, ::-1],
            x[:, 2:0:-1, -2::-2],
            x[:, -9::-1],
        ],
        SMALL,
    )
    add(
        "computed_bounds",
        lambda x, i: [x[i[0] :, i[1]], x[..., i[0] :: -1], tf.slice(x, [0, i[0], 0], [-1, 1, i[0]])],
        SMALL,
        np.int32([1, -1]),
    )
    add("slice", lambda x: tf.slice(x, [1, 0, 1], [-1, 2, 2]), SMALL)
    add("splits", lambda x: [tf.split(x, 2, 2), tf.split(x, [1, -1, 1], 1), tf.unstack(x, axis=0)], SMALL)
    add(
        "gathers",
        lambda x: [
            tf.gather(x, [[2, 0]], axis=1),
            O.Gather(params=x, indices=1),
            tf.gather_nd(x, [[1, 2], [0, 0]]),
        ],
        SMALL,
    )


def images():
    for name, op in (("bilinear", O.ResizeBilinear), ("nearest", O.ResizeNearestNeighbor)):
        for mode in ("", "align_corners", "half_pixel_centers"):
            fields = {mode: True} if mode else {}
            add(
                f"resize_{name}_{mode or 'asymmetric'}",
                lambda x, op=op, f=fields: [op(images=x, size=s, **f) for s in ([6, 8], [5, 3], [2, 7])],
                (1, 3, 4, 1),
            )
    for name, size, new, centres in (("asymmetric", 14, 46, False), ("half_pixel", 38, 41, True)):
        fields = {"size": [1, new], "half_pixel_centers": centres}
        add(
            f"nearest_tie_{name}", lambda x, f=fields: O.ResizeNearestNeighbor(images=x, **f), (1, 1, size, 1)
        )
    add("depth_and_space", lambda x: [tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x, 2)], (1, 2, 4, 8))
    add(
        "batch_and_space",
        lambda x: [tf.space_to_batch(x, [2, 3], [[1, 0], [2, 1]]), tf.batch_to_space(x, [2], [[1, 2]])],
        (2, 3, 3, 2),
    )


def pools_by_inputs():
    def pools(x):
        fields = {"input": x, "ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1]}
        return [O.MaxPoolV2(**fields, padding=padding) for padding in ("SAME", "VALID")]

    add("max_pool_v2", pools, IMAGE)


def branches():
    v1.disable_control_flow_v2()

    def phase_train(x):
        phase, weights = v1.placeholder(tf.bool, None, "phase_train"), (draw(4), draw(4))
        statistics = {"mean": draw(4), "variance": draw(4, low=0.1), "is_training": False}
        y = v1.cond(
            phase,
            lambda: v1.nn.fused_batch_norm(x, *weights)[0],
            lambda: v1.nn.fused_batch_norm(x, *weights, **statistics)[0],
        )
        return v1.cond(
            phase,
            lambda: v1.cond(phase, lambda: y + 1, lambda: y + 2),
            lambda: v1.cond(phase, lambda: y + 3, lambda: y + 4),
        )

    for value in (False, True):
        add(f"phase_train_{value}", phase_train, (2, 2, 3, 4), truths={"phase_train": value})


if __name__ == "__main__":
    for family in (sources, windows, normalizations, arithmetic, movement, images, pools_by_inputs, branches):
        family()
    save("tensorflow", CASES)
