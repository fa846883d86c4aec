"""The wheel and the archive in dist/, as a user gets them. `./dev package` makes them."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.program import EXAMPLE

ROOT = Path(__file__).parents[2]
BARE = {"PATH": os.defpath}


def run(*command, status=0, env=BARE, **options):
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    [packed] = ROOT.glob("dist/onnxhone-*.tar.gz")
    run("tar", "xf", packed, "--strip-components=1", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """It holds the wheel alone, without even NumPy."""
    folder = tmp_path_factory.mktemp("venv")
    [wheel] = ROOT.glob("dist/onnxhone-*-cp311-cp311-manylinux_2_28_x86_64.whl")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", wheel)
    return folder


@pytest.fixture(params=["archive", "venv"])
def package(request):
    return request.getfixturevalue(request.param)


def binaries_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def test_the_command_optimizes_and_verifies(package, tmp_path):
    program = package / "bin/onnxhone"
    assert "verdict: equal" in run(program, "optimize", EXAMPLE, tmp_path / "out.onnx")
    run(program, "run", tmp_path / "out.onnx", "--all", "-o", tmp_path / "run.npz")
    assert "verdict: equal" in run(program, "verify", EXAMPLE, "--against", tmp_path / "run.npz")
    assert run(program, "inspect", "absent.onnx", status=2).startswith("error: ")


def test_only_the_systems_c_libraries_come_from_outside(package):
    found = re.findall(r"=> (.*) \(0x|(not found)", run("ldd", *binaries_in(package)))
    outside = {Path(path or missing) for path, missing in found if not path.startswith(str(package))}
    assert {path.name.split(".")[0] for path in outside} <= {
        "libc",
        "libm",
        "libdl",
        "librt",
        "libpthread",
        "libgcc_s",
    }
    assert not any(path.is_relative_to(sys.prefix) for path in outside)


def test_no_symbol_of_protobuf_or_onnx_is_shared(package):
    listing = run("x86_64-conda-linux-gnu-nm", "--dynamic", *binaries_in(package), env=os.environ)
    symbols = re.findall(r"_Z\w*(?:8protobuf|4onnx|4absl)\S*", listing)
    assert len(symbols) > 1000
    assert [symbol for symbol in symbols if ".onnxhone" not in symbol] == []


def test_licences_come_along(package):
    [licences] = (path.parent for path in package.rglob("licenses/libprotobuf"))
    held = {
        folder.name for folder in licences.iterdir() if any(f.name != "PACKAGE" for f in folder.iterdir())
    }
    assert "GNU GENERAL PUBLIC LICENSE" in (licences / "libstdcxx/COPYING3").read_text()
    assert held >= {
        "onnxhone",
        "libonnx",
        "libabseil",
        "libstdcxx",
        "libzip",
        "libre2-11",
        "eigen",
        "nlohmann_json",
    }


@pytest.mark.parametrize("flags", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize("order", ["onnxhone, onnx, onnxruntime", "onnx, onnxruntime, onnxhone"])
def test_the_module_loads_beside_other_protobufs(venv, order, flags):
    script = f"""
import os, site, sys
site.addsitedir({sysconfig.get_path("purelib")!r})
sys.setdlopenflags(os.RTLD_NOW | os.{flags})
import {order}, onnx.parser
assert onnxhone.__file__.startswith(sys.prefix)
model, report = onnxhone.optimize(onnx.parser.parse_model(open({str(EXAMPLE)!r}).read()))
onnx.checker.check_model(model, full_check=True)
values = onnxhone.run(model, all_values=True)
[theirs] = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {{"image": values["image"]}})
assert report and abs(theirs - values["probabilities"]).max() < 1e-5
try:
    onnxhone.optimize(b"x")
except onnxhone.Error as error:
    print(error)
"""
    assert "not an ONNX model" in run(venv / "bin/python", "-c", script)


def test_the_cpp_example_builds_against_the_archive(archive, tmp_path):
    run("cmake", "-GNinja", ROOT / "examples/cpp", f"-Donnxhone_ROOT={archive}", cwd=tmp_path, env=os.environ)
    run("cmake", "--build", tmp_path, env=os.environ)
    assert "verdict: equal" in run(tmp_path / "optimize_model", EXAMPLE, tmp_path / "out.onnx")
    assert "absent.onnx" in run(tmp_path / "optimize_model", "absent.onnx", tmp_path / "out.onnx", status=2)
