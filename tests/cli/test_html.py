import os
import shutil

import numpy as np
import onnx
import pytest

from support.browser import Browser
from support.program import EXAMPLE

VERIFY = "verify", "a.onnx", "b.onnx"
HTML = "--html", "report.html"
CHAIN = "a = Tanh(x) b = LeakyRelu<alpha = {}>(a) c = Add(b, x) y = Sigmoid(c)"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("the tests of the HTML page need Chromium, which is not on the PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(onnxhone, browser):
    """Runs a command with --html and opens the page, which must raise no error and load nothing."""

    def run(*arguments, status=0):
        onnxhone(*arguments, *HTML, status=status)
        browser.open(onnxhone.folder / "report.html")
        assert not any(browser.each("svg *", "/NaN|Infinity|null/.test(e.cloneNode().outerHTML)"))
        assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return browser

    yield run
    assert browser.faults() == []


def save_pair(onnxhone, original, candidate):
    for name, body in (("a.onnx", original), ("b.onnx", candidate)):
        onnxhone.save(f"g (float[8,16] x) => (float[8,16] y) {{ {body} }}", name)


def rows(page, section):
    return page.each(f"#{section} tbody tr", "[...e.cells].map((cell) => cell.firstChild?.textContent ?? '')")


def layer_names(page):
    return [row[1] for row in rows(page, "layers")]


def sort_by(page, heading):
    page.click(f"#layers th:nth-child({page.texts('#layers th').index(heading) + 1}) button")


def test_a_wrong_attribute_is_marked_in_plot_table_and_graphs(onnxhone, show):
    save_pair(onnxhone, CHAIN.format(0.25), CHAIN.format(0.5))
    page = show(*VERIFY, status=1)
    assert page.texts("h1") == ["Different"]
    assert page.texts("#verdict p") == [onnxhone.report(*VERIFY, "--layers", status=1)["reason"]]
    assert page.each("#plot .series", "e.classList[1]") == ["noise", "accumulated", "local"]
    assert page.texts("#plot .wrong text") == ["first wrong layer: LeakyRelu"]
    assert page.each("#layers tr.marked .name", "e.firstChild.textContent") == ["b"]
    assert page.texts(".box b") == ["Tanh", "LeakyRelu", "Add"] * 2
    assert page.texts(".box.wrong .title span") == ["float32[8,16]"] * 2
    assert page.texts(".detail.changed") == ["alpha 0.25", "alpha 0.5"]
    assert len(page.texts(".graph path")) == 4


@pytest.mark.parametrize(
    ("original", "candidate", "marked"),
    [
        ("y = Softmax(x)", "y = Softmax<axis = 0>(x)", ["axis -1", "axis 0"]),
        ("a = Abs(x) y = Sub(a, x)", "a = Abs(x) y = Sub(x, a)", ["operands a, x", "operands x, a"]),
        ("y = Abs(x)", "y = Relu(x)", ["Abs", "Relu"]),
        (
            "k = Constant<value = float {2}>() y = Mul(x, k)",
            "k = Constant<value = float {2.002}>() y = Mul(x, k)",
            ["B 2", "B 2.002"],
        ),
        (
            f"k = Constant<value = float[16] {{{'1,' * 15} 1}}>() y = Mul(x, k)",
            f"k = Constant<value = float[16] {{{'1,' * 15} 1.5}}>() y = Mul(x, k)",
            ["B float32[16], up to 0.5 apart"] * 2,
        ),
    ],
)
def test_the_graphs_mark_what_differs(onnxhone, show, original, candidate, marked):
    save_pair(onnxhone, original, candidate)
    assert show(*VERIFY, status=1).texts(".detail.changed, .unmatched b") == marked


def test_the_table_sorts_and_filters(onnxhone, show):
    save_pair(onnxhone, CHAIN.format(0.25), CHAIN.format(0.5))
    page = show(*VERIFY, status=1)
    assert layer_names(page) == ["a", "b", "c", "y"]
    sort_by(page, "Operator")
    assert layer_names(page) == ["c", "b", "y", "a"]
    sort_by(page, "Operator")
    assert layer_names(page) == ["a", "y", "b", "c"]
    sort_by(page, "Accum.")
    errors = [float(row[5]) for row in rows(page, "layers")]
    assert errors == sorted(set(errors), reverse=True)
    page.click("#layers input[type=checkbox]")
    assert layer_names(page) == ["b"]
    page.click("#layers input[type=checkbox]")
    page.click("#layers input[type=search]")
    page.call("Input.insertText", text="sigm")
    assert layer_names(page) == ["y"]


def test_one_layer_with_no_error(onnxhone, show):
    save_pair(onnxhone, "y = Abs(x)", "y = Abs(x)")
    page = show(*VERIFY)
    assert page.texts("h1") == ["Equal"]
    assert "0" in page.texts("#plot text[text-anchor=end]")
    assert page.texts("#neighbourhood, #plot .wrong") == []
    assert len(rows(page, "trials")) == len(onnxhone.report(*VERIFY, "--layers")["trials"])
    page.click("#plot svg")
    assert page.texts(".tooltip .name") == ["y"]
    assert len(page.texts("tr.marked")) == 1


def test_five_thousand_layers_open_at_the_wrong_one(onnxhone, show):
    def chain(odd):
        steps = " ".join(f"v{i + 1} = {odd if i == 3210 else 'Sin'}(v{i})" for i in range(1, 4999))
        return f"v1 = Sin(x) {steps} y = Sin(v4999)"

    save_pair(onnxhone, chain("Sin"), chain("Exp"))
    page = show(*VERIFY, status=1)
    assert page.texts(".range") == ["3,001\N{EN DASH}3,500 of 5,000 layers"]
    assert page.each("tr.marked .name", "e.firstChild.textContent") == ["v3211"]
    page.click(".tools button:last-child")
    assert layer_names(page)[0] == "v3501"
    sort_by(page, "Depth")
    assert layer_names(page)[:2] == ["y", "v4999"]


def test_nan_is_plotted_above_all_errors(onnxhone, show):
    save_pair(onnxhone, "a = Abs(x) y = Neg(a)", "a = Sqrt(x) y = Neg(a)")
    np.save("x.npy", np.tile(np.float32([1, -1]), (8, 8)))
    page = show(*VERIFY, "--input", "x=x.npy", status=1)
    assert "n/a" in page.texts("#plot text")
    top = page.each("#plot .grid.band", "e.y1.baseVal.value")[-1]
    assert page.each("#plot .wrong circle", "e.cy.baseVal.value")[0] == top


def test_a_recording_has_no_second_graph(onnxhone, show):
    save_pair(onnxhone, "a = Abs(x) y = Neg(a)", "y = Abs(x)")
    x = np.linspace(-1, 1, 128, dtype=np.float32).reshape(8, 16)
    np.savez("run.npz", x=x, a=x, y=-x)
    page = show("verify", "a.onnx", "--against", "run.npz", status=1)
    assert page.texts("header span")[1:] == ["Original a.onnx", "Recording run.npz"]
    assert page.texts(".box b") == ["input", "Abs", "Neg"]
    assert page.texts(".unmatched, .changed") == []


def test_not_checked_gives_the_reason(onnxhone, show):
    save_pair(onnxhone, "y = Abs(x)", "y = custom.Mystery(x)")
    page = show(*VERIFY, status=3)
    assert page.texts("h1") == ["Not checked"]
    assert "Mystery" in page.texts("#verdict p")[0]


def test_other_interfaces_leave_no_layers(onnxhone, show):
    onnxhone.save("g (float[4] x) => (float[4] y) { y = Abs(x) }", "a.onnx")
    onnxhone.save("g (int32[4] x) => (int32[4] y) { y = Abs(x) }", "b.onnx")
    page = show(*VERIFY, status=1)
    assert "interfaces" in page.texts("#verdict p")[0]
    assert page.texts("#layers p") == ["No layers were compared."]
    assert page.texts("#plot") == []


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (b"</script><script>console.error(1)</script>", None),
        (b"<!--<script>", None),
        (b"\"'><img src=x onerror=console.error(1)>&amp;", None),
        ("\\u003c `${x}` @data@ \u2028 \u5c64".encode(), None),
        (b"a\0\n\x1b[31m", "a\\x00\\x0a\\x1b[31m"),
        (b"\xff\xc3(caf\xc3\xa9", "\\xff\\xc3(caf\xe9"),
        (b"w" * 3000, None),
    ],
    ids=["end tag", "comment", "quotes", "escapes", "controls", "not UTF-8", "long"],
)
def test_names_stay_text(onnxhone, show, name, shown):
    stand_in = "Q" * len(name)
    save_pair(onnxhone, *(f"{stand_in} = {op}(x) y = Neg({stand_in})" for op in ("Abs", "Relu")))
    for path in (onnxhone.folder / "a.onnx", onnxhone.folder / "b.onnx"):
        path.write_bytes(path.read_bytes().replace(stand_in.encode(), name))
    os.rename("a.onnx", "<i>.onnx")
    page = show("verify", "<i>.onnx", "b.onnx", status=1)
    shown = shown or name.decode()
    assert layer_names(page) == [shown, "y"]
    assert page.texts(".box.wrong .name") == [shown, shown]
    assert page.texts("header code") == ["<i>.onnx", "b.onnx"]
    assert page.each("script, img, i", "e.tagName") == ["SCRIPT", "SCRIPT"]


def test_the_colours_follow_the_system(onnxhone, show):
    page = show("verify", EXAMPLE, EXAMPLE)
    light = page.each("body", "getComputedStyle(e).backgroundColor")
    page.open(onnxhone.folder / "report.html", scheme="dark")
    assert page.each("body", "getComputedStyle(e).backgroundColor") != light


def test_optimize_counts_operators_and_rules(onnxhone, show):
    command = "optimize", EXAMPLE, "-o", "out.onnx"
    page, report = show(*command), onnxhone.report(*command)
    assert page.texts("h1") == ["Equal"]
    assert layer_names(page)
    for column, key in ((1, "ops_before"), (2, "ops_after")):
        assert {row[0]: int(row[column]) for row in rows(page, "operators") if row[column] != "0"} == report[
            key
        ]
    assert {rule: int(count) for rule, count in rows(page, "rewrites")} == report["rewrites"]


def test_optimize_without_verification(show):
    page = show("optimize", EXAMPLE, "-o", "out.onnx", "--no-verify")
    assert page.texts("#verdict p") == ["--no-verify was given."]


def test_a_rejected_result_has_its_page(onnxhone, show):
    onnxhone.save("g (float[4] x) => (float[4] y) { e = Exp(x) n = Neg(e) y = Log(n) }")
    page = show("optimize", "model.onnx", "-o", "out.onnx", "--require-verified", status=3)
    assert "The result was not written." in page.texts("#verdict p")
    assert "out.onnx" not in onnxhone.files()


@pytest.mark.parametrize("path", ["b.onnx", "./a.onnx", "link.html", "weights.bin", "data/input_0.pb"])
def test_the_page_replaces_no_input(onnxhone, path):
    save_pair(onnxhone, "y = Abs(x)", "y = Abs(x)")
    model, tensor = onnx.load("a.onnx"), onnx.numpy_helper.from_array(np.ones((8, 16), np.float32), "w")
    model.graph.initializer.append(tensor)
    onnx.save(model, "a.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    os.symlink("a.onnx", "link.html")
    os.mkdir("data")
    onnx.save_tensor(tensor, "data/input_0.pb")
    assert "--html would overwrite" in onnxhone.refusal(*VERIFY, "--inputs", "data", "--html", path)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--html", "out.onnx"], "--html would overwrite"),
        (["--html", "out.onnx.data", "--external-data"], "--html would overwrite"),
        (["--html", "report", "--json", "report"], "would overwrite"),
        (["--html", "missing/report.html"], "missing/report.html"),
        (["--html", "."], "is a folder"),
    ],
)
def test_the_path_is_checked_before_the_work(onnxhone, flags, message):
    assert message in onnxhone.refusal("optimize", EXAMPLE, "-o", "out.onnx", *flags)


def test_an_earlier_page_is_replaced_and_standard_output_holds_only_the_page(onnxhone):
    command = "verify", EXAMPLE, EXAMPLE, "--html"
    for _ in range(2):
        assert "wrote report\n" in onnxhone(*command, "report").stdout
    assert onnxhone(*command, "/dev/stdout").stdout.encode() == onnxhone.files()["report"]
