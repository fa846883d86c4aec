"""The list of the nodes that the NPU profile did not lower."""

import onnx

OPTIMIZE = ("optimize", "model.onnx", "-o", "out.onnx")
NPU = (*OPTIMIZE, "--profile", "npu")

MIXED = """
g (float[2,3,4] x, float[3,3,2] w, int64[2] i)
  => (float[2,3,3] plain, float[2,3,2] dilated, float[2,3,2] looked_up, float[2,3,2,2] scattered,
      float[2,3,4] sum, float[4,3,2] reshaped, float[2,3,1] mean)
<int64[2,2] order = {3, 0, 1, 2}, int64[3] shape = {4, 3, 2}>
{
  plain = Conv(x, w)
  dilated = Conv<dilations = [2]>(x, w)
  looked_up = Gather<axis = 2>(x, i)
  scattered = Gather<axis = 2>(x, order)
  e = Exp(x)
  sum = Add(x, e)
  reshaped = Reshape(x, shape)
  mean = AveragePool<kernel_shape = [4]>(x)
}"""


def lookups(count):
    steps = "".join(f"[twin] v{k + 1} = Gather(v{k}, i)\n" for k in range(count))
    return f"g (float[3] v0, int64[3] i) => (float[3] v{count}) {{ {steps} }}"


def test_each_node_appears_once_with_the_reason_of_its_last_rule(onnxhone):
    onnxhone.save(MIXED)
    entries = onnxhone.report(*NPU)["not_lowered"]
    assert [(entry["output"], entry["op"], entry["rule"]) for entry in entries] == [
        ("dilated", "Conv", "undilate-conv"),
        ("looked_up", "Gather", "gather-to-slice"),
        ("scattered", "Gather", "gather-to-transpose"),
    ]
    assert entries[1]["node"] == 'node of "looked_up" (Gather)'
    assert entries[1]["reason"] == "the indices are not constant"

    text = onnxhone(*NPU).stdout
    assert text.startswith("Not lowered, 3 nodes:\n")
    assert '  1 Gather: the indices are not constant\n      node of "looked_up" (Gather)\n' in text
    assert "--json" not in text


def test_many_nodes_are_cut_short_and_have_the_names_of_the_result(onnxhone):
    onnxhone.save(lookups(20))
    nodes = [entry["node"] for entry in onnxhone.report(*NPU, "--no-verify")["not_lowered"]]
    assert nodes == ['node "twin" (Gather)', *(f'node "twin_{k}" (Gather)' for k in range(1, 20))]

    text = onnxhone(*NPU, "--no-verify").stdout
    assert f"      {nodes[1]}\n      and 18 more\n  --json FILE lists them all" in text


def test_nodes_in_subgraphs_appear(onnxhone):
    onnxhone.save("""
    g (float[3] x, int64[3] i, int64[3] j, bool c) => (float[3] y) {
      y = If(c) <then_branch = t () => (float[3] p) { p = Gather(x, i) },
                 else_branch = e () => (float[3] p) { p = Gather(x, j) }>
    }""")
    assert [entry["op"] for entry in onnxhone.report(*NPU, "--no-verify")["not_lowered"]] == ["Gather"] * 2


def test_an_empty_list_differs_from_no_lowering(onnxhone):
    onnxhone.save("g (float[3] x) => (float[3] y) { y = Relu(x) }")
    assert onnxhone.report(*NPU)["not_lowered"] == []
    assert "Not lowered: none" in onnxhone(*NPU).stdout
    assert onnxhone.report(*OPTIMIZE)["not_lowered"] is None
    assert "Not lowered" not in onnxhone(*OPTIMIZE).stdout


def test_an_opset_before_7_gets_a_note(onnxhone):
    model = onnxhone.save("g (float[3] x) => (float[3] y) { y = Relu(x) }")
    model.opset_import[0].version = 6
    onnx.save(model, "model.onnx")
    report = onnxhone.report(*NPU)
    assert report["not_lowered"] is None
    assert any("--opset" in note for note in report["notes"])
