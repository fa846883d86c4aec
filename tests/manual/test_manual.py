"""Runs the blocks of each page in order, in a folder of its own. `./dev manual` installs the wheel for this.

sh          Commands that must succeed.
console     Commands after `$`, each with lines that it must print. Decimal fractions may differ.
python      Code that must succeed. The blocks of a page share their names.
python, cpp A file, if the first line is a comment with its name.

Other blocks are synopses, fragments, and commands for the checkout.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from manual.samples import ROOT, write_samples

BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) (\w+\.\w+)\n")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def shell(script, statuses=(0,)):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(["bash", "-ec", script], timeout=300, **streams)
    assert done.returncode in statuses, f"{script}\n{done.stdout}"
    return done.stdout


def outline(text):
    lines = (re.sub(r"\d+(\.\d+)?e-\d+|\d+\.\d+|[\d.]+(?= ms)", "#", line) for line in text.splitlines())
    return [" ".join(line.split()) for line in lines if line not in ("", "...")]


def check_console(block):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        printed = shell(command, statuses=(0, 1, 3))
        assert [line for line in outline(shown) if line not in outline(printed)] == [], printed


def blocks_to_run(page):
    blocks = BLOCK.findall(page.read_text())
    return [
        (kind, text) for kind, text in blocks if kind in ("sh", "console", "python") or FILE_NAME.match(text)
    ]


@pytest.mark.filterwarnings("default", "error::onnxhone.VerificationWarning")
@pytest.mark.parametrize("page", list(filter(blocks_to_run, PAGES)), ids=lambda page: page.stem)
def test_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_samples()
    names = {}
    for kind, text in blocks_to_run(page):
        if file := FILE_NAME.match(text):
            Path(file[1]).write_text(text)
        elif kind == "python":
            exec(compile(text, page.name, "exec"), names)
        elif kind == "sh":
            shell(text)
        else:
            check_console(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_command_escapes(page):
    """A synopsis has its arguments in capitals."""
    plain = "".join(text for kind, text in BLOCK.findall(page.read_text()) if not kind)
    assert re.findall(r"^(?:\$ )?onnxhone .*\.onnx.*", plain, re.MULTILINE) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("order", ["onnxhone, torch, onnxruntime", "torch, onnxruntime, onnxhone"])
def test_the_python_example_runs_whatever_is_imported_first(order):
    script = f"import runpy, {order}; runpy.run_path({str(ROOT / 'examples/export_and_optimize.py')!r})"
    assert "verdict: equal" in subprocess.check_output([sys.executable, "-c", script], text=True)
