"""Time confmetrics and peer libraries on the same objects, and check that the results agree.

Run `tox -e bench`, or `tox -e bench -- PATTERN` for the benchmarks whose title matches PATTERN.
A ratio is the peer's minimum time divided by that of confmetrics, so a ratio greater than 1
means that confmetrics is faster.
"""

import gc
import math
import platform
import random
import re
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
import types
from collections import Counter
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path

import datasets
import fast_stats
import numpy as np
import pandas as pd
import pycm
import rapidstats.metrics as rapidstats
from scipy import stats
from sklearn import metrics as sklearn_metrics
from sklearn.preprocessing import MultiLabelBinarizer

import confmetrics

MILLION = 1_000_000
COUNTER_BASELINE = "Counter(zip)"  # It only counts label pairs, so its result is not compared.
PANDAS_SCRIPT = """
import sys, pandas
from sklearn import metrics
data = pandas.read_csv(sys.argv[1])
for name in "accuracy", "precision", "recall", "f1":
    print(f"{getattr(metrics, name + '_score')(data.y_true, data.y_pred):.4f}")
for name in ("roc_auc", "average_precision") if sys.argv[2:] else ():
    print(f"{getattr(metrics, name + '_score')(data.y_true, data.y_score):.4f}")
"""


# ---- Input generation ----


def generate_labels(sample_count, class_count=2, skewed=False):
    """Return y_true and y_pred. 80% of y_pred is copied from y_true, and the rest is random."""
    rng = random.Random(sample_count + class_count)
    class_weights = [1 / (i + 1) ** 4 for i in range(class_count)] if skewed else None
    y_true, random_labels = (
        rng.choices(range(class_count), class_weights, k=sample_count) for _ in range(2)
    )
    return y_true, [
        true_label if rng.random() < 0.8 else random_label
        for true_label, random_label in zip(y_true, random_labels)
    ]


def generate_floats(sample_count):
    rng = random.Random(1)
    return [rng.random() for _ in range(sample_count)]


def generate_labels_and_scores(sample_count):
    y_true, _ = generate_labels(sample_count)
    return y_true, [
        (label + 2 * noise) / 3 for label, noise in zip(y_true, generate_floats(sample_count))
    ]


def convert_columns(convert, columns):
    return [convert(column) for column in columns]


def convert_to_strings(column):
    class_names = [f"class {i}" for i in range(max(column) + 1)]
    return [class_names[label] for label in column]


def generate_indicator_matrices(sample_count, label_count):
    """Return y_true and y_pred as indicator matrices. 10% of the entries of y_true are 1."""
    rng = np.random.default_rng(sample_count)
    y_true = rng.random((sample_count, label_count)) < 0.1
    return convert_columns(
        np.int64, (y_true, y_true ^ (rng.random((sample_count, label_count)) < 0.03))
    )


def generate_labels_and_probabilities(sample_count, class_count):
    y_true, _ = generate_labels(sample_count, class_count)
    return (
        np.array(y_true),
        np.random.default_rng(sample_count).dirichlet([1] * class_count, sample_count),
    )


def generate_paired_predictions(sample_count):
    y_true, y_pred = generate_labels(sample_count)
    return (
        y_true,
        y_pred,
        [
            label if noise < 0.89 else 1 - label
            for label, noise in zip(y_true, generate_floats(sample_count))
        ],
    )


# ---- Timed calls: dicts from an implementation's name to a callable, confmetrics first ----


def build_metric_calls(function_name, columns, **options):
    return {
        "confmetrics": partial(getattr(confmetrics, function_name), *columns, **options),
        "scikit-learn": partial(getattr(sklearn_metrics, function_name), *columns, **options),
    }


def build_counter_calls(columns):
    return (
        {COUNTER_BASELINE: lambda: Counter(zip(*columns))} if isinstance(columns[0], list) else {}
    )


def map_results(extract_value, calls):
    """Wrap each of calls to return extract_value(result), so that only that value is compared."""
    return {name: lambda call=call: extract_value(call()) for name, call in calls.items()}


def remove_numpy_for_confmetrics(calls):
    """Wrap the confmetrics call to run without "numpy" in sys.modules. Peers are unchanged.

    confmetrics uses NumPy only if it is in sys.modules at call time, so this measures the
    performance in a program that has not imported NumPy.
    """

    def call_without_numpy():
        numpy_module = sys.modules.pop("numpy")
        try:
            return calls["confmetrics"]()
        finally:
            sys.modules["numpy"] = numpy_module

    return calls | {"confmetrics": call_without_numpy}


def build_binary_f1_calls(columns):
    calls = build_metric_calls("f1_score", columns)
    calls["rapidstats"] = lambda: rapidstats.confusion_matrix(*columns).fbeta
    calls["fast-stats"] = lambda: fast_stats.binary_f1_score(*convert_columns(np.asarray, columns))
    if not isinstance(columns[0], pd.Series):  # pycm rejects a Series.
        calls["pycm"] = lambda: pycm.ConfusionMatrix(*columns).F1[1]
    return calls | build_counter_calls(columns)


def build_macro_f1_calls(columns):
    calls = build_metric_calls("f1_score", columns, average="macro")
    if not isinstance(columns[0][0], str):
        calls["fast-stats"] = lambda: fast_stats.f1_score(
            *convert_columns(np.asarray, columns), average="macro"
        )
    # pycm rejects a Series, and computes all of its statistics on a dense n x n matrix.
    if len(set(columns[0])) <= 100 and not isinstance(columns[0], pd.Series):
        calls["pycm"] = lambda: pycm.ConfusionMatrix(*columns).F1_Macro
    return calls | build_counter_calls(columns)


def build_weighted_f1_calls(columns, weights):
    calls = build_metric_calls("f1_score", columns, sample_weight=weights)
    calls["rapidstats"] = lambda: rapidstats.confusion_matrix(*columns, 1.0, weights).fbeta
    return calls


def build_weighted_macro_f1_calls(columns, first_weight=None):
    """Use an array of random float weights. first_weight, if given, replaces the one at index 0."""
    weights = np.array(generate_floats(len(columns[0])))
    if first_weight is not None:
        weights[0] = first_weight
    return build_metric_calls("f1_score", columns, average="macro", sample_weight=weights)


def build_dataset_column_calls(sample_count):
    """Compare passing Hugging Face columns directly with passing column[:], slicing included."""
    y_true, y_pred = generate_labels(sample_count)
    dataset = datasets.Dataset.from_dict({"y_true": y_true, "y_pred": y_pred})
    columns = dataset["y_true"], dataset["y_pred"]
    calls = build_metric_calls("f1_score", columns)
    calls["confmetrics on column[:]"] = lambda: confmetrics.f1_score(columns[0][:], columns[1][:])
    return calls


def build_ranking_calls(metric_name, sample_count, convert=list):
    columns = convert_columns(convert, generate_labels_and_scores(sample_count))
    return {
        **build_metric_calls(f"{metric_name}_score", columns),
        "rapidstats": partial(getattr(rapidstats, metric_name), *columns),
    }


def build_equivalent_metric_calls(function_name, columns, sklearn_function):
    return {
        "confmetrics": partial(getattr(confmetrics, function_name), *columns),
        "scikit-learn": partial(sklearn_function, *columns),
    }


def compute_youden_index(y_true, y_pred):
    return sklearn_metrics.balanced_accuracy_score(y_true, y_pred, adjusted=True)


def build_threshold_counts_calls(columns):
    return {
        "confmetrics": lambda: confmetrics.threshold_counts(*columns)[999][1].tp,
        "scikit-learn": lambda: sklearn_metrics.confusion_matrix_at_thresholds(*columns)[3][999],
    }


def build_report_calls(columns):
    def compute_macro_averages(module):
        report = module.classification_report(*columns, digits=4)
        return [float(field) for field in report.split("macro avg")[1].split()[:3]]

    return {
        "confmetrics": partial(compute_macro_averages, confmetrics),
        "scikit-learn": partial(compute_macro_averages, sklearn_metrics),
    }


def build_summary_calls(columns):
    return {
        "confmetrics": lambda: confmetrics.classification_summary(*columns)["macro"]["f1"],
        "scikit-learn": lambda: sklearn_metrics.classification_report(*columns, output_dict=True)[
            "macro avg"
        ]["f1-score"],
    }


def build_label_set_calls(indicator_matrices):
    label_sets = [
        [set(np.flatnonzero(row).tolist()) for row in matrix] for matrix in indicator_matrices
    ]

    def compute_binarized_f1():
        binarizer = MultiLabelBinarizer().fit(label_sets[0] + label_sets[1])
        return sklearn_metrics.f1_score(
            *convert_columns(binarizer.transform, label_sets), average="macro"
        )

    return {
        "confmetrics": partial(confmetrics.f1_score, *label_sets, average="macro"),
        "scikit-learn": compute_binarized_f1,
    }


def build_confidence_interval_calls(columns):
    def compute_wilson_interval():
        correct_count = int(sklearn_metrics.accuracy_score(*columns, normalize=False))
        return stats.binomtest(correct_count, len(columns[0])).proportion_ci(method="wilson")

    return {
        "confmetrics": partial(confmetrics.confidence_interval, *columns),
        "SciPy": compute_wilson_interval,
    }


def build_mcnemar_test_calls(columns):
    def compute_binomial_p_value():
        y_true, y_pred, y_baseline = convert_columns(np.array, columns)
        discordant_outcomes = (y_pred == y_true)[y_pred != y_baseline]
        return stats.binomtest(int(discordant_outcomes.sum()), len(discordant_outcomes)).pvalue

    return {
        "confmetrics": partial(confmetrics.paired_test, *columns),
        "SciPy": compute_binomial_p_value,
    }


def build_permutation_test_calls(columns, compute_f1):
    y_true, *predictions = convert_columns(np.array, columns)

    def compute_permutation_p_value():
        def compute_f1_difference(y_pred, y_baseline):
            return compute_f1(y_true, y_pred) - compute_f1(y_true, y_baseline)

        return stats.permutation_test(
            predictions, compute_f1_difference, permutation_type="samples"
        ).pvalue

    return {
        "confmetrics": partial(confmetrics.paired_test, *columns, metric="f1"),
        "SciPy, Monte Carlo": compute_permutation_p_value,
    }


def compute_f1_with_numpy(y_true, y_pred):
    return 2 * (y_true @ y_pred) / (y_true.sum() + y_pred.sum())


def build_matrix_sum_calls(batch_count, batch_size, pass_labels=False):
    """Compare summing prebuilt batch matrices with one confusion_matrix call on all samples."""
    rng = random.Random(batch_count)
    columns = [rng.choices(range(1000), k=batch_count * batch_size) for _ in range(2)]
    matrices = []
    for start in range(0, batch_count * batch_size, batch_size):
        y_true, y_pred = (column[start : start + batch_size] for column in columns)
        labels = sorted({*y_true, *y_pred}) if pass_labels else None
        matrices.append(confmetrics.confusion_matrix(y_true, y_pred, labels=labels))
    return {
        "confmetrics": lambda: len(sum(matrices)),
        "single call": lambda: len(confmetrics.confusion_matrix(*columns)),
    }


def build_label_subset_sum_calls(batch_count=400, labels_per_batch=16, class_count=4000):
    """Sum prebuilt matrices whose labels are small subsets of the classes. There is no peer."""
    rng = random.Random(batch_count)
    label_subsets = [
        sorted(rng.sample(range(class_count), labels_per_batch)) for _ in range(batch_count)
    ]
    matrices = [
        confmetrics.confusion_matrix(labels, labels, labels=labels) for labels in label_subsets
    ]
    return {"confmetrics": lambda: len(sum(matrices))}


def build_batch_accumulation_calls(batch_count, batch_size, class_count):
    """Time both building and summing the batch matrices, each with labels=range(class_count)."""
    y_true, y_pred = generate_labels(batch_count * batch_size, class_count)
    batches = [
        (y_true[start : start + batch_size], y_pred[start : start + batch_size])
        for start in range(0, batch_count * batch_size, batch_size)
    ]

    def sum_batch_matrices(module):
        return sum(module.confusion_matrix(*batch, labels=range(class_count)) for batch in batches)

    return {
        "confmetrics": partial(sum_batch_matrices, confmetrics),
        "scikit-learn": partial(sum_batch_matrices, sklearn_metrics),
    }


def build_weight_iterator_calls(columns, weights):
    compute_f1 = partial(confmetrics.f1_score, *columns)
    return {
        "confmetrics": lambda: compute_f1(sample_weight=iter(weights)),
        "list of weights": partial(compute_f1, sample_weight=weights),
    }


def build_part_one_calls(columns):
    part_one = types.ModuleType("part_one")
    exec(Path(confmetrics.__file__).read_text().split("# ==== Part II:")[0], vars(part_one))
    return build_metric_calls("f1_score", columns) | {
        "confmetrics": partial(part_one.f1_score, *columns)
    }


def build_reference_calls(columns):
    def compute_reference_f1():
        return confmetrics.compute_f1(confmetrics.count_outcomes(*columns, pos_label=1))

    return build_metric_calls("f1_score", columns) | {"confmetrics": compute_reference_f1}


def run_python(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        check=True,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ).stdout


def write_csv(output_directory, **columns):
    path = Path(output_directory, "data.csv")
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def build_cli_calls(
    data_directory, sample_count, include_scores=False, program=(confmetrics.__file__,)
):
    y_true, y_pred = generate_labels(sample_count)
    score_columns = (
        {"y_score": generate_labels_and_scores(sample_count)[1]} if include_scores else {}
    )
    path = write_csv(data_directory, y_true=y_true, **score_columns, y_pred=y_pred)

    def run_and_parse_metrics(*command):
        output = run_python(*command, path, *["--score=y_score"] * include_scores)
        return [float(line.split()[-1]) for line in output.split("\n\n")[0].splitlines()]

    return {
        "confmetrics": partial(run_and_parse_metrics, *program),
        "scikit-learn": partial(run_and_parse_metrics, "-c", PANDAS_SCRIPT),
    }


def build_cli_option_calls(data_directory, options):
    """Compare the CLI with and without options. Both runs must report the same row count."""
    y_true, y_pred, y_baseline = generate_paired_predictions(MILLION)
    score_columns = (
        {"y_score": generate_labels_and_scores(MILLION)[1]} if "--threshold" in options else {}
    )
    path = write_csv(data_directory, y_true=y_true, y_pred=y_pred, old=y_baseline, **score_columns)

    def run_and_parse_row_count(*extra_arguments):
        output = run_python(
            confmetrics.__file__, path, *["--score=y_score"] * len(score_columns), *extra_arguments
        )
        return int(output.split("Rows: ")[1].split()[0])

    return {
        "confmetrics": partial(run_and_parse_row_count, *options.split()),
        "without the option": run_and_parse_row_count,
    }


# ---- Benchmarks: dicts from a title to a function that generates input and returns the calls ----


def build_counting_benchmarks():
    def generate_arrays(class_count=2, dtype=None):
        return convert_columns(
            partial(np.array, dtype=dtype), generate_labels(MILLION, class_count)
        )

    return {
        "F1, binary list, 100 samples": lambda: build_binary_f1_calls(generate_labels(100)),
        "F1, binary list, 10,000 samples": lambda: build_binary_f1_calls(generate_labels(10_000)),
        "F1, binary list": lambda: build_binary_f1_calls(generate_labels(MILLION)),
        "F1, binary list, skewed, 314,159 samples": lambda: build_binary_f1_calls(
            generate_labels(314_159, skewed=True)
        ),
        "F1, int list, 16 classes": lambda: build_macro_f1_calls(generate_labels(MILLION, 16)),
        "F1, int list, 7 skewed classes, 77,777 samples": lambda: build_macro_f1_calls(
            generate_labels(77_777, 7, True)
        ),
        "F1, int list, 100 classes": lambda: build_macro_f1_calls(generate_labels(MILLION, 100)),
        "F1, int list, 100 classes, without NumPy": lambda: remove_numpy_for_confmetrics(
            build_macro_f1_calls(generate_labels(MILLION, 100))
        ),
        "F1, int list, 700 classes": lambda: build_macro_f1_calls(generate_labels(MILLION, 700)),
        "F1, int list, 700 classes, without NumPy": lambda: remove_numpy_for_confmetrics(
            build_macro_f1_calls(generate_labels(MILLION, 700))
        ),
        "F1, int list, 1,000 classes, 50,000 samples": lambda: build_macro_f1_calls(
            generate_labels(50_000, 1000)
        ),
        "F1, int list, 1,000 classes": lambda: build_macro_f1_calls(generate_labels(MILLION, 1000)),
        "F1, string list, 10 classes": lambda: build_macro_f1_calls(
            convert_columns(convert_to_strings, generate_labels(MILLION, 10))
        ),
        "F1, string list, 5 classes, 250 samples": lambda: build_macro_f1_calls(
            convert_columns(convert_to_strings, generate_labels(250, 5))
        ),
        "F1, binary int64 array": lambda: build_binary_f1_calls(generate_arrays()),
        "F1, binary Series": lambda: build_binary_f1_calls(
            convert_columns(pd.Series, generate_labels(MILLION))
        ),
        "F1, binary int64[pyarrow] Series": lambda: build_binary_f1_calls(
            convert_columns(partial(pd.Series, dtype="int64[pyarrow]"), generate_labels(MILLION))
        ),
        "F1, binary Hugging Face columns, 100,000 samples": lambda: build_dataset_column_calls(
            100_000
        ),
        "F1, bool array": lambda: build_binary_f1_calls(generate_arrays(dtype=bool)),
        "F1, binary float64 array": lambda: build_metric_calls(
            "f1_score", generate_arrays(dtype=float)
        ),
        "F1, column vectors, 50,000 samples": lambda: build_metric_calls(
            "f1_score", convert_columns(np.vstack, generate_labels(50_000))
        ),
        "F1, int64 array, 7 classes": lambda: build_macro_f1_calls(generate_arrays(7)),
        "F1, int8 array, 60 classes": lambda: build_macro_f1_calls(generate_arrays(60, np.int8)),
        "F1, Series, 23 classes": lambda: build_macro_f1_calls(
            convert_columns(pd.Series, generate_labels(MILLION, 23))
        ),
        "F1, int64 array, 700 classes": lambda: build_macro_f1_calls(generate_arrays(700)),
        "F1, binary list, Part I alone": lambda: build_part_one_calls(generate_labels(MILLION)),
        "F1, binary list, the reference": lambda: build_reference_calls(generate_labels(MILLION)),
        "F1, binary list, float weights": lambda: build_weighted_f1_calls(
            generate_labels(MILLION), generate_floats(MILLION)
        ),
        "F1, binary arrays, float weights": lambda: build_weighted_f1_calls(
            generate_arrays(), np.array(generate_floats(MILLION))
        ),
        "F1, arrays, 1,000 classes, float weights": lambda: build_weighted_macro_f1_calls(
            generate_arrays(1000)
        ),
        "F1, arrays, 1,000 classes, float weights, one of 1e-300": lambda: (
            build_weighted_macro_f1_calls(generate_arrays(1000), first_weight=1e-300)
        ),
        "F1, binary list, an iterator of weights": lambda: build_weight_iterator_calls(
            generate_labels(MILLION), generate_floats(MILLION)
        ),
        "sum of 400 batches, each with 16 of 4,000 labels": build_label_subset_sum_calls,
        "sum of 500 batches of 32 samples, labels=range(1000)": lambda: (
            build_batch_accumulation_calls(500, 32, 1000)
        ),
        "sum of 10,000 batches of 100 samples, 1,000 classes": lambda: build_matrix_sum_calls(
            10_000, 100
        ),
        "sum of 1,000 batches, each with its own labels=": lambda: build_matrix_sum_calls(
            1000, 256, pass_labels=True
        ),
    }


def build_function_benchmarks():
    def build_benchmark(function_name, class_count=2, **options):
        title = ", ".join([function_name, *(f"{key}={value}" for key, value in options.items())])
        return title, lambda: build_metric_calls(
            function_name, generate_labels(MILLION, class_count), **options
        )

    benchmarks = [
        build_benchmark("confusion_matrix"),
        build_benchmark("confusion_matrix", 10, normalize="true"),
        build_benchmark("multilabel_confusion_matrix", 10),
        build_benchmark("accuracy_score"),
        build_benchmark("accuracy_score", normalize=False),
        build_benchmark("hamming_loss"),
        build_benchmark("precision_score"),
        build_benchmark("recall_score"),
        build_benchmark("fbeta_score", beta=2),
        build_benchmark("jaccard_score"),
        build_benchmark("precision_recall_fscore_support", 10),
        build_benchmark("balanced_accuracy_score"),
        build_benchmark("cohen_kappa_score"),
        build_benchmark("cohen_kappa_score", 5, weights="linear"),
        build_benchmark("cohen_kappa_score", 5, weights="quadratic"),
        build_benchmark("matthews_corrcoef"),
    ]
    return dict(benchmarks) | {
        "specificity_score": lambda: build_equivalent_metric_calls(
            "specificity_score",
            generate_labels(MILLION),
            partial(sklearn_metrics.recall_score, pos_label=0),
        ),
        "informedness_score": lambda: build_equivalent_metric_calls(
            "informedness_score", generate_labels(MILLION), compute_youden_index
        ),
        "markedness_score": lambda: build_equivalent_metric_calls(
            "markedness_score",
            generate_labels(MILLION),
            lambda y_true, y_pred: compute_youden_index(y_pred, y_true),
        ),
        "classification_report, 10 classes": lambda: build_report_calls(
            generate_labels(MILLION, 10)
        ),
        "classification_report, output_dict=True": lambda: map_results(
            lambda result: result["macro avg"]["f1-score"],
            build_metric_calls(
                "classification_report", generate_labels(MILLION, 10), output_dict=True
            ),
        ),
        "classification_summary, 10 classes": lambda: build_summary_calls(
            generate_labels(MILLION, 10)
        ),
        "confidence_interval": lambda: build_confidence_interval_calls(generate_labels(MILLION)),
        "paired_test of accuracy": lambda: build_mcnemar_test_calls(
            generate_paired_predictions(MILLION)
        ),
        "paired_test of F1, 2,000 samples, peer's statistic in NumPy": lambda: (
            build_permutation_test_calls(generate_paired_predictions(2000), compute_f1_with_numpy)
        ),
        "paired_test of F1, 2,000 samples, peer's statistic from scikit-learn": lambda: (
            build_permutation_test_calls(
                generate_paired_predictions(2000), sklearn_metrics.f1_score
            )
        ),
    }


def build_multilabel_benchmarks():
    def build_f1_calls(convert, average="macro", **options):
        indicator_matrices = convert_columns(convert, generate_indicator_matrices(50_000, 28))
        return build_metric_calls(
            "f1_score", indicator_matrices, average=average, zero_division=0, **options
        )

    return {
        "multi-label F1, 50,000 x 28, arrays": lambda: build_f1_calls(np.asarray),
        "multi-label F1, 50,000 x 28, lists": lambda: build_f1_calls(np.ndarray.tolist),
        "multi-label F1, 50,000 x 28, DataFrames": lambda: build_f1_calls(pd.DataFrame),
        "multi-label F1, 50,000 x 28, sets": lambda: build_label_set_calls(
            generate_indicator_matrices(50_000, 28)
        ),
        "multi-label F1, 50,000 x 28, average=samples": lambda: build_f1_calls(
            np.asarray, "samples"
        ),
        "multi-label F1, 50,000 x 28, weights": lambda: build_f1_calls(
            np.asarray, sample_weight=generate_floats(50_000)
        ),
        "multi-label F1, 3,001 x 700, arrays": lambda: build_metric_calls(
            "f1_score", generate_indicator_matrices(3001, 700), average="micro"
        ),
    }


def build_ranking_benchmarks():
    def build_curve_calls(function_name, sample_count, convert=list):
        columns = convert_columns(convert, generate_labels_and_scores(sample_count))
        return map_results(lambda curve: curve[1][999], build_metric_calls(function_name, columns))

    benchmarks = {}
    for name, sample_count in product(("roc_auc", "average_precision"), (10_000, 100_000, MILLION)):
        benchmarks[f"{name}_score, {sample_count:,} samples"] = partial(
            build_ranking_calls, name, sample_count
        )
        benchmarks[f"{name}_score, arrays, {sample_count:,} samples"] = partial(
            build_ranking_calls, name, sample_count, np.array
        )
    for name, sample_count in product(("roc_curve", "precision_recall_curve"), (10_000, 200_000)):
        benchmarks[f"{name}, {sample_count:,} samples"] = partial(
            build_curve_calls, name, sample_count
        )
    return benchmarks | {
        "roc_curve": lambda: build_curve_calls("roc_curve", MILLION),
        "roc_curve, arrays": lambda: build_curve_calls("roc_curve", MILLION, np.array),
        "roc_curve, without NumPy": lambda: remove_numpy_for_confmetrics(
            build_curve_calls("roc_curve", MILLION)
        ),
        "roc_auc_score, without NumPy": lambda: remove_numpy_for_confmetrics(
            build_ranking_calls("roc_auc", MILLION)
        ),
        "average_precision_score, without NumPy": lambda: remove_numpy_for_confmetrics(
            build_ranking_calls("average_precision", MILLION)
        ),
        "roc_auc_score, float weights, 200,000 samples": lambda: build_metric_calls(
            "roc_auc_score",
            generate_labels_and_scores(200_000),
            sample_weight=generate_floats(200_000),
        ),
        "roc_auc_score, tied scores, 77,777 samples": lambda: build_metric_calls(
            "roc_auc_score",
            [
                [round(value, 2) for value in column]
                for column in generate_labels_and_scores(77_777)
            ],
        ),
        "roc_auc_score, 50,000 x 10 score matrix": lambda: build_metric_calls(
            "roc_auc_score", generate_labels_and_probabilities(50_000, 10), multi_class="ovr"
        ),
        "average_precision_score, 50,000 x 10 score matrix": lambda: build_metric_calls(
            "average_precision_score", generate_labels_and_probabilities(50_000, 10)
        ),
        "auc, 100,000 points": lambda: build_metric_calls(
            "auc", (sorted(generate_floats(100_000)), generate_floats(100_000))
        ),
        "threshold_counts": lambda: build_threshold_counts_calls(
            generate_labels_and_scores(MILLION)
        ),
    }


def build_cli_benchmarks(data_directory):
    options = (
        "--intervals",
        "--baseline old",
        "--threshold .5",
        "--labels 1",
        "--missing-is-wrong",
        "--where old!=7",  # The column contains only 0 and 1, so the filter keeps every row.
    )
    return {
        "CLI, 1,000 rows": lambda: build_cli_calls(data_directory, 1000),
        "CLI from cached bytecode, 1,000 rows": lambda: build_cli_calls(
            data_directory, 1000, program=("-m", "confmetrics")
        ),
        "CLI": lambda: build_cli_calls(data_directory, MILLION),
        "CLI with --score": lambda: build_cli_calls(data_directory, MILLION, include_scores=True),
        **{
            f"CLI with {option}": partial(build_cli_option_calls, data_directory, option)
            for option in options
        },
    }


# ---- Timing ----


def measure_min_durations(calls):
    """Return each call's minimum duration in seconds.

    The repetitions are interleaved, so that transient system load does not bias one call.
    """
    timers = {name: timeit.Timer(call, gc.enable) for name, call in calls.items()}
    min_durations = {name: timer.timeit(1) for name, timer in timers.items()}
    names_to_repeat = [name for name in calls if min_durations[name] < 10]  # seconds
    for _, name in product(range(5), names_to_repeat):
        loop_count = math.ceil(0.05 / min_durations[name])
        min_durations[name] = min(min_durations[name], timers[name].timeit(loop_count) / loop_count)
    return min_durations


def format_three_significant_digits(value):
    return f"{float(f'{value:.3g}'):g}"


def run_benchmark(title, calls):
    confmetrics_result = np.asarray(calls["confmetrics"](), dtype=float)
    for name in calls.keys() - {COUNTER_BASELINE}:
        peer_result = np.asarray(calls[name](), dtype=float)
        sampling_error = 0.04 if "Monte Carlo" in name else 0
        if not np.allclose(peer_result, confmetrics_result, rtol=1e-6, atol=sampling_error):
            sys.exit(
                f"{title}: {name} returned {peer_result}, "
                f"but confmetrics returned {confmetrics_result}"
            )
    durations = measure_min_durations(calls)
    confmetrics_duration = durations.pop("confmetrics")
    ratios = {
        name: f"{format_three_significant_digits(duration / confmetrics_duration)}x"
        for name, duration in durations.items()
    }
    other_peers = sorted(durations.keys() - {"scikit-learn"}, key=durations.get)
    print(
        f"| {title} | {format_three_significant_digits(confmetrics_duration * 1000)} | "
        f"{ratios.get('scikit-learn', '')} | "
        f"{', '.join(f'{name} {ratios[name]}' for name in other_peers)} |",
        flush=True,
    )


def report_resource_usage(data_directory):
    def measure_import_time(module_name):
        return min(
            int(run_python("-X", "importtime", "-c", f"import {module_name}").split("|")[-2])
            for _ in range(20)
        )

    print(
        f"Import: {measure_import_time('confmetrics') / measure_import_time('fractions'):.2f}x "
        "fractions"
    )
    small_columns = generate_labels(MILLION)
    large_columns = convert_columns(lambda column: column * 10, small_columns)
    durations = measure_min_durations(
        {
            1: partial(confmetrics.f1_score, *small_columns),
            10: partial(confmetrics.f1_score, *large_columns),
        }
    )
    print(f"Ten million samples: {durations[10] / durations[1]:.1f}x the time of one million")
    tracemalloc.start()
    confmetrics.confusion_matrix(
        *((f"class {label}" for label in column) for column in small_columns),
        sample_weight=(1 / i for i in range(1, MILLION + 1)),
    )
    print(f"Weighted string generators: {tracemalloc.get_traced_memory()[1] / 2**20:.1f} MiB")
    tracemalloc.stop()
    # An intermediate process starts the CLI, which would otherwise inherit this process's peak RSS.
    output = run_python(
        "-c",
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
        "; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)",
        sys.executable,
        confmetrics.__file__,
        write_csv(data_directory, y_true=large_columns[0], y_pred=large_columns[1]),
    )
    rss_units_per_mib = 2**20 if sys.platform == "darwin" else 2**10
    print(f"CLI on ten million rows: {int(output.split()[-1]) / rss_units_per_mib:.1f} MiB")


def main(pattern=""):
    peers = ("scikit-learn", "pycm", "rapidstats", "fast-stats", "scipy")
    print(
        f"Python {platform.python_version()},",
        ", ".join(f"{peer} {version(peer)}" for peer in peers),
    )
    print("\n| Input (a million samples unless stated) | ms | vs scikit-learn | vs other peers |")
    print("|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as data_directory:
        benchmarks = (
            build_counting_benchmarks()
            | build_function_benchmarks()
            | build_multilabel_benchmarks()
            | build_ranking_benchmarks()
        )
        for title, build_calls in (benchmarks | build_cli_benchmarks(data_directory)).items():
            if re.search(pattern, title):
                run_benchmark(title, build_calls())
        if re.search(pattern, "resources"):
            report_resource_usage(data_directory)


if __name__ == "__main__":
    main(*sys.argv[1:])
