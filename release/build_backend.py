"""The backend that pip calls: scikit-build-core, within a conda environment that holds the C++ dependencies.

The environment is that of ONNXHONE_ENV. Without that, one is made for the build and then removed.
"""

from __future__ import annotations

import asyncio
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist as build_sdist

# Of environment.yml, which has their versions.
BUILD_PACKAGES = {
    *("gxx_linux-64", "sysroot_linux-64", "cmake", "ninja", "patchelf", "nanobind"),
    *("libonnx", "libprotobuf", "eigen", "xtensor", "cli11", "nlohmann_json", "libzip", "re2", "indicators"),
}


def create_environment(prefix: Path) -> None:
    """It has its own Python of this version, whose headers suit its compiler."""
    import rattler
    import yaml

    wanted = yaml.safe_load(Path("environment.yml").read_text())["dependencies"]
    specs = [s for s in wanted if isinstance(s, str) and re.split("[<=>]", s)[0] in BUILD_PACKAGES]
    specs.append("python={}.{}".format(*sys.version_info))

    async def create() -> None:
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=system)
        await rattler.install(records, prefix, show_progress=False)

    print("Installing the compiler and the C++ libraries from conda-forge...", flush=True)
    asyncio.run(create())


def build_within(prefix: Path, wheel_directory: str, settings: dict[str, Any]) -> str:
    os.environ["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["CMAKE_PREFIX_PATH"] = str(prefix)
    os.environ["CXX"] = str(prefix / "bin/x86_64-conda-linux-gnu-g++")
    python = prefix / "bin/python"
    # The module suits only the Python that it is built with. bundle.py checks that it keeps to the platform.
    version = subprocess.check_output(
        [python, "-c", "import sys; print(sys.version_info.minor, end='')"], text=True
    )
    own = {
        "cmake.define.Python_EXECUTABLE": str(python),
        "wheel.tags": f"cp3{version}-cp3{version}-manylinux_2_28_x86_64",
    }
    if int(version) != sys.version_info.minor:
        raise SystemExit(
            f"error: ONNXHONE_ENV has Python 3.{version}. Use that version, or unset the variable."
        )
    return build.build_wheel(wheel_directory, own | settings)


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise SystemExit("error: onnxhone is built only for Linux on x86-64.")
    settings = config_settings or {}
    if prefix := os.environ.get("ONNXHONE_ENV"):
        return build_within(Path(prefix), wheel_directory, settings)
    with tempfile.TemporaryDirectory(prefix="onnxhone-") as folder:
        create_environment(Path(folder))
        return build_within(Path(folder), wheel_directory, {"cmake.define.ONNXHONE_TESTS": "OFF"} | settings)
