import onnx
import pytest

NETWORK = """g (float[N,2,6,6] x, float[4,2,3,3] w, float[16,5] v) => (float[N,5] y)
<int64[2] flat = {0, -1}> {
  c = Conv(x, w)
  r = Tanh(c)
  p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r)
  f = Reshape(p, flat)
  m = MatMul(f, v)
  y = Tanh(m)
}"""
CONV, MATMUL = 4 * 4 * 4 * 2 * 3 * 3, 16 * 5


def by_op(onnxhone, *flags):
    report = onnxhone.report("bench", "model.onnx", "--by-op", "--runs", "3", *flags)
    return report, {entry["op_type"]: entry for entry in report["operators"]}


def test_work_is_counted_at_the_sizes_of_the_run(onnxhone):
    onnxhone.save(NETWORK)
    _, operators = by_op(onnxhone, "--dim", "N=3")
    assert {name: (op["nodes"], op["multiply_adds"], op["bytes"]) for name, op in operators.items()} == {
        "Conv": (1, 3 * CONV, 4 * (3 * 72 + 72 + 3 * 64)),
        "Tanh": (2, 0, 4 * 2 * 3 * (64 + 5)),
        "MaxPool": (1, 0, 4 * 3 * (64 + 16)),
        "Reshape": (1, 0, 0),
        "MatMul": (1, 3 * MATMUL, 4 * (3 * 16 + 80 + 3 * 5)),
    }


def test_nodes_that_take_no_time_have_no_row(onnxhone):
    onnxhone.save(
        """g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}> {
          t = Transpose(w) m = MatMul(x, t) y = Relu(m) }"""
    )
    assert list(by_op(onnxhone)[1]) == ["MatMul"]


def test_pools_do_not_count_as_multiply_adds(onnxhone):
    onnxhone.save(NETWORK)
    report = onnxhone.report("bench", "model.onnx", "--runs", "1", "--dim", "N=1")
    assert (report["multiply_adds"], report["operators"], report["nodes"]) == (CONV + MATMUL, [], [])


def test_operators_sum_their_nodes_and_the_slowest_come_first(onnxhone):
    onnxhone.save(NETWORK)
    report, operators = by_op(onnxhone, "--dim", "N=1")
    for rows in (report["nodes"], report["operators"]):
        times = [row["ms"] for row in rows]
        assert times == sorted(times, reverse=True)
    nodes = {node["output"]: node for node in report["nodes"]}
    assert operators["Tanh"]["ms"] == pytest.approx(nodes["r"]["ms"] + nodes["y"]["ms"])
    assert (nodes["m"]["inputs"], nodes["m"]["outputs"]) == (
        ["float32[1,16]", "float32[16,5]"],
        ["float32[1,5]"],
    )


def test_gather_reads_only_what_it_gives_and_shape_nothing(onnxhone):
    onnxhone.save(
        """g (float[100,8] table) => (float[2,8] y, int64[2] s) <int64[2] rows = {7, 3}> {
          y = Gather(table, rows) s = Shape(table) }"""
    )
    _, operators = by_op(onnxhone)
    assert (operators["Gather"]["bytes"], operators["Shape"]["bytes"]) == (2 * 64 + 16, 16)


def test_work_in_bodies_and_functions_counts_once(onnxhone):
    onnxhone.save(
        """g (float[4,4] x) => (float[4,4] y) <int64 trips = {5}, bool go = {1}> {
          y = Loop(trips, go, x) <body = step (int64 i, bool c, float[4,4] u) => (bool d, float[4,4] v) {
            d = Identity(c) v = custom.Square(u) }>
        }
        <domain: "custom", opset_import: ["" : 17]> Square (a) => (b) { b = MatMul(a, a) }"""
    )
    report, _ = by_op(onnxhone)
    assert {
        node["op_type"]: (node["calls"], node["multiply_adds"], node["bytes"]) for node in report["nodes"]
    } == {
        "Loop": (1, 0, 0),
        "Identity": (5, 0, 0),
        "custom.Square": (5, 0, 0),
        "MatMul": (5, 5 * 64, 5 * 3 * 64),
    }
    assert report["multiply_adds"] == 5 * 64


def test_float64_run_holds_its_values_in_float64(onnxhone):
    onnxhone.save(NETWORK)
    report, _ = by_op(onnxhone, "--precision", "float64")
    assert {node["outputs"][0].split("[")[0] for node in report["nodes"]} == {"float64"}


def test_summary_gives_each_operator_its_kind_of_rate(onnxhone):
    onnxhone.save(NETWORK)
    _, table, slowest = onnxhone("bench", "model.onnx", "--by-op", "--runs", "3").stdout.split("\n\n")
    last_words = {line.split()[0]: line.split()[-1] for line in table.splitlines()}
    assert [last_words[name] for name in ("Conv", "MatMul", "MaxPool")] == ["GFLOP/s", "GFLOP/s", "GB/s"]
    assert last_words["Reshape"].endswith("%")
    assert "take no time" in table
    assert 'of "m"' in slowest
    assert "float32[16,5] -> " in slowest


def test_names_stay_text(onnxhone):
    name = 'a "b"\n\x1b[2J\x7f\u009b/é'
    model = onnxhone.save("g (float[3] x) => (float[3] y) { y = Abs(x) }")
    model.graph.node[0].name = name
    onnx.save(model, "model.onnx")
    assert by_op(onnxhone)[0]["nodes"][0]["name"] == name
    shown = onnxhone("bench", "model.onnx", "--by-op", "--runs", "1").stdout.splitlines()
    assert shown[-1].startswith("Abs ")
    assert all(line.isprintable() for line in shown)
