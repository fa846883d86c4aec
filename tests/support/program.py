"""Runs the program as a user would, in a folder of its own."""

import json
import subprocess
from pathlib import Path

import onnx
import onnx.parser

import oracle

EXAMPLE = Path(__file__).parents[2] / "examples" / "classifier.onnxtxt"
HEADER = '<ir_version: 8, opset_import: ["" : 17, "custom" : 1]>'


class Program:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, **options):
        """Fails unless the program ends with `status`."""
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        done = subprocess.run([*oracle.program(), *arguments], cwd=self.folder, timeout=120, **settings)
        assert done.returncode == status, done.stderr
        return done

    def report(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", "-", **options).stdout)

    def refusal(self, *arguments, **options):
        """The message for bad input, which must be a line or two and leave every file as it was."""
        before = self.files()
        done = self(*arguments, status=2, **options)
        assert done.stdout == ""
        assert done.stderr.startswith("error: ")
        assert "internal fault" not in done.stderr
        assert done.stderr.count("\n") in (1, 2)
        assert self.files() == before
        return done.stderr

    def files(self):
        """All that the folder holds, with False as the content of a folder."""
        paths = self.folder.rglob("*")
        return {str(path.relative_to(self.folder)): path.is_file() and path.read_bytes() for path in paths}

    def save(self, graph, name="model.onnx"):
        """Writes a graph in ONNX's text syntax as a binary model."""
        model = onnx.parser.parse_model(HEADER + graph)
        onnx.save(model, self.folder / name)
        return model
