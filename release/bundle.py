"""Makes installed binaries independent of the conda environment that they were built in.

Their libraries are copied under new names, and so is every symbol in those. A process may then also hold
another protobuf, libonnx, OpenMP or libstdc++, loaded before or after, and neither side sees the other.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

# Every Linux with glibc has these. They must be no newer than those of manylinux_2_28.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux[-\w]*)\.so")
NEWEST_VERSIONS = {"GLIBC": (2, 28), "GCC": (7, 0, 0)}
# A process must have one allocator, and one account of its exceptions, since objects and exceptions pass
# between the C++ library and its user. These are operator new and delete, and the support of the language.
SHARED_SYMBOL = re.compile(r"_Z(n[wa]m|d[la]Pv)|.*@CXXABI_|_(init|fini|end|edata|_bss_start)$")
# The packages that are compiled into the binaries.
HEADER_PACKAGES = {"cli11", "eigen", "indicators", "nanobind", "nlohmann_json", "xtensor", "xtl"}


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def private_name(library: str) -> str:
    return library.replace("lib", "libonnxhone_", 1)


def needs_of(binary: Path) -> list[str]:
    names = output_of("patchelf", "--print-needed", binary).split()
    return [name for name in names if not SYSTEM_LIBRARY.match(name)]


def all_needs(binaries: Iterable[Path], folder: Path) -> list[Path]:
    found: set[Path] = set()
    pending = list(binaries)
    while pending:
        new = {folder / name for name in needs_of(pending.pop())} - found
        found |= new
        pending += new
    return sorted(found)


def check_system_versions(binary: Path, nm: str) -> None:
    listing = output_of(nm, "--dynamic", "--undefined-only", binary)
    for symbol, library, version in re.findall(r"(\S+)@(GLIBC|GCC)_([\d.]+)", listing):
        if tuple(map(int, version.split("."))) > NEWEST_VERSIONS[library]:
            raise SystemExit(f"error: {binary.name} needs {symbol} of {library} {version}, which is too new.")


def private_symbols(library: Path, nm: str) -> set[str]:
    """Those that it defines, and its weak references to the initializers of thread-local variables."""
    rows = (line.split()[-2:] for line in output_of(nm, "--dynamic", library).splitlines())
    # The kinds are: the name of a version, undefined, and weak but undefined.
    own = (name for kind, name in rows if kind not in "AUwv" or (kind == "w" and name.startswith("_ZTH")))
    return {name.partition("@")[0] for name in own if not SHARED_SYMBOL.match(name)}


def make_private(binary: Path, libraries: Path, renaming: str) -> None:
    output_of("patchelf", "--rename-dynamic-symbols", renaming, binary)
    flags = [flag for name in needs_of(binary) for flag in ("--replace-needed", name, private_name(name))]
    if binary.parent == libraries:
        flags += ["--set-soname", binary.name]
    output_of("patchelf", *flags, binary)
    output_of("patchelf", "--set-rpath", f"$ORIGIN/{os.path.relpath(libraries, binary.parent)}", binary)


def gpl_text(environment: Path) -> Path:
    """GCC's libraries come with their exception alone. The linker comes with the licence itself."""
    [record] = (environment / "conda-meta").glob("ld_impl_*.json")
    return Path(json.loads(record.read_text())["extracted_package_dir"], "info/licenses/COPYING3")


def copy_licences(libraries: Iterable[Path], environment: Path, target: Path) -> None:
    """A conda package keeps them beside its files in the cache, or else installs them."""
    files = {str(library.resolve().relative_to(environment.resolve())) for library in libraries}
    for record in (environment / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if package["name"] not in HEADER_PACKAGES and files.isdisjoint(package["files"]):
            continue
        files.difference_update(package["files"])
        texts = list(Path(package["extracted_package_dir"], "info/licenses").rglob("*"))
        texts += [environment / name for name in package["files"] if name.startswith("share/licenses/")]
        if package["license"].startswith("GPL-3.0"):
            texts.append(gpl_text(environment))
        if not texts:
            raise SystemExit(f"error: found no licence of {package['name']}. Create the environment again.")
        folder = target / package["name"]
        folder.mkdir(parents=True, exist_ok=True)
        for text in filter(Path.is_file, texts):
            shutil.copyfile(text, folder / text.name)
        (folder / "PACKAGE").write_text(f"{package['name']} {package['version']}: {package['license']}\n")
    if files:
        raise SystemExit(f"error: no conda package holds {', '.join(files)}, so its licence is not known.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", type=Path)
    parser.add_argument("--from", dest="source", type=Path, required=True, help="the environment's lib/")
    parser.add_argument("--strip", required=True, help="the toolchain's strip, beside which is its nm")
    parser.add_argument("--libraries", type=Path, required=True, help="where the libraries go")
    parser.add_argument("--licences", type=Path, required=True, help="where their licences go")
    arguments = parser.parse_args()
    nm = arguments.strip.removesuffix("strip") + "nm"

    originals = all_needs(arguments.binaries, arguments.source)
    copy_licences(originals, arguments.source.parent, arguments.licences)
    arguments.libraries.mkdir(parents=True, exist_ok=True)
    copies = [Path(shutil.copy(path, arguments.libraries / private_name(path.name))) for path in originals]
    symbols = {symbol for path in originals for symbol in private_symbols(path, nm)}
    with tempfile.NamedTemporaryFile("w") as renaming:
        renaming.writelines(f"{symbol} {symbol}.onnxhone\n" for symbol in sorted(symbols))
        renaming.flush()
        for binary in (*arguments.binaries, *copies):
            check_system_versions(binary, nm)
            output_of(arguments.strip, "--strip-unneeded", binary)
            make_private(binary, arguments.libraries, renaming.name)


if __name__ == "__main__":
    main()
