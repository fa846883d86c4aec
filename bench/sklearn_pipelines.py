"""Fits scikit-learn pipelines, converts them with skl2onnx, and holds onnxhone against onnxruntime.

    python -m venv /tmp/sklearn && /tmp/sklearn/bin/pip install scikit-learn skl2onnx onnxruntime
    /tmp/sklearn/bin/python bench/sklearn_pipelines.py [NAME ...]

For each pipeline, `onnxhone run` must agree with onnxruntime on unseen rows. `onnxhone optimize` must find
its result equal on inputs that it generates, and onnxruntime must get the same outputs from that result.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import skl2onnx
from skl2onnx.common import data_types
from sklearn import compose, decomposition, ensemble, impute, linear_model, preprocessing, svm
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import oracle
from datum_files import difference, read_outputs, write_inputs

ROWS, TRAINING_ROWS = 500, 300
TOLERANCE = 1e-5


@dataclass
class Case:
    name: str
    steps: list[Any]
    features: Any
    targets: np.ndarray
    # Of the model's input, where skl2onnx cannot tell it from the features.
    input_type: Any = None
    options: dict[type, dict[str, object]] = field(default_factory=dict)


def numeric_cases(rng: np.random.Generator) -> Iterator[Case]:
    x = rng.normal(size=(ROWS, 6)).astype(np.float32)
    amount = x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(scale=0.3, size=ROWS)
    binary = (amount > 0).astype(np.int64)
    grade = np.array(["low", "middle", "high"])[np.digitize(amount, [-0.5, 0.5])]
    gaps = np.where(rng.random(x.shape) < 0.1, np.float32("nan"), x)
    scaler = preprocessing.StandardScaler

    yield Case("forest", [scaler(), ensemble.RandomForestClassifier(30, random_state=0)], x, grade)
    yield Case("binary-forest", [ensemble.ExtraTreesClassifier(10, random_state=0)], x, binary)
    yield Case("boosting", [ensemble.GradientBoostingClassifier(n_estimators=30, random_state=0)], x, binary)
    boosted = ensemble.GradientBoostingRegressor(n_estimators=30, random_state=0)
    yield Case("imputed-boosting", [impute.SimpleImputer(), boosted], gaps, amount)
    yield Case("linear", [scaler(), decomposition.PCA(4), linear_model.LogisticRegression()], x, grade)
    yield Case("ridge", [preprocessing.Normalizer(), linear_model.Ridge()], x, amount)
    yield Case("svm", [scaler(), svm.SVC(probability=True, random_state=0)], x, grade)
    yield Case("binary-svm", [svm.SVC(kernel="poly")], x, binary)
    yield Case("svm-regression", [preprocessing.RobustScaler(), svm.SVR()], x, amount)


def categorical_cases(rng: np.random.Generator) -> Iterator[Case]:
    color = rng.choice(["red", "green", "blue"], ROWS)
    size = rng.choice(["S", "M", "L", "XL"], ROWS)
    label = ((color == "red") ^ (size == "M")).astype(np.int64)
    words = np.stack([color, size], axis=1).astype(object)
    tree = ensemble.RandomForestClassifier(5, random_state=0)
    yield Case(
        "string-encoders",
        [preprocessing.OneHotEncoder(), tree],
        words,
        label,
        data_types.StringTensorType([None, 2]),
    )

    table = np.stack(
        [rng.choice([10, 20, 30], ROWS), rng.choice([7, 99], ROWS), rng.normal(size=ROWS)], axis=1
    )
    table[rng.random(ROWS) < 0.1, 2] = np.nan
    columns = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), [0]),
        (preprocessing.OrdinalEncoder(), [1]),
        (impute.SimpleImputer(), [2]),
    )
    yield Case(
        "columns", [columns, linear_model.LogisticRegression()], table.astype(np.float32), table[:, 0] > 15
    )

    counts = [{str(a): float(rng.integers(1, 5)), str(b): 1.0} for a, b in words]
    dictionary = data_types.DictionaryType(data_types.StringTensorType([1]), data_types.FloatTensorType([1]))
    yield Case("dictionary", [DictVectorizer(), linear_model.LogisticRegression()], counts, label, dictionary)

    texts = np.array([f"A {b} shirt, {a.upper()} or {a}ish!" for a, b in words], dtype=object)
    # The default locale of StringNormalizer need not be installed.
    options: dict[type, dict[str, object]] = {TfidfVectorizer: {"locale": "C"}}
    steps = [TfidfVectorizer(ngram_range=(1, 2)), linear_model.LogisticRegression()]
    yield Case("text", steps, texts, label, data_types.StringTensorType([None]), options)


def convert(case: Case) -> onnx.ModelProto:
    pipeline = make_pipeline(*case.steps).fit(case.features[:TRAINING_ROWS], case.targets[:TRAINING_ROWS])
    input_type = case.input_type or data_types.FloatTensorType([None, case.features.shape[1]])
    model: onnx.ModelProto = skl2onnx.convert_sklearn(
        pipeline, case.name, [("x", input_type)], options=case.options
    )
    return model


def onnxhone(*arguments: str | Path) -> dict[str, Any]:
    command = [*oracle.program(), *map(str, arguments), "--threads", "1", "--json", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"onnxhone {arguments[0]}: {done.stderr.strip() or done.stdout}")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def check(case: Case, folder: Path) -> str:
    """A line on what was checked. A fault is a RuntimeError."""
    model, source, target = convert(case), folder / "model.onnx", folder / "optimized.onnx"
    onnx.save(model, source)
    # A model that takes a map takes one row at a time.
    unseen = case.features[-1] if isinstance(case.features, list) else case.features[TRAINING_ROWS:]
    expected = oracle.session(source, 1).run(None, {"x": unseen})

    write_inputs(folder / "inputs", model, [unseen])
    onnxhone("run", source, "--inputs", folder / "inputs", "-o", folder / "outputs")
    if fault := difference(expected, read_outputs(folder / "outputs", model), TOLERANCE):
        raise RuntimeError(f"run: {fault}")

    report = onnxhone("optimize", source, "-o", target, "--require-verified")
    if fault := difference(expected, oracle.session(target, 1).run(None, {"x": unseen}), TOLERANCE):
        raise RuntimeError(f"optimize: {fault}")
    before, after = (sum(report[key].values()) for key in ("ops_before", "ops_after"))
    return f"agrees, {report['verdict']}, {before} -> {after} nodes"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="the pipelines to check; all by default")
    names = parser.parse_args().names
    rng = np.random.default_rng(0)
    cases = {case.name: case for case in (*numeric_cases(rng), *categorical_cases(rng))}
    if unknown := set(names) - set(cases):
        parser.error(f"there is no pipeline {min(unknown)}. There are: {', '.join(cases)}")
    failed = False
    for name in names or cases:
        with tempfile.TemporaryDirectory() as folder:
            try:
                print(f"{name:18}{check(cases[name], Path(folder))}")
            except RuntimeError as fault:
                print(f"{name:18}FAILED: {fault}")
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
