"""Records mxnet.json.gz. Needs mxnet 1.9.1, and with it numpy<1.24. Set MXNET_MKLDNN_ENABLED=0."""

import json
import tempfile
from pathlib import Path

import mxnet as mx
import numpy as np
from archive import Case, draw, rng, save

CASES = {}
IMAGE = (2, 4, 5, 6)
S = mx.sym
x, z, w = S.var("x"), S.var("z"), S.var("w")


def in_old_form(text):
    """As MXNet wrote symbols in 2016: with "param", entries of two numbers, and no running statistics."""
    symbol = json.loads(text)
    for node in symbol["nodes"]:
        node["param"], node["attr"] = node.pop("attrs", {}), {"author": "anyone"}
        node["inputs"] = [entry[:2] for entry in node["inputs"][: 3 if node["op"] == "BatchNorm" else None]]
    return json.dumps(symbol)


def add(name, symbol, fixed_axes=(1,), first_opset=11, **inputs):
    inputs = {key: draw(*v) if isinstance(v, tuple) else v for key, v in (inputs or {"x": IMAGE}).items()}
    executor = symbol.simple_bind(mx.cpu(), "null", **{key: v.shape for key, v in inputs.items()})
    params = {}
    for kind, arrays in (("arg", executor.arg_dict), ("aux", executor.aux_dict)):
        for key, array in arrays.items():
            array[:] = (
                inputs[key] if key in inputs else draw(*array.shape, low=0.1 if key.endswith("var") else -2)
            )
            if key not in inputs and not key.endswith("label"):
                params[f"{kind}:{key}"] = array
    names = [output.removesuffix("_output") for output in symbol.list_outputs()]
    outputs = dict(zip(names, (y.asnumpy() for y in executor.forward()), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        mx.nd.save(f"{folder}/net.params", params)
        files = {"net-symbol.json": symbol.tojson(), "net.params": Path(folder, "net.params").read_bytes()}
    old = files | {"net-symbol.json": in_old_form(files["net-symbol.json"])}
    CASES[name] = Case(files, inputs, outputs, f"MXNet {mx.__version__}", old, fixed_axes, first_opset)


def products():
    add("convolution", S.Convolution(x, kernel=(3, 3), num_filter=3, workspace=512, cudnn_tune="off"))
    spelled = {"kernel": "[3,2]", "stride": "(2L, 1L)", "pad": "(1, 2,)", "dilate": "()", "no_bias": "1"}
    add("spellings", S.Convolution(x, num_filter=4, num_group=2, layout="None", **spelled))
    add("convolution_1d", S.Convolution(x, kernel="(3,)", stride="2", dilate=2, num_filter=2), x=(2, 3, 9))
    small = {"x": (1, 4, 3, 2)}
    add("deconvolution_has_no_bias", S.Deconvolution(x, kernel=(2, 2), stride=(2, 2), num_filter=2), **small)
    fields = {"kernel": (4, 4), "stride": (2, 2), "pad": (1, 2), "num_group": 2, "workspace": 9}
    add("deconvolution", S.Deconvolution(x, num_filter=6, no_bias="False", **fields), **small)
    add("deconvolution_dilated", S.Deconvolution(x, kernel=(2, 2), dilate=(3, 2), num_filter=1), **small)
    fields = {"kernel": (3, 3), "stride": (2, 2), "num_filter": 1}
    add("adj", S.Deconvolution(x, pad=(1, 0), adj=(1, 1), **fields), **small)
    add(
        "target_shape",
        S.Deconvolution(x, pad=(2, 2), adj=(1, 1), target_shape=(6, 3), **fields),
        None,
        **small,
    )
    add("fully_connected", S.FullyConnected(x, num_hidden=3))
    add("fully_connected_unflattened", S.FullyConnected(x, num_hidden=3, flatten=False, no_bias=True))


def pools():
    for kind in ("max", "avg", "sum"):
        for name, fields in {
            "valid": {"kernel": (2, 2), "stride": (2, 2)},
            "padded": {"kernel": (3, 4), "stride": (3, 2), "pad": (1, 2)},
            "full": {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1), "pooling_convention": "full"},
            "keeps_last_window": {
                "kernel": (2, 2),
                "stride": (3, 3),
                "pad": (1, 1),
                "pooling_convention": "full",
            },
            "global": {"kernel": (7, 7), "global_pool": True},
        }.items():
            add(f"{kind}_pool_{name}", S.Pooling(x, pool_type=kind, **fields))
    add("pads_past_the_kernel", S.Pooling(x, kernel=(3, 4), stride=(3, 2), pad=(7, 8)), x=(1, 1, 5, 6))
    fields = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1), "pooling_convention": "full"}
    add("padding_not_counted", S.Pooling(x, pool_type="avg", count_include_pad=False, **fields))
    add(
        "reductions",
        S.Group(
            [
                S.mean(x, axis=(2, 3), keepdims=True),
                S.sum(x),
                S.max(x, axis=1, exclude=True),
                S.min(x, axis=-1),
            ]
        ),
    )
    add("upsampling", S.UpSampling(x, scale=2, sample_type="nearest"), x=(1, 2, 2, 3))
    add(
        "upsampling_bilinear",
        S.UpSampling(x, w, scale=3, sample_type="bilinear", num_filter=2, num_args=2),
        x=(1, 2, 2, 3),
    )


def normalizations():
    add("gamma_is_fixed", S.BatchNorm(x))
    add("batch_norm", S.BatchNorm(x, fix_gamma=False, eps=0.5, momentum=0.5))
    add("batch_norm_last_axis", S.BatchNorm(x, fix_gamma=False, axis=-1))
    add("instance_norm", S.InstanceNorm(x))
    add("layer_norm", S.LayerNorm(x, axis=1))
    add("lrn", S.LRN(x, nsize=3, alpha=0.5))
    for mode in ("instance", "channel", "spatial"):
        add(f"l2_{mode}", S.L2Normalization(x, mode=mode, eps=2))
    small = {"x": (2, 3, 2, 2)}
    add(
        "softmax",
        S.Group([S.softmax(x), S.softmax(x, axis=1, temperature=2), S.log_softmax(x, axis=2)]),
        **small,
    )
    for name, fields in {
        "all_axes": {},
        "multi_output": {"multi_output": True},
        "last": {"preserve_shape": True},
    }.items():
        add(f"softmax_output_{name}", S.SoftmaxOutput(x, **fields), **small)
    add(
        "softmax_activation",
        S.Group([S.SoftmaxActivation(x), S.SoftmaxActivation(x, mode="channel")]),
        **small,
    )


def elementwise():
    small = (2, 3, 1, 2)
    kinds = ("relu", "sigmoid", "tanh", "softrelu", "softsign")
    add("activations", S.Group([S.Activation(x, act_type=kind) for kind in kinds]), x=small)
    kinds = ("prelu", "elu", "selu", "gelu")
    add("leaky_relus", S.Group([S.LeakyReLU(x), *(S.LeakyReLU(x, act_type=kind) for kind in kinds)]), x=small)
    functions = (
        S.relu,
        S.sigmoid,
        S.hard_sigmoid,
        S.tanh,
        S.abs,
        S.negative,
        S.floor,
        S.ceil,
        S.exp,
        S.erf,
        S.square,
    )
    copies = (S.identity, S.BlockGrad, S.Dropout, S.LinearRegressionOutput, S.LogisticRegressionOutput)
    add("functions", S.Group([function(x) for function in (*functions, *copies)]), x=small)
    positive = draw(*small, low=0.25)
    add("roots", S.Group([S.log(x), S.sqrt(x), S.rsqrt(x), x**1.5, 2 / x]), x=positive)
    add(
        "scalars",
        S.Group(
            [x + 1, x - 2, 3 - x, x * 0.5, x / 4, S.maximum(x, 0.5), S.minimum(x, 0.5), S.clip(x, -1, 0.5)]
        ),
        x=small,
    )
    add(
        "binary",
        S.Group([x + z, x - z, x * z, x / z, S.maximum(x, z), S.add_n(x, z, x)]),
        x=small,
        z=positive,
    )
    add("broadcast", S.Group([S.broadcast_mul(x, z), S.broadcast_add(x, z)]), x=small, z=(1, 3, 1, 1))
    add("cast", S.Group([S.Cast(x, dtype="int32"), S.Cast(x, dtype="float16")]), x=small)


def movement():
    small = {"x": (2, 4, 3, 2)}
    codes = [(0, -1), (4, 0, -1), (0, -2), (-3, -2), (0, -4, 2, -1, -2), (-4, -1, 2, -3, 0)]
    add("reshape_codes", S.Group([S.Reshape(x, shape=shape) for shape in codes]), **small)
    add("reshape_reversed", S.Reshape(x, shape=(-1, 0), reverse=True), **small)
    add("reshape_target_shape", S.Reshape(x, target_shape=(0, 0, 2), keep_highest=True), **small)
    axes = [
        S.Flatten(x),
        S.transpose(x),
        S.transpose(x, axes=(0, 2, 3, 1)),
        S.SwapAxis(x, dim1=1, dim2=3),
        S.expand_dims(x, axis=-1),
    ]
    add("axes", S.Group(axes), **small)
    add("squeeze", S.Group([S.squeeze(x), S.squeeze(x, axis=2)]), None, x=(2, 1, 1, 3))
    add("concat", S.Group([S.Concat(x, x), S.Concat(x, x, dim=3)]), **small)
    add(
        "split",
        S.Group([S.split(x, num_outputs=2), S.split(x, num_outputs=2, axis=3, squeeze_axis=True)[1]]),
        **small,
    )
    slices = [
        S.slice(x, begin=(None, 1), end=(None, -1)),
        S.slice(x, begin=(0, 3, None), end=(1, 0, None), step=(1, -2, -1)),
    ]
    add("slices", S.Group([*slices, S.slice_axis(x, axis=2, begin=1, end=None)]), **small)
    crops = [
        S.slice_like(x, z, axes=(2, 3)),
        S.Crop(x, z, offset=(1, 2)),
        S.Crop(x, h_w=(2, 3), center_crop=True),
    ]
    add("crops", S.Group(crops), x=IMAGE, z=(1, 1, 3, 2))
    pads = [
        S.Pad(x, mode=mode, pad_width=(0, 0, 0, 0, 1, 2, 0, 1), constant_value=3)
        for mode in ("constant", "edge", "reflect")
    ]
    add("pads", S.Group(pads), x=(1, 2, 3, 2))


def detection():
    features = {"x": (1, 1, 2, 3)}
    add("multibox_prior", S.contrib.MultiBoxPrior(x, sizes=(0.3, 0.5), ratios=(2, 1, 0.5)), **features)
    add(
        "multibox_prior_steps",
        S.contrib.MultiBoxPrior(x, clip=True, steps=(0.3, 0.2), offsets=(0.25, 0.75)),
        **features,
    )

    def head(name, classes=3, **fields):
        low = rng.uniform(-0.1, 0.6, (1, 12, 2))
        anchors = np.float32(np.dstack([low, low + rng.uniform(0.3, 0.6, low.shape)]))
        scores = np.float32(rng.permutation(24 * classes).reshape(2, classes, 12) / (24 * classes))
        add(
            f"multibox_{name}", S.contrib.MultiBoxDetection(x, z, w, **fields), x=scores, z=(2, 48), w=anchors
        )

    head("21_classes", 21, threshold=0.02, nms_threshold=0.2)
    head("threshold", threshold=0.5, nms_threshold=0.3, clip=False, variances=(0.2, 0.1, 0.3, 0.1))
    head("force_suppress", force_suppress=True, nms_threshold=0.3)
    head("no_suppression", threshold=0.5, nms_threshold=0)
    head("top_k", nms_topk=5, nms_threshold=0.3)
    # Past nms_topk, MXNet leaves stale numbers behind the label -1.
    [table] = CASES["multibox_top_k"].outputs.values()
    table[:, 5:, 1:] = -1
    halves = {"x": np.float32([[[0, 0], [0.9, 0.8]]]), "z": np.zeros((1, 8), np.float32)}
    add(
        "multibox_equal_overlap",
        S.contrib.MultiBoxDetection(x, z, w),
        **halves,
        w=np.float32([[[0, 0, 1, 1], [0, 0, 1, 0.5]]]),
    )


def segmentation():
    pool, resize = S.contrib.AdaptiveAvgPooling2D, S.contrib.BilinearResize2D
    small = {"x": (1, 2, 5, 6)}
    add("adaptive_pool_global", S.Group([pool(x), pool(x, output_size=1)]), **small)
    add("adaptive_pool_regular", pool(x, output_size=(2, 3)), None, **small)
    counts = [3, (4, 4), (1, 4), (5, 6), (7, 12)]
    add("adaptive_pool_irregular", S.Group([pool(x, output_size=count) for count in counts]), None, **small)
    for name, corners in (("aligned", {}), ("centred", {"align_corners": False})):
        sizes = [(7, 9), (10, 6), (2, 4), (1, 3), (1, 1)]
        add(f"bilinear_{name}", S.Group([resize(x, height=a, width=b, **corners) for a, b in sizes]), **small)
    # In float64, 10 times the float32 nearest to 0.7 is below 7.
    scales = [{"scale_height": a, "scale_width": b} for a, b in ((2, 3), (1.5, 0.7))]
    for mode in ("size", "odd_scale"):
        resized = [resize(x, mode=mode, height=3, **scale) for scale in scales]
        add(f"bilinear_scales_{mode}", S.Group(resized), x=(1, 1, 5, 10))
    add("bilinear_like", resize(x, z, mode="like"), **small, z=(1, 1, 3, 8))
    modes = ("to_even_down", "to_even_up", "to_odd_down", "to_odd_up")
    add("bilinear_to_parity", S.Group([resize(x, mode=mode) for mode in modes]), **small)


if __name__ == "__main__":
    for family in (products, pools, normalizations, elementwise, movement, detection, segmentation):
        family()
    save("mxnet", CASES)
