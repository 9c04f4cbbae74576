"""Tests for confmetrics. `pytest -k formula` runs the first five, which use no helpers.

Each section title starts with one of these prefixes:

Formulas     counts, accuracy, precision, recall and F1, compared with their definitions
Helpers      the modules under test (two truncated copies and the full module), data and fakes
Oracles      an unoptimized implementation of each metric, and tests that compare with it
Invariants   properties of all metrics, such as independence of sample order
Reference    the copy that is truncated at the Part I marker
Part I       labels, zero division, input iteration, Score and matrices, in source order
Part II      multilabel input, fast paths and additional metrics
Part III     file parsing and the CLI
Integration  documentation, type checkers, vendoring and installation
Peers        scikit-learn, NumPy, pandas, polars, Arrow and matplotlib

Tests with a custom marker, including all Peers tests, are deselected by default in setup.cfg.
"""

import ast
import contextlib
import csv
import datetime
import doctest
import enum
import inspect
import io
import itertools
import json
import math
import operator
import os
import pickle
import random
import re
import runpy
import shutil
import signal
import statistics
import subprocess
import sys
import types
import typing
import zipapp
import zipfile
from array import array
from collections import Counter, deque
from collections.abc import Sequence
from copy import deepcopy
from decimal import Decimal
from fractions import Fraction
from functools import partial, partialmethod
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

import confmetrics as m
from confmetrics import ConfusionMatrix, Counts, Score, UndefinedMetricError

with contextlib.suppress(ImportError):  # Only the tests marked "peers" require these imports.
    import numpy as np
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    import sklearn
    from scipy import sparse
    from sklearn import metrics as sklearn_metrics

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# ---- Formulas ----

# Each sample is (true label, predicted label), and 1 is the positive class.
BINARY_SAMPLES = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1)


@given(BINARY_SAMPLES)
def test_counts_formula(samples):
    y_true, y_pred = zip(*samples)
    for counts in m.count_outcomes(y_true, y_pred, pos_label=1), m.confusion_counts(y_true, y_pred):
        assert counts.tp == samples.count((1, 1))
        assert counts.fp == samples.count((0, 1))
        assert counts.tn == samples.count((0, 0))
        assert counts.fn == samples.count((1, 0))
    matrix = m.confusion_matrix(y_true, y_pred)
    assert matrix.ravel() == [counts.tn, counts.fp, counts.fn, counts.tp]


@given(BINARY_SAMPLES)
def test_accuracy_formula(samples):
    y_true, y_pred = zip(*samples)
    tp, tn = samples.count((1, 1)), samples.count((0, 0))
    expected = Fraction(tp + tn, len(samples))
    assert m.compute_accuracy(m.count_outcomes(y_true, y_pred, pos_label=1)) == expected
    assert m.accuracy_score(y_true, y_pred) == expected


@given(BINARY_SAMPLES)
def test_precision_formula(samples):
    y_true, y_pred = zip(*samples)
    tp, fp = samples.count((1, 1)), samples.count((0, 1))
    assume(tp + fp > 0)
    expected = Fraction(tp, tp + fp)
    assert m.compute_precision(m.count_outcomes(y_true, y_pred, pos_label=1)) == expected
    assert m.precision_score(y_true, y_pred) == expected


@given(BINARY_SAMPLES)
def test_recall_formula(samples):
    y_true, y_pred = zip(*samples)
    tp, fn = samples.count((1, 1)), samples.count((1, 0))
    assume(tp + fn > 0)
    expected = Fraction(tp, tp + fn)
    assert m.compute_recall(m.count_outcomes(y_true, y_pred, pos_label=1)) == expected
    assert m.recall_score(y_true, y_pred) == expected


@given(BINARY_SAMPLES)
def test_f1_formula(samples):
    y_true, y_pred = zip(*samples)
    tp, fp, fn = samples.count((1, 1)), samples.count((0, 1)), samples.count((1, 0))
    assume(tp > 0)
    precision, recall = Fraction(tp, tp + fp), Fraction(tp, tp + fn)
    expected = 2 * precision * recall / (precision + recall)
    assert m.compute_f1(m.count_outcomes(y_true, y_pred, pos_label=1)) == expected
    assert m.f1_score(y_true, y_pred) == expected


# ---- Helpers: the modules under test ----

PROJECT_DIRECTORY = Path(__file__).resolve().parent
SOURCE_PATH = PROJECT_DIRECTORY / "confmetrics.py"
README_TEXT = (PROJECT_DIRECTORY / "README.md").read_text("utf-8")
DATA_DIRECTORY = PROJECT_DIRECTORY.parent / "shared" / "data"
NAN, INF = math.nan, math.inf
parametrize = pytest.mark.parametrize
requires_posix = pytest.mark.skipif(os.name != "posix", reason="requires a POSIX shell and signals")
requires_cpython = pytest.mark.skipif(
    sys.implementation.name != "cpython", reason="requires CPython"
)


def parametrize_rows(names, *rows, **options):
    """Parametrize a test, taking each parameter set as a separate positional argument."""
    return parametrize(names, rows, **options)


SOURCE_PARTS = re.split(r"(?m)^(?=# ==== Part I+:)", SOURCE_PATH.read_text("ascii"))


def load_truncated_module(name, part_count):
    module = types.ModuleType(name)
    exec(compile("".join(SOURCE_PARTS[:part_count]), SOURCE_PATH, "exec"), vars(module))
    return module


reference = load_truncated_module("reference", part_count=1)
part_one = load_truncated_module("part_one", part_count=2)  # the reference and Part I
for_each_module = parametrize("module", [part_one, m], ids=["part_one", "full_module"])


def run_python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )


def measure_peak_memory(function):
    import tracemalloc

    tracemalloc.start()
    function()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes


# ---- Helpers: strategies and test data ----

WEIGHT = st.one_of(
    st.integers(0, 3),
    st.floats(0, 10),
    st.floats(0, allow_infinity=False),
    st.fractions(0, 5, max_denominator=20),
    st.decimals(0, 5, places=2),
)
SCORE = st.one_of(
    st.integers(-2, 2),
    st.floats(allow_nan=False),
    st.sampled_from([0.5, INF, -INF, 2**53 + 1]),
    st.fractions(0, 1, max_denominator=4),
    st.decimals(0, 1, places=1),
)


LABEL_SET = st.sets(st.integers(0, 3))


def parallel_columns(*strategies):
    samples = st.lists(st.tuples(*strategies), max_size=14)
    return samples.map(
        lambda samples: [[sample[i] for sample in samples] for i in range(len(strategies))]
    )


def label_columns(*extra_strategies):
    return st.sampled_from([(0, 1), (0, 1, 2, 3), (-3, 1, 17, 300)]).flatmap(
        lambda labels: parallel_columns(
            st.sampled_from(labels), st.sampled_from(labels), *extra_strategies
        )
    )


def prepend_samples(columns, *samples):
    """Prepend fixed samples to generated columns, so that a test's precondition holds."""
    return [[*prefix, *column] for prefix, column in zip(zip(*samples), columns)]


def make_indicator_matrix(label_sets, label_count=4):
    return [[int(label in labels) for label in range(label_count)] for labels in label_sets]


def make_counts(counts, module=m):
    return module.Counts(**dict(zip(("tp", "fp", "tn", "fn"), counts)))


def make_matrix_with_labels(*labels):
    return m.confusion_matrix(labels, labels, labels=labels)


MATRIX = ConfusionMatrix([[4, 2], [1, 3]], [1, 0])
COUNTS = Counts(tp=4, fp=1, tn=3, fn=2)
LARGE_INDEX = 300
PERFECT_PREDICTIONS = [0, 1], [0, 1]


INDICATOR_MATRIX = [[1, 0], [1, 1]]


ONE_HOT = make_indicator_matrix([{0}, {1}, {2}], 3)


# Sample counts. The digits of each key are y_true, y_pred and y_baseline.
PAIRED_SAMPLE_COUNTS = {
    "111": 3,
    "110": 4,
    "101": 1,
    "100": 1,
    "000": 5,
    "001": 3,
    "010": 1,
    "011": 1,
}


Size = enum.Enum("Size", "SMALL MEDIUM LARGE")


# ---- Helpers: fakes of third-party types ----


class FakeTensor:
    """A tensor that hashes by identity and has tolist(), but cannot be converted to NumPy."""

    dtype = "torch.int64"

    def __init__(self, value):
        self.value = value
        self.shape = (len(value),) if isinstance(value, list) else ()

    def __array__(self):
        raise RuntimeError("FakeTensor cannot be converted to a NumPy array")

    def __len__(self):
        return len(self.value)

    def __getitem__(self, index):
        return FakeTensor(self.value[index])

    def tolist(self):
        return self.value


class UnhashableTensor(FakeTensor):
    __hash__ = None


class ArrayOnlyTensor:
    """A fake TensorFlow or xarray value: iterable even if 0-d, unhashable, and without tolist()."""

    __hash__ = None

    def __init__(self, value):
        self.value = value

    def __iter__(self):
        return map(ArrayOnlyTensor, self.value)

    def __index__(self):
        return self.value.__index__()  # For a float, this raises AttributeError.

    def __array__(self):
        return FakeTensor(self.value)


class FakeDataFrame:
    """A DataFrame that is indexed by column name."""

    def __init__(self, **columns):
        self.data = columns

    @property
    def columns(self):
        return list(self.data)

    def __getitem__(self, name):
        return self.data[name]

    def __array__(self):
        return FakeTensor([list(row) for row in zip(*self.data.values())])


def make_dataframe(names, rows):
    return FakeDataFrame(**dict(zip(names.split(), zip(*rows))))


DATAFRAME = FakeDataFrame(a=[1, 1], b=[0, 1])


class FakeSparseMatrix(list):
    toarray = None


class IndexOnlyInteger:
    """An integer type that implements only __index__."""

    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


class FakeNA:
    def __ne__(self, other):
        raise TypeError("boolean value of NA is ambiguous")


class FakeArrowNull:
    def as_py(self):
        return None


class LazySequence(Sequence):
    """A sequence that simulates lazy loading from disk and counts item accesses."""

    def __init__(self, values):
        self.values = values
        self.fetch_count = 0

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        value = self.values[index]
        self.fetch_count += 1
        return value


class ArithmeticTensor:
    """A fake PyTorch or JAX tensor whose operators accept float but not Fraction."""

    __dlpack__ = None
    shape = ()

    def __init__(self, value):
        self.value = value

    def apply_operator(self, name, other):
        return (
            ArithmeticTensor(getattr(self.value, name)(other))
            if type(other) is float
            else NotImplemented
        )


BINARY_OPERATORS = "eq ne lt le gt ge add sub mul truediv floordiv mod pow"
for name in [f"__{prefix}{name}__" for name in BINARY_OPERATORS.split() for prefix in ("", "r")]:
    setattr(ArithmeticTensor, name, partialmethod(ArithmeticTensor.apply_operator, name))


# ---- Oracles: textbook definitions, computed per sample. 0/0 raises ZeroDivisionError. ----


def compute_expected_counts(y_true, y_pred, pos_label, weights=None):
    samples = list(zip(y_true, y_pred, map(Fraction, weights or [1] * len(y_true))))
    tp = sum(
        (
            weight
            for true_label, pred_label, weight in samples
            if true_label == pos_label and pred_label == pos_label
        ),
        Fraction(),
    )
    fp = sum(
        (
            weight
            for true_label, pred_label, weight in samples
            if true_label != pos_label and pred_label == pos_label
        ),
        Fraction(),
    )
    tn = sum(
        (
            weight
            for true_label, pred_label, weight in samples
            if true_label != pos_label and pred_label != pos_label
        ),
        Fraction(),
    )
    fn = sum(
        (
            weight
            for true_label, pred_label, weight in samples
            if true_label == pos_label and pred_label != pos_label
        ),
        Fraction(),
    )
    return tp, fp, tn, fn


def compute_expected_precision(tp, fp, tn, fn):
    return tp / (tp + fp)


def compute_expected_recall(tp, fp, tn, fn):
    return tp / (tp + fn)


def compute_expected_specificity(tp, fp, tn, fn):
    return tn / (tn + fp)


def compute_expected_f1(tp, fp, tn, fn):
    if tp == 0 and fp + fn > 0:
        return Fraction(0)
    precision, recall = (
        compute_expected_precision(tp, fp, tn, fn),
        compute_expected_recall(tp, fp, tn, fn),
    )
    return 2 * precision * recall / (precision + recall)


def compute_expected_fbeta(tp, fp, tn, fn, beta=Fraction(3, 2)):
    if tp == 0 and fp + fn > 0:
        return Fraction(0)
    precision, recall = (
        compute_expected_precision(tp, fp, tn, fn),
        compute_expected_recall(tp, fp, tn, fn),
    )
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


def compute_expected_jaccard(tp, fp, tn, fn):
    f1 = compute_expected_f1(tp, fp, tn, fn)
    return f1 / (2 - f1)


def compute_expected_informedness(*counts):
    return compute_expected_recall(*counts) + compute_expected_specificity(*counts) - 1


def compute_expected_markedness(tp, fp, tn, fn):
    return compute_expected_precision(tp, fp, tn, fn) + tn / (tn + fn) - 1


def compute_expected_accuracy(y_true, y_pred):
    return Fraction(
        sum(true_label == pred_label for true_label, pred_label in zip(y_true, y_pred)), len(y_true)
    )


def compute_expected_hamming_loss(y_true, y_pred):
    return Fraction(
        sum(true_label != pred_label for true_label, pred_label in zip(y_true, y_pred)), len(y_true)
    )


def compute_expected_balanced_accuracy(y_true, y_pred):
    recalls = [
        compute_expected_recall(*compute_expected_counts(y_true, y_pred, label))
        for label in set(y_true)
    ]
    return sum(recalls, Fraction()) / len(recalls)


def compute_expected_kappa(y_true, y_pred):
    expected_agreement = Fraction(
        sum(true_label == pred_label for true_label in y_true for pred_label in y_pred),
        len(y_true) ** 2,
    )
    return (compute_expected_accuracy(y_true, y_pred) - expected_agreement) / (
        1 - expected_agreement
    )


def compute_expected_weighted_kappa(y_true, y_pred, ordered_labels, power):
    def compute_distance(true_label, pred_label):
        return abs(ordered_labels.index(true_label) - ordered_labels.index(pred_label)) ** power

    observed_distance = Fraction(sum(map(compute_distance, y_true, y_pred)), len(y_true))
    expected_distance = Fraction(
        sum(
            compute_distance(true_label, pred_label)
            for true_label in y_true
            for pred_label in y_pred
        ),
        len(y_true) ** 2,
    )
    return 1 - observed_distance / expected_distance


def compute_expected_mcc(y_true, y_pred):
    """Return the Pearson correlation of the one-hot encoded labels (Gorodkin 2004)."""

    def compute_covariance(xs, ys):
        return sum(
            (int(x == label) - Fraction(xs.count(label), len(xs)))
            * (int(y == label) - Fraction(ys.count(label), len(ys)))
            for label in {*y_true, *y_pred}
            for x, y in zip(xs, ys)
        )

    numerator = compute_covariance(y_true, y_pred)
    mcc_squared = Fraction(numerator * numerator) / (
        compute_covariance(y_true, y_true) * compute_covariance(y_pred, y_pred)
    )
    return math.copysign(
        (Decimal(mcc_squared.numerator) / mcc_squared.denominator).sqrt(), numerator
    )


def compute_expected_roc_auc(y_true, scores):
    pair_credits = [
        Fraction(1, 2)
        if positive_score == negative_score
        else Fraction(int(positive_score > negative_score))
        for label, positive_score in zip(y_true, scores)
        if label == 1
        for other_label, negative_score in zip(y_true, scores)
        if other_label != 1
    ]
    return sum(pair_credits, Fraction()) / len(pair_credits)


def compute_expected_threshold_counts(y_true, scores, weights=None):
    distinct_scores = {
        score for score, weight in zip(scores, weights or [1] * len(y_true)) if weight
    }
    return [
        (
            threshold,
            compute_expected_counts(
                y_true, [int(score >= threshold) for score in scores], 1, weights
            ),
        )
        for threshold in sorted(distinct_scores, reverse=True)
    ]


def compute_expected_average_precision(y_true, scores):
    area, previous_recall = Fraction(0, y_true.count(1)), 0
    for _, counts in compute_expected_threshold_counts(y_true, scores):
        area += (compute_expected_recall(*counts) - previous_recall) * compute_expected_precision(
            *counts
        )
        previous_recall = compute_expected_recall(*counts)
    return float(area)


def call_with_zero_division(zero_division, function, *arguments):
    try:
        return function(*arguments)
    except ZeroDivisionError:
        if zero_division == "raise":
            raise
        return zero_division


def compute_expected_average(formula, counts_by_class, average, zero_division):
    """Apply formula to counts_by_class, which maps each class to (TP, FP, TN, FN)."""
    compute_value = partial(call_with_zero_division, zero_division, formula)
    if average is None:
        return [compute_value(*class_counts) for class_counts in counts_by_class.values()]
    if average == "binary":
        return compute_value(*counts_by_class[1])
    if average == "micro":
        return compute_value(
            *(
                sum((class_counts[i] for class_counts in counts_by_class.values()), Fraction())
                for i in range(4)
            )
        )
    weights = [tp + fn if average == "weighted" else 1 for tp, _, _, fn in counts_by_class.values()]
    return compute_weighted_mean(formula, counts_by_class.values(), weights, zero_division)


def compute_weighted_mean(formula, inputs, weights, zero_division):
    terms = [
        (weight, call_with_zero_division(zero_division, formula, *arguments))
        for weight, arguments in zip(weights, inputs)
        if weight
    ]
    terms = [(Fraction(weight), Fraction(value)) for weight, value in terms if value is not NAN]
    numerator, denominator = (
        sum((weight * value for weight, value in terms), Fraction()),
        sum(weight for weight, _ in terms),
    )
    return call_with_zero_division(zero_division, operator.truediv, numerator, denominator)


def compute_expected_multilabel_metric(
    formula, y_true, y_pred, weights, labels, average, zero_division
):
    if average == "samples":
        sample_counts = [
            compute_expected_counts(
                [label in true_set for label in labels],
                [label in pred_set for label in labels],
                True,
            )
            for true_set, pred_set in zip(y_true, y_pred)
        ]
        return compute_weighted_mean(
            formula, sample_counts, weights or [1] * len(y_true), zero_division
        )
    counts_by_class = {
        label: compute_expected_counts(
            [label in true_set for true_set in y_true],
            [label in pred_set for pred_set in y_pred],
            True,
            weights,
        )
        for label in labels
    }
    return compute_expected_average(formula, counts_by_class, average, zero_division)


def compute_expected_ranking_average(oracle, y_true, scores, weights, average):
    """Apply oracle to an indicator matrix and 2-D scores, repeating each sample by its weight."""
    samples = [
        (true_row, list(score_row))
        for true_row, score_row, weight in zip(y_true, scores, weights)
        for _ in range(weight)
    ]
    if average == "samples":
        return compute_weighted_mean(oracle, samples, [1] * len(samples), 0)
    class_columns = [
        ([true_row[i] for true_row, _ in samples], [score_row[i] for _, score_row in samples])
        for i in range(4)
    ]
    if average == "micro":
        return oracle(*(list(itertools.chain(*columns)) for columns in zip(*class_columns)))
    if average is None:
        return [call_with_zero_division(0, oracle, *pair) for pair in class_columns]
    return compute_weighted_mean(
        oracle,
        class_columns,
        [sum(true_column) if average == "weighted" else 1 for true_column, _ in class_columns],
        0,
    )


def compute_expected_p_value(compute_metric, y_true, y_pred, y_baseline):
    observed_difference = abs(compute_metric(y_true, y_pred) - compute_metric(y_true, y_baseline))
    swaps = itertools.product(
        *(
            [(pred_label, baseline_label), (baseline_label, pred_label)]
            for pred_label, baseline_label in zip(y_pred, y_baseline)
        )
    )
    differences = []
    for swap in swaps:
        model_score, baseline_score = (
            call_with_zero_division(0, compute_metric, y_true, predictions)
            for predictions in zip(*swap)
        )
        differences.append(abs(model_score - baseline_score))
    return Fraction(
        sum(difference >= observed_difference for difference in differences), len(differences)
    )


def compute_expected_binary_f1(y_true, y_pred):
    return compute_expected_f1(*compute_expected_counts(y_true, y_pred, 1))


# ---- Oracles: mapping from metrics to oracles ----

PER_CLASS_ORACLES = {
    "precision_score": compute_expected_precision,
    "recall_score": compute_expected_recall,
    "f1_score": compute_expected_f1,
    "fbeta_score": compute_expected_fbeta,
    "jaccard_score": compute_expected_jaccard,
    "specificity_score": compute_expected_specificity,
    "informedness_score": compute_expected_informedness,
    "markedness_score": compute_expected_markedness,
}
OVERALL_ORACLES = {
    "accuracy_score": compute_expected_accuracy,
    "hamming_loss": compute_expected_hamming_loss,
    "balanced_accuracy_score": compute_expected_balanced_accuracy,
    "cohen_kappa_score": compute_expected_kappa,
    "matthews_corrcoef": compute_expected_mcc,
}
RANKING_ORACLES = {
    "roc_auc_score": compute_expected_roc_auc,
    "average_precision_score": compute_expected_average_precision,
}
AVERAGES = ("micro", "macro", "weighted")
ZERO_DIVISION_VALUES = ("raise", 0, 1, NAN)


def get_metric_oracle_pairs(oracles, module=m):
    """Return (metric, oracle) for each name in oracles that module defines."""
    return [
        (partial(getattr(module, name), **({"beta": 1.5} if name == "fbeta_score" else {})), oracle)
        for name, oracle in oracles.items()
        if hasattr(module, name)
    ]


def get_count_metrics(module):
    averaged_metrics = [
        partial(function, average=average)
        for function, _ in get_metric_oracle_pairs(PER_CLASS_ORACLES, module)
        for average in AVERAGES
    ]
    return averaged_metrics + [
        function for function, _ in get_metric_oracle_pairs(OVERALL_ORACLES, module)
    ]


def get_all_metrics(module):
    """Return all metrics. Ranking metrics use y_pred as scores, so the same invariants apply."""
    return get_count_metrics(module) + [
        partial(function, pos_label=1)
        for function, _ in get_metric_oracle_pairs(RANKING_ORACLES, module)
    ]


UNDEFINED_METRIC_ERRORS = UndefinedMetricError, part_one.UndefinedMetricError


def get_outcome(function, *arguments, error=UNDEFINED_METRIC_ERRORS, **options):
    """Call function and return a value that supports exact ==, including for NaN and 0/0."""

    def normalize_value(value):
        if isinstance(value, list):
            return [normalize_value(item) for item in value]
        return "nan" if value != value else Fraction(value)

    try:
        return normalize_value(function(*arguments, **options))
    except error:
        return "undefined"


get_oracle_outcome = partial(get_outcome, error=ZeroDivisionError)


# ---- Oracles: comparison of each metric with its oracle ----


def check_against_oracle(module, y_true, y_pred):
    observed_labels = sorted({*y_true, *y_pred})
    is_binary = set(observed_labels) <= {0, 1}
    counts_by_class = {
        label: compute_expected_counts(y_true, y_pred, label) for label in {*observed_labels, 0, 1}
    }
    averages = [*AVERAGES, None, "binary"] if is_binary else [*AVERAGES, None]
    for average in averages:
        is_padded = average == "binary" or (average is None and is_binary and observed_labels)
        selected_counts = {
            label: counts_by_class[label] for label in ([0, 1] if is_padded else observed_labels)
        }
        for (function, formula), zero_division in itertools.product(
            get_metric_oracle_pairs(PER_CLASS_ORACLES, module), ZERO_DIVISION_VALUES
        ):
            actual = get_outcome(
                function, y_true, y_pred, average=average, zero_division=zero_division
            )
            assert actual == get_oracle_outcome(
                compute_expected_average, formula, selected_counts, average, zero_division
            )
    for (function, oracle), zero_division in itertools.product(
        get_metric_oracle_pairs(OVERALL_ORACLES, module), ZERO_DIVISION_VALUES
    ):
        actual = get_outcome(function, y_true, y_pred, zero_division=zero_division)
        assert actual == get_oracle_outcome(
            call_with_zero_division, zero_division, oracle, y_true, y_pred
        )


@for_each_module
@given(label_columns())
def test_metrics_match_oracle(module, columns):
    check_against_oracle(module, *columns)


@for_each_module
@parametrize_rows(
    "class_count, max_length",
    (2, 3),
    (3, 2),
    pytest.param(2, 6, marks=pytest.mark.exhaustive),
    pytest.param(3, 4, marks=pytest.mark.exhaustive),
)
def test_metrics_match_oracle_on_all_short_inputs(module, class_count, max_length):
    for length in range(max_length + 1):
        label_lists = list(map(list, itertools.product(range(class_count), repeat=length)))
        for y_true, y_pred in itertools.product(label_lists, label_lists):
            check_against_oracle(module, y_true, y_pred)


@for_each_module
@given(
    label_columns(WEIGHT),
    st.lists(st.integers(0, 4), unique=True),
    st.sampled_from(ZERO_DIVISION_VALUES),
)
def test_metrics_with_labels_and_weights_match_oracle(module, columns, labels, zero_division):
    y_true, y_pred, weights = columns
    counts_by_class = {
        label: compute_expected_counts(y_true, y_pred, label, weights) for label in labels
    }
    options = {"labels": labels, "sample_weight": weights, "zero_division": zero_division}
    for function, formula in get_metric_oracle_pairs(PER_CLASS_ORACLES, module):
        for average in *AVERAGES, None:
            actual = get_outcome(function, y_true, y_pred, average=average, **options)
            assert actual == get_oracle_outcome(
                compute_expected_average, formula, counts_by_class, average, zero_division
            )


@for_each_module
@given(st.tuples(WEIGHT, WEIGHT, WEIGHT, WEIGHT))
def test_metrics_of_counts_match_oracle(module, values):
    counts = make_counts(values, module)
    tp, fp, tn, fn = values = list(map(Fraction, values))
    assert [counts.tp, counts.fp, counts.tn, counts.fn] == values
    assert (counts.positives, counts.negatives) == (tp + fn, tn + fp)
    assert module.confusion_counts(counts) == counts
    assert get_outcome(module.accuracy_score, counts) == get_oracle_outcome(
        lambda: (tp + tn) / (counts.positives + counts.negatives)
    )
    for function, formula in get_metric_oracle_pairs(PER_CLASS_ORACLES, module):
        assert get_outcome(function, counts) == get_oracle_outcome(formula, *values)


@given(label_columns(), st.permutations([-3, 0, 1, 2, 3, 17, 300]))
def test_weighted_kappa_matches_oracle(columns, ordered_labels):
    for weights, power in ("linear", 1), ("quadratic", 2):
        expected = get_oracle_outcome(
            compute_expected_weighted_kappa, *columns, ordered_labels, power
        )
        matrix = m.confusion_matrix(*columns, labels=ordered_labels)
        assert (
            get_outcome(m.cohen_kappa_score, *columns, labels=ordered_labels, weights=weights)
            == expected
        )
        assert get_outcome(m.cohen_kappa_score, matrix + matrix, weights=weights) == expected


@given(
    parallel_columns(LABEL_SET, LABEL_SET, WEIGHT),
    st.booleans(),
    st.none() | st.lists(st.integers(0, 3), unique=True),
    st.sampled_from([*AVERAGES, "samples", None]),
    st.sampled_from(ZERO_DIVISION_VALUES),
)
def test_multilabel_metrics_match_oracle(columns, is_weighted, labels, average, zero_division):
    y_true, y_pred, weights = prepend_samples(columns, ({1}, {1}, 1))
    weights = weights if is_weighted else None
    included_label_sets = itertools.compress(
        map(operator.or_, y_true, y_pred), weights or itertools.repeat(1)
    )
    observed_labels = sorted(set().union(*included_label_sets))
    options = {"labels": labels, "average": average, "zero_division": zero_division}
    for encode_labels, all_labels in (list, observed_labels), (make_indicator_matrix, range(4)):
        selected_labels = all_labels if labels is None else labels
        for (function, formula), make_container in itertools.product(
            get_metric_oracle_pairs(PER_CLASS_ORACLES), (list, iter)
        ):
            actual = get_outcome(
                function,
                make_container(encode_labels(y_true)),
                encode_labels(y_pred),
                sample_weight=weights,
                **options,
            )
            expected = get_oracle_outcome(
                compute_expected_multilabel_metric,
                formula,
                y_true,
                y_pred,
                weights,
                selected_labels,
                average,
                zero_division,
            )
            assert actual == expected


@given(parallel_columns(LABEL_SET, LABEL_SET).filter(lambda columns: columns[0]))
def test_multilabel_accuracy_and_hamming_loss_match_oracle(columns):
    y_true, y_pred = columns
    indicator_matrices = make_indicator_matrix(y_true), make_indicator_matrix(y_pred)
    assert (
        m.accuracy_score(y_true, y_pred)
        == m.accuracy_score(*indicator_matrices)
        == compute_expected_accuracy(y_true, y_pred)
    )
    error_count = sum(len(true_set ^ pred_set) for true_set, pred_set in zip(y_true, y_pred))
    assert m.hamming_loss(*indicator_matrices) == Fraction(error_count, 4 * len(y_true))
    pair_count = len(set().union(*y_true, *y_pred)) * len(y_true)
    assert get_outcome(m.hamming_loss, y_true, y_pred) == get_oracle_outcome(
        Fraction, error_count, pair_count
    )


@given(parallel_columns(st.integers(0, 1), SCORE), st.sampled_from(ZERO_DIVISION_VALUES))
def test_ranking_metrics_match_oracle(columns, zero_division):
    for function, oracle in get_metric_oracle_pairs(RANKING_ORACLES):
        assert get_outcome(function, *columns, zero_division=zero_division) == get_oracle_outcome(
            call_with_zero_division, zero_division, oracle, *columns
        )


@given(parallel_columns(st.integers(0, 1), SCORE, WEIGHT))
def test_threshold_counts_match_oracle(columns):
    y_true, scores, weights = columns
    string_labels = ["yes" if label else "no" for label in y_true]
    for sample_weight in (None, weights):
        assert m.threshold_counts(
            string_labels, scores, pos_label="yes", sample_weight=sample_weight
        ) == [
            (threshold, make_counts(counts))
            for threshold, counts in compute_expected_threshold_counts(
                y_true, scores, sample_weight
            )
        ]


@given(parallel_columns(st.integers(0, 1), st.integers(0, 8), st.integers(0, 2) | st.just(0.1)))
def test_curves_match_oracle(columns):
    y_true, scores, weights = prepend_samples(columns, (1, 4, 1), (0, 4, 1))
    thresholds, threshold_counts = zip(*compute_expected_threshold_counts(y_true, scores, weights))
    recalls = [float(compute_expected_recall(*counts)) for counts in threshold_counts]
    precisions = [float(compute_expected_precision(*counts)) for counts in threshold_counts]
    false_positive_rates = [
        float(1 - compute_expected_specificity(*counts)) for counts in threshold_counts
    ]
    compute_roc_curve = partial(m.roc_curve, y_true, scores, sample_weight=weights)
    assert compute_roc_curve(drop_intermediate=False) == (
        [0, *false_positive_rates],
        [0, *recalls],
        [INF, *thresholds],
    )
    assert m.precision_recall_curve(y_true, scores, sample_weight=weights) == (
        [*precisions[::-1], 1],
        [*recalls[::-1], 0],
        [*thresholds[::-1]],
    )
    fpr, tpr, _ = compute_roc_curve()
    area = m.roc_auc_score(y_true, scores, sample_weight=weights)
    assert m.auc(fpr, tpr) == m.auc(fpr[::-1], tpr[::-1]) == pytest.approx(float(area), abs=1e-15)


@given(
    parallel_columns(st.integers(0, 3), LABEL_SET, st.tuples(*[SCORE] * 4), st.integers(0, 2)),
    st.sampled_from([*AVERAGES, "samples", None]),
)
def test_ranking_metrics_of_2d_scores_match_oracle(columns, average):
    multiclass_labels, label_sets, scores, weights = prepend_samples(
        columns, (0, {0}, (1, 2, 3, 4), 1)
    )
    options = {"average": average, "labels": range(4), "sample_weight": weights, "zero_division": 0}
    compute_ovr_roc_auc = partial(m.roc_auc_score, multi_class="ovr")
    for function, oracle in (
        (compute_ovr_roc_auc, compute_expected_roc_auc),
        get_metric_oracle_pairs(RANKING_ORACLES)[1],
    ):
        for y_true, indicator_matrix in [
            (multiclass_labels, make_indicator_matrix({label} for label in multiclass_labels)),
            (label_sets, make_indicator_matrix(label_sets)),
            (make_indicator_matrix(label_sets), make_indicator_matrix(label_sets)),
        ]:
            actual = function(iter(y_true), iter(scores), **options)
            assert actual == pytest.approx(
                compute_expected_ranking_average(
                    oracle, indicator_matrix, scores, weights, average
                ),
                1e-15,
            )


@settings(max_examples=100)
@given(
    st.sampled_from([1, 2]).flatmap(
        lambda max_label: parallel_columns(*[st.integers(0, max_label)] * 3)
    )
)
def test_paired_test_matches_exhaustive_enumeration(columns):
    columns = [[1, *column[:6]] for column in columns]
    assert m.paired_test(*columns) == compute_expected_p_value(compute_expected_accuracy, *columns)
    actual = m.paired_test(*map(iter, columns), metric="f1", pos_label=1)
    assert actual == compute_expected_p_value(compute_expected_binary_f1, *columns)


# ---- Oracles: published values ----


def test_basic_metrics_format_to_four_decimals():
    y_true, y_pred = [0] * 697 + [1] * 506, [0] * 626 + [1] * 71 + [0] * 54 + [1] * 452
    scores = [
        function(y_true=y_true, y_pred=y_pred)
        for function in (m.accuracy_score, m.precision_score, m.recall_score, m.f1_score)
    ]
    assert [f"{score:0.4f}" for score in scores] == ["0.8961", "0.8642", "0.8933", "0.8785"]
    assert m.confusion_matrix(y_true=y_true, y_pred=y_pred).ravel() == [626, 71, 54, 452]


# The yardstick values are from the README and the test data of tidymodels/yardstick (MIT).
# The TweetEval value was computed by scikit-learn on cardiffnlp/tweeteval (SemEval-2018 labels).
TWO_CLASS_MATRIX = ConfusionMatrix([[227, 31], [50, 192]], ["Class1", "Class2"])
HPC_MATRIX = ConfusionMatrix(
    [[647, 36, 24, 371], [60, 111, 28, 9], [219, 50, 79, 64], [141, 2, 6, 1620]],
    ["F", "L", "M", "VF"],
)
TWEETEVAL_MATRIX = ConfusionMatrix(
    [[488, 19, 13, 38], [13, 302, 14, 29], [17, 16, 76, 14], [38, 19, 6, 319]], range(4)
)


@parametrize_rows(
    "function, matrix, options, published",
    (m.accuracy_score, TWO_CLASS_MATRIX, {}, "0.838"),
    (m.precision_score, TWO_CLASS_MATRIX, {"pos_label": "Class1"}, "0.81949458"),
    (m.recall_score, TWO_CLASS_MATRIX, {"pos_label": "Class1"}, "0.87984496"),
    (m.f1_score, TWO_CLASS_MATRIX, {"pos_label": "Class1"}, "0.84859813"),
    (m.cohen_kappa_score, TWO_CLASS_MATRIX, {}, "0.67487637"),
    (m.matthews_corrcoef, TWO_CLASS_MATRIX, {}, "0.67684756"),
    (m.accuracy_score, HPC_MATRIX, {}, "0.70868186"),
    (m.precision_score, HPC_MATRIX, {"average": "macro"}, "0.631422"),
    (m.recall_score, HPC_MATRIX, {"average": "macro"}, "0.56033964"),
    (m.f1_score, HPC_MATRIX, {"average": "macro"}, "0.57045121"),
    (m.precision_score, HPC_MATRIX, {"average": "weighted"}, "0.69100841"),
    (m.recall_score, HPC_MATRIX, {"average": "weighted"}, "0.70868186"),
    (m.f1_score, HPC_MATRIX, {"average": "weighted"}, "0.68579868"),
    (m.cohen_kappa_score, HPC_MATRIX, {}, "0.50824843"),
    (m.matthews_corrcoef, HPC_MATRIX, {}, "0.51530814"),
    (m.f1_score, TWEETEVAL_MATRIX, {"average": "macro"}, "0.79827"),
)
def test_metrics_match_published_values(function, matrix, options, published):
    digits = len(published) - len("0.")
    assert f"{function(matrix, **options):.{digits}f}" == published


# ---- Invariants: properties of all metrics ----


def prepend_positive_sample(*columns):
    return prepend_samples(columns, [1] * len(columns))


@for_each_module
@given(label_columns(WEIGHT), st.randoms(use_true_random=True))
def test_metrics_are_invariant_to_sample_order(module, columns, rng):
    y_true, y_pred, weights = columns = prepend_positive_sample(*columns)
    other_y_true, other_y_pred, other_weights = zip(*rng.sample(list(zip(*columns)), len(y_true)))
    for function in get_all_metrics(module):
        assert get_outcome(function, y_true, y_pred, sample_weight=weights) == get_outcome(
            function, other_y_true, other_y_pred, sample_weight=other_weights
        )
    assert module.confusion_matrix(y_true, y_pred) == module.confusion_matrix(
        other_y_true, other_y_pred
    )


@for_each_module
@given(label_columns(), st.sampled_from([lambda x: f"é{-x}", lambda x: 7 - x, lambda x: b"%d" % x]))
def test_metrics_are_invariant_to_label_renaming(module, columns, rename_label):
    y_true, y_pred = prepend_positive_sample(*columns)
    other_y_true, other_y_pred = list(map(rename_label, y_true)), list(map(rename_label, y_pred))
    for function in get_count_metrics(module):
        assert get_outcome(function, y_true, y_pred) == get_outcome(
            function, other_y_true, other_y_pred
        )
    for function, _ in get_metric_oracle_pairs(RANKING_ORACLES, module):
        assert get_outcome(function, y_true, y_pred, pos_label=1) == get_outcome(
            function, other_y_true, y_pred, pos_label=rename_label(1)
        )


@for_each_module
@given(label_columns(st.integers(0, 3)))
def test_integer_weights_equal_repeated_samples(module, columns):
    y_true, y_pred, weights = prepend_positive_sample(*columns)
    repeated = [
        [x for x, weight in zip(column, weights) for _ in range(weight)]
        for column in (y_true, y_pred)
    ]
    for function in get_all_metrics(module):
        assert get_outcome(function, y_true, y_pred, sample_weight=weights) == get_outcome(
            function, *repeated
        )
    assert module.confusion_matrix(
        y_true, y_pred, sample_weight=weights
    ) == module.confusion_matrix(*repeated)


@for_each_module
@given(label_columns(WEIGHT, st.integers(0, 4)))
def test_sum_of_shard_matrices_equals_full_matrix(module, columns):
    y_true, y_pred, weights, shard_indices = columns
    shards = [
        [
            [x for x, shard_index in zip(column, shard_indices) if shard_index == i]
            for column in columns[:3]
        ]
        for i in range(5)
    ]
    merged = sum(
        module.confusion_matrix(shard_true, shard_pred, sample_weight=shard_weights)
        for shard_true, shard_pred, shard_weights in shards
    )
    expected = module.confusion_matrix(y_true, y_pred, sample_weight=weights)
    assert (merged, hash(merged), merged.labels) == (expected, hash(expected), expected.labels)
    for function in get_count_metrics(module):
        assert get_outcome(function, merged) == get_outcome(
            function, y_true, y_pred, sample_weight=weights
        )


@for_each_module
@given(label_columns(), st.sampled_from(["micro", "macro", None]))
def test_swapping_arguments_swaps_precision_and_recall(module, columns, average):
    for metric, dual_metric in [
        (module.precision_score, module.recall_score),
        (module.f1_score, module.f1_score),
        (m.markedness_score, m.informedness_score),
    ]:
        assert get_outcome(metric, *columns, average=average) == get_outcome(
            dual_metric, *columns[::-1], average=average
        )


@for_each_module
@given(label_columns())
def test_confusion_counts_are_one_vs_rest(module, columns):
    for label in set(columns[0]):
        counts = module.confusion_counts(*columns, pos_label=label)
        assert counts == make_counts(compute_expected_counts(*columns, label), module)


@given(st.tuples(*[st.integers(0, 10**6)] * 4).map(make_counts))
def test_informedness_times_markedness_equals_mcc_squared(counts):
    assume(get_outcome(m.matthews_corrcoef, counts) != "undefined")
    product = m.informedness_score(counts) * m.markedness_score(counts)
    assert math.isclose(product, m.matthews_corrcoef(counts) ** 2, rel_tol=1e-15)


@parametrize(
    "beta, equivalent_metric", [(0, m.precision_score), (1, m.f1_score), (INF, m.recall_score)]
)
@given(columns=parallel_columns(st.integers(0, 1), st.integers(0, 1)))
def test_fbeta_special_cases_equal_precision_f1_and_recall(beta, equivalent_metric, columns):
    assert get_outcome(m.fbeta_score, *columns, beta=beta) == get_outcome(
        equivalent_metric, *columns
    )


def test_metrics_return_expected_types():
    for function in get_all_metrics(m):
        name = function.func.__name__
        expected_type = float if name in ("matthews_corrcoef", "average_precision_score") else Score
        assert type(function([0, 1, 1], [0, 1, 0])) is expected_type
        assert {
            type(function([], [], zero_division=zero_division)) for zero_division in (0, 1.0)
        } == {expected_type}
    scores = [INF, 0.5, Decimal("1e-2000"), 0]
    assert [repr(threshold) for threshold, _ in m.threshold_counts([1] * 4, scores)] == list(
        map(repr, scores)
    )


def test_float_metrics_support_counts_beyond_float_range():
    large_count = 10**400
    assert (
        m.matthews_corrcoef(
            make_counts([3 * large_count, large_count, 3 * large_count, large_count])
        )
        == 0.5
    )
    assert m.average_precision_score([0, 1], [2, 1], sample_weight=[2**900 - 1, 1]) == 2.0**-900


# ---- Reference: counting, results and validation ----

REFERENCE_METRICS = [
    reference.compute_accuracy,
    reference.compute_precision,
    reference.compute_recall,
    reference.compute_f1,
]


@given(st.sampled_from([(0, 1), (1, -1), (False, 1), (7, 300), ("ham", "spam")]), st.data())
def test_count_outcomes_equals_confusion_counts(classes, data):
    y_true, y_pred = data.draw(parallel_columns(*[st.sampled_from(classes)] * 2))
    for pos_label in classes:
        expected = m.confusion_counts(y_true, y_pred, pos_label=pos_label)
        assert m.count_outcomes(y_true, y_pred, pos_label=pos_label) == expected


def test_reference_returns_plain_fractions():
    counts = reference.count_outcomes(range(2), (True, True), pos_label=1)
    results = [compute_metric(counts) for compute_metric in REFERENCE_METRICS]
    assert results == [Fraction(1, 2), Fraction(1, 2), 1, Fraction(2, 3)]
    assert set(map(type, results)) == {Fraction}


@parametrize("compute_metric", REFERENCE_METRICS)
def test_reference_raises_for_undefined_metric(compute_metric):
    name = compute_metric.__name__.removeprefix("compute_")
    with pytest.raises(reference.UndefinedMetricError, match=f"^{name} is undefined"):
        compute_metric(reference.count_outcomes([], [], pos_label=1))


def test_reference_f1_is_zero_if_only_precision_is_undefined():
    assert reference.compute_f1(reference.count_outcomes([1], [0], pos_label=1)) == 0


@parametrize_rows(
    "y_true, y_pred, pos_label, error, pattern",
    ("01", ["0", "1"], "1", TypeError, "y_true must be a list.*got str"),
    ([0, 1], b"\0\1", 1, TypeError, "y_pred must be a list.*got bytes"),
    ({0, 1}, [0, 1], 1, TypeError, "y_true must be a list.*got set"),
    (iter([0, 1]), [0, 1], 1, TypeError, "y_true must be a list.*iterator"),
    (FakeTensor([0, 1]), [0, 1], 1, TypeError, r"got FakeTensor.*tolist\(\)"),
    ([0, 1], [0, 1], None, TypeError, "pos_label must be an int or a str, got None"),
    ([0, 1], [0, 1], 1.0, TypeError, "pos_label must be an int or a str, got 1.0"),
    ([0, 1], [0, 1], "1", TypeError, r"y_true\[0\] .* str like pos_label, got 0"),
    ([0, 1], [0, "1"], 1, TypeError, r"y_pred\[1\] .* int like pos_label, got '1'"),
    ([0, 1], [0, 1.0], 1, TypeError, r"y_pred\[1\] .*got 1.0 .*float"),
    ([0, None], [0, 1], 1, TypeError, r"y_true\[1\] .*None"),
    ([0, 1, 1], [0, 1], 1, ValueError, "same length, got 3 and 2"),
    ([0, 1], [-1, 1], 1, ValueError, r"at most one label other than pos_label=1.*\[-1, 0\]"),
    (["ham"], ["spam"], "Spam", ValueError, r"pos_label='Spam'.*\['ham', 'spam'\]"),
)
def test_count_outcomes_rejects_invalid_input(y_true, y_pred, pos_label, error, pattern):
    with pytest.raises(error, match=pattern):
        reference.count_outcomes(y_true, y_pred, pos_label=pos_label)


@parametrize_rows(
    "value, expected",
    (True, 1),
    (2.0, 2),
    (0.1, Fraction(0.1)),
    (Fraction(4, 2), 2),
    (Decimal("0.1"), Fraction(1, 10)),
    (FakeTensor(3), 3),
)
def test_counts_stores_numbers_exactly(value, expected):
    tp = reference.Counts(tp=value, fp=0, tn=0, fn=0).tp
    assert (tp, type(tp)) == (expected, type(expected))


@parametrize(
    "value",
    [-1, -0.5, NAN, INF, None, "1", 1j, FakeTensor([1]), Decimal("sNaN"), Decimal("1e999999999")],
)
def test_counts_rejects_invalid_number(value):
    with pytest.raises(ValueError, match=r"^fn must .*, got "):
        reference.Counts(tp=0, fp=0, tn=0, fn=value)


# ---- Part I: labels and the positive class ----

BitFlag = enum.Flag("BitFlag", "Z A")


@for_each_module
def test_equal_labels_normalize_to_one_builtin_value(module):
    ones = [1.0, True, Fraction(1), Decimal("1.0"), 1 + 0j, FakeTensor(1), enum.IntEnum("I", "A").A]
    strings = [enum.Enum("Word", {"A": "a"}, type=str).A, FakeTensor("a")]
    for values, label in (ones, 1), (strings, "a"), ([type("B", (bytes,), {})(b"a")], b"a"):
        for value in values:
            (pair,) = module.confusion_matrix([value, label], [label, value]).cells
            assert pair == (label, label) and type(pair[0]) is type(label)


@parametrize_rows(
    "expected_order",
    (-1, 2, 10),
    ("10", "2", "B", "a"),
    tuple(Size),
    (BitFlag.Z, BitFlag.A, BitFlag.Z | BitFlag.A),
    (float, int, str),
)
def test_matrix_labels_are_sorted(expected_order):
    for labels in itertools.permutations(expected_order):
        assert m.confusion_matrix(labels, labels).labels == expected_order


def test_enum_with_member_named_real_is_not_numeric():
    label_enum = enum.Enum("Verdict", "real fake")
    assert m.confusion_matrix(list(label_enum), list(label_enum)).labels == tuple(label_enum)


def test_binary_padding_affects_shape_but_not_averages():
    ones, zeros = m.confusion_matrix([1], [1]), m.confusion_matrix([0], [0])
    assert (ones.ravel(), zeros.ravel()) == ([0, 0, 0, 1], [1, 0, 0, 0])
    assert m.f1_score(ones, average="macro") == 1
    assert m.f1_score(ones, average=None, zero_division=0) == [0, 1]
    assert (ones + m.confusion_matrix([2], [2])).labels == (1, 2)
    assert m.confusion_matrix([1], [1], labels=[1]).tolist() == [[1]]
    assert m.confusion_matrix([], []).labels == ()
    assert m.confusion_matrix([1], [1], labels=[0, 1]) != ones != make_matrix_with_labels(1)


def test_declared_labels_are_included_in_averages():
    matrix = m.confusion_matrix(["a"], ["a"], labels=["b", "a"])
    assert matrix.tolist() == [[0, 0], [0, 1]]
    assert m.f1_score(matrix, average="macro", zero_division=0) == Fraction(1, 2)
    assert m.balanced_accuracy_score(matrix) == 1


def test_pos_label_selects_positive_class():
    assert m.confusion_counts([-1, 1, 1], [1, 1, 1]) == Counts(tp=2, fp=1, tn=0, fn=0)
    assert m.confusion_counts(["ham"], ["ham"], pos_label="spam") == Counts(tp=0, fp=0, tn=1, fn=0)
    assert m.precision_score([0, 1], [0, 0], pos_label=False) == Fraction(1, 2)
    assert m.roc_auc_score([0, 1, 2], [1, 3, 2], pos_label=2) == Fraction(1, 2)


def test_date_is_valid_label():
    dates = datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)
    assert m.confusion_matrix(dates, dates[::-1]).labels == dates


# ---- Part I: zero division ----


@parametrize_rows(
    "call, pattern",
    (lambda: m.precision_score([1], [0]), "precision .* no predicted positives for class 1"),
    (lambda: m.recall_score(["a"], ["b"], average="macro"), "no actual positives for class 'b'"),
    (lambda: m.recall_score([set()], [{1}], average="samples"), "no actual positives in a sample"),
    (lambda: m.fbeta_score([1], [0], beta=0), "no predicted positives for class 1"),
    (lambda: m.fbeta_score([0], [1], beta=INF), "no actual pos"),
    (lambda: m.fbeta_score(make_counts([0, 0, 1, 0]), beta=2), "no positives for class 1"),
    (lambda: m.accuracy_score([], []), "accuracy .* no samples"),
)
def test_undefined_metric_raises_with_reason(call, pattern):
    with pytest.raises(ZeroDivisionError, match=pattern + ".*zero_division=") as exc_info:
        call()
    assert exc_info.type is UndefinedMetricError


def test_zero_division_warn_returns_zero_and_warns(recwarn):
    assert m.precision_score([1], [1], zero_division="warn") == 1
    compute_metrics = partial(
        m.precision_recall_fscore_support, average="binary", zero_division="warn"
    )
    assert compute_metrics([1], [0], warn_for=["recall"]) == (0, 0, 0, None)
    assert not recwarn
    with pytest.warns(UserWarning, match=r"precision.*no predicted positives"):
        assert compute_metrics([1], [0]) == (0, 0, 0, None)


# ---- Part I: input iteration ----


def make_strided_view(values):
    return memoryview(array("i", [x for value in values for x in (value, 1)]))[::2]


CONTAINER_FACTORIES = [
    list,
    tuple,
    deque,
    iter,
    FakeTensor,
    make_strided_view,
    partial(array, "h"),
    partial(array, "q"),
    partial(array, "f"),
    partial(array, "d"),
    lambda values: [float(x) for x in values],
    lambda values: map(FakeTensor, values),
    lambda values: list(map(FakeTensor, values)),
    lambda values: list(map(UnhashableTensor, values)),
    ArrayOnlyTensor,
    lambda values: list(ArrayOnlyTensor(values)),
    lambda values: list(map(IndexOnlyInteger, values)),
    lambda values: map(IndexOnlyInteger, values),
]


@for_each_module
@given(label_columns(), st.sampled_from(CONTAINER_FACTORIES), st.sampled_from(CONTAINER_FACTORIES))
def test_mixed_container_types_give_same_result(module, columns, make_true, make_pred):
    matrix = module.confusion_matrix(make_true(columns[0]), make_pred(columns[1]))
    assert matrix.cells == Counter(zip(*columns))
    assert {type(label) for pair in matrix.cells for label in pair} <= {int}
    get_roc_auc_outcome = partial(get_outcome, m.roc_auc_score, pos_label=1)
    columns = prepend_positive_sample(*columns)
    assert get_roc_auc_outcome(make_true(columns[0]), make_pred(columns[1])) == get_roc_auc_outcome(
        *columns
    )


@parametrize(
    "values", [b"\0\1\xff", range(120), memoryview(b"ab").cast("c"), [True, False], [1, 2**70]]
)
def test_other_sequence_types_are_read_by_value(values):
    assert m.confusion_matrix(values, values).cells == Counter((x, x) for x in list(values))


@requires_cpython
@parametrize_rows(
    "function, make_value, column_count",
    (m.accuracy_score, lambda i: f"class {i % 3}", 2),
    (m.accuracy_score, lambda i: [i % 2] * 20, 2),
    (m.accuracy_score, lambda i: FakeTensor(i % 3), 2),
    (m.paired_test, lambda i: f"class {i % 3}", 3),
)
def test_iterator_input_uses_bounded_memory(function, make_value, column_count):
    def compute_metric(sample_count):
        return function(*(map(make_value, range(sample_count)) for _ in range(column_count)))

    compute_metric(10)  # The first call populates the interpreter's caches.
    assert measure_peak_memory(lambda: compute_metric(20_000)) < 1 << 17


@parametrize("function", [m.f1_score, m.roc_auc_score, m.roc_curve])
@parametrize("container", [list, iter])
def test_length_mismatch_does_not_exhaust_infinite_iterator(function, container):
    for name in "y_true", "sample_weight":
        counter = itertools.count(1)
        arguments = {"y_true": container([0, 1]), name: (1 for _ in counter)}
        pattern = "^y_true .* got more than 2 and 2$"
        if name == "sample_weight":
            pattern = "sample_weight must .* got 2, 2 and more than 2$"
        with pytest.raises(ValueError, match=pattern):
            function(arguments.pop("y_true"), container([0, 1]), **arguments)
        assert next(counter) == 4


def test_dict_keys_are_accepted_as_ordered_labels():
    labels, names = {1: "", 0: ""}.keys(), {"yes": 1, "no": 0}.keys()
    report = m.classification_report(
        *PERFECT_PREDICTIONS, labels=labels, target_names=names, output_dict=True
    )
    assert (m.confusion_matrix(*PERFECT_PREDICTIONS, labels=labels).labels, [*report][:2]) == (
        (1, 0),
        ["yes", "no"],
    )


def test_zero_weight_sample_is_ignored():
    assert m.f1_score([1, None, 7], [1, 0, "x"], sample_weight=[2, 0, 0.0]) == 1
    assert m.roc_auc_score([1, 0, 2], [2, 1, NAN], sample_weight=[1, 1, 0]) == 1


@for_each_module
@parametrize("repeat_count", [1, 100])
def test_scalars_are_converted_through_array_method(module, repeat_count):
    columns = [1, 1, 0], [1.0, 0.0, 0.0], [1, 2, 1]
    y_true, y_pred, weights = (list(ArrayOnlyTensor(column * repeat_count)) for column in columns)
    assert module.f1_score(y_true, y_pred) == Fraction(2, 3)
    assert module.f1_score(y_true, y_pred, sample_weight=weights) == Fraction(1, 2)


# ---- Part I: Score ----

FORMAT_SPEC = st.tuples(
    st.sampled_from(["", "<", ">", "^", "=", "*^", "0=", ".>"]),  # fill and alignment
    st.sampled_from(["", "+", "-", " "]),
    st.sampled_from(["", "#"]),
    st.sampled_from(["", "0"]),
    st.sampled_from(["", "1", "9", "14"]),  # width
    st.sampled_from(["", ",", "_"]),
    st.sampled_from(["", ".0", ".1", ".4"]),
    st.sampled_from("fF%eEgG"),
).map("".join)


@settings(max_examples=400)
@given(st.integers(-(2**23), 2**23), st.integers(0, 30), FORMAT_SPEC)
def test_score_format_matches_float_for_exact_floats(numerator, exponent, spec):
    assert format(Score(numerator, 2**exponent), spec) == format(numerator / 2**exponent, spec)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="Fraction.__format__ requires Python 3.12")
@settings(max_examples=400)
@given(
    st.fractions() | st.fractions(-1, 1),
    st.sampled_from(["", ">9", "*<40", "+", " 030", ",", "+012,"]),
    st.sampled_from(["", ".0", ".4", ".9", ".12", ".13", ".40"]),
    st.sampled_from(["", "_", ","] if sys.version_info >= (3, 14) else [""]),
    st.sampled_from("fF%"),
)
def test_score_fixed_point_format_matches_fraction(
    value, layout, precision, grouping, presentation_type
):
    spec = layout + precision + (grouping if precision else "") + presentation_type
    assert format(Score(value), spec) == format(value, spec)


@parametrize_rows(
    "value, spec, expected",
    ((1, 160), ".4f", "0.0062"),
    ((3, 160), "0.4f", "0.0188"),
    ((1, 160), ">8.2%", "   0.62%"),
    ((1, 3), ".20f", "0." + "3" * 20),
    ((-1, 999), ".2f", "-0.00"),
    ((10**40, 3), ".2f", "3" * 40 + ".33"),
    ((-1, 10**30), ".20f", "-0." + "0" * 20),
    ((1, 3), ".20e", "3." + "3" * 20 + "e-1"),
    ((1, 3), "+,.20%", "+33." + "3" * 20 + "%"),
    ((1234567, 1), ",", "1,234,567.0"),
    ((4, 5), ".17g", "0.8"),
    ((4, 5), ".16e", "8." + "0" * 16 + "e-1"),
    ((100, 1), ".16g", "100"),
    ((0, 1), ".16e", "0." + "0" * 16 + "e+00"),
    ((1, 10**400), ".2e", "1.00e-400"),
    ((1, 3 * 10**320), ".10e", "3." + "3" * 10 + "e-321"),
    ((4, 5), "", "4/5"),
    ((4, 5), "5", "  4/5"),
    ((4, 5), "*<5", "4/5**"),
    ((2, 3), ".2", "0.67"),
    ((2, 3), ".1e", "6.7e-01"),
    ((1, 160), ".1e", "6.2e-03"),
    ((1, 3), ".14e", "3." + "3" * 14 + "e-01"),
    ((1, 3), "+", "+0.3333333333333333"),
)
def test_score_format_gives_expected_string(value, spec, expected):
    assert format(Score(*value), spec) == expected


@parametrize(
    "compare", [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
)
def test_score_compares_as_float_with_floats_and_exactly_otherwise(compare):
    for other in 0.7, 0.8, 0.9, NAN, INF:
        assert compare(Score(4, 5), other) == compare(0.8, other)
        assert compare(other, Score(4, 5)) == compare(other, 0.8)
    for other in 1, Fraction(0.8), Fraction(4, 5), Decimal("0.8"), Decimal.from_float(0.8):
        assert compare(Score(4, 5), other) == compare(Fraction(4, 5), other)


@parametrize("name", BINARY_OPERATORS.split())
@parametrize("number", [0.5, 0.8, 1.0])
def test_score_converts_to_float_in_tensor_operations(name, number):
    operation = getattr(operator, name)
    assert operation(Score(4, 5), ArithmeticTensor(number)).value == operation(0.8, number)
    assert operation(ArithmeticTensor(number), Score(4, 5)).value == operation(number, 0.8)


def test_score_hash_equals_fraction_hash():
    assert hash(Score(4, 5)) == hash(Fraction(4, 5))


@parametrize("name", ["add", "sub", "mul", "truediv", "mod"])
@parametrize(
    "other, expected_type",
    [(3, Score), (Fraction(1, 3), Score), (Score(1, 3), Score), (0.3, float)],
)
def test_score_arithmetic_result_type_depends_on_operand(name, other, expected_type):
    operation = getattr(operator, name)
    results = operation(Score(4, 5), other), operation(other, Score(4, 5))
    assert results == (operation(Fraction(4, 5), other), operation(other, Fraction(4, 5)))
    assert set(map(type, results)) == {expected_type}


def test_score_type_is_preserved_by_common_operations():
    f1 = Score(4, 5)
    assert {type(x) for x in (-f1, +f1, abs(f1), f1**2, statistics.mean([f1, f1]))} == {Score}
    assert sum([f1] * 3) / 3 >= 0.8
    assert f"{f1 * 100:.2f}" == "80.00"
    assert (f1**0.5, 2 ** Score(1, 2), 2 ** Score(3)) == (0.8**0.5, 2**0.5, 8)


def test_score_round_uses_exact_value():
    assert repr(round(Score(4, 5), 4)) == "0.8"
    assert round(Score(1, 160), 4) == 0.0062 != round(1 / 160, 4)
    assert repr(round(Score(5, 2))) == "2"


@settings(max_examples=400)
@given(st.integers(1, 10**18), st.integers(1, 10**18), st.integers(0, 20))
@example(12, 17, 14)  # The exact digits end in 176. Conversion to float would give 177.
def test_score_exponent_format_rounds_to_nearest(numerator, denominator, digits):
    formatted = format(Score(numerator, denominator), f".{digits}e")
    last_digit_unit = Fraction(10) ** (Decimal(formatted).adjusted() - digits)
    assert abs(Fraction(formatted) - Fraction(numerator, denominator)) <= last_digit_unit / 2


def test_score_with_long_denominator_prints_approximation():
    assert str(Score(1, 10**12 - 1)) == "1/999999999999"
    long_score = Score(4 * 10**12 + 1, 7 * 10**12)
    assert (str(long_score), f"{long_score}") == ("~0.571428571428714",) * 2
    assert repr(long_score) == "Score(4000000000001, 7000000000000)"
    assert str(Score(10**5000 + 1, 4 * 10**5000)) == "~0.25"
    assert str(Score(1, 3 * 10**400)) == "~3.33333333333333e-401"
    assert str(Score(1, 3 * 10**320)) == "~3.33333333333333e-321"
    assert str(Score(10**400, 3**30)) == "~4.85693574961886e+385"
    if hasattr(sys, "get_int_max_str_digits"):
        assert repr(Score(10**5000 + 1, 4 * 10**5000)) == "Score(~0.25)"


def test_macro_average_supports_thousands_of_weighted_classes():
    rng = random.Random(0)
    y_true = list(range(2000)) * 3
    y_pred = [label if rng.random() < 0.7 else rng.randrange(2000) for label in y_true]
    matrix = m.confusion_matrix(y_true, y_pred, sample_weight=[rng.random() for _ in y_true])
    score = m.f1_score(matrix, average="macro")
    assert score.denominator > 10**4300
    assert math.isclose(score, math.fsum(m.f1_score(matrix, average=None)) / 2000, rel_tol=1e-14)
    assert f"{score:.6f}" == f"{float(score):.6f}"
    assert pickle.loads(pickle.dumps(score)) == deepcopy(score) == score


# ---- Part I: Counts and ConfusionMatrix ----


def test_matrix_supports_attribute_access_indexing_and_equality():
    assert MATRIX.labels == (1, 0)
    assert MATRIX.cells == {(1, 1): 4, (1, 0): 2, (0, 1): 1, (0, 0): 3}
    assert (MATRIX[0][1], MATRIX[0, 1], MATRIX[-1, 0], len(MATRIX)) == (2, 2, 1, 2)
    assert list(MATRIX) == [(4, 2), (1, 3)]
    assert m.confusion_counts(MATRIX) == COUNTS
    assert repr(MATRIX) == "ConfusionMatrix([[4, 2], [1, 3]], labels=[1, 0])"
    for other in MATRIX.tolist(), MATRIX + MATRIX, ConfusionMatrix([[3, 1], [2, 4]], [0, 1]):
        assert other != MATRIX
    with pytest.raises(IndexError):
        MATRIX[2]


@parametrize("class_count, line_count", [(100, 101), (101, 1)])
def test_matrix_str_is_summarized_above_100_classes(class_count, line_count):
    matrix = m.confusion_matrix(range(class_count), range(class_count))
    assert len(str(matrix).splitlines()) == line_count
    assert repr(matrix).startswith("<") == (line_count == 1)


def test_matrix_counts_are_int_unless_fractional():
    matrix = m.confusion_matrix([0, 0, 1], [0, 0, 1], sample_weight=[0.5, 0.5, 1e-9])
    assert list(map(type, matrix.ravel())) == [int, int, int, Fraction]
    assert str(matrix).splitlines()[-1].split() == ["1", "0", "1.00e-09"]


@given(label_columns(WEIGHT))
def test_normalized_matrix_contains_proportions(columns):
    y_true, y_pred, weights = columns
    matrix = m.confusion_matrix(y_true, y_pred, sample_weight=weights)
    rows, indices = matrix.tolist(), range(len(matrix))
    denominator_getters = {
        "true": lambda i, j: sum(rows[i]),
        "pred": lambda i, j: sum(row[j] for row in rows),
        "all": lambda i, j: sum(matrix.ravel()),
    }
    for normalize, get_denominator in denominator_getters.items():
        proportions = [
            [
                float(call_with_zero_division(NAN, Fraction, rows[i][j], get_denominator(i, j)))
                for j in indices
            ]
            for i in indices
        ]
        assert repr(m.confusion_matrix(matrix, normalize=normalize)) == repr(proportions)
    with pytest.raises(TypeError, match="y_pred"):
        m.accuracy_score(m.confusion_matrix(matrix, normalize="true"))


def test_counts_support_addition_and_equality():
    assert sum([COUNTS, Counts(tp=1, fp=2, tn=3, fn=0.5)]) == Counts(tp=5, fp=3, tn=6, fn=2.5)
    assert len({COUNTS, deepcopy(COUNTS), COUNTS + COUNTS}) == 2
    assert COUNTS != (4, 1, 3, 2)


@parametrize("shard", [MATRIX, COUNTS], ids=["matrix", "counts"])
def test_adding_empty_sum_is_identity(shard):
    assert sum([sum([]), shard, sum([])]) == shard


def test_counts_and_matrix_are_immutable():
    for mutate in (
        lambda: setattr(COUNTS, "tp", 0),
        lambda: delattr(COUNTS, "tp"),
        lambda: setattr(MATRIX, "labels", ()),
        lambda: operator.setitem(MATRIX.cells, (0, 0), 9),
        lambda: operator.setitem(MATRIX[0], 0, 9),
    ):
        with pytest.raises((AttributeError, TypeError)):
            mutate()


@parametrize_rows(
    "orders, expected_order",
    (["ba", "ba"], "ba"),
    (["ca", "cba"], "cba"),
    (["ac", "bc"], "abc"),
    (["ac", "bc", "ba"], "bac"),
    (["dc", "", "ab"], "abdc"),
    (["c", "a", "db"], "acdb"),
)
def test_declared_label_orders_merge_independently_of_shard_order(orders, expected_order):
    shards = [m.confusion_matrix([], [], labels=list(order)) for order in orders]
    for permutation in itertools.permutations([*shards, m.confusion_matrix(["A"], ["a"])]):
        assert sum(permutation).labels == (*expected_order, "A")


@parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_results_round_trip_through_pickle(protocol):
    for value in MATRIX, COUNTS, Counts(tp=0.1, fp=0, tn=1, fn=2), Score(1, 3):
        clone = pickle.loads(pickle.dumps(value, protocol))
        assert (clone, type(clone)) == (value, type(value))
    ones = pickle.loads(pickle.dumps(m.confusion_matrix([1], [1]), protocol))
    assert m.f1_score(ones, average="macro") == 1


def test_matrix_supports_100_000_classes():
    n = 100_000
    matrix = m.confusion_matrix(range(n), [0, 0, *range(2, n)])
    assert (len(matrix), matrix[1, 0], matrix[-1, -1]) == (n, 1, 1)
    assert m.recall_score(matrix, average="macro") == Fraction(n - 1, n)
    assert m.cohen_kappa_score(matrix) == Fraction(n - 2, n - 1)
    assert m.cohen_kappa_score(matrix, weights="linear") > m.cohen_kappa_score(matrix)
    mcc = n * (n - 2) / math.sqrt((n * n - n) * (n * n - n - 2))
    assert math.isclose(m.matthews_corrcoef(matrix), mcc, rel_tol=1e-15)
    summary = "<ConfusionMatrix of 100000 classes; see .labels and .cells>"
    assert str(matrix) == repr(matrix) == summary


class HashCountingLabel:
    """A label that counts calls to __hash__, to measure work independently of timing."""

    hash_count = 0

    def __hash__(self):
        HashCountingLabel.hash_count += 1
        return id(self)


@requires_cpython
def test_summing_shards_does_not_copy_accumulated_matrix():
    labels = [HashCountingLabel() for _ in range(2000)]
    shards = [m.confusion_matrix([label], [label]) for label in labels]
    large_matrix, small_matrix = sum(shards), shards[0]
    # Copying the cells of large_matrix would allocate 70,000 bytes.
    assert measure_peak_memory(lambda: large_matrix + small_matrix) < 20_000
    sum_from_empty = sum([small_matrix] * 5000, m.confusion_matrix([], []))
    # Addition must not copy a list of all 5000 shards either.
    assert measure_peak_memory(lambda: sum_from_empty + small_matrix) < 20_000
    HashCountingLabel.hash_count = 0
    assert m.accuracy_score(sum(shards), normalize=False) == 2000
    assert HashCountingLabel.hash_count < 100 * len(shards)


# ---- Parts I and II: validation errors and their messages ----


@for_each_module
@parametrize_rows(
    "value, pattern",
    *(
        (missing_value, "{} must not be missing or masked, got")
        for missing_value in (None, NAN, FakeNA(), FakeArrowNull(), Decimal("sNaN"))
    ),
    *(
        (score, f"numeric .* integers .{{}} is {score}.*Convert scores to labels")
        for score in (0.5, INF, -INF, 1j)
    ),
    *(
        (nested, "{} must be a scalar.*Flatten.*a set")
        for nested in ((0, 1), [1], frozenset(), {}, bytearray())
    ),
    *(
        (time, "{} must not be a time.*convert them to strings")
        for time in (datetime.datetime(2020, 1, 1), datetime.time(12), datetime.timedelta(1))
    ),
    ("1", "labels must have one type, got int and str .{} is '1'"),
    (Decimal("1e999999999"), r"{} must have at most 2000 digits.*1E\+999999999"),
)
@parametrize("container", [list, iter])
def test_invalid_label_raises_with_index(module, value, pattern, container):
    with pytest.raises(ValueError, match="^" + pattern.format(rf"y_pred\[{LARGE_INDEX}\]")):
        module.confusion_matrix([0] * (LARGE_INDEX + 1), container([0] * LARGE_INDEX + [value]))


@for_each_module
@parametrize(
    "value", [-1, -1e-300, NAN, INF, "1", None, 1j, Decimal("1e-999999999"), Fraction(-1, 2)]
)
@parametrize("valid_weight", [1, 0.5])
def test_invalid_weight_raises_with_index(module, value, valid_weight):
    with pytest.raises(
        ValueError, match=rf"^sample_weight\[1\] must .*, got {re.escape(repr(value))}$"
    ):
        module.accuracy_score(*PERFECT_PREDICTIONS, sample_weight=[valid_weight, value])


@parametrize_rows(
    "call, pattern",
    (lambda: m.f1_score("01", [0, 1]), "y_true.*a list, got str '01'"),
    (lambda: m.f1_score([0, 1], {0, 1}), "y_pred.*a list, got set"),
    (lambda: m.f1_score({0: 1}, [1]), "y_true.*dict"),
    (lambda: ConfusionMatrix({(1, 2): 0, (3, 4): 0}, [0, 1]), "rows.*dict"),
    (lambda: m.f1_score(1, 1), "y_true.*int"),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, sample_weight={0: 1, 1: 1}), "sample_weight.*dict"),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, labels={0, 1}, average=None), "labels.*set"),
    (lambda: m.f1_score([0, 1]), "y_pred is required"),
    (lambda: m.f1_score(MATRIX, [0, 1]), "y_pred.*must be omitted"),
    (lambda: m.f1_score(COUNTS, sample_weight=[1]), "sample_weight must be omitted"),
    (lambda: Counts(1, 2, 3, 4), None),
    (lambda: list(COUNTS), None),
    (lambda: MATRIX + COUNTS, None),
    (lambda: 1 + MATRIX, None),
    (lambda: 1 + COUNTS, None),
    (lambda: MATRIX[:, 0], "slice.*Use .cells"),
    (lambda: MATRIX[0, 0, 0], "0, 0, 0.*Use .cells"),
    (lambda: m.read_confusion_matrix(io.BytesIO()), "text mode.*BytesIO"),
    (lambda: m.read_confusion_matrix(None), "a path.*got None"),
)
def test_invalid_argument_raises_type_error(call, pattern):
    with pytest.raises(TypeError, match=pattern):
        call()


@parametrize_rows(
    "call, pattern",
    (lambda: m.f1_score([], [0] * LARGE_INDEX), f"y_true and y_pred.*got 0 and {LARGE_INDEX}"),
    (
        lambda: m.f1_score(iter([0] * LARGE_INDEX), itertools.repeat(0)),
        f"got {LARGE_INDEX} and more than {LARGE_INDEX}",
    ),
    (
        lambda: m.f1_score(*PERFECT_PREDICTIONS, sample_weight=[1]),
        "sample_weight.*got 2, 2 and 1",
    ),
    (
        lambda: m.roc_auc_score([0, 1], iter([1, 2, 3])),
        "y_true and y_score.*got 2 and more than 2",
    ),
    (lambda: m.f1_score(memoryview(bytes(2)).cast("B", (2, 1, 1)), [0, 0]), "Flatten"),
    (lambda: m.f1_score([0, 1, 2], [0, 1, 1]), r"\[0, 1, 2\].*macro"),
    (lambda: m.f1_score([0, 1], [-1, 1]), r"y_true has \[0, 1\] and y_pred \[-1, 1\]"),
    (lambda: m.f1_score([[1, 0, 1]], [[1, 0, 0]]), "2-D.*Flatten a row vector"),
    (
        lambda: m.f1_score(*PERFECT_PREDICTIONS, sample_weight=INDICATOR_MATRIX),
        r"sample_weight\[0\].* Pass a single value",
    ),
    (
        lambda: m.f1_score(*PERFECT_PREDICTIONS, labels=[[0, 1]]),
        r"labels\[0\].* Pass a single value",
    ),
    (
        lambda: m.f1_score(*PERFECT_PREDICTIONS, pos_label=[1]),
        r"pos_label must be a scalar, got \[1\]. Pass a single value",
    ),
    (lambda: part_one.accuracy_score([{1}], [{1}]), "requires Part II"),
    (lambda: m.f1_score([1, 2], [1, 2]), r"\[1, 2\].*Pass pos_label"),
    (lambda: m.f1_score([-1, 0], [-1, 0]), "Pass pos_label"),
    (lambda: m.confusion_counts([0, 1, 2], [0, 1, 2]), "Pass pos_label"),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, pos_label=2), r"pos_label.*\[0, 1\], got 2"),
    (lambda: m.f1_score([1], [1], pos_label="1"), "one type.*pos_label is '1'"),
    (
        lambda: m.f1_score(*PERFECT_PREDICTIONS, pos_label=0, average="macro"),
        "pos_label=0.*labels=",
    ),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, labels=[0]), "labels=.*1.*pos_label="),
    (lambda: m.roc_auc_score(*PERFECT_PREDICTIONS, labels=[0]), "labels=.*1.*pos_label="),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, average="samples"), "'samples'.*'macro'"),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, average="marco"), "'macro'.*got 'marco'"),
    (
        lambda: m.accuracy_score(*PERFECT_PREDICTIONS, normalize="true"),
        "normalize.*True.*got 'true'",
    ),
    (
        lambda: m.confusion_matrix(*PERFECT_PREDICTIONS, normalize=True),
        "normalize.*'true'.*got True",
    ),
    (
        lambda: m.cohen_kappa_score(*PERFECT_PREDICTIONS, weights=[1, 1]),
        r"weights.*'linear'.*got \[1, 1\]",
    ),
    (lambda: m.cohen_kappa_score(*PERFECT_PREDICTIONS, labels=[1]), r"every class.*omits \[0\]"),
    (
        lambda: m.balanced_accuracy_score(*PERFECT_PREDICTIONS, adjusted=True),
        "adjusted.*False.*got True",
    ),
    (
        lambda: m.precision_recall_fscore_support(*PERFECT_PREDICTIONS, warn_for=["f1"]),
        "'f-score'.*got .'f1'",
    ),
    (
        lambda: m.precision_recall_fscore_support(*PERFECT_PREDICTIONS, warn_for="recall"),
        "a list.*got 'recall'",
    ),
    (lambda: m.multilabel_confusion_matrix(*PERFECT_PREDICTIONS, samplewise=True), "transpose"),
    (lambda: m.auc([0], [1]), "at least two points"),
    (lambda: m.auc([0, INF], [1, 1]), "all finite.*inf"),
    (lambda: m.auc([0, 2, 1], [1, 1, 1]), "Sort the points"),
    (lambda: m.auc([0, 1], [1, NAN]), r"y\[1\] .*missing.*got nan"),
    (lambda: m.auc([0, 1], [1]), "x and y.*got 2 and 1"),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, zero_division="skip"), "'warn'.*got 'skip'"),
    (lambda: m.f1_score(*PERFECT_PREDICTIONS, zero_division=0.5), "'warn'.*got 0.5"),
    (
        lambda: m.f1_score(*PERFECT_PREDICTIONS, labels=[0, 1, True], average=None),
        "labels.*once, got 1",
    ),
    (
        lambda: m.f1_score(*PERFECT_PREDICTIONS, labels=["0"], average=None),
        r"one type.*labels\[0\] is '0'",
    ),
    (lambda: m.f1_score(COUNTS, pos_label=1), "omit.*pos_label="),
    (lambda: m.f1_score(COUNTS, average="macro"), "omit.*average="),
    (lambda: m.confusion_counts(COUNTS, pos_label=0), "omit.*pos_label="),
    (lambda: m.classification_report(COUNTS, labels=[1]), "omit any labels="),
    (lambda: m.fbeta_score(*PERFECT_PREDICTIONS, beta=-1), "beta must be >= 0, got -1"),
    (lambda: m.confusion_matrix([0], [2], labels=[0, 1]), r"every class.*omits \[2\]"),
    (lambda: m.roc_auc_score([0, 1, 2], [1, 2, 3]), "Pass pos_label"),
    (lambda: m.roc_auc_score([0, None], [1, 2]), r"y_true\[1\] .*missing.*got None"),
    (lambda: Counts(tp=1, fp=1, tn=-1, fn=1), "tn must be >= 0, got -1"),
    (lambda: ConfusionMatrix([[1, 2]], [0, 1]), "2 rows of length 2"),
    (lambda: ConfusionMatrix([[1, 2], [3]], [0, 1]), r"\[2, 1\]"),
    (lambda: ConfusionMatrix([[1, 2], [-3, 4]], [0, 1]), r"rows\[1\]\[0\] .*got -3"),
    (lambda: MATRIX + m.confusion_matrix(["a"], ["a"]), "one type.*'a'"),
    (
        lambda: MATRIX + m.confusion_matrix(*PERFECT_PREDICTIONS, labels=[0, 1]),
        r"\[0, 1\].*labels=",
    ),
    (lambda: m.classification_report(*PERFECT_PREDICTIONS, digits=10**9), "0 to 100"),
    (
        lambda: m.classification_report(*PERFECT_PREDICTIONS, target_names=["a"]),
        "one name for each.*'a'",
    ),
    (
        lambda: m.classification_report(*PERFECT_PREDICTIONS, target_names={"0": "a"}),
        "one type.*'0'",
    ),
    (
        lambda: m.classification_report(*PERFECT_PREDICTIONS, target_names={0: "a", "1": "b"}),
        "one type.*'1'",
    ),
    (lambda: m.classification_report(["b"], ["a"], target_names=["B", "A"]), "Pass a mapping"),
    (lambda: m.read_confusion_matrix("x", spelling="lax"), "'loose'.*got 'lax'"),
    (lambda: m.read_confusion_matrix("x", quoting=csv.QUOTE_NONE), "quoting.*False.*got 3"),
    (lambda: part_one.accuracy_score(INDICATOR_MATRIX, INDICATOR_MATRIX), r"y_true\[0\].*Flatten"),
    (lambda: part_one.accuracy_score(DATAFRAME, DATAFRAME), r"y_true\[0\].*Flatten"),
)
def test_invalid_argument_raises_value_error(call, pattern):
    with pytest.raises(ValueError, match=pattern):
        call()


# ---- Part I: IPython and Jupyter display ----


def render_ipython_text(value):
    fragments = []
    value._repr_pretty_(types.SimpleNamespace(text=fragments.append), False)
    return "".join(fragments)


def test_ipython_renders_score_as_decimal_and_matrix_as_table():
    assert (
        render_ipython_text(Score(4109730887502691159, 5085971810351523000)) == "0.808052234803606"
    )
    assert [render_ipython_text(Score(*x)) for x in [(4, 5), (1, 1), (0, 1)]] == ["0.8", "1", "0"]
    assert render_ipython_text(MATRIX) == str(MATRIX)


def test_html_heatmap_shades_cells_by_row_proportion():
    matrix = ConfusionMatrix([[30, 10, 0], [0, 1, 0], [0, 0, 0]], ["$5-$10", "<b>&", "a\nb"])
    root = ElementTree.fromstring(matrix._repr_html_())
    labels = ["$5-$10", "<b>&", "a\\nb"]
    assert [cell.text for cell in root.iter("th")] == ["predicted", *labels, "actual", *labels]
    cells = [cell for cell in root.iter("td") if cell.text]
    assert [int(cell.text) for cell in cells] == matrix.ravel()
    opacities = [float(re.search(r"([\d.]+)\)", cell.get("style"))[1]) for cell in cells]
    proportions = [opacity / max(opacities) for opacity in opacities]
    assert proportions == pytest.approx([0.75, 0.25, 0, 0, 1, 0, 0, 0, 0], abs=0.01)
    assert root.get("class").split() == ["tex2jax_ignore", "mathjax_ignore"]


@parametrize("class_count, has_heatmap", [(0, False), (100, True), (101, False)])
def test_html_heatmap_is_limited_to_100_classes(class_count, has_heatmap):
    assert (
        bool(m.confusion_matrix(range(class_count), range(class_count))._repr_html_())
        == has_heatmap
    )


# ---- Part II: 2-D input, DataFrames and multilabel input ----


@parametrize("container", [list, iter, FakeTensor])
def test_column_vector_is_flattened(container):
    def make_column_vector(*values):
        return container([[value] for value in values])

    assert (
        m.f1_score(
            make_column_vector(1, 1, 0),
            make_column_vector(1, 0, 0),
            sample_weight=make_column_vector(1, 2, 1),
        )
        == 0.5
    )
    assert m.roc_auc_score([1, 0, 0], make_column_vector(0.5, 0.1, 0.9)) == 0.5
    with pytest.raises(ValueError, match=r"y_true\[1\] .*got \[0, 2\].*Flatten"):
        m.accuracy_score(container([[1], [0, 2]]), [1, 0])


@parametrize(
    "make_container", [FakeTensor, lambda rows: [list(map(FakeTensor, row)) for row in rows], tuple]
)
def test_indicator_matrix_accepts_various_containers(make_container):
    assert m.f1_score(make_container([[1, 0], [1.0, True]]), [(1, 0), (0, 1)], average=None) == [
        2 / 3,
        1,
    ]


def test_report_and_summary_support_multilabel_input():
    y_true, y_pred = [{"a", "b"}, {"b"}], [{"a"}, {"b"}]
    assert m.classification_report(y_true, y_pred, digits=2).splitlines()[3:] == [
        "",
        "micro avg          1.00    0.67  0.80        3          2",
        "macro avg          1.00    0.75  0.83        3          2",
        "weighted avg       1.00    0.67  0.78        3          2",
        "samples avg        1.00    0.75  0.83        3          2",
        "",
        "Accuracy (exact match): 0.50 (1 of 2)",
    ]
    summary = m.classification_summary(
        iter(y_true), iter(y_pred), labels=iter(["b"]), zero_division=0
    )
    assert summary["samples"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert summary["accuracy"] == 0.5 and "cells" not in summary


@parametrize("names", ["cat dog", "cat-hat dog-hat", "P_CAT P_DOG", "0 1", "column_0 column_1"])
def test_dataframe_columns_are_paired_by_position(names):
    for y_true in INDICATOR_MATRIX, make_dataframe("cat dog", INDICATOR_MATRIX):
        assert m.accuracy_score(y_true, make_dataframe(names, INDICATOR_MATRIX)) == 1
    assert (
        ConfusionMatrix(make_dataframe(names, INDICATOR_MATRIX), [0, 1]).tolist()
        == INDICATOR_MATRIX
    )


@parametrize("names", ["notspam spam", "NOTSPAM SPAM", "pred_notspam pred_spam"])
def test_column_name_matching_is_case_insensitive(names):
    assert (
        m.accuracy_score(
            make_dataframe("NotSpam Spam", INDICATOR_MATRIX),
            make_dataframe(names, INDICATOR_MATRIX),
        )
        == 1
    )


def test_default_column_names_are_accepted_in_either_dataframe():
    named = make_dataframe("true_1 true_2", INDICATOR_MATRIX)
    unnamed = make_dataframe("0 1", INDICATOR_MATRIX)
    assert m.accuracy_score(named, unnamed) == m.accuracy_score(unnamed, named) == 1


@parametrize("names", ["p_neg p_neutral p_pos", "p_neg p_neutral p_mixed", "x y z"])
def test_abbreviated_and_unrelated_column_names_are_rejected(names):
    y_true = make_dataframe("is_negative is_neutral is_positive", ONE_HOT)
    for function in m.accuracy_score, m.roc_auc_score:
        with pytest.raises(ValueError, match=r"same columns.*\.to_numpy\(\)"):
            function(y_true, make_dataframe(names, ONE_HOT))


@parametrize_rows(
    "y_true, y_pred, pattern",
    ([[0, 5], [2, 3]], [[0, 5], [2, 3]], r"y_true\[0\].*\[0, 5\].* a set"),
    (INDICATOR_MATRIX, [[1, 0], [1, 1, 0]], r"y_pred\[1\].*\[1, 1, 0\].*equal-length"),
    (INDICATOR_MATRIX, [[1, 0], {0, 1}], r"y_pred\[1\].*\{0, 1\}"),
    (INDICATOR_MATRIX, [[1, 0], [0.9, 0.2]], r"y_pred\[1\].*convert scores to 0 and 1"),
    (INDICATOR_MATRIX, [[1, 0], [None, 1]], r"y_pred\[1\] .*missing.*got None"),
    (INDICATOR_MATRIX, [[1, 0]], "y_true and y_pred.*got 2 and 1"),
    ([[], ["a"]], [[], ["a"]], "make each sample a set"),
    ([["a"], ["a", "b"]], [["a"], ["a", "b"]], "make each sample a set"),
    ([["O", "LOC"]], [["O", "O"]], "Flatten token sequences"),
    ([INDICATOR_MATRIX], [INDICATOR_MATRIX], "Flatten token sequences and masks"),
    (INDICATOR_MATRIX, [0, 1], r"\[1, 0\].*take the argmax"),
    (INDICATOR_MATRIX, [{0}, {1}], r"\[1, 0\].*\{0\}"),
    ([{0}, [1]], [{0}, {1}], r"y_true\[1\].*\[1\].* a set"),
    ([{0}, {1}], [{0}, {"1"}], r"one type.*y_pred\[1\] is '1'"),
    ([{0}, {None}], [{0}, {1}], r"y_true\[1\] .*missing.*got None"),
    ([iter([1, 0])], [iter([1, 0])], "make each sample a set"),
    (FakeSparseMatrix(INDICATOR_MATRIX), INDICATOR_MATRIX, "y_true.*toarray"),
    (DATAFRAME, make_dataframe("b a", INDICATOR_MATRIX), "'a', 'b'.*'b', 'a'.*same order"),
    (
        make_dataframe("cat dog", INDICATOR_MATRIX),
        make_dataframe("dog_pred Cat_pred", INDICATOR_MATRIX),
        "dog_pred.*same order",
    ),
    (DATAFRAME, make_dataframe("a c", INDICATOR_MATRIX), "'a', 'b'.*'a', 'c'.*same columns"),
    *(
        (
            make_dataframe(true_names, INDICATOR_MATRIX),
            make_dataframe(pred_names, INDICATOR_MATRIX),
            r"same columns.*\.to_numpy\(\)",
        )
        for true_names, pred_names in [
            ("true_cat true_dog", "pred_cat pred_fox"),
            ("true_cat true_cow", "pred_cat pred_dog"),
            ("true_1 true_2", "pred_0 pred_1"),
            ("toxic toxic_severe", "toxic_severe_pred toxic_pred"),
            ("true_very_bad true_very_good", "very_bad y_good"),
            ("true_A+ true_A-", "pred_A+ pred_B"),
            ("0 1", "pred_1 pred_0"),
        ]
    ),
    (
        make_dataframe("0 1", INDICATOR_MATRIX),
        make_dataframe("1 2", INDICATOR_MATRIX),
        "same columns",
    ),
    ([[[0, 1]]], [[[0, 1]]], "Flatten"),
    (
        make_dataframe("1 0", INDICATOR_MATRIX),
        make_dataframe("0 1", INDICATOR_MATRIX),
        "same order",
    ),
)
def test_invalid_nested_input_is_rejected(y_true, y_pred, pattern):
    with pytest.raises(ValueError, match=pattern):
        m.accuracy_score(y_true, y_pred)


@parametrize("layout", ["coo", "csr", "csc", "bsr", "bsc"])
def test_sparse_tensor_of_any_layout_is_rejected(layout):
    tensor = FakeTensor(INDICATOR_MATRIX)
    tensor.layout = f"torch.sparse_{layout}"
    with pytest.raises(ValueError, match=r"y_pred must be dense.*to_dense"):
        m.accuracy_score(INDICATOR_MATRIX, tensor)


@parametrize_rows(
    "function, options, pattern",
    (m.f1_score, {}, "pass average="),
    (m.f1_score, {"average": None, "labels": [2]}, "0 to 1, got 2"),
    (m.confusion_matrix, {}, "argmax of one-hot rows.*multilabel_confusion_matrix"),
    (m.confusion_matrix, {"labels": [0, 1]}, "multilabel_confusion_matrix"),
    (m.cohen_kappa_score, {"labels": [0, 1]}, "argmax"),
    (m.confusion_counts, {}, "argmax"),
    (m.matthews_corrcoef, {}, "argmax"),
    (m.roc_curve, {}, r"y_score\[:, 1\]"),
)
def test_multilabel_input_is_rejected_where_unsupported(function, options, pattern):
    with pytest.raises(ValueError, match=pattern):
        function(INDICATOR_MATRIX, INDICATOR_MATRIX, **options)


# ---- Part II: equivalence of the fast paths and the general path ----


@settings(max_examples=150)
@given(
    st.sampled_from([99, 100, 257, 1000]),
    st.sampled_from([1, 2, 3, 5, 9, 16, 17, 300]),
    st.sampled_from([0, 1, 2, 4, 8, 15, 16, 255, 256, -1]),
    st.lists(st.sampled_from([list, list, *CONTAINER_FACTORIES]), min_size=2, max_size=2),
    st.none() | st.lists(WEIGHT, min_size=1, max_size=3),
    st.randoms(use_true_random=True),
)
def test_fast_path_counts_match_general_path(
    sample_count, class_count, outlier_label, containers, weight_pool, rng
):
    columns = [rng.choices(range(class_count), k=sample_count) for _ in range(2)]
    rng.choice(columns)[rng.randrange(sample_count)] = outlier_label
    weights = weight_pool and rng.choices(weight_pool, k=sample_count)
    general_matrix, fast_matrix = (
        module.confusion_matrix(
            *(make_container(column) for make_container, column in zip(containers, columns)),
            sample_weight=weights,
        )
        for module in (part_one, m)
    )
    assert repr(dict(fast_matrix.cells)) == repr(dict(general_matrix.cells))


@for_each_module
@given(st.lists(st.floats(0, allow_infinity=False) | st.floats(0.001, 1) | st.integers(0, 2**54)))
@example([1e308, 1e308])
@example([1.0, 2.0**-60, 2.0**-120, 2.0**-120])
@example([2**53 + 1, 0.5])
@example([5e-324, True])
@example([1 - 2.0**-53, (1 + 2.0**-52) / 2**12])
def test_weights_of_any_magnitude_sum_exactly(module, weights):
    ones = [1] * len(weights)
    total = module.confusion_counts(ones, ones, sample_weight=weights).tp
    assert total == sum(map(Fraction, weights))


@parametrize("invalid_weight", [NAN, INF, -1e-300, None])
def test_invalid_weight_among_many_floats_raises_with_index(invalid_weight):
    for function in m.accuracy_score, m.roc_auc_score:
        with pytest.raises(ValueError, match=r"sample_weight\[999\]"):
            function([1] * 1000, [1] * 1000, sample_weight=[0.1] * 999 + [invalid_weight])


@parametrize("function", [m.f1_score, m.roc_auc_score])
def test_lazy_sequence_is_read_once(function):
    y_true, y_pred, weights = lazy_columns = [
        LazySequence([0, 1] * 100),
        LazySequence([0, 1] * 100),
        LazySequence([0.5] * 200),
    ]
    assert function(y_true, y_pred, sample_weight=weights) == 1
    assert [column.fetch_count for column in lazy_columns] == [200] * 3


def test_hugging_face_column_is_read_as_one_slice():
    column_type = type("Column", (LazySequence,), {"__module__": "datasets.arrow_dataset"})
    y_true, y_pred = column_type([1, 1, 0] * 100), column_type([1, 0, 0] * 100)
    assert m.f1_score(y_true, y_pred) == Fraction(2, 3)
    assert (y_true.fetch_count, y_pred.fetch_count) == (1, 1)


# ---- Part II: additional metrics ----


@given(label_columns(WEIGHT), st.sampled_from([*AVERAGES, None]), st.sampled_from([0, 1]))
def test_precision_recall_fscore_support_matches_individual_metrics(
    columns, average, zero_division
):
    y_true, y_pred, weights = columns
    options = {"average": average, "sample_weight": weights, "zero_division": zero_division}
    *scores, support = m.precision_recall_fscore_support(
        iter(y_true), iter(y_pred), beta=2, **options
    )
    individual_metrics = m.precision_score, m.recall_score, partial(m.fbeta_score, beta=2)
    assert scores == [function(y_true, y_pred, **options) for function in individual_metrics]
    matrix = m.confusion_matrix(y_true, y_pred, sample_weight=weights)
    assert support == (None if average else [sum(row) for row in matrix])


@given(label_columns(WEIGHT))
def test_multilabel_confusion_matrix_returns_one_matrix_per_class(columns):
    y_true, y_pred, weights = columns
    labels = m.confusion_matrix(y_true, y_pred, sample_weight=weights).labels
    matrices = m.multilabel_confusion_matrix(y_true, y_pred, sample_weight=weights)
    class_counts = [compute_expected_counts(y_true, y_pred, label, weights) for label in labels]
    assert [matrix.tolist() for matrix in matrices] == [
        [[tn, fp], [fn, tp]] for tp, fp, tn, fn in class_counts
    ]
    correct_weight = sum(
        Fraction(weight)
        for true_label, pred_label, weight in zip(*columns)
        if true_label == pred_label
    )
    assert (
        m.accuracy_score(y_true, y_pred, sample_weight=weights, normalize=False) == correct_weight
    )


def test_arguments_without_effect_are_accepted():
    for average, multi_class in itertools.product([*AVERAGES, None], ["ovr", "ovo"]):
        assert (
            m.roc_auc_score(
                *PERFECT_PREDICTIONS, average=average, multi_class=multi_class, labels=[0, 1]
            )
            == 1
        )
    assert m.average_precision_score(*PERFECT_PREDICTIONS, average=None) == 1
    assert m.recall_score([0, 1, 1], [1, 1, 0], labels=[0, 1]) == Fraction(1, 2)
    assert m.balanced_accuracy_score(*PERFECT_PREDICTIONS, adjusted=False) == 1
    assert m.precision_recall_fscore_support(
        *PERFECT_PREDICTIONS, average="micro", warn_for=()
    ) == (
        1,
        1,
        1,
        None,
    )
    assert m.read_confusion_matrix(io.StringIO(CLEAN_CSV.decode()), encoding="gbk").labels == (0, 1)
    assert m.f1_score(["a", "b"], ["a", "a"], average="macro", pos_label=1) == Fraction(1, 3)
    assert (
        m.roc_auc_score(*PERFECT_PREDICTIONS, average="macro", multi_class="raise", max_fpr=None)
        == 1
    )
    assert m.cohen_kappa_score(*PERFECT_PREDICTIONS, labels=None, weights=None) == 1
    assert m.confusion_matrix(*PERFECT_PREDICTIONS, normalize=None).ravel() == [1, 0, 0, 1]


def test_quadratic_kappa_matches_known_values():
    compute_kappa = partial(m.cohen_kappa_score, weights="quadratic")
    assert compute_kappa([1, 2, 3, 3], [2, 1, 3, 2]) == Fraction(2, 5)
    y_true = ["low", "low", "mid", "mid", "high", "high"]
    y_pred = ["low", "mid", "mid", "high", "high", "high"]
    assert compute_kappa(y_true, y_pred, labels=["low", "mid", "high"]) == Fraction(3, 4)


@parametrize_rows(
    "matrix",
    m.confusion_matrix([1, 2, 5], [1, 2, 5]),
    m.confusion_matrix(["a", "b", "c"], ["a", "b", "c"]),
    make_matrix_with_labels("a", "c") + make_matrix_with_labels("b", "c"),
    make_matrix_with_labels(3, 1) + m.confusion_matrix([2], [2]),
    ids=["nonconsecutive integers", "strings", "partial order", "undeclared class"],
)
def test_weighted_kappa_rejects_ambiguous_label_order(matrix):
    with pytest.raises(ValueError, match="labels="):
        m.cohen_kappa_score(matrix, weights="linear")


# ---- Part II: ranking metrics and curves ----


@parametrize_rows(
    "high, low",
    (2**53 + 1, 2.0**53),
    (Decimal("0.1" + "0" * 30 + "1"), Fraction(1, 10)),
    (0.8, Score(4, 5)),
    (10**400 + 1, 10**400),
)
def test_roc_auc_does_not_round_scores_to_float(high, low):
    assert m.roc_auc_score([1, 0], [high, low]) == 1


@parametrize("value", [NAN, None, "0.5", [0.1, 0.9], Decimal("NaN"), Decimal("1e999999999")])
def test_invalid_score_raises_with_index(value):
    with pytest.raises(ValueError, match=rf"^y_score\[1\] must .*, got {re.escape(repr(value))}"):
        m.roc_auc_score([0, 1], [0.5, value])


def test_curves_drop_intermediate_points_and_auc_integrates():
    y_true, scores = [1, 1, 1, 0, 0, 0], [6, 5, 4, 3, 2, 1]
    assert m.roc_curve(y_true, scores)[2] == [INF, 6, 4, 1]
    assert m.precision_recall_curve(y_true, scores, drop_intermediate=True)[2] == [1, 4, 5, 6]
    assert m.auc(*m.roc_curve([0, 1, 1, 0], [0.9, 0.9, 0.5, 0.1])[:2]) == 5 / 8
    assert m.auc(iter([0, 1, 3]), iter([1, 2, 0])) == 3.5


def test_curve_without_positives_follows_zero_division():
    for curve in m.roc_curve, m.precision_recall_curve:
        with pytest.raises(UndefinedMetricError, match="no actual positives"):
            curve([0, 0], [1, 2])
        assert curve([0, 0], [1, 2], zero_division=1)[1][:2] == [1, 1]


PROBABILITIES = [[0.8, 0.1, 0.1], [0.5, 0.2, 0.3], [0.1, 0.3, 0.6]]


def test_score_columns_follow_label_order():
    compute_areas = partial(m.roc_auc_score, y_score=PROBABILITIES, multi_class="ovr", average=None)
    assert compute_areas(["a", "b", "c"]) == [1, 0.5, 1]
    assert compute_areas(["a", "b", "c"], labels=["c", "b", "a"]) == [0, 0.5, 0]
    assert compute_areas(make_indicator_matrix([{0}, {1}, {2}], 3), labels=[1, 0]) == [0.5, 1]
    assert m.roc_auc_score(make_indicator_matrix([{0}, {1}, {2}], 3), PROBABILITIES) == Fraction(
        5, 6
    )


OVR_OPTIONS = {"multi_class": "ovr"}
ORDINAL_LABELS = ["low", "mid", "high"]


@parametrize(
    "names",
    [
        "prob_low prob_mid prob_high",
        "0 1 2",
        "p1 p2 p3",
        "p_1 p_2 p_3",
        "column_0 column_1 column_2",
    ],
)
def test_named_score_columns_in_label_order_are_accepted(names):
    assert (
        m.roc_auc_score(
            ORDINAL_LABELS, make_dataframe(names, ONE_HOT), labels=ORDINAL_LABELS, **OVR_OPTIONS
        )
        == 1
    )


@parametrize("names", ["0 1 2", "p1 p2 p3", "p_1 p_2 p_3", "column_0 column_1 column_2"])
@parametrize("y_true", [[1, 2, 3], [-1, 0, 1], ["c_0", "c_1", "c_2"]])
def test_numbered_score_columns_are_accepted_for_any_classes(names, y_true):
    assert m.average_precision_score(y_true, make_dataframe(names, ONE_HOT)) == 1


def test_score_column_names_treat_space_hyphen_and_underscore_as_equal():
    scores = make_dataframe("p_not-ok p_so_so p_very_ok", ONE_HOT)
    assert m.average_precision_score(["Not ok", "So-so", "Very ok"], scores) == 1


def test_classes_that_differ_only_in_case_are_matched_with_case():
    assert m.average_precision_score(list("Aab"), make_dataframe("p_A p_a p_b", ONE_HOT)) == 1
    with pytest.raises(ValueError, match="must match the classes"):
        m.average_precision_score(list("Aab"), make_dataframe("p_a p_A p_b", ONE_HOT))


@parametrize_rows(
    "y_true, names",
    (["negative", "neutral", "positive"], "pos neu neg"),
    (["cat", "dog", "fox"], "foxes dogs cats"),
    (["cat", "dog", "fox"], "pfox pdog pcat"),
    ([1, 2, 3], "prob_low prob_mid prob_high"),
)
def test_score_column_names_that_do_not_confirm_class_order_are_rejected(y_true, names):
    with pytest.raises(ValueError, match=r"must match the classes.*\.to_numpy\(\)"):
        m.roc_auc_score(y_true, make_dataframe(names, ONE_HOT[::-1]), **OVR_OPTIONS)


def test_numbered_score_columns_are_rejected_if_classes_sort_differently():
    classes = [f"c{number}" for number in range(11)]  # "c10" sorts before "c2".
    identity = make_indicator_matrix([{number} for number in range(11)], 11)
    scores = make_dataframe(" ".join(classes), identity)
    with pytest.raises(ValueError, match="labels="):
        m.average_precision_score(classes, scores)
    assert m.average_precision_score(classes, scores, labels=classes) == 1


@parametrize_rows(
    "y_true, scores, options, pattern",
    ([0, 1, 2], PROBABILITIES, {}, "requires multi_class='ovr'"),
    ([0, 1, 2], PROBABILITIES, {"multi_class": "ovo"}, "'ovr'.*'ovo'"),
    ([0, 1, 1], PROBABILITIES, OVR_OPTIONS, "3 columns.*labels="),
    ([0, 1, 2], PROBABILITIES, OVR_OPTIONS | {"labels": [0, 1, 3]}, r"every class.*omits \[2\]"),
    ([0, 1, 2], PROBABILITIES, OVR_OPTIONS | {"pos_label": 2}, "pos_label must be omitted.*got 2"),
    ([0, 1], INDICATOR_MATRIX, {}, r"y_score\[:, 1\]"),
    ([0, 1], [0, 1], {"max_fpr": 0.1}, "max_fpr.*got 0.1"),
    (INDICATOR_MATRIX, [0, 1], {}, "a score for each label"),
    (INDICATOR_MATRIX, [[1, 0], [1]], {}, r"y_score\[1\].*2 scores, got \[1\]"),
    (INDICATOR_MATRIX, [[1, 0], [1, NAN]], {}, r"y_score\[1\] .*missing.*got nan"),
    (DATAFRAME, make_dataframe("b a", INDICATOR_MATRIX), {}, "same order"),
    ([0, 1, 2], make_dataframe("2 0 1", ONE_HOT), OVR_OPTIONS, "labels="),
    (["cat", "dog", "fox"], make_dataframe("PDog PCat PFox", ONE_HOT), OVR_OPTIONS, "labels="),
    (list("abc"), make_dataframe("P_b p_a p_c", ONE_HOT), OVR_OPTIONS, "labels="),
    ([0, 1, 2], make_dataframe("p2 p0 p1", ONE_HOT), OVR_OPTIONS, "labels="),
    (
        ["cat", "cow", "dog"],
        make_dataframe("probCow probCat probDog", ONE_HOT),
        OVR_OPTIONS,
        "labels=",
    ),
    (list("abc"), make_dataframe("b a c", ONE_HOT), OVR_OPTIONS, "labels="),
    (
        ["cat", "dog", "eel"],
        make_dataframe("cat dog fox", ONE_HOT),
        OVR_OPTIONS,
        "'eel'.*'fox'.*to_numpy",
    ),
    (
        ["big_cat", "big_dog", "big_fox"],
        make_dataframe("big_dog big_cat owl", ONE_HOT),
        OVR_OPTIONS,
        "labels=",
    ),
    (
        ["So so", "Not ok", "Very ok"],
        make_dataframe("so_so not_ok very_ok", ONE_HOT),
        OVR_OPTIONS,
        "labels=",
    ),
    (
        ORDINAL_LABELS,
        make_dataframe("prob_low prob_mid prob_high", ONE_HOT),
        OVR_OPTIONS,
        "prob_low.*labels=",
    ),
)
def test_invalid_2d_scores_are_rejected(y_true, scores, options, pattern):
    with pytest.raises(ValueError, match=pattern):
        m.roc_auc_score(y_true, scores, **options)


# ---- Part II: confidence intervals and the paired test ----

MODEL_COUNTS = Counts(tp=452, fp=71, tn=626, fn=54)


@parametrize_rows(
    "counts, metric, expected_bounds",  # from SciPy's binomtest
    (MODEL_COUNTS, "accuracy", (0.877571, 0.912094)),
    (MODEL_COUNTS, "precision", (0.832220, 0.890958)),
    (MODEL_COUNTS, "recall", (0.863353, 0.917281)),
    (MODEL_COUNTS, "f1", (0.855792, 0.898097)),
    (Counts(tp=9, fp=1, tn=7, fn=0), "jaccard", (0.595850, 0.982124)),
    (Counts(tp=1, fp=5, tn=0, fn=0), "specificity", (0, 0.434482)),
    (Counts(tp=5, fp=0, tn=0, fn=0), "accuracy", (0.565518, 1)),
)
def test_confidence_interval_matches_known_values(counts, metric, expected_bounds):
    assert m.confidence_interval(counts, metric=metric) == pytest.approx(expected_bounds, abs=5e-7)


@given(st.integers(1, 10**6), st.integers(1, 10**6), st.floats(0.5, 0.999))
def test_confidence_bounds_are_z_standard_errors_from_estimate(
    correct_count, incorrect_count, level
):
    n = correct_count + incorrect_count
    z = statistics.NormalDist().inv_cdf((1 + level) / 2)
    bounds = m.confidence_interval(
        Counts(tp=correct_count, fp=incorrect_count, tn=0, fn=0), level=level
    )
    distances = [
        (bound - correct_count / n) / math.sqrt(bound * (1 - bound) / n) for bound in bounds
    ]
    assert distances == pytest.approx([-z, z], rel=1e-6)


def test_confidence_bounds_reach_zero_and_one_exactly():
    for n in [*range(1, 100), 10**400]:
        assert m.confidence_interval(Counts(tp=n, fp=0, tn=0, fn=0), metric="f1")[1] == 1
        assert m.confidence_interval(Counts(tp=0, fp=n, tn=0, fn=0), metric="f1")[0] == 0


def test_confidence_interval_accepts_samples_matrix_or_counts():
    y_true, y_pred = ["a", "b", "c", "a"], ["a", "a", "c", "b"]
    compute_interval = partial(m.confidence_interval, metric="f1")
    expected = compute_interval(Counts(tp=1, fp=1, tn=1, fn=1))
    assert compute_interval(y_true, y_pred, pos_label="a") == expected
    assert compute_interval(m.confusion_matrix(y_true, y_pred), pos_label="a") == expected


@parametrize("metric", ["accuracy", "precision", "recall", "specificity", "jaccard", "f1"])
def test_confidence_interval_has_95_percent_coverage(metric):
    rng = random.Random(0)
    population = {"tp": 25, "fp": 10, "tn": 58, "fn": 7}
    population_value = getattr(m, f"{metric}_score")(Counts(**population))
    covered_count = 0
    for _ in range(1000):
        sample_counts = Counter(rng.choices(list(population), population.values(), k=150))
        sample = make_counts(sample_counts[cell] for cell in population)
        low, high = m.confidence_interval(sample, metric=metric)
        covered_count += low <= population_value <= high
    assert 930 <= covered_count <= 970


def test_paired_test_matches_known_p_values():
    columns = list(zip(*(map(int, row) for row in Counter(PAIRED_SAMPLE_COUNTS).elements())))
    assert (m.paired_test(*columns), m.paired_test(*columns, metric="f1")) == (23 / 128, 5 / 32)
    assert m.paired_test([0, 0], [1, 0], [0, 1], metric="f1") == 1


def test_paired_test_supports_large_sample_counts():
    wins, losses = 1100, 900
    columns = [1] * 2000, [1] * wins + [0] * losses, [0] * wins + [1] * losses
    expected = 2 * sum(math.comb(2000, k) for k in range(losses + 1)) / 2**2000
    for metric in "accuracy", "f1":  # Without negatives, F1 is monotonic in accuracy.
        assert m.paired_test(*columns, metric=metric) == pytest.approx(expected, rel=1e-12, abs=0)
        assert m.paired_test([1] * 2000, [1] * 2000, [0] * 2000, metric=metric) == 5e-324


@parametrize_rows(
    "call, error, pattern",
    (lambda: m.confidence_interval([], []), UndefinedMetricError, "no samples"),
    (
        lambda: m.confidence_interval([0], [0], metric="f1"),
        UndefinedMetricError,
        "f1.*no positives",
    ),
    (lambda: m.paired_test([], [], []), UndefinedMetricError, "no samples"),
    (lambda: m.paired_test([0], [1], [0], metric="f1"), UndefinedMetricError, "one model"),
    (
        lambda: m.confidence_interval(make_counts([0.5] * 4)),
        ValueError,
        "0.5000.*without weights",
    ),
    (lambda: m.confidence_interval(*PERFECT_PREDICTIONS, level=95), ValueError, "0.95, got 95"),
    (
        lambda: m.confidence_interval(*PERFECT_PREDICTIONS, metric="kappa"),
        ValueError,
        "'f1'.*got 'kappa'",
    ),
    (
        lambda: m.confidence_interval(*PERFECT_PREDICTIONS, pos_label=1),
        ValueError,
        "pos_label=.*metric=",
    ),
    (
        lambda: m.paired_test(*PERFECT_PREDICTIONS, [0, 1], metric="recall"),
        ValueError,
        "'f1'.*got 'recall'",
    ),
    (
        lambda: m.paired_test(*PERFECT_PREDICTIONS, [0, 2], metric="f1"),
        ValueError,
        "Pass pos_label",
    ),
    (lambda: m.paired_test(*PERFECT_PREDICTIONS, [0]), ValueError, "y_baseline.*1"),
    (
        lambda: m.paired_test(*PERFECT_PREDICTIONS, [0, None]),
        ValueError,
        r"y_baseline\[1\] .*missing.*got None",
    ),
)
def test_confidence_interval_and_paired_test_reject_invalid_input(call, error, pattern):
    with pytest.raises(error, match=pattern):
        call()


# ---- Part II: reports ----


def test_report_aligns_by_display_width_and_escapes_labels():
    labels = ["猫", "accuracy", "e\u0301", "a\n\x1b[0m"]
    assert m.classification_report(labels, [*labels[:3], "猫"], digits=1).splitlines() == [
        "class         precision  recall   F1  support  predicted",
        "a\\n\\x1b[0m    undefined     0.0  0.0        1          0",
        "accuracy            1.0     1.0  1.0        1          1",
        "e\u0301                   1.0     1.0  1.0        1          1",
        "猫                  0.5     1.0  0.7        1          2",
        "",
        "macro avg     undefined     0.8  0.7        4          4",
        "weighted avg  undefined     0.8  0.7        4          4",
        "",
        "Accuracy: 0.8 (3 of 4)",
    ]


@parametrize_rows(
    "arguments, options, row_names",
    (PERFECT_PREDICTIONS, {"target_names": {True: "yes"}}, "0 yes macro weighted"),
    (([1], [1]), {"target_names": ["no", "yes"]}, "yes macro weighted"),
    ((["a"], ["b"]), {"labels": ["b"], "target_names": ["B"]}, "B micro macro weighted"),
    ((["x" * 999], ["x" * 999]), {}, f"{'x' * 100}...{'x' * 97} macro weighted"),
    ((["a\u200cb\u202e"], ["a\u200cb\u202e"]), {}, "a\u200cb\\u202e macro weighted"),
    ((["\ufeffa"], ["a"]), {}, "a \\ufeffa macro weighted"),
    (([], []), {"zero_division": NAN}, "macro weighted"),
    ([ConfusionMatrix([[1, 0], [0, 0]], [7, 8])], {"labels": [7]}, "7 micro macro weighted"),
    ids=range(8),
)
def test_report_has_expected_row_names(arguments, options, row_names):
    lines = m.classification_report(*arguments, **options).splitlines()[1:-1]
    assert [line.split()[0] for line in lines if line] == row_names.split()


def test_report_output_dict_has_expected_entries():
    make_report = partial(m.classification_report, [0, 1, 1], [0, 1, 0], output_dict=True)
    assert json.loads(json.dumps(make_report(target_names=["no", "yes"]))) == {
        "no": {"precision": 1 / 2, "recall": 1, "f1-score": 2 / 3, "support": 1},
        "yes": {"precision": 1, "recall": 1 / 2, "f1-score": 2 / 3, "support": 2},
        "accuracy": 2 / 3,
        "macro avg": {"precision": 3 / 4, "recall": 3 / 4, "f1-score": 2 / 3, "support": 3},
        "weighted avg": {"precision": 5 / 6, "recall": 2 / 3, "f1-score": 2 / 3, "support": 3},
    }
    assert list(make_report(labels=[1])) == ["1", "micro avg", "macro avg", "weighted avg"]
    for name in "accuracy", "macro avg", "no":
        with pytest.raises(ValueError, match=f"'{name}'.*target_names="):
            make_report(target_names=["no", name])
    for columns in ([0, 1], [0, 0]), ([], []):
        with pytest.raises(UndefinedMetricError, match="zero_division="):
            m.classification_report(*columns, output_dict=True)


def test_report_formats_weighted_counts():
    report = m.classification_report([0, 1], [1, 1], sample_weight=[0.5, 2], zero_division=1)
    assert report.splitlines()[1].split() == ["0", "1.0000", "0.0000", "0.0000", "0.5000", "0"]
    assert report.endswith("Accuracy: 0.8000 (2 of 2.5000)")


@given(label_columns(st.floats(0, 9)), st.sampled_from(ZERO_DIVISION_VALUES))
def test_summary_is_json_serializable_and_matches_metrics(columns, zero_division):
    matrix = m.confusion_matrix(*columns[:2], sample_weight=columns[2])
    summary = m.classification_summary(
        *columns[:2], sample_weight=columns[2], zero_division=zero_division
    )

    def compute_metric(name, **options):
        result = get_outcome(
            getattr(m, f"{name}_score"), matrix, zero_division=zero_division, **options
        )
        return None if isinstance(result, str) else float(result)

    def compute_metrics(**options):
        return {name: compute_metric(name, **options) for name in ("precision", "recall", "f1")}

    def make_class_entry(label):
        tp, fp, tn, fn = map(float, compute_expected_counts(*columns[:2], label, columns[2]))
        values = compute_metrics(labels=[label], average="micro")
        return {"label": label, "tp": tp, "fp": fp, "tn": tn, "fn": fn, **values}

    observed_labels = sorted({label for pair in matrix.cells for label in pair})
    assert json.loads(json.dumps(summary, allow_nan=False)) == {
        "n": float(sum(map(Fraction, columns[2]))),
        "accuracy": compute_metric("accuracy"),
        "classes": list(map(make_class_entry, observed_labels)),
        **{average: compute_metrics(average=average) for average in AVERAGES},
        "cells": [[*pair, float(count)] for pair, count in sorted(matrix.cells.items())],
    }


def test_summary_converts_non_json_labels_to_strings():
    summary = m.classification_summary([Size.SMALL], [Size.LARGE], labels=[Size.LARGE])
    assert summary["cells"] == [["Size.SMALL", "Size.LARGE", 1]]
    assert [row["label"] for row in summary["classes"]] == ["Size.LARGE"]


def test_target_names_equal_to_classes_are_accepted_only_in_class_order():
    report = partial(m.classification_report, ["a", "b", "b"], ["a", "b", "a"])
    assert report(target_names=["a", "b"]) == report()
    with pytest.raises(ValueError, match=r"\['b', 'a'\] is ambiguous.*\['a', 'b'\]"):
        report(target_names=["b", "a"])


# ---- Part III: file parsing ----

HEADER = b"y_true,y_pred\n"
CLEAN_CSV = HEADER + b"1,1\n1,0\n0,0\n"


@pytest.fixture
def cli(tmp_path, capsys, monkeypatch):
    """Return a function that runs the CLI in-process and returns (exit code, stdout, stderr)."""

    def run_cli(content, *arguments):
        Path("data.csv").write_bytes(content)
        with pytest.raises(SystemExit) as exc_info:
            m.main(["data.csv", *arguments])
        return exc_info.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run_cli


def read_csv_rows(rows, **options):
    return m.read_confusion_matrix(io.StringIO("y_true,y_pred\n" + rows), **options)


ACCEPTED_FILES = {
    "R write.csv": b'"","y_true","y_pred"\n"1",1,1\n"2",1,0\n"3",0,0\n',
    "pandas index": b",y_true,y_pred\n0,1,1.0\n1,1,0.0\n2,0,0.0\n",
    "Excel": b"\xef\xbb\xbfY True;Y Pred;p\r\n1,0;1;0,9\r\n1,00;0;0,1\r\n0,0;0;0\r\n;;\r\n;;\r\n",
    "numpy.savetxt": b"# y_true,y_pred\n1.0e+00,1e+00\n1.0e+00,0.0e+00\n-0.0,0\n",
    "long preamble": b'Results, "run 1\n\n' + b"x\n" * 97 + CLEAN_CSV,
    "tab delimiter": CLEAN_CSV.replace(b",", b"\t"),
    "pipe delimiter with spaces": CLEAN_CSV.replace(b",", b" | "),
    "space delimiter": b"  y_true   y_pred \n  1   1 \n1 0\n\n0 0",
    "numpy.savetxt with spaces": b"# y_true y_pred\n1.0e+00 1.0e+00\n1 0\n# y_true y_pred\n0 0\n",
    "R write.table": b'"y_true" "y_pred"\n"1" 1 1\n"2" 1 0\n"3" 0 0\n',
    "R write.table with tabs": b'"y_true"\t"y_pred"\n"1"\t1\t1\n"2"\t1\t0\n"3"\t0\t0\n',
    "preamble with column names": b"Comparing y_true with y_pred\non the test set\n" + CLEAN_CSV,
    "preamble with column names, space delimiter": (
        b"y_true vs y_pred\nid y_true y_pred\na 1 1\nb 1 0\nc 0 0\n"
    ),
    "preamble with commas": b"Results, final\nFold,1\n2024,\n,\n" + CLEAN_CSV,
    "spreadsheet preamble": b"====,\nResults,\n====,\nmodel,model\n" + CLEAN_CSV,
    "preamble lines with common prefix": (
        b"on the test set\non the third run\n" + CLEAN_CSV.replace(b",", b" ")
    ),
    "multiline field with as many commas as a row": (
        b'w,y_true,y_pred\n"a, b, c\nd",1,1\n,1,0\n,0,0\n'
    ),
    "two-line field": b'w,y_true,y_pred\n"Good, fast, cheap.\nWould buy",1,1\n,1,0\n,0,0\n',
    "multiline field between label columns": b'y_true,w,y_pred\n1,"a, b c\nd e, f",1\n1,,0\n0,,0\n',
    "multiline field with a number": (
        b'w,y_true,y_pred\n"On May 1, 2021, we\nleft\nearly",1,1\n,1,0\n,0,0\n'
    ),
    "multiline field, spaces in rows only": (
        b'w,y_true,y_pred\n"Good value.\nWould buy", 1, 1\nx, 1, 0\nx, 0, 0\n'
    ),
    "multiline field last": b'y_true,y_pred,w\n1,1,"Hi\nGood, fast, cheap"\n1,0,\n0,0,\n',
    "full-width digits": HEADER + "\uff11,1\n1,0\n0,0\n".encode(),
    "leading zeros in one column": HEADER + b"01,1\n01,0\n00,0\n",
    "CR line endings": CLEAN_CSV.replace(b"\n", b"\r"),
    "no trailing newline": CLEAN_CSV[:-1],
    "blank rows": HEADER + b"1,1\n\n  \n,\n,,,\n1,0\n0,0\n",
    "booleans": HEADER + b"TRUE,1.0\ntrue,0.0\nFalse,0.0\n",
    "quoted fields": b'y_true,"a\nnote",y_pred\n1, "a, ""b""\r\nc",1\n1,5" disk,0\n0,,0\n',
    "concatenated shards": (
        b'\xef\xbb\xbf"y_true","y_pred"\n1,1\n\xef\xbb\xbf"y_true","y_pred"\n1,0\n0,0\n'
    ),
    "JSON Lines": b'{"y_true":1,"y_pred":1}\n{"y_true":1,"y_pred":0}\n{"y_true":0,"y_pred":0}',
    "irregular JSON Lines": (
        b'\xef\xbb\xbf\r\n { "Y True": true, "y_pred": [1.0], "x": {"y_pred": []}}\r\n'
        b'\n{"y_pred": "0", "y_true": 1e0, "x": NaN, "x": "\xc3\xa9"}\n'
        b'{"y_true": false, "Y_PRED": " 0"}\n'
    ),
    "long field": b"y_true,y_pred,text\n1,1," + b"x" * 300_000 + b"\n1,0,\n0,0,\n",
}


@parametrize("name", ACCEPTED_FILES)
def test_accepted_file_gives_same_output_as_clean_csv(cli, name):
    assert cli(ACCEPTED_FILES[name]) == (0, cli(CLEAN_CSV)[1], "")


TOKEN_TAGS_TSV = b'word\ty_true\ty_pred\n"\tO\tO\nRome\tLOC\tO\n"\tO\tO\nOslo\tLOC\tLOC\n'
TEXT_HEADER = b"text,y_true,y_pred\n"
SENTENCES_TSV = b'text\ty_true\ty_pred\n"He left, it said\tpos\tneg\nand so on"\tneg\tneg\n'
JSON_LINE = b'{"y_true": 1, "y_pred": 0}\n'
REJECTED_FILES = {
    "JSON list": (
        JSON_LINE.replace(b"0", b"[0, 5]"),
        r"line 1: column 'y_pred' must have one value per line, got \['0', '5'\]",
    ),
    "JSON empty list": (
        JSON_LINE + JSON_LINE.replace(b"0", b"[]"),
        "line 2: missing value in column 'y_pred'",
    ),
    "JSON nested list": (JSON_LINE.replace(b"0", b"[[0]]"), "line 1: .*'y_pred'.*one value"),
    "JSON object": (
        JSON_LINE.replace(b"0", b'{"a": {"b": "c"}}'),
        "line 1: .*'y_pred'.*one value.*got {'a': {'b': 'c'}}",
    ),
    "JSON objects in list": (JSON_LINE.replace(b"0", b'[{}, {"a": "b"}]'), "{}, {'a': 'b'}"),
    "JSON line that is not an object": (JSON_LINE + b"[1, 0]", "line 2: expected a JSON object"),
    "JSON null": (
        JSON_LINE + JSON_LINE.replace(b"0", b"null"),
        "line 2: .*'y_pred'.*--skip-missing",
    ),
    "JSON missing key": (
        JSON_LINE + b"{}\n",
        "line 2: missing value in column 'y_true'.*--skip-missing",
    ),
    "JSON duplicate key": (
        JSON_LINE + b'{"y_true": 1, "y_true": 0}',
        "line 2: duplicate column 'y_true'.*Rename",
    ),
    "JSON unknown keys": (b'{"gold": 1, "guess": 0}', r"\['gold', 'guess'\].*--true"),
    "JSON key after line 100": (b'{"y_true": 1}\n' * 100 + JSON_LINE, "first 100 lines"),
    "JSON in code fence": (
        b"```json\n" + JSON_LINE + b"```\n",
        "JSON Lines.*Delete the lines above",
    ),
    "JSON truncated": (JSON_LINE * 200 + JSON_LINE[:9], "line 201: invalid JSON.*column 10"),
    "JSON nested too deeply": (JSON_LINE + b'{"a": ' + b"[" * 10**6, "line 2: .*too deeply"),
    **{
        f"JSON document, {name}": (
            json.dumps(value, indent=indent).encode(),
            "JSON document.*jq -c",
        )
        for name, value, indent in [
            ("array", [{"y_true": 1, "y_pred": 0}], None),
            ("indented array", [{"y_true": 1, "y_pred": 0}], 2),
            ("object", {"samples": [{"y_true": 1, "y_pred": 0}]}, None),
            ("indented object", {"samples": [{"y_true": 1, "y_pred": 0}]}, 2),
        ]
    },
    "JSON first line truncated": (JSON_LINE[:-2] + b"\n" + JSON_LINE, "line 1: invalid JSON"),
    "JSON unknown keys with brackets": (b'{"gold": "a [x]", "guess": [1]}', "'guess'.*--true"),
    "JSON columns": (b'{"y_true": [1, 0], "y_pred": [1, 1]}', "line 1: .*one value per line"),
    "UTF-16": (CLEAN_CSV.decode().encode("utf-16"), "--encoding"),
    "UTF-16 without BOM": (CLEAN_CSV.decode().encode("utf-16-le"), "--encoding"),
    "workbook": (b"PK\3\4\x14\0\0\0\x08\0\xa1,\xff\n", "--encoding.*workbook, export it as CSV"),
    "empty": (b"", "no header.*empty"),
    "unknown columns": (b"Title\ngold;guess\n1;1\n", r"\['gold', 'guess'\].*--true"),
    "numeric rows without header": (b"1,0\n2,3\n", r"\['1', '0'\].*--true.*add a header"),
    "pandas index": (b",gold,guess\n0,1,1\n1,0,1\n", r"has \['gold', 'guess'\].*--true"),
    "unknown columns with multiline field": (
        b'text,gold\n"a\nb, c, d, e",1\n',
        r"has \['text', 'gold'\]",
    ),
    "one unknown column": (b"Run 1, final\ny_true,guess\n1,1\n", r"has \['y_true', 'guess'\]"),
    "Markdown fence": (CLEAN_CSV + b"```\n", r"line 5: expected 2 fields.*got 1: \['```'\]"),
    "header after line 100": (b"\n" * 100 + CLEAN_CSV, "first 100 lines"),
    "no data rows": (b"Title\n" + HEADER + b",\n", "no data rows after line 2"),
    "duplicate column": (
        b"y_true,y_pred,Y_PRED\n1,1,0\n",
        "line 1: duplicate column 'y_pred'.*Rename",
    ),
    "scores as predictions": (
        CLEAN_CSV + b"1,0.7\n1,0.2\n",
        "line 5: '0.7' in column 'y_pred'.*score",
    ),
    "scores with string labels": (HEADER + b"cat,0.7\n", "line 2: '0.7' in column 'y_pred'"),
    "thousands separator": (CLEAN_CSV + b'"1,000",1\n', "line 5: '1,000' in column 'y_true'"),
    "large exponent": (CLEAN_CSV + b"1e999999999,1\n", "line 5: '1e999999999' in column 'y_true'"),
    "30-digit exponent": (
        CLEAN_CSV + b"1,1e" + b"9" * 30 + b"\n",
        "line 5: '1e999+' in column 'y_pred'",
    ),
    "numeric y_true with string y_pred": (
        HEADER + b"1,yes\n0,no\n",
        "line 2: 'yes' in column 'y_pred'",
    ),
    "case variants": (HEADER + b"Cat,dog\ndog,cat\n", "line 3: .*'cat'.*'Cat'.*loose"),
    "full-width variant": (HEADER + "a,\uff41\n".encode(), "'\uff41'.*'a'"),
    "trailing period": (HEADER + b"cat,cat.\n", "'cat.'.*'cat'"),
    "numeric variants with string label": (
        HEADER + b"1,1.0\nx,x\n",
        "line 3: 'x' in column 'y_true'",
    ),
    "numeric and alphanumeric codes": (
        HEADER + b"250.0,250.0\n250.00,250.00\nV10,V10\n",
        "'V10'.*--spelling exact",
    ),
    "missing value": (CLEAN_CSV + b"1,\n", "line 5: .*'y_pred'.*--skip-missing"),
    "spreadsheet error": (
        CLEAN_CSV + b"1,#DIV/0!\n",
        "line 5: missing value '#DIV/0!' in column 'y_pred'.*--skip-missing",
    ),
    "units row": (HEADER + b"-,(class)\n1,1\n", "line 2: .*Delete the line"),
    "units row at end": (HEADER + b"a,a\n(class),(class)\n", "line 3: .*Delete the line"),
    "units row above sign labels": (
        HEADER + b"(class),(class)\n+,-\n",
        "line 2: .*Delete the line",
    ),
    "units row above parenthesized labels": (
        HEADER + b"(class),(class)\n(A),(B)\n",
        "line 2: .*Delete the line",
    ),
    "separator row above sign labels": (HEADER + b"---,---\n+,-\n", "line 2: .*Delete the line"),
    "Markdown table": (b"| y_true | y_pred |\n|---|:-:|\n| a | b |\n", "line 2: .*Delete the line"),
    "data above header": (
        b"no,no\nno,yes\n" + HEADER + b"yes,yes\nno,no\n",
        "line 1: .*Move the header",
    ),
    "numeric row above header": (
        b"Title\n2,0.0\n" + CLEAN_CSV,
        "line 2: .*line 3. Move the header",
    ),
    "header sorted among rows": (b"cat,dog\ndog,cat\n" + HEADER + b"zebu,zebu\n", "line 1: .*Move"),
    "entire class above header": (
        b"bird,bird\n" + HEADER + b"cat,cat\ndog,cat\n",
        "line 1: .*Move",
    ),
    "label with space above header": (b"a b,a b\n" + HEADER + b"cat,cat\n", "line 1: .*Move"),
    "row above header, labels with spaces": (
        b"elk,sea cow\n" + HEADER + b"sea lion,cat\n",
        "line 1: .*Move",
    ),
    "partial row above header": (b"No,\n" + HEADER + b"yes,no\n", "line 1: .*Move"),
    "literal quotes": (TOKEN_TAGS_TSV, "line 2: .*--quoting.*--no-quoting"),
    "literal quotes, comma delimiter": (
        TEXT_HEADER + b'",1,1\n\nx,1,0\n",0,0\n',
        "line 2: .*--quoting",
    ),
    "literal quotes, space delimiter": (TOKEN_TAGS_TSV.replace(b"\t", b" "), "line 2: .*--quoting"),
    "literal quotes, aligned columns": (
        TOKEN_TAGS_TSV.replace(b"\t", b"   "),
        "line 2: .*--quoting",
    ),
    "literal quotes in last column": (
        b'y_true y_pred word\nO PER "\nO O "\nO O a\n',
        "line 2: .*--quoting",
    ),
    "literal quote in header": (b'y_true,y_pred,"note\n0,1,5"\n1,1,b\n', "line 1: .*--quoting"),
    "literal quotes with comment line": (
        TOKEN_TAGS_TSV.replace(b"Rome", b"# 2\nRome"),
        "line 2: .*--quoting",
    ),
    "literal quotes, extra field": (
        b'y_true,y_pred,w\n1,1,"a\n0,1,b,x\n0,1,c"\n',
        "line 2: .*--quoting",
    ),
    "literal quotes, spaces in rows only": (
        b'tok,y_true,y_pred\n", O, O\nRome, LOC, O\n", O, O\n',
        "line 2: .*--quoting",
    ),
    **{
        f"literal quotes, text starts with space, {delimiter!r} delimiter": (
            b'y_true,y_pred,text\n1,1,"Great\n0,1, bad\n0,1, bad"\n0,0,x\n'.replace(
                b",", delimiter
            ),
            "line 2: .*--quoting",
        )
        for delimiter in (b"\t", b",", b";", b"|")
    },
    "literal quotes, space after tab": (
        b'w\ty_true\ty_pred\n"\ta\ta\nx\tb\t b\ny\tb\t b\n"\ta\ta\n',
        "line 2: .*--quoting",
    ),
    "literal quotes, aligned rows only": (
        b'w y_true y_pred\n"    O   O\nRome LOC  O\n"    O   O\n',
        "line 2: .*--quoting",
    ),
    "literal quotes in sentences": (SENTENCES_TSV, "line 2: .*--quoting"),
    "literal quotes, one new label": (
        TEXT_HEADER + b'"a b,pos,meh\nc",pos,pos\n',
        "line 2: .*--quoting",
    ),
    "partially quoted field": (
        b'w\ty_true\ty_pred\n"wow" he said\t1\t1\n',
        "line 2: .*--no-quoting",
    ),
    "preamble and unknown columns": (b"y_true against y_pred\ngold,guess\n1,1\n", "'gold'.*--true"),
    "spaces in a label": (b"y_true y_pred\na b\nNew York a\n", "line 3: .*fields.*got 3"),
    "NA": (
        CLEAN_CSV + b"#N/A,1\n",
        "line 5: missing value '#N/A' in column 'y_true'.*--spelling exact",
    ),
    "unquoted row names": (b"y_true\ty_pred\n1\t1\t1\n", "line 2: .*fields.*got 3.*row names"),
    "too few fields": (CLEAN_CSV + b"1\n", "line 5: .*fields.*got 1"),
    "unclosed quote": (b'y_true,y_pred,x\n1,1,\n1,0,"a\n0,0,b\n', "line 3: .*Close any open quote"),
    "line number after multiline fields": (
        b'T\nx,y_true,y_pred\n"a\r\nb",1,1\n"c\nd",1,\n',
        "line 5: .*'y_pred'",
    ),
    "line number after first block": (
        HEADER + b"1,1\r\n" * 40_000 + b"1,\r\n",
        "line 40002: .*'y_pred'",
    ),
    "undecodable label": (HEADER + b"caf\xe9,a\n", "byte 0xe9: .*--encoding"),
    "undecodable unused column": (TEXT_HEADER + b"caf\xe9,1,1\n", "byte 0xe9.*--encoding"),
    "reordered shard": (CLEAN_CSV + b"y_pred,y_true\n1,0\n", "line 5: .*the same columns"),
    "label equal to column name": (HEADER + b"y_true,y_true\n" + HEADER, "line 3: .*Rename"),
    "long line": (CLEAN_CSV + b"x" * ((16 << 20) + 1) + b"\n", "line 5 .*16 Mi characters"),
}


@parametrize("name", REJECTED_FILES)
def test_rejected_file_prints_one_line_error(cli, name):
    content, pattern = REJECTED_FILES[name]
    exit_code, stdout, stderr = cli(content)
    assert (exit_code, stdout) == (2, "")
    assert re.fullmatch(rf"confmetrics: data\.csv: .*{pattern}.*\n", stderr)
    assert ("jq -c '.[]'" in stderr) == name.startswith("JSON document")


FILES_NEEDING_LOOSE_SPELLING = {
    **{
        field: (
            CLEAN_CSV + f"1,{field}\n1,1\n".encode(),
            f"line 5: '{re.escape(field)}' in column 'y_pred'",
        )
        for field in ("none", "?", "-nan", "3+", "10\u00b2", "inf")
    },
    "total row": (CLEAN_CSV + b"Total,2\n", "line 5: 'Total' in column 'y_true'"),
    "sum row": (b"id," + HEADER + b"a,1,1\nb,1,0\nc,1,1\nTotal,3,2\n", "line 5: .*'3', '2'"),
    "sum row first": (HEADER + b"3,2\n1,1\n1,0\n1,1\n", "line 2: .*'3', '2'"),
    "count row": (CLEAN_CSV + b"3,3\n", "line 5: .*'3', '3'"),
    "negative sum row": (HEADER + b"-1,-1\n" * 4 + b"1,-1\n-3,-5\n", "line 7: .*'-3', '-5'"),
    "string in first row": (HEADER + b"none,1\n1,1\n", "line 2: 'none' in column 'y_true'"),
    "string among non-integers": (
        HEADER + b"1,2.5\n0,none\n1,1\n",
        "line 3: 'none' in column 'y_pred'",
    ),
    "number among strings": (HEADER + b"cat,cat\ndog,7\n", "line 3: '7' in column 'y_pred'"),
    "0/1 and 1/2": (HEADER + b"0,1\n1,2\n", "line 3: '2' in column 'y_pred'"),
    "-1/1 and 0/1": (HEADER + b"1,1\n-1,0\n", "line 3: '0' in column 'y_pred'"),
    "list values": (HEADER + b'"[0, 5]",[0]\n', r"line 2: '\[0, 5\]' in column 'y_true'"),
    "single-element list": (HEADER + b"a,a\n['a'],a\n", r"line 3: .\['a'\]. in column 'y_true'"),
    "leading zero": (CLEAN_CSV + b"01,1\n", "line 5: '01' in column 'y_true'.*'1'"),
}


@parametrize("name", FILES_NEEDING_LOOSE_SPELLING)
def test_suspicious_labels_are_rejected_unless_spelling_is_loose(cli, name):
    content, pattern = FILES_NEEDING_LOOSE_SPELLING[name]
    exit_code, _, stderr = cli(content)
    assert exit_code == 2 and re.search(f"{pattern}.*--spelling loose", stderr)
    exit_code, stdout, _ = cli(content, "--spelling=loose", "--json")
    assert (exit_code, json.loads(stdout)["n"]) == (0, content.count(b"\n") - 1)


@parametrize_rows(
    "rows, first_prediction",
    (b"cat,b'cat'\ndog,b'dog'\n", "b'cat'"),
    (b"test,apple\ntest,corn\n", "apple"),
    (b"1,0.93\n0,none\n", "0.93"),
    (b"2+2 #### 4,4\n3+4 #### 7,3.5\n", "4"),
    (b"2+2 #### 4,1\n3+4 #### 7,0.5\n", "1"),
    (b'2+2 #### 4,4\n3+4 #### 7,"1,000"\n1+1 #### 2,NA\n', "4"),
)
def test_disjoint_columns_are_reported_first_without_spelling_hint(cli, rows, first_prediction):
    exit_code, _, stderr = cli(HEADER + rows)
    assert exit_code == 2 and "--spelling" not in stderr
    assert re.search(f"line 2: {first_prediction!r} in column 'y_pred'.*share no label", stderr)


def test_loose_spelling_accepts_disjoint_columns(cli_json):
    result = cli_json(HEADER + b"test,apple\ntest,corn\n", "--spelling=loose")
    assert (result["n"], result["accuracy"]) == (2, 0)


@parametrize(
    "rows",
    [
        b"1,0.9\n0,0.2\n",
        b"cat,0.9\ndog,1\n",
        b"1,2.5\n0,-1.5\n",
        b"1,2.5\n0,1\n",
        b"1,87.5\n0,100\n",
    ],
)
def test_scores_as_predictions_get_score_hint(cli, rows):
    assert "as --score" in cli(HEADER + rows)[2]


@parametrize("rows", [[("(A)", "(A)"), ("B", "B")], [(1, 1), (1, 0), (1, 1), (3, 2)]])
def test_json_lines_have_no_units_or_totals_row(rows):
    lines = [json.dumps({"y_true": true, "y_pred": pred}) for true, pred in rows]
    assert m.read_confusion_matrix(io.StringIO("\n".join(lines))).cells == Counter(rows)


@parametrize("field", ["#NV", "#N/D", "#I/T", "#\u041d/\u0414", "#WERT!", "#¡REF!", "#AD?", r"\N"])
def test_localized_spreadsheet_error_is_missing_value(field):
    assert read_csv_rows(f"a,a\n{field},{field}\n", skip_missing=True).cells == {("a", "a"): 1}
    assert field in read_csv_rows(f"a,a\n{field},{field}\n", spelling="exact").labels


@parametrize(
    "field",
    [
        "#MAGA",
        "#FF0000",
        r"\n",
        "#1",
        "#1/2",
        "#A!",
        "#metoo!",
        "#MeToo!",
        "#why?",
        "#nv",
        "#a/b",
        "#加油!",
    ],
)
def test_other_fields_with_hash_or_backslash_are_labels(field):
    assert read_csv_rows(f"a,a\n{field},{field}\n").cells == {("a", "a"): 1, (field, field): 1}


def test_python_none_is_missing_value(cli, cli_json):
    content = HEADER + b"True,True\nTrue,True\nFalse,None\nFalse,False\n"
    assert cli_json(content, "--missing-is-wrong --pos-label True")["metrics"]["f1"] == 0.8
    assert "line 4: missing value 'None' in column 'y_pred'" in cli(content)[2]
    for option in "--labels=True,False,None", "--spelling=exact":
        assert "None" in [row["label"] for row in cli_json(content, option)["classes"]]


def test_declaring_lowercase_none_keeps_python_none_missing(cli_json):
    content = HEADER + b"none,none\nnone,None\nmild,mild\n"
    result = cli_json(content, "--labels none,mild --spelling loose --missing-is-wrong")
    assert (result["accuracy"], result["missing"]) == (2 / 3, 1)


@parametrize("field", ["none", "NONE"])
def test_none_in_other_case_is_label(field):
    assert read_csv_rows(f"a,a\n{field},{field}\n").cells == {("a", "a"): 1, (field, field): 1}


def test_loose_spelling_compares_numeric_labels_by_value(cli):
    content = HEADER + b"18,18.0\n29,29.5\n"
    assert re.search("'29.5'.*--score.*--spelling loose", cli(content)[2])
    assert cli(content, "--spelling=loose")[1].startswith("Accuracy: 0.5000")
    assert "ambiguous" in cli(HEADER + b'1000000,"1,000,000"\n', "--spelling=loose")[2]
    assert m.accuracy_score(read_csv_rows("0.5,.50\n7,7\n", spelling="loose")) == 1
    for rows, pattern in (b"1,0.7\n", "'0.7'.*--score"), (b'7,"1,000"\n', "'1,000'.*ambiguous"):
        for extra_rows in b"", b"0,0\n0,unknown\n":
            assert re.search(pattern, cli(HEADER + rows + extra_rows, "--spelling=loose")[2])


def test_empty_field_error_suggests_only_applicable_options(cli):
    assert cli(CLEAN_CSV + b"1,\n")[2].endswith("--skip-missing or --missing-is-wrong\n")
    assert cli(CLEAN_CSV + b",1\n")[2].endswith("use --skip-missing\n")


def test_file_whose_rows_are_all_skipped_is_rejected():
    with pytest.raises(ValueError, match=r"every data row has a missing value \(2 skipped\)"):
        read_csv_rows("1,\n,0\n", skip_missing=True)


@parametrize(
    "name", [name for name in REJECTED_FILES | FILES_NEEDING_LOOSE_SPELLING if name != "long line"]
)
def test_reader_errors_name_parameters_instead_of_cli_options(tmp_path, name):
    (tmp_path / "data").write_bytes((REJECTED_FILES | FILES_NEEDING_LOOSE_SPELLING)[name][0])
    with pytest.raises(ValueError) as exc_info:
        m.read_confusion_matrix(tmp_path / "data")
    assert not re.search("--[a-z]", str(exc_info.value))
    keywords = inspect.signature(m.read_confusion_matrix).parameters
    assert set(re.findall(r"(\w+)=", str(exc_info.value))) <= set(keywords)


def test_reader_does_not_require_argparse(monkeypatch):
    monkeypatch.setitem(sys.modules, "argparse", None)
    assert read_csv_rows("1,0\n").ravel() == [0, 0, 1, 0]


@parametrize_rows(
    "field",
    "def f(a,b):\n    return g(a,b,c)\n\nprint(f(1, 2))\nexit()",
    '{\n"a": [1,2,3],\n"b": "x","c": "y","d": 0\n}',
    "Dear all,\n\nfirst, second, third\nBye",
)
def test_quoted_multiline_string_is_one_field(field):
    file = io.StringIO(newline="")
    csv.writer(file).writerows([("text", "y_true", "y_pred"), *[(field, "cat", "dog")] * 50])
    assert m.read_confusion_matrix(io.StringIO(file.getvalue())).cells == {("cat", "dog"): 50}


def test_quoting_is_detected_from_entire_file():
    header, multiline_row, ambiguous_row = (
        "text,y_true,y_pred\n",
        '"a\nb",1,1\n',
        '"a,0,0\nb",1,1\n',
    )
    assert (
        m.read_confusion_matrix(io.StringIO(header + ambiguous_row + multiline_row * 2))[1, 1] == 3
    )
    with pytest.raises(ValueError, match=r"line 4: .*quoting=True.*quoting=False"):
        m.read_confusion_matrix(
            io.StringIO(header + multiline_row + ambiguous_row + ambiguous_row + multiline_row)
        )


def test_loose_spelling_detects_missing_values():
    for field in "NA", "#SPILL!":
        with pytest.raises(ValueError, match=r"line 3: .*'y_pred'.*skip_missing"):
            read_csv_rows(f"1,3+\n1,{field}\n", spelling="loose")
    assert read_csv_rows("10\u00b2,102\n", spelling="loose").labels == ("102", "10\u00b2")


@parametrize("minus, plus", [("-", "+"), ("\u2013", "+"), ("--", "++"), ("(-)", "(+)")])
def test_first_row_of_minus_signs_is_data_if_plus_signs_occur(minus, plus):
    cells = read_csv_rows(f"{minus},{minus}\n{plus},{plus}\n").cells
    assert cells == {(minus, minus): 1, (plus, plus): 1}


@parametrize(
    "labels",
    [(0, 1, 1, 2), (0, 1, 2, 3), (1, 2, 2, 5), (0, 1, 1, 5), (0, 1), (7,), ("(A)", "(B)", "(B)")],
)
def test_rare_class_is_accepted_in_any_row_order(labels):
    for order in itertools.permutations(labels):
        matrix = read_csv_rows("".join(f"{label},{label}\n" for label in order))
        assert matrix == m.confusion_matrix(labels, labels)


@parametrize("index", [0, 3, 6])
def test_total_row_that_includes_skipped_rows_is_rejected(index):
    rows = ["1,1", "1,1", "1,", "0,1", "1,1", "0,0"]
    rows.insert(index, "4,4")
    with pytest.raises(ValueError, match=f"line {index + 2}: .*'4', '4'.*Delete the line"):
        read_csv_rows("\n".join(rows), skip_missing=True)


def test_preamble_above_string_labels_is_skipped():
    for preamble_line in "Results, final", "Test set,run 3", "y_true,y_pred":
        assert m.read_confusion_matrix(
            io.StringIO(f"{preamble_line}\ny_true,y_pred\na,a\n")
        ).ravel() == [1]


def test_bracketed_words_ranges_and_inf_are_string_labels():
    labels = ("(0, 5]", "INF", "[0-10]", "[CLS]")
    assert read_csv_rows("".join(f'"{label}",[CLS]\n' for label in labels)).labels == labels


@parametrize("repeats_before, repeats_after", [(1, 0), (0, 1), (200, 0)])
def test_literal_quotes_around_known_labels_and_ragged_row_are_rejected(
    repeats_before, repeats_after
):
    unquoted_rows = "Oslo,LOC,PER\nthe,O,O\n"
    quoted_rows = '",LOC,PER\n,,O,O\n",O,O\n'  # The token on line 2 is a comma.
    file = io.StringIO(
        "word,y_true,y_pred\n"
        + unquoted_rows * repeats_before
        + quoted_rows
        + unquoted_rows * repeats_after
    )
    with pytest.raises(ValueError, match=f"line {2 + 2 * repeats_before}: .*quoting=False"):
        m.read_confusion_matrix(file)


def test_quoting_option_overrides_detection(cli):
    assert cli(TOKEN_TAGS_TSV, "--no-quoting")[1].startswith("Accuracy: 0.7500")
    assert "\nRows: 2\n" in cli(TOKEN_TAGS_TSV, "--quoting")[1]
    assert read_csv_rows('"wow" he said,a\n', quoting=False).cells == {('"wow" he said', "a"): 1}


def test_reader_stops_at_length_limit_on_infinite_line():
    class InfiniteStream:
        def read(self, size):
            return "x" * size

        readline = read

    with pytest.raises(ValueError, match=r"line 1 .*16 Mi characters"):
        m.read_confusion_matrix(InfiniteStream())


def test_line_at_length_limit_is_accepted(cli):
    longest_line = b"1,1,".ljust(16 << 20, b"x")
    assert cli(b"y_true,y_pred,text\n" + longest_line + b"\n1,0,\n0,0,\n") == (
        0,
        cli(CLEAN_CSV)[1],
        "",
    )


def test_byte_order_marks_do_not_bypass_line_length_limit():
    with pytest.raises(ValueError, match=r"line 2 .*16 Mi characters"):
        read_csv_rows("1," + "\ufeff" * 70_000 + "x" * (17 << 20))


def test_reader_keeps_field_size_limit_and_does_not_close_file():
    file = io.StringIO("t" * 200_000 + "\ny_true,y_pred\n1," + "x" * 200_000)
    with pytest.raises(ValueError, match=r"line 3: .*csv\.field_size_limit"):
        m.read_confusion_matrix(file)
    assert not file.closed


def test_reader_accepts_path_and_encoding(tmp_path):
    path = tmp_path / "pets.csv"
    path.write_text("gold,guess\n猫,狗\n", encoding="utf-16")
    matrix = m.read_confusion_matrix(path, true="Gold", pred="guess", encoding="utf-16")
    assert matrix.cells == {("猫", "狗"): 1}
    with pytest.raises(ValueError, match=r"pets\.csv: .*encoding="):
        m.read_confusion_matrix(str(path))


def test_latin_1_reads_any_bytes_in_unused_column(cli):
    content = TEXT_HEADER + b"\xd6\xd0\xce\xc4,1,1\n\x85,1,0\n\xff,0,0\n"
    assert cli(content, "--encoding=latin-1") == cli(CLEAN_CSV)


def test_byte_order_mark_is_removed_only_at_start_of_line():
    matrix = read_csv_rows("\ufeffa\ufeffb,ab\n", spelling="exact")
    assert matrix.cells == {("a\ufeffb", "ab"): 1}


def test_reader_normalizes_labels_and_skips_missing_values():
    assert read_csv_rows("cat,CAT\n1.0,1\nCat,1.50\n", spelling="loose").cells == {
        ("CAT", "CAT"): 1,
        ("1", "1"): 1,
        ("CAT", "1.50"): 1,
    }
    assert read_csv_rows("e\u0301,é\n").cells == {("é", "é"): 1}
    assert read_csv_rows("no,no.\n.,..\n", spelling="loose").labels == (".", "..", "no")
    assert read_csv_rows("NA,na\n1.1,1.10\n", spelling="exact").labels == (
        "1.1",
        "1.10",
        "NA",
        "na",
    )
    assert read_csv_rows("1,01\n", spelling="exact").labels == ("01", "1")
    assert read_csv_rows("-,-\n+,+\n").labels == ("+", "-")
    assert read_csv_rows("(a),(a)\n(a),b\n").labels == ("(a)", "b")
    assert read_csv_rows("-1,10\n", spelling="exact").labels == (-1, 10)
    assert read_csv_rows("1,null\n2,3\nnan,1\n", skip_missing=True).cells == {(2, 3): 1}
    string_matrix = read_csv_rows("true,half-true\nNONE,false\ntrue,true\n")
    assert string_matrix.labels == ("NONE", "false", "half-true", "true")
    assert read_csv_rows(f"{2**53 + 1},{2**53}.0\n").labels == (2**53, 2**53 + 1)


@given(
    parallel_columns(*[st.text('ab, ;"\n猫', min_size=1).map(lambda text: f"<{text}>")] * 2),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_csv_writer_output_round_trips(columns, delimiter, line_terminator):
    assume(columns[0])
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter, lineterminator=line_terminator).writerows(
        [("y_true", "y_pred"), *zip(*columns)]
    )
    file.seek(0)
    matrix = m.read_confusion_matrix(file, spelling="loose", quoting=True)
    assert matrix == m.confusion_matrix(*columns)


@given(
    parallel_columns(
        *[st.sampled_from([0, 1, 1, 2, 1.0, 29.5, "1", "cat", "Cat", "NA", None])] * 3
    ),
    st.sets(
        st.sampled_from(
            [
                "--skip-missing",
                "--missing-is-wrong",
                "--spelling=loose",
                "--baseline=old",
                "--labels=1,cat",
                "--score=s --pos-label=1",
            ]
        ),
        min_size=2,
    ),
)
def test_json_lines_and_csv_give_same_result(cli, columns, options):
    assume(columns[0])
    rows = [dict(zip(["s", "y_true", "y_pred", "old"], row)) for row in zip(range(99), *columns)]
    arguments = " ".join(options).split()
    json_result = cli("\n".join(["", *map(json.dumps, rows)]).encode(), *arguments)
    assert json_result[:2] == cli(make_csv(*rows), *arguments)[:2]
    # Rejected inputs must also match, but do not count toward max_examples.
    assume(json_result[0] == 0)


def test_json_numbers_are_not_rounded(cli_json):
    lines = b'{"y_true": 1, "s": 0.10000000000000000001}\n{"y_true": 0, "s": 0.1}'
    assert cli_json(lines, "--score s")["metrics"]["roc_auc"] == 1
    assert (
        cli_json(b'{"y_true": 9007199254740993, "y_pred": 9007199254740992.0}', "")["accuracy"] == 0
    )


def make_json_lines(*objects):
    return "".join(json.dumps(json_object) + "\n" for json_object in objects).encode()


def test_dotted_column_name_reads_nested_key(cli_json):
    content = make_json_lines(
        {"doc": {"answer": 1}, "out": {"new": {"label": [1], "p": 0.9}, "old": 0}},
        {"Doc": {"Answer": 0}, "out": {"new": {"label": 0, "p": 0.1}, "old": 0}},
        {"doc": {"answer": 1}, "doc.answer": 0, "out": {"new.label": 1, "new.p": 0.2, "old": 0}},
    )
    arguments = "--true doc.answer --pred out.new.label --score out.new.p --baseline out.old"
    result = cli_json(content, arguments)
    assert result["cells"] == [[0, 0, 1], [0, 1, 1], [1, 1, 1]]
    assert (result["metrics"]["roc_auc"], result["baseline"]["metrics"]["accuracy"]) == (1, 2 / 3)


@parametrize("doc", [{}, {"answer": []}, {"answer": None}, None, "answer", [1, 2]])
def test_absent_nested_key_is_missing_value(doc):
    text = make_json_lines({"doc": doc, "y_pred": 1}, {"doc": {"answer": 1}, "y_pred": 1}).decode()
    with pytest.raises(ValueError, match=r"line 1: missing value in column 'doc\.answer'"):
        m.read_confusion_matrix(io.StringIO(text), true="doc.answer")
    matrix = m.read_confusion_matrix(io.StringIO(text), true="doc.answer", skip_missing=True)
    assert matrix.cells == {(1, 1): 1}


@parametrize("members", ['"doc": {"a": 1, "a": 0}', '"doc": {"a": 1}, "doc": {"a": 0}'])
def test_duplicate_key_on_nested_path_is_rejected(members):
    with pytest.raises(ValueError, match=r"line 1: duplicate column 'doc\.a'"):
        m.read_confusion_matrix(io.StringIO(f'{{{members}, "y_pred": 1}}'), true="doc.a")


@requires_cpython
def test_json_lines_reader_does_not_retain_parsed_objects():
    text = make_json_lines(*[{"y_true": 1, "y_pred": 1, "ids": list(range(2000))}] * 100).decode()
    file = io.StringIO(text)
    assert measure_peak_memory(lambda: m.read_confusion_matrix(file)) < 3 * len(text)


def make_line_replacer(transform_line):
    """Return a mutation that applies transform_line to one data line of a file."""
    return lambda lines, index: [*lines[:index], transform_line(lines[index]), *lines[index + 1 :]]


def make_line_inserter(line):
    return lambda lines, index: [*lines[:index], line, *lines[index:]]


ACCEPTED_MUTATIONS = [
    make_line_inserter(b""),
    make_line_inserter(b",,"),
    make_line_inserter(b"y_true,y_pred,note"),
    make_line_replacer(lambda line: line.replace(b"note", b"note\xc3\xa9")),
    make_line_replacer(lambda line: line + b"\r"),
    make_line_replacer(lambda line: b"\xef\xbb\xbf" + line),
    make_line_replacer(lambda line: line.replace(b",", b" , ")),
    lambda lines, index: [b"Results, final", *lines],
]
REJECTABLE_MUTATIONS = [
    make_line_replacer(lambda line: line.replace(b"note", b"note\xff")),
    make_line_replacer(lambda line: line.replace(b"note", b"note\0")),
    make_line_inserter(b"Total,9,"),
    make_line_inserter(b"end of file"),
    make_line_replacer(lambda line: line + b'"'),
    make_line_replacer(lambda line: line + b",more"),
    make_line_replacer(lambda line: line.replace(b"note", b'"note')),
    make_line_replacer(lambda line: line.replace(b",", b";", 1)),
    make_line_replacer(lambda line: b"?" + line),
    lambda lines, index: [lines[index], *lines[:index], *lines[index + 1 :]],
]


@settings(max_examples=200)
@given(
    columns=label_columns(),
    mutations=st.lists(st.sampled_from(ACCEPTED_MUTATIONS * 3 + REJECTABLE_MUTATIONS), max_size=3),
    rng=st.randoms(use_true_random=True),
)
def test_mutated_file_gives_correct_counts_or_one_line_error(cli, columns, mutations, rng):
    # Ensure that y_true and y_pred have labels in common.
    columns = prepend_samples(columns, *[(300, 300), (0, 0), (1, 1)] * 2)
    lines = [b"y_true,y_pred,note", *(b"%d,%d,note" % row for row in zip(*columns))]
    for mutate in mutations:
        data_lines = [index for index, line in enumerate(lines) if re.search(rb"\d.*note", line)]
        lines = mutate(lines, rng.choice(data_lines))
    exit_code, stdout, stderr = cli(b"\n".join(lines), "--json")
    if exit_code == 0 or set(mutations) <= set(ACCEPTED_MUTATIONS):
        cells = {
            (true_label, pred_label): count
            for true_label, pred_label, count in json.loads(stdout)["cells"]
        }
        assert cells == Counter(zip(*columns))
    else:
        assert (exit_code, stdout, len(stderr.splitlines())) == (2, "", 1)


@given(st.sampled_from([b"", HEADER, CLEAN_CSV]), st.binary(), st.sampled_from(["utf-8", "utf-16"]))
def test_arbitrary_bytes_give_result_or_one_line_error(cli, prefix, suffix, encoding):
    exit_code, stdout, stderr = cli(prefix + suffix, "--encoding", encoding)
    assert (exit_code, bool(stdout), len(stderr.splitlines())) in [(0, True, 0), (2, False, 1)]


requires_datasets = pytest.mark.skipif(
    not DATA_DIRECTORY.is_dir(), reason="the datasets are not distributed"
)


@requires_datasets
@parametrize_rows(
    "name, true_column, pred_column, matrix",
    ("model1.csv", "y_true", "y_pred", ConfusionMatrix([[626, 71], [54, 452]], [0, 1])),
    ("yardstick_two_class.csv", "truth", "predicted", TWO_CLASS_MATRIX),
    ("yardstick_hpc_cv.csv", "obs", "pred", HPC_MATRIX),
    ("tweeteval_emotion.tsv", "gold", "pred", TWEETEVAL_MATRIX),
)
def test_published_datasets_give_published_matrices(name, true_column, pred_column, matrix):
    assert (
        m.read_confusion_matrix(DATA_DIRECTORY / name, true=true_column, pred=pred_column) == matrix
    )


@requires_datasets
def test_cli_ranking_metrics_match_published_values(cli):
    content = (DATA_DIRECTORY / "yardstick_two_class.csv").read_bytes()
    _, stdout, _ = cli(
        content, "--true=truth", "--score=Class1", "--pos-label=Class1", "--digits=8"
    )
    assert stdout.startswith("ROC AUC: 0.93931386\nAverage precision: 0.94655702\n")


# ---- Part III: the CLI ----

PETS_CSV = HEADER + b"cat,cat\ncat,dog\ndog,dog\nbird,dog\n"
SCORE_HEADER = b"y_true;y_pred;s\n"
FIVE_SCORES_CSV = SCORE_HEADER + b"1;1;5\n0;0;4\n0;0;3\n0;0;2\n1;1;1\n"  # average precision 7/10


def make_csv_from_matrix(matrix):
    return HEADER + b"".join(
        b"%d,%d\n" % (true_label, pred_label) * count
        for true_label, row in enumerate(matrix)
        for pred_label, count in enumerate(row)
    )


@parametrize_rows(
    "content, arguments, expected_prefix",
    (
        make_csv_from_matrix([[626, 71], [54, 452]]),
        "",
        "Accuracy: 0.8961|Precision: 0.8642|Recall: 0.8933|F1-score: 0.8785||Positive class: 1",
    ),
    (
        PETS_CSV,
        "",
        "Accuracy: 0.5000|Precision: undefined (macro)|Recall: 0.5000 (macro)|"
        "F1-score: 0.3889 (macro)||Positive class: none",
    ),
    (PETS_CSV, "--zero-division 1 --digits 2", "Accuracy: 0.50|Precision: 0.78 (macro)"),
    (
        PETS_CSV,
        "--pos-label Dog",
        "Accuracy: 0.5000|Precision: 0.3333|Recall: 1.0000|F1-score: 0.5000||Positive class: 'dog'",
    ),
    (CLEAN_CSV, "--pos-label FALSE", "Accuracy: 0.6667|Precision: 0.5000"),
    (CLEAN_CSV, "--average weighted", "Accuracy: 0.6667|Precision: 0.8333 (weighted)"),
    (HEADER + b"a,A\n", "--spelling exact --pos-label a", "Accuracy: 0.0000|Precision: undefined"),
    (HEADER + b"0,0\n", "--pos-label 1", "Accuracy: 1.0000|Precision: undefined"),
    (
        CLEAN_CSV + b"1,\n,\nNA,0\n",
        "--skip-missing --digits 0",
        "Accuracy: 1|Precision: 1|Recall: 0|F1-score: 1||Positive class: 1|Rows: 3|"
        "Rows skipped for a missing label: 2",
    ),
    ids=range(9),
)
def test_text_report_starts_with_main_metrics(cli, content, arguments, expected_prefix):
    exit_code, stdout, stderr = cli(content, *arguments.split())
    assert (exit_code, stderr) == (0, "")
    assert stdout.startswith(expected_prefix.replace("|", "\n"))


@parametrize_rows(
    "high, low, auc",
    ("0.9", "0.1", 1),
    ("1,234", " 0,5", 1),
    ("inf", "-Infinity", 1),
    ("0.50", "5e-1", 0.5),
    ("0.1000000000000000000001", "0.1", 1),
)
def test_cli_compares_scores_exactly(cli, high, low, auc):
    stdout = cli(SCORE_HEADER + f"1;1;{high}\n0;0;{low}\n".encode(), "--score", "s")[1]
    assert f"\nROC AUC: {auc:.4f}\nAverage precision: {auc:.4f}\n" in stdout


def test_scores_with_mixed_decimal_separators_are_rejected(cli):
    exit_code, _, stderr = cli(SCORE_HEADER + b"1;1;1.250\n0;0;987,5\n", "--score=s")
    assert exit_code == 2 and re.search("line 3: .*'987,5'.*one decimal separator", stderr)


@parametrize("column", ["s", "y_pred"])
def test_score_option_does_not_require_predictions(cli, column):
    content = f"y_true,{column}\n1,0.9\n0,0.5\n1,0.1\n".encode()
    assert cli(content, "--score", column, "--fail-under=roc_auc=0.5") == (
        0,
        "ROC AUC: 0.5000\nAverage precision: 0.8333\n\nPositive class: 1\nRows: 3\n"
        "Predictions: none, so only the scores are judged; name them with --pred\n",
        "",
    )
    result = json.loads(cli(content, "--score", column, "--json")[1])
    assert (result["metrics"], result["n"]) == ({"roc_auc": 0.5, "average_precision": 5 / 6}, 3)
    assert "accuracy" not in result
    for option in (
        "--fail-under=f1=0",
        "--fail-under=accuracy=0",
        "--pred=y_pred",
        "--average=macro",
    ):
        assert cli(content, "--score", column, option)[:2] == (2, "")


def test_pos_label_accepts_double_hyphen(cli):
    assert "Positive class: '--'" in cli(HEADER + b"++,++\n--,++\n", "--pos-label=--")[1]


def test_internal_error_exit_code_differs_from_failed_gate(cli, monkeypatch):
    monkeypatch.delattr(csv, "reader")
    exit_code, _, stderr = cli(CLEAN_CSV)
    assert exit_code == 2 and "AttributeError" in stderr


def test_zipapp_propagates_exit_code(tmp_path):
    (tmp_path / "app").mkdir()
    shutil.copy(SOURCE_PATH, tmp_path / "app")
    zipapp.create_archive(tmp_path / "app", main="confmetrics:main")
    process = run_python(tmp_path / "app.pyz", "-", "--fail-under=f1=0.9", input=CLEAN_CSV.decode())
    assert process.returncode == 1 and "f1 is 0.6667" in process.stderr


def test_average_precision_is_printed_as_shortest_decimal(cli):
    assert (
        f"Average precision: 0.7{'0' * 39}\n" in cli(FIVE_SCORES_CSV, "--score=s", "--digits=40")[1]
    )


@parametrize(
    "score",
    ["", "NA", "nan", "high", "1e999999999", "1e-999999999", "1,234", "1_0", "0E99999", "\u0669"],
)
def test_invalid_score_in_file_is_rejected_with_line_number(cli, score):
    exit_code, _, stderr = cli(SCORE_HEADER + f"1;1;7\n0;0;{score}\n".encode(), "--score", "s")
    assert exit_code == 2 and re.search(f"line 3: .*{score and repr(score)} in column 's'", stderr)


@parametrize_rows(
    "content, arguments, pattern",
    (CLEAN_CSV, "--digits 999999999", "0 to 100"),
    (CLEAN_CSV, "--what", "--what.*--help"),
    (CLEAN_CSV, "--true y_true --pred Y_TRUE", "--pred.*a distinct.*'Y_TRUE'"),
    (CLEAN_CSV, "--true y_pred", "--pred.*a distinct.*'y_pred'"),
    (CLEAN_CSV, "--score y_true", "--score.*a distinct.*'y_true'"),
    (CLEAN_CSV, "--score=", "--score.*''"),
    (CLEAN_CSV, "--pos-label 0 --pos-label 1", "--pos-label.*twice"),
    (CLEAN_CSV, "--quoting --no-quoting", "--no-quoting.*--quoting"),
    (CLEAN_CSV, "--pos-label=--", "'--'"),
    (CLEAN_CSV, "--digits=--", "'--'"),
    (CLEAN_CSV, "--average=--", "'--'"),
    (CLEAN_CSV, "--fail-under=--", "must name one of"),
    (CLEAN_CSV, "--encoding klingon", "klingon.*--encoding"),
    (CLEAN_CSV, "--encoding utf-32", "--encoding"),
    (CLEAN_CSV, "--pos-label 2", r"\[0, 1\], got 2"),
    (
        CLEAN_CSV,
        "--pos-label 1 --average macro",
        "--pos-label cannot be combined with --average macro",
    ),
    (CLEAN_CSV, "--score s", "no header"),
    (CLEAN_CSV, "--fail-under f1=1e999999999", "from 0 to 1"),
    (CLEAN_CSV, "--fail-under f1=80", "0 to 1"),
    (CLEAN_CSV, "--fail-under f1=1e-999999999", "0 to 1"),
    (CLEAN_CSV, "--fail-under f2=1", "one of"),
    (CLEAN_CSV, "--fail-under roc_auc=0.5", "requires --score"),
    (PETS_CSV, "--fail-under f1=0.1", "--pos-label or --average"),
    (PETS_CSV, "--average binary", "--pos-label"),
    (PETS_CSV, "--pos-label cow", "'cat'.*got 'cow'"),
    (PETS_CSV, "--average binary --pos-label cat", "--average binary.*Omit it"),
    (SCORE_HEADER + b"a;b;1\n", "--score s", "--pos-label"),
    (CLEAN_CSV, "--baseline y_pred", "--baseline.*a distinct"),
    (CLEAN_CSV, "--baseline old", "no header"),
    (CLEAN_CSV, "--labels 0,", "cat,dog, got '0,'"),
    (CLEAN_CSV, "--labels cat", r"--labels.*\[0, 1\], got \['cat'\]"),
    (CLEAN_CSV, "--labels -a,b", "joined with = if it starts with -"),
    (CLEAN_CSV, "--labels 1,1.0", r"once, got \[1, 1\]"),
    (CLEAN_CSV + b"01,1\n", "--labels 0,1", "'01'.*'1'.*--spelling"),
    (PETS_CSV + b"dog,Dog\n", "--labels cat", "'Dog'.*'dog'.*--spelling"),
    (PETS_CSV + b"cat,Cat\n", "--labels cat", "'Cat'.*'cat'.*--spelling"),
    (CLEAN_CSV, "--threshold 0.5", "requires --score"),
    (FIVE_SCORES_CSV, "--score s --threshold 3 --pred y_pred", "--pred cannot be combined"),
    (FIVE_SCORES_CSV, "--score s --threshold 3 --labels 1", "--labels cannot be combined"),
    (
        FIVE_SCORES_CSV,
        "--score s --threshold 3 --missing-is-wrong",
        "--missing-is-wrong cannot be combined",
    ),
    (FIVE_SCORES_CSV, "--score s --threshold half", "0.5, got 'half'"),
    (FIVE_SCORES_CSV, "--score s --threshold 1,000", "0.5, got '1,000'"),
    (FIVE_SCORES_CSV, "--score s --baseline y_pred", "--baseline.*--pred"),
    (CLEAN_CSV + b",1\n", "--missing-is-wrong", "y_true.*--skip-missing"),
    (CLEAN_CSV, "--fail-under f1=baseline", "requires --baseline"),
    (CLEAN_CSV, "--also kappa,f2", "specificity, balanced_accuracy, kappa, mcc, got 'f2'"),
    (CLEAN_CSV, "--also specificity --average macro", "specificity.*macro.*--pos-label"),
    (PETS_CSV, "--fail-under specificity=0.5", "specificity.*macro.*--pos-label"),
    (PETS_CSV + b"cat,\n", "--missing-is-wrong --also mcc", "mcc.*--skip-missing"),
    (PETS_CSV + b"dog,\n", "--missing-is-wrong --pos-label cat --also kappa", "kappa.*missing"),
    (CLEAN_CSV, "--fail-under kappa=-1.1", "from -1 to 1"),
    (CLEAN_CSV, "--fail-under balanced_accuracy=-0.1", "from 0 to 1"),
    (CLEAN_CSV, "--score y_pred --also mcc", "--also requires predictions"),
    (
        FIVE_SCORES_CSV,
        "--score s --baseline y_pred --fail-under roc_auc=baseline",
        "a baseline has no scores",
    ),
    (
        b"y_true,y_pred,b\n1,1,1\n0,0,-1\n",
        "--baseline b",
        "line 3: '-1' in column 'b'.*the same label encoding",
    ),
    (
        b"y_true,y_pred,b\n1,1,1\n0,0,-1\n",
        "--baseline b --labels 0,1",
        "line 3: '-1' in column 'b'",
    ),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_options_print_one_line_error(cli, content, arguments, pattern):
    exit_code, stdout, stderr = cli(content, *arguments.split())
    assert (exit_code, stdout) == (2, "")
    assert re.fullmatch(rf"confmetrics: .*{pattern}.*\n", stderr)


ACCURACY_80_PERCENT_CSV = make_csv_from_matrix([[7, 3, 0], [3, 7, 0], [0, 0, 10]])


@parametrize_rows(
    "content, arguments, expected_error",
    (ACCURACY_80_PERCENT_CSV, "--average macro --fail-under f1=0.8", None),
    (ACCURACY_80_PERCENT_CSV, "--fail-under accuracy=0.8", None),
    (
        ACCURACY_80_PERCENT_CSV,
        "--average macro --fail-under f1=0.80000000000000001",
        "f1 is 0.8000, so",
    ),
    (
        ACCURACY_80_PERCENT_CSV,
        "--fail-under accuracy=0.80000000000000000001",
        "accuracy is 0.8000, so",
    ),
    (CLEAN_CSV, "--fail-under recall=0.5 --fail-under f1=0.66667", "f1 is 0.666667, so"),
    (
        HEADER + b"1,0\n",
        "--fail-under precision=0",
        "precision is undefined (give 0/0 a value with --zero-division)",
    ),
    (
        FIVE_SCORES_CSV,
        "--score s --fail-under average_precision=0.7 --fail-under roc_auc=0.5",
        None,
    ),
    (FIVE_SCORES_CSV, f"--score s --fail-under average_precision=0.7{'0' * 40}1", "is 0.7000"),
    (SCORE_HEADER + b"0;0;5\n", "--score s --fail-under average_precision=0", "is undefined"),
    (SCORE_HEADER + b"1;1;5\n", "--score s --fail-under roc_auc=0", "roc_auc is undefined"),
    ids=range(10),
)
def test_fail_under_sets_exit_code(cli, content, arguments, expected_error):
    exit_code, stdout, stderr = cli(content, *arguments.split())
    assert stdout.startswith("Accuracy")
    assert (exit_code, stderr.count("\n")) == ((1, 1) if expected_error else (0, 0))
    assert (expected_error or "") in stderr


def test_json_output_has_expected_fields(cli):
    exit_code, stdout, stderr = cli(
        FIVE_SCORES_CSV + b";1;1\n", "--json", "--score=s", "--skip-missing"
    )
    assert (exit_code, stdout.count("\n")) == (0, 1)
    assert stderr.endswith("skipped for a missing label: 1\n")
    ranking_metrics = {"roc_auc": 0.5, "average_precision": 0.7}
    assert json.loads(stdout) == {
        "file": "data.csv",
        "average": "binary",
        "positive": 1,
        "skipped": 1,
        "gates": [],
        **m.classification_summary([1, 0, 0, 0, 1], [1, 0, 0, 0, 1]),
        "metrics": dict.fromkeys(["accuracy", "precision", "recall", "f1"], 1) | ranking_metrics,
    }
    assert (
        json.loads(cli(PETS_CSV, "--json", "--zero-division=0")[1])["classes"][0]["precision"] == 0
    )


def test_multiple_files_are_reported_in_order(cli):
    exit_code, stdout, stderr = cli(CLEAN_CSV, "absent\n.csv", "--digits=2", ".", "data.csv")
    assert exit_code == 2
    assert stdout == f"==> data.csv <==\n{cli(CLEAN_CSV, '--digits=2')[1]}\n" * 2
    assert [line.split(": ")[1] for line in stderr.splitlines()] == ["absent\\n.csv", "."]


@parametrize_rows(
    "class_count, has_matrix, listed_class_count",
    (20, True, 20),
    (21, False, 21),
    (100, False, 100),
    (5000, False, 20),
)
def test_text_report_is_truncated_for_many_classes(
    cli, class_count, has_matrix, listed_class_count
):
    stdout = cli(HEADER + b"".join(b"id%d,id%d\n" % (i, i) for i in range(class_count)))[1]
    assert ("actual \\ predicted" in stdout) == has_matrix
    assert len(re.findall(r"(?m)^id\d+ +1\.0000", stdout)) == listed_class_count


def test_cli_reads_stdin_and_escapes_unencodable_labels():
    options = {"encoding": "utf-8", "env": {**os.environ, "PYTHONIOENCODING": "ascii"}}
    valid_run = run_python(SOURCE_PATH, "-", input="y_true,y_pred\n猫,狗\n", **options)
    assert valid_run.returncode == 0 and "\\u732b" in valid_run.stdout
    invalid_run = run_python(SOURCE_PATH, "-", input='y_true,y_pred\n"a\nb",c\n猫\n', **options)
    assert invalid_run.returncode == 2 and "standard input: line 4:" in invalid_run.stderr


@parametrize_rows(
    "error, exit_code, message",
    (BrokenPipeError(), 141, ""),
    (KeyboardInterrupt(), 130, ""),
    (OSError(28, "No space"), 2, "cannot write the output: No space"),
    (MemoryError(), 2, "out of memory"),
)
def test_exception_while_writing_output_sets_exit_code(cli, monkeypatch, error, exit_code, message):
    class FailingStream(io.StringIO):
        def write(self, text):
            raise error

        def fileno(self):
            return null_file.fileno()

    with open(os.devnull, "w") as null_file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", FailingStream())
        result = cli(CLEAN_CSV)
    assert result[0] == exit_code and message in result[2] and bool(message) == bool(result[2])


@requires_posix
@parametrize("send_sigint", [False, True])
def test_broken_pipe_and_sigint_print_no_traceback(send_sigint):
    with subprocess.Popen(
        [sys.executable, SOURCE_PATH, "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        child.stdout.close()
        # The input exceeds the pipe buffer, so the child is running when write() returns.
        child.stdin.write(CLEAN_CSV * 20_000)
        child.stdin.flush()
        if send_sigint:
            child.send_signal(signal.SIGINT)
        child.stdin.close()
        assert (child.stderr.read(), child.wait()) == (b"", 130 if send_sigint else 141)


# ---- Part III: additional CLI options ----


@pytest.fixture
def cli_json(cli):
    """Return a function that runs the CLI with --json and returns the parsed output."""

    def run_cli_json(content, arguments):
        _, stdout, _ = cli(content, "--json", *arguments.split())
        return json.loads(stdout)

    return run_cli_json


def test_intervals_option_reports_available_intervals(cli, cli_json):
    assert cli(make_csv_from_matrix([[626, 71], [54, 452]]), "--intervals")[1].splitlines()[:4] == [
        "Accuracy: 0.8961 (95% interval 0.8776 to 0.9121)",
        "Precision: 0.8642 (95% interval 0.8322 to 0.8910)",
        "Recall: 0.8933 (95% interval 0.8634 to 0.9173)",
        "F1-score: 0.8785 (95% interval 0.8558 to 0.8981)",
    ]
    expected_interval = list(m.confidence_interval([0] * 4, [0, 0, 1, 1]))
    assert cli_json(PETS_CSV, "--intervals")["intervals"] == {"accuracy": expected_interval}
    undefined_precision_result = cli_json(HEADER + b"1,0\n", "--intervals --zero-division 1")
    assert list(undefined_precision_result["intervals"]) == ["accuracy", "recall", "f1"]


def make_baseline_csv(row_counts):
    """Return CSV bytes from row_counts, such as {"110": 2}. A space is a missing value."""
    lines = [",".join(row) for row in Counter(row_counts).elements()]
    return "\n".join(["y_true,y_pred,old", *lines]).encode()


def test_baseline_option_reports_comparison(cli, cli_json):
    content = make_baseline_csv(PAIRED_SAMPLE_COUNTS)
    blocks = cli(content, "--baseline=old")[1].split("\n\n")
    assert blocks.pop(2).splitlines() == [
        "against old  baseline  difference  p-value",
        "Accuracy       0.5263     +0.2632   0.1797",
        "Precision      0.5000     +0.2778",
        "Recall         0.4444     +0.3333",
        "F1-score       0.4706     +0.3072   0.1562",
    ]
    assert blocks == cli(content)[1].split("\n\n")
    baseline = cli_json(content, "--baseline old --intervals")["baseline"]
    assert baseline["p_values"] == {"accuracy": 23 / 128, "f1": 5 / 32}
    assert baseline["differences"]["f1"] == float(Fraction(7, 9) - Fraction(8, 17))
    baseline_only_result = cli_json(content, "--pred old --intervals")
    assert (baseline["metrics"], baseline["intervals"]) == (
        baseline_only_result["metrics"],
        baseline_only_result["intervals"],
    )
    macro_result = cli_json(content, "--baseline old --average macro")
    assert macro_result["baseline"]["p_values"] == {"accuracy": 23 / 128}


def test_undefined_f1_has_no_p_value(cli_json):
    baseline = cli_json(make_baseline_csv({"000": 1, "010": 1}), "--baseline old")["baseline"]
    assert (baseline["metrics"]["f1"], baseline["p_values"]) == (None, {"accuracy": 1})


def test_baseline_comparison_does_not_print_nonzero_values_as_zero(cli):
    stdout = cli(make_baseline_csv({"101": 20, "000": 9000}), "--baseline=old", "--digits=2")[1]
    assert [line.split() for line in stdout.split("\n\n")[2].splitlines()[1:3]] == [
        ["Accuracy", "1.00", "-<0.01", "<0.01"],
        ["Precision", "1.00", "undefined"],
    ]


@parametrize_rows(
    "threshold, expected_cells",
    ("0.3", [[0, 0, 1], [1, 1, 2]]),
    ("0.30000000000000000001", [[0, 0, 1], [1, 0, 1], [1, 1, 1]]),
    ("0,29999999999999999999", [[0, 1, 1], [1, 1, 2]]),
)
def test_threshold_is_compared_exactly(cli_json, threshold, expected_cells):
    content = SCORE_HEADER + b"1;;0.9\n1;x;0.3\n0;1;0.29999999999999999999\n"
    assert cli_json(content, f"--score s --threshold {threshold}")["cells"] == expected_cells


def test_threshold_binarizes_labels_one_vs_rest(cli, cli_json):
    content = SCORE_HEADER + b"a;a;0,9\nb;c;0,6\nc;;0,1\n"
    arguments = "--score s --threshold .5 --pos-label a --baseline y_pred --missing-is-wrong"
    result = cli_json(content, arguments)
    assert result["cells"] == [["a", "a", 1], ["not a", "a", 1], ["not a", "not a", 1]]
    assert (result["threshold"], result["metrics"]["roc_auc"]) == (0.5, 1)
    assert list(result["baseline"]["metrics"].values()) == [2 / 3, 0.5, 1, 2 / 3]
    assert cli_json(SCORE_HEADER + b"1;;0,1\n", "--score s --threshold .5")["cells"] == [[1, 0, 1]]
    assert "\nPredicted positive: a score of at least 0.5\n" in cli(content, *arguments.split())[1]


def test_predictions_outside_labels_option_count_as_errors(cli_json):
    content = HEADER + b"cat,cat\ncat,cat\ndog,dog\ndog,dog\ndog,wolf\ncat,unsure\n"
    assert cli_json(content, "")["metrics"]["f1"] == 0.4
    selected_result = cli_json(content, "--labels DOG,cat")
    assert (selected_result["metrics"]["f1"], selected_result["average"]) == (0.8, "macro")
    assert [row["label"] for row in selected_result["classes"]] == ["dog", "cat"]
    free_text_result = cli_json(
        CLEAN_CSV + b"1,Unsure\n0,unsure\n1,[1]\n", "--labels 0,1 --pos-label 1"
    )
    assert free_text_result["metrics"] == {
        "accuracy": 1 / 3,
        "precision": 1,
        "recall": 1 / 4,
        "f1": 2 / 5,
    }
    assert cli_json(PETS_CSV + b"cat,0.5\n", "--labels cat,dog")["accuracy"] == 2 / 5
    assert cli_json(CLEAN_CSV, "--labels 0")["metrics"]["precision"] == 0.5


def test_text_report_notes_class_mismatches(cli):
    assert "\nIn --labels, but not in the file: ['dgo']\n" in cli(PETS_CSV, "--labels=cat,dgo")[1]
    content = make_baseline_csv({"ccc": 1, "ddd": 1, "dcf": 1})
    assert "different classes" in cli(content, "--baseline=old")[1]
    assert "different classes" not in cli(content, "--baseline=old", "--labels=c,d")[1]


def test_gate_on_ranking_metric_does_not_require_average(cli):
    assert cli(FIVE_SCORES_CSV, "--score=s", "--labels=0,1", "--fail-under=roc_auc=0.5")[0] == 0


def test_missing_prediction_counts_as_error(cli, cli_json):
    result = cli_json(HEADER + b"1,1\n1,\n0,NA\n0,\n", "--missing-is-wrong")
    assert result["metrics"] == {"accuracy": 1 / 4, "precision": 1 / 3, "recall": 0.5, "f1": 2 / 5}
    assert (result["missing"], result["n"]) == (3, 4)
    missing_csv = make_baseline_csv({"1 1": 2, "0 0": 3, "11 ": 1})
    incorrect_csv = make_baseline_csv({"101": 2, "010": 3, "110": 1})
    baseline = cli_json(missing_csv, "--baseline old --missing-is-wrong")["baseline"]
    assert baseline == {**cli_json(incorrect_csv, "--baseline old")["baseline"], "missing": 1}
    one_vs_rest_result = cli_json(PETS_CSV + b"cat,\ndog,\n", "--missing-is-wrong --pos-label cat")
    assert one_vs_rest_result["metrics"]["f1"] == 2 / 5


def test_missing_prediction_is_not_a_class(cli, cli_json):
    content = HEADER + b"2,2\n2,\n10,10\n10,null\n,2\n"
    assert cli(content, "--missing-is-wrong", "--skip-missing")[1].splitlines()[3:13] == [
        "F1-score: 0.6667 (macro)",
        "",
        "Positive class: none; choose one with --pos-label",
        "Rows: 4",
        "Rows skipped for a missing label: 1",
        "Missing predictions, counted as wrong: 2",
        "",
        "actual \\ predicted  2  10  (missing)",
        "2                   1   0          1",
        "10                  0   1          1",
    ]
    result = cli_json(content, "--missing-is-wrong --skip-missing")
    assert result["cells"] == [[2, 2, 1], [2, None, 1], [10, 10, 1], [10, None, 1]]
    assert [row["label"] for row in result["classes"]] == [2, 10]


@parametrize_rows(
    "row_counts, arguments, exit_code, pattern",
    (PAIRED_SAMPLE_COUNTS, "accuracy=baseline --fail-under f1=baseline", 0, ""),
    ({"111": 1, "000": 1}, "f1=baseline", 0, ""),
    ({"101": 1, "111": 1, "000": 1}, "recall=baseline", 1, "recall is 0.5000"),
    ({"110": 1, "000": 1}, "precision=baseline", 1, "baseline.*--zero-division"),
    ({"aaa": 2, "bbb": 2, "bax": 1, "bab": 1}, "f1=baseline --average macro", 2, "--labels"),
    ({"aaa": 2, "bbb": 2, "bax": 1}, "f1=baseline --average macro --labels a,b", 1, "f1 is"),
    ({"aaa": 2, "bbb": 2, "bax": 1}, "accuracy=baseline", 0, ""),
    ({"aaa": 2, "bbb": 2, "bax": 1}, "f1=baseline --average micro", 0, ""),
    ({"111": 2, "000": 2, "101": 1}, "kappa=baseline", 1, "kappa is 0.6154"),
)
def test_fail_under_baseline_sets_exit_code(cli, row_counts, arguments, exit_code, pattern):
    result = cli(
        make_baseline_csv(row_counts), "--baseline=old", "--fail-under", *arguments.split()
    )
    assert result[0] == exit_code and re.search(pattern, result[2])


@parametrize("option", ["--digits=4", "--spelling=exact", "--spelling=loose"])
@parametrize("baseline", [b"0.9 0.8 0.1", b"0.9 0.8 0", b"2.5 1.5 -2", b"2.9 1.8 0", b"yes yes no"])
def test_baseline_without_true_labels_is_rejected(cli, option, baseline):
    content = b"y_true,new,old\n1,0.9,%s\n1,0.2,%s\n0,0.1,%s\n" % tuple(baseline.split())
    arguments = "--score new --threshold 0.5 --baseline old --fail-under f1=baseline"
    exit_code, _, stderr = cli(content, *arguments.split(), option)
    assert exit_code == 2 and "--spelling" not in stderr
    assert re.search("'old'.*A baseline must contain predicted labels", stderr)


@parametrize_rows(
    "rows, spelling",
    (b"18,18,18\n29,29,29.5\n7,7,7\n", "loose"),
    (b"1.0,1.0,1.0\n0.0,0.0,1.0\n0.0,0.0,0.0\n", "exact"),
)
def test_baseline_may_contain_non_integer_labels(cli_json, rows, spelling):
    result = cli_json(b"y_true,y_pred,old\n" + rows, f"--baseline old --spelling {spelling}")
    assert result["baseline"]["metrics"]["accuracy"] == 2 / 3


def test_threshold_binarizes_baseline_one_vs_rest(cli_json):
    content = b"y_true,s,b\ncat,0.9,cat\ndog,0.1,owl\ndog,0.2,owl\n"
    result = cli_json(content, "--score s --threshold 0.5 --pos-label cat --baseline b")
    assert result["baseline"]["metrics"]["accuracy"] == result["metrics"]["accuracy"] == 1


@parametrize_rows(
    "row_counts, options",
    ({"111": 1, "10x": 1, "000": 1}, "--spelling loose"),
    ({"111": 1, "10x": 1, "000": 1}, "--spelling exact"),
    ({"111": 1, "102": 1, "000": 1}, ""),
    ({"aaA": 1, "abb": 1, "bbb": 1}, "--spelling loose --pos-label a"),
)
def test_baseline_does_not_affect_model_results(cli_json, row_counts, options):
    result = cli_json(make_baseline_csv(row_counts), f"--baseline old {options}")
    del result["baseline"]
    assert result == cli_json(make_baseline_csv(row_counts), options)


@parametrize("label", ["NA", "1.5", "--", "[1]", "3"])
def test_any_value_in_labels_option_is_a_class(cli_json, label):
    result = cli_json(CLEAN_CSV + f"{label},{label}\n".encode(), f"--labels=0,1,{label}")
    assert (result["n"], result["classes"][2]["tp"]) == (4, 1)


def test_row_skipped_for_missing_baseline_does_not_make_task_binary(cli_json):
    result = cli_json(
        make_baseline_csv({"111": 1, "000": 1, "22 ": 1}), "--baseline old --skip-missing"
    )
    assert (result["positive"], result["average"], result["n"]) == (None, "macro", 2)


def test_row_without_score_is_skipped_unless_it_counts_as_error(cli, cli_json):
    options = "--score=s", "--skip-missing", "--missing-is-wrong"
    assert cli(FIVE_SCORES_CSV + b"1;;\n", *options)[:2] == (2, "")
    result = cli_json(FIVE_SCORES_CSV + b"1;1;\n7;0;NA\n", "--score s --skip-missing")
    assert result == cli_json(FIVE_SCORES_CSV, "--score s") | {"skipped": 2}


def test_also_option_adds_metrics_to_report_and_comparison(cli, cli_json):
    content = make_baseline_csv(PAIRED_SAMPLE_COUNTS)
    options = "--also mcc,specificity,kappa,balanced_accuracy --baseline old --intervals"
    metric_block, _, comparison = cli(content, *options.split())[1].split("\n\n")[:3]
    assert metric_block.splitlines()[4:] == [
        "Specificity: 0.8000 (95% interval 0.4902 to 0.9433)",
        "Balanced accuracy: 0.7889",
        "Kappa: 0.5778",
        "MCC: 0.5778",
    ]
    assert comparison.splitlines()[-2].split() == ["Kappa", "0.0447", "+0.5331"]
    assert cli_json(content, options)["metrics"]["kappa"] == 26 / 45


def test_overall_metrics_use_all_classes_regardless_of_selection(cli_json):
    matrix = read_csv_rows(PETS_CSV.decode().partition("\n")[2])
    for option in "--labels cat", "--pos-label cat":
        values = cli_json(PETS_CSV, f"--also kappa,mcc,balanced_accuracy {option}")["metrics"]
        assert values["kappa"] == m.cohen_kappa_score(matrix)
        assert values["mcc"] == m.matthews_corrcoef(matrix)
        assert values["balanced_accuracy"] == 0.5


@parametrize("option", ["", "--average macro"])
def test_missing_binary_prediction_counts_as_opposite_class_in_overall_metrics(cli_json, option):
    options = f"--also kappa,mcc,balanced_accuracy --missing-is-wrong {option}"
    missing_result, incorrect_result = (
        cli_json(CLEAN_CSV + rows, options) for rows in (b"1,\n0,\n", b"1,0\n0,1\n")
    )
    for name in "kappa", "mcc", "balanced_accuracy":
        assert missing_result["metrics"][name] == incorrect_result["metrics"][name]


def test_gate_prints_its_metric_and_compares_mcc_as_decimal(cli):
    exit_code, stdout, _ = cli(make_csv_from_matrix([[4, 1], [1, 4]]), "--fail-under=mcc=0.6")
    assert exit_code == 0 and "\nMCC: 0.6000\n" in stdout
    assert cli(make_csv_from_matrix([[1, 4], [4, 1]]), "--fail-under=kappa=-0.6")[0] == 0
    assert (
        "kappa is -0.6000"
        in cli(make_csv_from_matrix([[1, 4], [4, 1]]), "--fail-under=kappa=-0.5")[2]
    )


def test_text_report_lists_most_frequent_errors_for_many_classes(cli):
    correct_rows = b"".join(b"%d,%d\n" % (label, label) for label in range(200))
    incorrect_rows = b"".join(b"%d,%d\n" % (150 + n, 100 + n) * n for n in range(1, 13))
    blocks = cli(HEADER + correct_rows + incorrect_rows)[1].split("\n\n")
    assert "the 20 with the most FP + FN follow" in blocks[1]
    title, _, *confusions = blocks[2].splitlines()
    assert title.startswith("200 classes are too many for the matrix")
    assert [line.split() for line in confusions] == [
        [str(150 + n), str(100 + n), str(n)] for n in range(12, 2, -1)
    ]
    listed_labels = [int(line.split()[0]) for line in blocks[3].splitlines()[1:]]
    assert listed_labels == [start + n for n in range(12, 2, -1) for start in (100, 150)]


def test_text_report_notes_classes_absent_from_y_true(cli):
    content = HEADER + b"A,A\nB,B\nA,(A)\nB,**B**\nB,**B**\n"
    for options in [], ["--pos-label=A"]:
        assert "never true: '**B**' (2 rows), '(A)' (1 row)\n" in cli(content, *options)[1]
    assert "never true" not in cli(HEADER + b"0,0\n0,1\n")[1]
    many_classes_csv = HEADER + b"a,a\n" + b"".join(b"a,x%02d\n" % n for n in range(23))
    assert "'x19' (1 row), and 3 more\n" in cli(many_classes_csv)[1]


def test_json_output_includes_gate_results(cli_json):
    assert cli_json(CLEAN_CSV, "--fail-under recall=0.5 --fail-under f1=0.7")["gates"] == [
        {"metric": "recall", "limit": 0.5, "passed": True},
        {"metric": "f1", "limit": 0.7, "passed": False},
    ]


def test_undefined_metric_prints_zero_division_hint(cli):
    assert cli(PETS_CSV, "--pos-label=dog")[1].endswith("with --zero-division 0 or 1\n")
    for content, *options in [(CLEAN_CSV,), (PETS_CSV, "--zero-division=0")]:
        assert "undefined" not in cli(content, *options)[1]


def test_help_includes_example_and_all_options(cli):
    exit_code, stdout, _ = cli(CLEAN_CSV, "--help")
    assert exit_code == 0 and re.search("(?s)TSV.*confmetrics run.tsv --true", stdout)
    assert set(re.findall(r'"(--[a-z][a-z-]+)"', SOURCE_PARTS[3])) | {"--help"} == set(
        re.findall("(?m)^  (?:-h, )?(--[a-z-]+)", stdout)
    )


# ---- Part III: the row filter ----

STACKED_ROWS = [
    {"split": "test", "run": 1, "y_true": 1, "y_pred": 1},
    {"split": "Test", "run": 1.0, "y_true": 1, "y_pred": 0},
    {"split": "test", "run": 1, "y_true": 0, "y_pred": 0},
    {"split": "test", "run": 2, "y_true": 1, "y_pred": 1},
    {"split": "train", "run": 1, "y_true": -100, "y_pred": [0.5, "x"]},
    {"split": None, "run": 1, "y_true": None, "y_pred": None},
]


def make_csv(*rows):
    file = io.StringIO()
    csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return file.getvalue().encode()


for_each_format = parametrize("make_file", [make_csv, make_json_lines])


@for_each_format
@parametrize_rows(
    "arguments, cells",
    ("--where split=test", [[0, 0, 1], [1, 0, 1], [1, 1, 2]]),
    ("--where Split=TEST --where run=1.0", [[0, 0, 1], [1, 0, 1], [1, 1, 1]]),
    ("--where split=test --where run!=1", [[1, 1, 1]]),
    ("--where split=Test --spelling exact", [[1, 0, 1]]),
    ("--where y_true!=-100 --where split!=", [[0, 0, 1], [1, 0, 1], [1, 1, 2]]),
    ("--where split!=train --where split!=null", [[0, 0, 1], [1, 0, 1], [1, 1, 2]]),
)
def test_where_keeps_rows_that_satisfy_every_condition(cli_json, make_file, arguments, cells):
    result = cli_json(make_file(*STACKED_ROWS), arguments)
    assert result["cells"] == cells
    assert result["excluded"] == len(STACKED_ROWS) - result["n"]


@for_each_format
def test_text_report_shows_excluded_and_skipped_rows_separately(cli, make_file):
    stdout = cli(make_file(*STACKED_ROWS), "--where=split!=train", "--skip-missing")[1]
    assert "Rows: 4\nRows excluded by --where: 1\nRows skipped for a missing label: 1\n" in stdout


@for_each_format
@parametrize_rows(
    "condition, pattern",
    ("fold=1", r"unknown column 'fold'.*\['split', 'run', 'y_true', 'y_pred'\]"),
    ("split=dev", r"excludes every row.*'split'.*\['Test', 'test', 'train'\]"),
    ("split", "COLUMN=VALUE or COLUMN!=VALUE, got 'split'"),
    ("!=test", "COLUMN=VALUE or COLUMN!=VALUE, got '!=test'"),
)
def test_invalid_where_condition_is_rejected(cli, make_file, condition, pattern):
    exit_code, stdout, stderr = cli(make_file(*STACKED_ROWS), "--where", condition)
    assert (exit_code, stdout) == (2, "") and re.search(pattern, stderr)


def test_where_reads_nested_key_and_value_with_equals_sign(cli_json):
    content = make_json_lines(
        {"doc": {"shots": "k=5"}, "y_true": 1, "y_pred": 1}, {"doc": {}, "y_true": 1, "y_pred": 0}
    )
    assert cli_json(content, "--where doc.shots=k=5")["cells"] == [[1, 1, 1]]


def test_where_does_not_count_blank_lines_or_repeated_headers(cli_json):
    content = make_csv(*STACKED_ROWS) + b"\n,,,\n" + make_csv(*STACKED_ROWS)
    result = cli_json(content, "--where split=test")
    assert (result["n"], result["excluded"]) == (8, 4)


def test_where_does_not_hide_malformed_row_or_duplicate_column(cli):
    assert "expected 2 fields" in cli(CLEAN_CSV + b"7,1,1\n", "--where=y_true!=7")[2]
    assert "duplicate column 'a'" in cli(b"a,a,y_true,y_pred\n1,2,1,1\n", "--where=a=1")[2]


@requires_cpython
@for_each_format
def test_excluded_rows_use_bounded_memory(cli, make_file):
    def measure_cli_memory(row_count):
        rows = [{"id": i, "y_true": f"true {i}", "y_pred": f"true {i}"} for i in range(row_count)]
        content = make_file(*rows)
        assert cli(content, "--where=id=0")[0] == 0
        return measure_peak_memory(lambda: cli(content, "--where=id=0"))

    assert measure_cli_memory(20_000) < 1.5 * measure_cli_memory(5000)


# ---- Integration: documentation ----


def test_docstring_examples_pass():
    result = doctest.testmod(m)
    assert result.attempted and not result.failed


def parse_readme_examples():
    return doctest.DocTestParser().get_doctest(
        README_TEXT.replace("```", ""), {}, "README", None, 0
    )


def test_readme_examples_pass_and_public_names_are_documented(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gold.csv").write_text("id,label\n1,a\n2,b\n3,b\n")
    Path("pred.csv").write_text("id,label\n3,b\n1,a\n2,a\n")
    result = doctest.DocTestRunner().run(parse_readme_examples())
    assert result.attempted and not result.failed
    assert [name for name in m.__all__ if name not in README_TEXT] == []
    assert m.__doc__.startswith(f"confmetrics {m.__version__}")


def test_each_part_lists_its_public_names_after_its_marker():
    for part in SOURCE_PARTS[1:]:
        introduction = re.split(r"(?m)^(?:from|import) ", part)[0]
        names = re.findall(r'"(\w+)"', "".join(re.findall(r"(?m)^__all__ .*", part)))
        assert names and [name for name in names if name not in introduction] == []


def load_readme_bootstrap():
    [example] = [block for block in README_TEXT.split("```") if "def bootstrap" in block]
    *definitions, _ = doctest.DocTestParser().get_examples(example)
    namespace = {}
    exec("".join(statement.source for statement in definitions), namespace)
    return namespace["bootstrap_interval"]


def test_readme_bootstrap_approximates_wilson_interval():
    y_true, y_pred = [1] * 200, [1] * 140 + [0] * 60
    interval = load_readme_bootstrap()(m.accuracy_score, y_true, y_pred)
    assert interval == pytest.approx(m.confidence_interval(y_true, y_pred), abs=0.015)


def test_readme_bootstrap_excludes_undefined_resamples():
    # About an eighth of the resamples have no predicted positives. Of the others, over a quarter
    # have precision 0, and as many have precision 1.
    y_true, y_pred = [1, 0] + [0] * 18, [1, 1] + [0] * 18
    precision = partial(m.precision_score, zero_division=NAN)
    assert load_readme_bootstrap()(precision, y_true, y_pred) == (0, 1)


@requires_posix
@parametrize("part", ["I", "II", "III"])
def test_readme_truncation_command_makes_copy_that_fails_as_script(tmp_path, part):
    shutil.copy(SOURCE_PATH, tmp_path)
    [command] = re.findall(r"(?m)^\$ (.*> metrics\.py)$", README_TEXT)
    command = command.replace("Part I:", f"Part {part}:")
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    process = run_python("metrics.py", "data.csv", "--fail-under=f1=0.9", cwd=tmp_path)
    assert process.returncode != 0 and "no CLI" in process.stderr
    assert run_python("-c", "import metrics", cwd=tmp_path).returncode == 0


@parametrize("gold_ids, pred_ids", [("12", "1"), ("12", "123"), ("122", "122")])
def test_readme_join_rejects_mismatched_ids(tmp_path, monkeypatch, gold_ids, pred_ids):
    monkeypatch.chdir(tmp_path)
    for name, ids in ("gold.csv", gold_ids), ("pred.csv", pred_ids):
        Path(name).write_text("id,label\n" + "".join(f"{row_id},a\n" for row_id in ids))
    [example] = [block for block in README_TEXT.split("```") if "gold.csv" in block]
    with pytest.raises(ValueError, match="ids differ"):
        exec("".join(part.source for part in doctest.DocTestParser().get_examples(example)), {})


@requires_posix
def test_readme_commands_print_documented_output(tmp_path):
    shutil.copy(SOURCE_PATH, tmp_path)
    transcripts = re.findall(r"```console\n(.*?)```", README_TEXT, re.S)
    assert transcripts
    for transcript in transcripts:
        if "$ jq " in transcript and not shutil.which("jq"):
            continue
        lines = transcript.splitlines(keepends=True)
        script = "".join(line[2:] for line in lines if line.startswith("$ "))
        process = subprocess.run(
            script.replace("python3", f"'{sys.executable}'"),
            shell=True,
            cwd=tmp_path,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert process.stdout == "".join(line for line in lines if not line.startswith("$ "))


# ---- Integration: type checkers ----

WELL_TYPED_SOURCE = """
from fractions import Fraction
from typing import Union
from typing_extensions import assert_type
import confmetrics as m
t, p = [0, 1], [1, 1]
assert_type(m.f1_score(t, p), m.Score)
assert_type(m.f1_score(t, p, average="macro", zero_division=0), m.Score)
assert_type(m.f1_score(t, p, average=None), list[m.Score])
assert_type(m.f1_score(t, p, zero_division=float("nan")), Union[m.Score, float])
assert_type(m.fbeta_score(t, p, beta=2, average=None), list[m.Score])
assert_type(m.accuracy_score(t, p), m.Score)
assert_type(m.roc_auc_score(t, p), m.Score)
assert_type(m.roc_auc_score(t, p, average=None), list[m.Score])
assert_type(m.precision_recall_fscore_support(t, p)[0], list[m.Score])
assert_type(m.precision_recall_fscore_support(t, p, average="macro")[2], m.Score)
assert_type(m.confusion_matrix(t, p, normalize="true"), list[list[float]])
assert_type(m.classification_report(t, p), str)
m.classification_report(t, p, output_dict=True)["1"]["recall"] + 1
m.classification_report(t, p, output_dict=bool(t))
assert_type(round(m.f1_score(t, p), 2), float)
assert_type(m.confusion_counts(t, p).tp, Union[int, Fraction])
assert_type(m.confusion_matrix(t, p)[0, 1], Union[int, Fraction])
"""
ILL_TYPED_CALLS = [
    'm.f1_score(t, p, average="marco")',
    "m.f1_score(t, p, average=None, lables=[1])",
    "m.fbeta_score(t, p, beta=2, average=None, lables=[1])",
    "m.roc_auc_score(t, p, average=None, lables=[1])",
    "m.average_precision_score(t, p, average=None, lables=[1])",
]


@pytest.mark.types
@parametrize("checker", ["mypy --strict", "pyright"])
def test_type_checkers_accept_readme_and_reject_typos(tmp_path, checker):
    shutil.copy(SOURCE_PATH, tmp_path)
    (tmp_path / "readme.py").write_text(
        "".join(example.source for example in parse_readme_examples().examples)
    )
    (tmp_path / "valid.py").write_text(WELL_TYPED_SOURCE)
    (tmp_path / "invalid.py").write_text(WELL_TYPED_SOURCE + "\n".join(ILL_TYPED_CALLS))
    valid_run = run_python("-m", *checker.split(), "readme.py", "valid.py", cwd=tmp_path)
    assert valid_run.returncode == 0, valid_run.stdout
    invalid_run = run_python("-m", *checker.split(), "invalid.py", cwd=tmp_path)
    for line_number, _ in enumerate(ILL_TYPED_CALLS, start=len(WELL_TYPED_SOURCE.splitlines()) + 1):
        assert f"invalid.py:{line_number}:" in invalid_run.stdout


@pytest.mark.types
@parametrize("part_count", [1, 2, 3])
def test_truncated_source_passes_strict_mypy(tmp_path, part_count):
    (tmp_path / "truncated.py").write_text("".join(SOURCE_PARTS[:part_count]))
    process = run_python("-m", "mypy", "--strict", "truncated.py", cwd=tmp_path)
    assert process.returncode == 0, process.stdout


@parametrize("name", m.__all__)
def test_public_annotations_can_be_evaluated(name):
    public_object = getattr(m, name)
    functions = vars(public_object).values() if isinstance(public_object, type) else [public_object]
    for function in filter(inspect.isfunction, functions):
        if function.__module__ == m.__name__ and not re.match("_[a-z]", function.__name__):
            assert "return" in typing.get_type_hints(function)


# ---- Integration: vendoring, restricted execution and installation ----


@parametrize_rows(
    "import_statement",
    "import renamed as m",
    "from package import metrics as m",
    "import zipped as m",
    "import types; namespace = {}; exec(open('renamed.py').read(), namespace); "
    "m = types.SimpleNamespace(**namespace)",
)
def test_vendored_module_works_in_isolation(tmp_path, import_statement):
    (tmp_path / "package").mkdir()
    for name in "renamed.py", "package/metrics.py":
        shutil.copy(SOURCE_PATH, tmp_path / name)
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.write(SOURCE_PATH, "zipped.py")
    (tmp_path / "data.csv").write_bytes(CLEAN_CSV)
    program = f"import sys; sys.path += ['.', 'code.zip']; {import_statement}; "
    program += "print(m.f1_score(m.read_confusion_matrix('data.csv'))); m.f1_score([1], [])"
    process = run_python("-I", "-S", "-OO", "-c", program, cwd=tmp_path)
    assert process.stdout == "2/3\n" and "ValueError" in process.stderr


def test_cli_runs_as_script_and_as_module(monkeypatch, capsys):
    for program in ("-I", "-S", "-OO", SOURCE_PATH), ("-m", "confmetrics"):
        assert run_python(
            *program, "-", input=CLEAN_CSV.decode(), cwd=PROJECT_DIRECTORY
        ).stdout.startswith("Accuracy")
    monkeypatch.setattr(sys, "argv", ["confmetrics", "--version"])
    with pytest.raises(SystemExit):
        runpy.run_path(str(SOURCE_PATH), run_name="__main__")
    assert capsys.readouterr().out == f"confmetrics {m.__version__}\n"


@requires_cpython
def test_import_defers_optional_modules_and_performs_no_io():
    program = f"""if True:
        import sys
        code = compile(open({str(SOURCE_PATH)!r}).read(), "copy", "exec")
        exec(code, {{}})  # This loads the standard modules, which differ between versions.
        events = []
        sys.addaudithook(lambda event, _: events.append(event))
        exec(code, {{}})
        io_events = [event for event in events if event.startswith(("open", "os.", "socket."))]
        print(sorted({{"argparse", "json", "statistics"}} & set(sys.modules)), io_events)"""
    process = run_python("-I", "-S", "-c", program)
    assert process.stdout == "[] []\n"


def test_source_avoids_features_unavailable_in_restricted_execution():
    """Under exec there is no __file__, and -OO removes docstrings and assert."""
    assert not re.search(r"__file__|__doc__|environ|\beval\b|\bassert\b", "".join(SOURCE_PARTS))


@parametrize_rows(
    "part_count, last_name",
    (1, "compute_f1"),
    (2, "f1_score"),
    (3, "classification_report"),
    (4, "main"),
)
def test_source_truncated_at_part_boundary_works(tmp_path, part_count, last_name):
    (tmp_path / "truncated.py").write_text("".join(SOURCE_PARTS[:part_count]))
    program = (
        f"from truncated import *; {last_name}; "
        "import truncated, doctest; print(doctest.testmod(truncated).failed)"
    )
    assert run_python("-c", program, cwd=tmp_path).stdout == "0\n"


def find_imported_modules(source):
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module.split(".")[0])
    return names


def test_readme_lists_size_and_imports_of_each_part():
    rows = re.findall(r"(?m)^\| (?:Reference|I+) \| ([\d,]+) \|.*\|(.*)\|$", README_TEXT)
    assert len(rows) == len(SOURCE_PARTS) == 4
    earlier_imports = set()
    for (line_count, modules), part in zip(rows, SOURCE_PARTS):
        assert abs(int(line_count.replace(",", "")) - part.count("\n")) <= 25
        assert set(re.findall(r"`(\w+)`", modules)) == find_imported_modules(part) - earlier_imports
        earlier_imports |= find_imported_modules(part)
    assert find_imported_modules("".join(SOURCE_PARTS[:3])).isdisjoint(
        ["os", "io", "csv", "json", "argparse"]
    )


@requires_posix
@pytest.mark.package
@parametrize("install_source", ["wheel", "git"])
def test_installation_provides_cli_without_dependencies(tmp_path, install_source):
    def run_command(*command, **options):
        return subprocess.check_output(command, cwd=tmp_path, text=True, **options)

    (tmp_path / "source").mkdir()
    for name in "confmetrics.py", "setup.cfg", "pyproject.toml", "README.md":
        shutil.copy(PROJECT_DIRECTORY / name, tmp_path / "source")
    run_command(sys.executable, "-m", "venv", "env")
    initial_packages = run_command("env/bin/pip", "freeze", "--all").splitlines()
    if install_source == "wheel":
        run_command("env/bin/pip", "wheel", "./source")
        run_command("env/bin/pip", "install", *tmp_path.glob("*.whl"))
    else:
        for step in "init", "add .", "-c user.name=test -c user.email=test@invalid commit -m test":
            run_command("git", "-C", "source", *step.split())
        run_command("env/bin/pip", "install", f"git+{(tmp_path / 'source').as_uri()}")
    added_packages = set(run_command("env/bin/pip", "freeze", "--all").splitlines()).difference(
        initial_packages
    )
    assert [re.match(r"\w+", line)[0] for line in added_packages] == ["confmetrics"]
    assert run_command("env/bin/confmetrics", "-", input=CLEAN_CSV.decode()).startswith(
        "Accuracy: 0.6667\n"
    )


# ---- Peers: agreement with scikit-learn ----


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore")
class TestScikitLearn:
    weight = st.floats(0.01, 10)

    def assert_metric_matches(self, name, *arguments, **options):
        expected = getattr(sklearn_metrics, name)(*arguments, **options)
        # For 0/0, scikit-learn metrics without zero_division return NaN, except MCC, which is 0.
        options.setdefault("zero_division", 0 if name == "matthews_corrcoef" else NAN)
        actual = getattr(m, name)(*arguments, **options)
        actual = list(map(float, actual)) if isinstance(actual, list) else float(actual)
        assert expected == pytest.approx(actual, nan_ok=True, rel=0, abs=1e-9)

    @settings(max_examples=200)
    @given(
        label_columns(weight),
        st.booleans(),
        st.sampled_from([0, 1, NAN]),
        st.none() | st.lists(st.integers(0, 4), min_size=1, unique=True),
    )
    def test_count_metrics_match(self, columns, is_weighted, zero_division, labels):
        y_true, y_pred, weights = columns
        assume(len({*y_true, *y_pred}) > 1)
        options = {"sample_weight": weights if is_weighted else None}
        for name in OVERALL_ORACLES:
            self.assert_metric_matches(name, y_true, y_pred, **options)
        assert sklearn_metrics.confusion_matrix(
            y_true, y_pred, **options
        ).ravel().tolist() == pytest.approx(
            list(map(float, m.confusion_matrix(y_true, y_pred, **options).ravel()))
        )
        average_options = [{"average": average, "labels": labels} for average in (*AVERAGES, None)]
        if {*y_true, *y_pred} == {0, 1}:
            average_options.append({"average": "binary"})
        options_by_metric = {"precision_score": {}, "recall_score": {}, "f1_score": {}}
        options_by_metric["fbeta_score"] = {"beta": 0.3}
        if zero_division is not NAN:  # scikit-learn's jaccard_score rejects NaN.
            options_by_metric["jaccard_score"] = {}
        for average_option, name in itertools.product(average_options, options_by_metric):
            arguments = {**options_by_metric[name], **options, **average_option}
            value = getattr(m, name)(y_true, y_pred, zero_division=NAN, **arguments)
            if average_option["average"] == "weighted" and math.isnan(value):
                # Every class with support is undefined. The README documents this difference.
                continue
            self.assert_metric_matches(
                name, y_true, y_pred, zero_division=zero_division, **arguments
            )

    @settings(max_examples=200)
    @given(
        parallel_columns(st.integers(0, 1), st.floats(0, 1) | st.just(0.5), weight), st.booleans()
    )
    def test_ranking_metrics_match(self, columns, is_weighted):
        y_true, scores, weights = columns
        assume(len(set(y_true)) == 2)
        options = {"sample_weight": weights if is_weighted else None}
        self.assert_metric_matches("roc_auc_score", y_true, scores, **options)
        self.assert_metric_matches("average_precision_score", y_true, scores, **options)
        expected = zip(*sklearn_metrics.confusion_matrix_at_thresholds(y_true, scores, **options))
        actual = m.threshold_counts(y_true, scores, **options)
        assert [
            float(x)
            for threshold, counts in actual
            for x in (counts.tn, counts.fp, counts.fn, counts.tp, threshold)
        ] == (pytest.approx(list(itertools.chain(*expected)), abs=1e-9))

    def assert_result_matches(self, name, *arguments, **options):
        """Call the function `name` in both libraries and compare results of any shape."""
        expected = getattr(sklearn_metrics, name)(*arguments, **options)
        actual = getattr(m, name)(*arguments, **options)
        if isinstance(expected, dict):
            assert list(actual) == list(expected)
            assert all(actual[key] == pytest.approx(expected[key]) for key in expected)
            return
        for actual_item, expected_item in (
            zip(actual, expected) if isinstance(expected, tuple) else [(actual, expected)]
        ):
            assert np.shape(actual_item) == np.shape(expected_item)
            np.testing.assert_allclose(
                np.array(actual_item, float), np.array(expected_item, float), atol=1e-9
            )

    @given(parallel_columns(st.integers(0, 3), st.integers(0, 3), weight))
    def test_function_names_and_keywords_match(self, columns):
        y_true, y_pred, weights = prepend_samples(
            columns, *((label, label, 1) for label in range(4))
        )
        assert_matches = partial(self.assert_result_matches, sample_weight=weights)
        assert_matches("accuracy_score", y_true, y_pred, normalize=False)
        for normalize in "true", "pred", "all":
            assert_matches("confusion_matrix", y_true, y_pred, normalize=normalize)
        for weighting, labels in itertools.product(
            ["linear", "quadratic"], [None, [3, 9, 0, 2, 1]]
        ):
            assert_matches("cohen_kappa_score", y_true, y_pred, weights=weighting, labels=labels)
        for labels in None, [2, 0]:
            assert_matches("multilabel_confusion_matrix", y_true, y_pred, labels=labels)
            assert_matches("classification_report", y_true, y_pred, labels=labels, output_dict=True)
            for average in *AVERAGES, None:
                assert_matches(
                    "precision_recall_fscore_support",
                    y_true,
                    y_pred,
                    labels=labels,
                    average=average,
                )

    @given(
        parallel_columns(LABEL_SET, LABEL_SET, weight),
        st.booleans(),
        st.sampled_from([None, [2, 0]]),
    )
    def test_multilabel_metrics_match(self, columns, is_weighted, labels):
        assume(any(columns[0]) and (labels is None or any(2 in row for row in columns[0])))
        indicator_matrices = make_indicator_matrix(columns[0]), make_indicator_matrix(columns[1])
        assert_matches = partial(
            self.assert_result_matches, sample_weight=columns[2] if is_weighted else None
        )
        assert_matches("accuracy_score", *indicator_matrices)
        assert_matches("hamming_loss", *indicator_matrices)
        assert_matches("multilabel_confusion_matrix", *indicator_matrices, labels=labels)
        options = {"labels": labels, "zero_division": "warn"}
        assert_matches("classification_report", *indicator_matrices, output_dict=True, **options)
        for average in *AVERAGES, "samples", None:
            assert_matches(
                "precision_recall_fscore_support", *indicator_matrices, average=average, **options
            )
            assert_matches("jaccard_score", *indicator_matrices, average=average, **options)

    @given(parallel_columns(st.integers(0, 1), st.integers(0, 9), st.integers(1, 2)), st.booleans())
    def test_curves_match(self, columns, drop_intermediate):
        y_true, scores, weights = columns
        assume(len(set(y_true)) == 2)
        for name in "roc_curve", "precision_recall_curve":
            self.assert_result_matches(
                name, y_true, scores, sample_weight=weights, drop_intermediate=drop_intermediate
            )
        self.assert_result_matches("auc", sorted(scores), weights)

    @parametrize("average", [*AVERAGES, "samples", None])
    def test_ranking_metrics_of_2d_scores_match(self, average):
        rng = np.random.default_rng(0)
        scores, y_true = rng.dirichlet([1] * 4, 40), rng.integers(4, size=40)
        indicator_matrix = rng.permuted([[1, 1, 0, 0]] * 40, axis=1)
        assert_matches = partial(
            self.assert_result_matches, average=average, sample_weight=rng.random(40)
        )
        assert_matches("roc_auc_score", indicator_matrix, scores.round(1))
        assert_matches("average_precision_score", indicator_matrix, scores.round(1))
        assert_matches("average_precision_score", y_true, scores)
        if average != "samples":
            assert_matches("roc_auc_score", y_true, scores, multi_class="ovr")

    @given(label_columns())
    def test_classification_report_matches(self, columns):
        assume(columns[0])
        expected = sklearn_metrics.classification_report(
            *columns, output_dict=True, zero_division=0
        )
        lines = m.classification_report(*columns, digits=12, zero_division=0).splitlines()[1:-1]
        for name, *fields in (re.split("  +", line) for line in lines if line):
            assert list(map(float, fields[:4])) == pytest.approx(list(expected[name].values()))


# ---- Peers: README examples ----


def run_readme_example(substring):
    """Execute the README's Python block that contains substring and return its namespace."""
    [code] = [
        code for code in re.findall(r"```python\n(.*?)```", README_TEXT, re.S) if substring in code
    ]
    namespace = {"y_true": [1, 1, 1, 0, 0], "y_pred": [1, 1, 0, 0, 0], **vars(m)}
    exec(code, namespace)
    return namespace


INPUT_WITH_UNUSED_LABEL = (
    [[1, 0, 0], [0, 1, 0], [1, 0, 0]],
    [[0.9, 0.1, 0.2], [0.5, 0.8, 0.1], [0.4, 0.3, 0.3]],
)


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore")
@parametrize_rows(
    "name, arguments, options",
    ("precision_score", ([0, 1], [0, 0]), {}),
    ("f1_score", ([0, 0], [0, 0]), {"zero_division": 1}),
    ("precision_recall_fscore_support", ([0, 1], [0, 0]), {}),
    ("confusion_matrix", ([0, 1], [0, 0]), {}),
    ("matthews_corrcoef", ([0, 1], [0, 0]), {}),
    ("cohen_kappa_score", ([1, 1], [1, 1]), {}),
    ("roc_auc_score", ([1, 1], [0.1, 0.9]), {}),
    ("roc_auc_score", INPUT_WITH_UNUSED_LABEL, {"average": None}),
    ("roc_curve", ([1, 1], [0.1, 0.9]), {}),
    ("roc_curve", ([0, 0], [0.1, 0.9]), {}),
    ("average_precision_score", ([0, 0], [0.1, 0.9]), {}),
    ("precision_recall_curve", ([0, 0], [0.1, 0.9]), {}),
)
def test_readme_wrapper_matches_scikit_learn(name, arguments, options):
    actual = run_readme_example("def wrap_for_sklearn")["wrap_for_sklearn"](getattr(m, name))(
        *arguments, **options
    )
    assert repr(actual) == repr(getattr(sklearn_metrics, name)(*arguments, **options))


@pytest.mark.peers
def test_readme_wrapper_excludes_undefined_auc_from_mean():
    roc_auc = run_readme_example("def wrap_for_sklearn")["wrap_for_sklearn"](m.roc_auc_score)
    assert roc_auc(*INPUT_WITH_UNUSED_LABEL) == (0.5 + 1) / 2


@pytest.mark.peers
def test_readme_wrapper_receives_grid_search_weights():
    rng = np.random.default_rng(0)
    features, y_true, weights = rng.random((60, 2)), rng.integers(2, size=60), rng.random(60)

    wrapper_search = run_readme_example("def wrap_for_sklearn")["search"]
    sklearn_search = sklearn.clone(wrapper_search).set_params(scoring="f1")
    for search in wrapper_search, sklearn_search:
        search.fit(features, y_true, sample_weight=weights)
    assert wrapper_search.best_score_ == pytest.approx(sklearn_search.best_score_)


@pytest.mark.peers
def test_readme_grid_search_propagates_metric_errors():
    features, y_true = np.random.default_rng(0).random((30, 2)), [0, 1, 2] * 10
    with pytest.raises(ValueError, match="average='binary' requires at most two classes"):
        run_readme_example("def wrap_for_sklearn")["search"].fit(features, y_true)


@pytest.mark.peers
def test_readme_heatmap_has_true_classes_as_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    axes = run_readme_example("matplotlib")["axes"]
    assert axes.images[0].get_array().tolist() == [[1, 0], [1 / 3, 2 / 3]]
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("actual", "predicted")


# ---- Peers: third-party arrays, Series and DataFrames ----


def make_library_columns(values):
    """Return values in each 1-D container type of NumPy, pandas, polars and Arrow."""
    arrow_array = pa.array(values)
    dictionary_encoded = pa.chunked_array([arrow_array.dictionary_encode()])
    nullable_series = pd.Series(pd.array(values), index=range(len(values), 0, -1))
    containers = [
        np.array(values, dtype=object),
        nullable_series,
        nullable_series.array,
        nullable_series.astype("category"),
    ]
    containers += [
        pd.Index(nullable_series),
        pd.Series(pd.arrays.ArrowExtensionArray(dictionary_encoded)),
    ]
    containers += [
        arrow_array,
        arrow_array.dictionary_encode(),
        dictionary_encoded,
        pa.chunked_array([arrow_array[:1], arrow_array[1:]]),
    ]
    containers += [list(arrow_array), pl.Series(values)]
    if not isinstance(values[0], datetime.date):  # pandas gives Arrow dates a time dtype.
        containers.append(pd.Series(pd.arrays.ArrowExtensionArray(arrow_array)))
    if type(values[0]) is int:
        containers += [pl.Series(values, dtype=pl.Int128), pl.Series(values, dtype=pl.UInt64)]
    if type(values[0]) is str:
        containers.append(pl.Series(values, dtype=pl.Categorical))
    return containers


def make_library_2d_containers(rows):
    """Return rows in each 2-D container type of NumPy, pandas, polars and Arrow."""
    array, dataframe = np.array(rows), pl.DataFrame(rows, orient="row")
    containers = [array, np.asfortranarray(array), np.ma.array(array), list(array)]
    containers += [pd.DataFrame(rows), pd.DataFrame(rows).convert_dtypes()]
    containers += [
        dataframe,
        pl.Series(array),
        pl.Series(rows),
        dataframe.to_arrow(),
        pa.array(rows),
    ]
    return [*containers, dataframe.to_arrow().to_batches()[0]]


@pytest.mark.peers
def test_numpy_converts_scores_and_matrices_to_numeric_dtypes():
    fold_scores = [Score(1, 2), Score(1, 4), Score(3, 4)]
    assert np.std(fold_scores) == np.std([0.5, 0.25, 0.75])
    assert np.array(fold_scores).dtype == np.sqrt(fold_scores[0]).dtype == np.float64
    weighted = np.asarray(m.confusion_matrix(*PERFECT_PREDICTIONS, sample_weight=[0.1, 2]))
    assert (weighted.dtype, weighted.tolist()) == (np.float64, [[0.1, 0], [0, 2]])
    assert np.asarray(MATRIX).dtype == np.int64
    assert (MATRIX + np.eye(2)).tolist() == (np.eye(2) + MATRIX).tolist() == [[5, 2], [1, 4]]
    assert (
        (np.ones(2) * fold_scores[0]).dtype == (fold_scores[0] - np.arange(2)).dtype == np.float64
    )


@pytest.mark.peers
@parametrize(
    "name", ["lt", "le", "gt", "ge", "eq", "add", "sub", "mul", "truediv", "floordiv", "mod"]
)
def test_numpy_scalars_behave_as_python_scalars_in_score_operations(name):
    operation, score = getattr(operator, name), Score(4 * 10**17 + 1, 5 * 10**17)
    for number in np.int64(20), np.uint8(200), np.float32(0.5), np.float64(0.8), np.True_:
        assert operation(score, number) == operation(score, number.item())
        assert operation(number, score) == operation(number.item(), score)
    assert operation(score, Fraction(np.int64(41), np.int64(2))) == operation(
        score, Fraction(41, 2)
    )


@pytest.mark.peers
class TestLibraryContainers:
    @given(
        label_columns(),
        st.sampled_from("?bBhHiIlLqQefdgDO"),
        st.sampled_from("<>"),
        st.sampled_from([1, 2, -1]),
    )
    @settings(max_examples=600)
    def test_numpy_labels_of_any_dtype_are_counted(self, columns, type_code, byte_order, step):
        dtype = np.dtype(type_code).newbyteorder(byte_order if type_code != "g" else "=")
        y_true, y_pred = (np.array(column, dtype=int).astype(dtype)[::step] for column in columns)
        expected_cells = Counter(
            (int(true_label.real), int(pred_label.real))
            for true_label, pred_label in zip(y_true, y_pred)
        )
        for make_container in (
            np.asarray,
            list,
            np.ma.array,
            lambda values: [np.array(x) for x in values],
        ):
            matrix = m.confusion_matrix(make_container(y_true), make_container(y_pred))
            assert matrix.cells == expected_cells and {type(x) for x in matrix.labels} <= {int}
        assert np.asarray(matrix).tolist() == matrix.tolist()

    @parametrize("type_code", "?Biqefdg")
    def test_numpy_weights_and_scores_are_exact(self, type_code):
        values = np.array([1.1, 0, 2.3]).astype(type_code)
        exact_values = [Fraction(*np.longdouble(x).as_integer_ratio()) for x in values]
        for container in values, list(values):
            assert m.confusion_counts([1, 1, 0], [1, 0, 0], sample_weight=container) == (
                Counts(tp=exact_values[0], fp=0, tn=exact_values[2], fn=0)
            )
            assert m.roc_auc_score([1, 1, 0], container) == compute_expected_roc_auc(
                [1, 1, 0], exact_values
            )

    def test_missing_and_2d_input_is_rejected(self):
        masked = np.ma.array([1, 0], mask=[False, True])
        for values in [
            masked,
            list(masked),
            np.array([1, NAN]),
            [1, pd.NA],
            [1, pd.NaT],
            *(pd.Series([1, None], dtype=dtype) for dtype in ("Int64", "boolean", "category")),
            pl.Series([1, None]),
            pl.Series([True, None]),
        ]:
            for name, call in [
                ("y_true", partial(m.f1_score, values, [1, 0])),
                ("y_score", partial(m.roc_auc_score, [1, 0], values)),
                ("sample_weight", partial(m.f1_score, *PERFECT_PREDICTIONS, sample_weight=values)),
            ]:
                with pytest.raises(ValueError, match=rf"{name}\[1\] must not be missing"):
                    call()
        for values in np.eye(2), list(np.eye(2)), pd.DataFrame({0: [0, 1], 1: [0, 1]}):
            with pytest.raises(ValueError, match="2-D"):
                m.f1_score(values, [0, 1])
            with pytest.raises(ValueError, match="2-D"):
                m.confusion_matrix(values, values)


@pytest.mark.peers
@parametrize_rows(
    "first_label, second_label",
    (0, 1),
    (2**53, 2**53 + 1),
    (False, True),
    (1.0, 2.0),
    ("a", "b"),
    (datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)),
)
def test_library_column_gives_same_result_as_list(first_label, second_label):
    for container in make_library_columns([first_label, second_label, second_label]):
        assert m.confusion_matrix(container, container).ravel() == [1, 0, 0, 2]
    for container in make_library_columns([first_label, None, second_label]):
        with pytest.raises(ValueError, match=r"y_true\[1\] must not be missing"):
            m.accuracy_score(container, [first_label, second_label, second_label])
        assert m.confusion_matrix(container, container, sample_weight=[1, 0, 2]).ravel() == [
            1,
            0,
            0,
            2,
        ]


@pytest.mark.peers
def test_scores_and_weights_in_nullable_columns_are_not_rounded():
    for container in make_library_columns([2**53, None, 2**53 + 1]):
        assert m.roc_auc_score([0, 0, 1], container, sample_weight=[1, 0, 1]) == 1
    for container in make_library_columns([2**53, 2**53 + 1]):
        assert m.confusion_counts(*PERFECT_PREDICTIONS, sample_weight=container).tp == 2**53 + 1


@pytest.mark.peers
@pytest.mark.filterwarnings("error")
def test_numpy_floats_in_list_are_ranked_as_python_floats():
    for average in "micro", "samples":
        assert m.roc_auc_score([[0, 1]], [[np.float64(2**53), 2**53 + 1]], average=average) == 1
    assert m.roc_auc_score([0, 1], list(np.array([-INF, INF]))) == 1


@pytest.mark.peers
def test_2d_container_is_read_by_rows():
    for container in make_library_2d_containers([[50, 10], [1, 5]]):
        assert ConfusionMatrix(container, [0, 1]).tolist() == [[50, 10], [1, 5]]


@pytest.mark.peers
@parametrize("element_type", [int, bool, float])
def test_2d_container_gives_same_result_as_nested_list(element_type):
    y_true, y_pred = (
        make_indicator_matrix([{0}, {1, 2}, {0, 3}]),
        make_indicator_matrix([{0, 3}, {1, 2}, {3}]),
    )
    scores = [[0.9, 0.1, 0.3, 0.5], [0.4, 0.6, 0.2, 0.1], [0.2, 0.7, 0.1, 0.8]]
    typed_true, typed_pred = (
        [list(map(element_type, row)) for row in rows] for rows in (y_true, y_pred)
    )
    for containers in zip(
        make_library_2d_containers(typed_true),
        make_library_2d_containers(typed_pred),
        make_library_2d_containers(scores),
    ):
        assert m.classification_summary(*containers[:2]) == m.classification_summary(y_true, y_pred)
        assert m.roc_auc_score(containers[0], containers[2]) == m.roc_auc_score(y_true, scores)
    for container in make_library_2d_containers(
        [[element_type(1)], [element_type(0)], [element_type(1)]]
    ):
        assert m.confusion_matrix(container, [1, 0, 0]).ravel() == [1, 0, 1, 1]


@pytest.mark.peers
def test_masked_sparse_and_3d_arrays_are_rejected():
    masked = np.ma.array(INDICATOR_MATRIX, mask=[[0, 0], [0, 1]])
    for container in (
        masked,
        sparse.csr_matrix(INDICATOR_MATRIX),
        sparse.coo_array(INDICATOR_MATRIX),
        np.ones((2, 2, 2)),
    ):
        with pytest.raises(ValueError, match=r"None|toarray|Flatten"):
            m.accuracy_score(container, container)


@pytest.mark.peers
def test_missing_value_in_multilabel_dataframe_raises_with_index():
    with pytest.raises(ValueError, match=r"y_true\[1\] .*missing.*got <NA>"):
        m.accuracy_score(pd.DataFrame([[1, 0], [1, None]], dtype="Int64"), INDICATOR_MATRIX)


@pytest.mark.peers
@parametrize("dtype", ["float64", "float32", "int64", "int8", "bool"])
@parametrize(
    "edge_value",
    [0, -1, -5e-324, NAN, INF, 5e-324, 1e-30, 2.0**44 - 0.5, 2**53 + 1, 2**63 - 1, True],
)
def test_array_weights_match_general_path(dtype, edge_value):
    rng = np.random.default_rng(0)
    y_true, y_pred = rng.integers(3, size=(2, 300))
    edge_weight = np.array(edge_value, dtype=bool if edge_value is True else None)
    weights = np.where(y_true == 0, edge_weight, (100 * rng.random(300)).astype(dtype))
    original_bytes = weights.tobytes()

    def get_cells_or_error(module):
        try:
            return module.confusion_matrix(y_true, y_pred, sample_weight=weights).cells
        except ValueError as error:
            return str(error)

    assert get_cells_or_error(m) == get_cells_or_error(part_one)
    assert weights.tobytes() == original_bytes


@pytest.mark.peers
def test_nested_series_is_not_flattened():
    for container in pl.Series(2 * np.eye(3, dtype=int)), pl.Series([{"a": 1, "b": 0}] * 3):
        with pytest.raises(ValueError, match="Flatten"):
            m.accuracy_score(container, container)
    identity, rotated = (pl.Series(np.roll(np.eye(3, dtype=int), n, axis=0)) for n in (0, 1))
    assert m.accuracy_score(identity, rotated) == 0


@pytest.mark.peers
@parametrize("unit", ["ns", "us"])
def test_time_containers_are_rejected(unit):
    datetimes = np.array([1, 2], f"datetime64[{unit}]")
    months = np.array([1, 2], "timedelta64[M]")
    days = np.array([1, 2], "timedelta64[D]")
    times = pa.array([1, 2], pa.time64(unit))
    for container in [
        datetimes,
        list(datetimes),
        datetimes.reshape(2, 1),
        list(datetimes.reshape(2, 1)),
        months,
        list(months),
        days,
        pd.Series(datetimes),
        pd.Series(datetimes).astype("category"),
        list(pd.Series(datetimes)),
        pl.Series(datetimes),
        pl.Series(datetimes).reshape((2, 1)),
        pl.Series(times),
        times,
        list(times),
        times.dictionary_encode(),
        pd.Series(pd.arrays.ArrowExtensionArray(times)),
    ]:
        with pytest.raises(ValueError, match=r"^y_true.* time.*convert them to strings"):
            m.accuracy_score(container, container)
    with pytest.raises(ValueError, match="convert them to strings"):
        # In NumPy, a timedelta of one month compares equal to 1.
        m.accuracy_score(iter([1, months[0]]), [1, 1])


@pytest.mark.peers
@parametrize("unit", ["D", "ns"])
def test_score_scales_numpy_timedelta(unit):
    assert repr(Score(1, 2) * np.timedelta64(2, unit)) == repr(np.timedelta64(1, unit))


@pytest.mark.peers
def test_reference_counts_accepts_numpy_scalars():
    tn = Fraction(np.int64(2**62), np.int64(3))
    counts = reference.Counts(tp=np.int64(2**62), fp=np.float32(0.5), tn=tn, fn=np.longdouble(2))
    assert repr(counts + counts) == repr(Counts(tp=2**63, fp=1, tn=Fraction(2**63, 3), fn=4))


@pytest.mark.peers
def test_numpy_numbers_do_not_overflow():
    weights = [Fraction(np.int64(n << 40), np.int64(7)) for n in (20, 5, 10, 15)]
    assert m.cohen_kappa_score([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=weights) == Fraction(2, 5)
    assert m.roc_auc_score([0, 0, 1], np.array([-INF, 0.5, INF], np.longdouble)) == 1


@pytest.mark.peers
def test_non_string_average_is_rejected():
    for average in pa.scalar("micro"), np.array(["micro", "macro"]):
        with pytest.raises(ValueError, match="average must be one of"):
            m.f1_score(*PERFECT_PREDICTIONS, average=average)
    assert m.f1_score([0, 1, 1, 1], [0, 1, 0, 1], average=np.str_("micro")) == 0.75


@pytest.mark.peers
def test_column_or_index_name_may_equal_attribute_name():
    labels = pd.DataFrame(INDICATOR_MATRIX, columns=["column_names", "b"])
    assert m.accuracy_score(labels, INDICATOR_MATRIX) == 1
    assert m.accuracy_score(pd.Series([1, 0], index=["toarray", "b"]), [1, 0]) == 1


@pytest.mark.peers
def test_auc_rejects_2d_array_with_row_index():
    with pytest.raises(ValueError, match=r"y\[0\] must be a scalar, got \[1, 0\]"):
        m.auc(np.array([0, 1]), np.array([[1, 0], [0, 1]]))


@pytest.mark.peers
def test_dataframe_with_duplicate_column_names_is_rejected():
    with pytest.raises(ValueError, match=r"unique column names.*'a', 'a'"):
        m.accuracy_score(pd.DataFrame(INDICATOR_MATRIX, columns=["a", "a"]), INDICATOR_MATRIX)


@pytest.mark.peers
@parametrize("dtype", ["bool", "int8", "uint8", ">i4", "int64", "uint64", "float32"])
@parametrize("low, high", [(0, 2), (0, 12), (-128, -120), (-3, 3), (120, 128), (0, 120), (-2, 0)])
def test_array_fast_paths_match_general_path(dtype, low, high):
    rng = np.random.default_rng(0)
    y_true, y_pred = rng.integers(low, high, (2, 300)).astype(dtype)
    for pred_container in (
        y_pred,
        y_pred[::-1],
        np.ma.array(y_pred),
        y_pred.astype("int16"),
        y_pred.tolist(),
    ):
        assert (
            m.confusion_matrix(y_true, pred_container).cells
            == part_one.confusion_matrix(y_true, pred_container).cells
        )
    binary_labels, weights = rng.integers(2, size=300), rng.random(300)
    expected = part_one.confusion_matrix(y_true, y_pred, sample_weight=weights).cells
    for weight_container in weights, weights.tolist():
        assert m.confusion_matrix(y_true, y_pred, sample_weight=weight_container).cells == expected
    for function in m.roc_auc_score, m.average_precision_score, m.threshold_counts, m.roc_curve:
        assert function(binary_labels, y_pred) == function(binary_labels.tolist(), y_pred.tolist())
    # Like a GPU tensor, FakeTensor cannot be converted to a NumPy array.
    assert m.accuracy_score(FakeTensor(y_true.tolist()), y_true) == 1
    for invalid_pred in (
        np.ma.array(y_pred, mask=binary_labels),
        binary_labels / 2,
        np.where(binary_labels, NAN, 1),
    ):
        with pytest.raises(ValueError, match=rf"y_pred\[{binary_labels.argmax()}\]"):
            m.accuracy_score(y_true, invalid_pred)


def get_result_or_error(function, *arguments, **options):
    try:
        return repr(function(*arguments, **options))
    except ValueError as error:
        return str(error)


LIST_EDGE_VALUES = [
    *(0, -1, 300, True, 2**53 + 1, 2**63, 2**64 - 1, 2**64, 1.0, 0.5, 1e-300, INF, NAN, None, "1"),
    *(Fraction(1, 2), Decimal("0.5"), Decimal(2), [1], FakeTensor(1), IndexOnlyInteger(1)),
]


@pytest.mark.peers
@parametrize("edge_value", LIST_EDGE_VALUES)
@parametrize("column_index", range(4))
def test_long_lists_are_counted_as_by_general_path(edge_value, column_index):
    rng = random.Random(0)
    columns = [rng.choices(range(20), k=1000) for _ in range(2)]
    columns.append([rng.random() for _ in range(1000)])
    columns.append(rng.choices(range(5), k=1000))
    columns[column_index][LARGE_INDEX] = edge_value
    y_true, y_pred, float_weights, int_weights = columns
    for sample_weight in None, float_weights, int_weights:
        actual, expected = (
            get_result_or_error(
                module.confusion_matrix, y_true, y_pred, sample_weight=sample_weight
            )
            for module in (m, part_one)
        )
        assert actual == expected


@pytest.mark.peers
def test_masked_value_in_long_list_is_rejected():
    labels = list(range(20)) * 50
    masked = [*labels[:-1], np.ma.array(5, mask=True)]
    with pytest.raises(ValueError, match=r"y_pred\[999\] must not be missing or masked"):
        m.accuracy_score(labels, masked)
    with pytest.raises(ValueError, match=r"sample_weight\[999\] must not be missing or masked"):
        m.accuracy_score(labels, labels, sample_weight=masked)


@pytest.mark.peers
@parametrize("edge_value", LIST_EDGE_VALUES)
@parametrize(
    "function", [m.roc_auc_score, m.average_precision_score, m.roc_curve, m.threshold_counts]
)
def test_long_lists_are_ranked_as_without_numpy(monkeypatch, function, edge_value):
    rng = random.Random(0)
    y_true = rng.choices([0, 1], k=1000)
    scores = [2.0**53, *(round(rng.random(), 2) for _ in range(999))]
    scores[LARGE_INDEX] = edge_value
    with_numpy = get_result_or_error(function, y_true, scores)
    monkeypatch.delitem(sys.modules, "numpy")
    assert with_numpy == get_result_or_error(function, y_true, scores)


@pytest.mark.peers
@parametrize("dtype", ["bool", "int8", ">i4", "int64", "uint8"])
@parametrize("y_true", [[], [1, 1, 1], [0, 1, 0], [2, 1, 0], [[0, 1], [1, 0], [1, 1]]])
@parametrize("pos_label", [None, 0, 2, 300, 2**70, "1"])
def test_label_arrays_are_ranked_as_lists(dtype, y_true, pos_label):
    labels, scores = np.array(y_true, dtype=dtype), range(len(y_true))
    array_result, list_result = (
        get_result_or_error(m.threshold_counts, container, scores, pos_label=pos_label)
        for container in (labels, labels.tolist())
    )
    assert array_result == list_result
