"""For each pass that onnxsim lets a caller skip, the rules that do its work here. A rule may do more."""

FOLDING = ("fold-constants", "fold-known-results", "fold-through-large-values")
# A Transpose that moves may fold into a weight or merge with another.
MOVING = ("move-transposes", "move-transposes-past-sums", "merge-rearrangements")
RESHAPING = ("merge-reshapes", "merge-rearrangements", "merge-reshapes-across-arithmetic")
CHANNEL_STEPS = ("fold-channel-step", "fold-step-upstream", "fold-step-downstream", "remove-neutral-layer")
SIZES = ("sizes", "fold-known-results")
NO_OPS = ("cast", "concat", "dropout", "expand", "flatten", "pad", "reshape", "split", "transpose")

RULES_OF_PASS: dict[str, tuple[str, ...]] = {
    **{f"eliminate_nop_{op}": ("remove-no-op",) for op in NO_OPS},
    "eliminate_common_subexpression": ("merge-equal-nodes", "merge-equal-sizes"),
    "eliminate_consecutive_idempotent_ops": ("remove-repetition", "merge-clamps", *RESHAPING),
    "eliminate_deadend": ("remove-dead-node",),
    "eliminate_duplicate_initializer": ("merge-equal-constants",),
    "eliminate_identity": ("remove-no-op",),
    "eliminate_if_with_const_cond": ("inline-if",),
    "eliminate_nop_monotone_argmax": (),
    "eliminate_nop_with_unit": ("remove-neutral-operand", "remove-added-zero"),
    "eliminate_shape_gather": SIZES,
    "eliminate_shape_op": SIZES,
    "eliminate_slice_after_shape": SIZES,
    "fuse_add_bias_into_conv": CHANNEL_STEPS,
    "fuse_bn_into_conv": CHANNEL_STEPS,
    "fuse_concat_into_reshape": ("constant-reshape",),
    "fuse_consecutive_concats": ("merge-concats",),
    "fuse_consecutive_log_softmax": (),
    "fuse_consecutive_reduce_unsqueeze": ("reshape-by-keepdims",),
    "fuse_consecutive_slices": ("merge-slices",),
    "fuse_consecutive_squeeze_unsqueeze": RESHAPING,
    "fuse_consecutive_squeezes": RESHAPING,
    "fuse_consecutive_transposes": ("merge-transposes", *MOVING),
    "fuse_consecutive_unsqueezes": RESHAPING,
    "fuse_matmul_add_bias_into_gemm": ("matmul-add-to-gemm", "fold-add-into-gemm"),
    "fuse_pad_into_conv": ("fold-pad",),
    "fuse_pad_into_pool": ("fold-pad",),
    "fuse_qkv": ("merge-sibling-matmuls",),
    "fuse_transpose_into_gemm": ("fold-transposed-factor", "fold-transposed-product"),
    "nop": (),
    "rewrite_where": ("absorb-not",),
}
