"""confmetrics 4.0.0: exact classification metrics in one file, with no dependencies.

Count the outcomes of a binary classifier, and then compute each metric from the counts:

    >>> y_true, y_pred = [1, 1, 1, 0, 0], [1, 1, 0, 0, 0]
    >>> counts = count_outcomes(y_true, y_pred, pos_label=1)
    >>> counts
    Counts(tp=2, fp=0, tn=2, fn=1)
    >>> compute_accuracy(counts), compute_precision(counts), compute_recall(counts)
    (Fraction(4, 5), Fraction(1, 1), Fraction(2, 3))

Each result is an exact Fraction. Compare it with another Fraction, because the float 0.8 is
slightly greater than 4/5. To format it, convert it with float():

    >>> from fractions import Fraction
    >>> f1 = compute_f1(counts)
    >>> f1 >= Fraction("0.8"), f1 >= 0.8
    (True, False)
    >>> f"{float(f1):.4f}"
    '0.8000'

For more classes, sample weights or arrays, see f1_score in the full module.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Union

__version__ = "4.0.0"
__all__ = ["Counts", "UndefinedMetricError", "count_outcomes"]
__all__ += ["compute_accuracy", "compute_f1", "compute_precision", "compute_recall"]

# Public signatures use Union, because Python 3.9 cannot evaluate X | Y.
_BinaryLabel = Union[int, str]
_Number = Union[int, Fraction]  # a count, which is fractional if the samples are weighted
_Real = Union[float, Fraction, Decimal]
_ExternalObject = Any  # a caller's value, possibly of a library that this module does not import


# ---- Counting ----


def count_outcomes(
    y_true: Sequence[_BinaryLabel], y_pred: Sequence[_BinaryLabel], *, pos_label: _BinaryLabel
) -> Counts:
    """Count the true positives, false positives, true negatives and false negatives.

    Args:
        y_true: The true label of each sample, in a sequence such as a list or a tuple.
        y_pred: The predicted label of each sample, in the same order.
        pos_label: The label of the positive class.

    Raises:
        TypeError: y_true or y_pred is a str, bytes or not a sequence; or the labels and pos_label
            are neither all int (or bool) nor all str.
        ValueError: The lengths differ, or more than one label differs from pos_label.

    >>> count_outcomes(["spam", "spam", "ham"], ["spam", "ham", "ham"], pos_label="spam")
    Counts(tp=1, fp=0, tn=1, fn=1)
    """
    _validate_binary_input(y_true, y_pred, pos_label)
    tp = fp = tn = fn = 0
    for true, predicted in zip(y_true, y_pred):
        if true == pos_label and predicted == pos_label:
            tp += 1
        elif true != pos_label and predicted == pos_label:
            fp += 1
        elif true != pos_label and predicted != pos_label:
            tn += 1
        else:
            fn += 1
    return Counts(tp=tp, fp=fp, tn=tn, fn=fn)


def _validate_binary_input(
    y_true: Sequence[_BinaryLabel], y_pred: Sequence[_BinaryLabel], pos_label: _BinaryLabel
) -> None:
    if not isinstance(pos_label, (int, str)):
        raise TypeError(f"pos_label must be an int or a str, got {pos_label!r:.60}")
    label_type = str if isinstance(pos_label, str) else int
    _validate_label_sequence(y_true, "y_true", label_type)
    _validate_label_sequence(y_pred, "y_pred", label_type)
    if len(y_true) != len(y_pred):
        raise ValueError(
            f"y_true and y_pred must have the same length, got {len(y_true)} and {len(y_pred)}"
        )
    # A second negative label means a third class, or a misspelled label or pos_label.
    negative_labels = {*y_true, *y_pred} - {pos_label}
    if len(negative_labels) > 1:
        raise ValueError(
            f"y_true and y_pred must have at most one label other than pos_label={pos_label!r}, "
            f"got {len(negative_labels)}, including {sorted(negative_labels)[:5]}"
        )


def _validate_label_sequence(labels: object, name: str, label_type: type) -> None:
    if isinstance(labels, (str, bytes)) or not isinstance(labels, Sequence):
        raise TypeError(
            f"{name} must be a list, a tuple or a similar sequence, got {type(labels).__name__}. "
            "If it is an array, convert it with tolist()"
        )
    for index, label in enumerate(labels):
        if not isinstance(label, label_type):
            raise TypeError(
                f"{name}[{index}] must be a built-in {label_type.__name__} like pos_label, "
                f"got {label!r:.60} of {type(label)}"
            )


# ---- The four formulas ----


def compute_accuracy(counts: Counts) -> Fraction:
    """Return (TP + TN) / (TP + FP + TN + FN), the proportion of correct predictions."""
    total = counts.tp + counts.fp + counts.tn + counts.fn
    return _divide_exactly(counts.tp + counts.tn, total, "accuracy", "there are no samples")


def compute_precision(counts: Counts) -> Fraction:
    """Return TP / (TP + FP), the proportion of predicted positives that are correct."""
    denominator = counts.tp + counts.fp
    return _divide_exactly(counts.tp, denominator, "precision", "there are no predicted positives")


def compute_recall(counts: Counts) -> Fraction:
    """Return TP / (TP + FN), the proportion of actual positives that are predicted positive."""
    denominator = counts.tp + counts.fn
    return _divide_exactly(counts.tp, denominator, "recall", "there are no actual positives")


def compute_f1(counts: Counts) -> Fraction:
    """Return 2TP / (2TP + FP + FN), the harmonic mean of precision and recall.

    If only one of precision and recall is undefined, F1 is 0.
    """
    denominator = 2 * counts.tp + counts.fp + counts.fn
    return _divide_exactly(2 * counts.tp, denominator, "f1", "there are no positives")


class UndefinedMetricError(ZeroDivisionError):
    """Raised when the formula of a metric is 0/0."""


def _divide_exactly(numerator: _Number, denominator: _Number, metric: str, reason: str) -> Fraction:
    if denominator == 0:
        raise UndefinedMetricError(f"{metric} is undefined (0/0) because {reason}")
    return Fraction(numerator, denominator)


# ---- Counts ----

_MAX_DIGITS = 2000


class Counts:
    """The TP, FP, TN and FN of a binary classifier. Counts are immutable, and + adds them.

    The arguments are keyword-only and the object is not iterable, because textbooks disagree on
    the order of the four counts.

    Args:
        tp, fp, tn, fn: Finite numbers >= 0, each stored exactly as an int or a Fraction. A number
            may be an int, float, Fraction or Decimal, or a NumPy or PyTorch scalar. For a Decimal,
            both the number of digits and the magnitude of the exponent are limited to about 2,000.

    >>> Counts(tp=4, fp=1, tn=3, fn=2) + Counts(tp=1, fp=0, tn=0, fn=0.5)
    Counts(tp=5, fp=1, tn=3, fn=Fraction(5, 2))
    """

    tp: _Number
    fp: _Number
    tn: _Number
    fn: _Number

    def __init__(self, *, tp: _Real, fp: _Real, tn: _Real, fn: _Real) -> None:
        # object.__setattr__ bypasses the method below, which rejects every assignment.
        object.__setattr__(self, "tp", _validate_count(tp, "tp"))
        object.__setattr__(self, "fp", _validate_count(fp, "fp"))
        object.__setattr__(self, "tn", _validate_count(tn, "tn"))
        object.__setattr__(self, "fn", _validate_count(fn, "fn"))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Counts is immutable, cannot assign to {name!r}")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"Counts is immutable, cannot delete {name!r}")

    @property
    def positives(self) -> _Number:
        """The number of actual positives, TP + FN."""
        return self.tp + self.fn

    @property
    def negatives(self) -> _Number:
        """The number of actual negatives, TN + FP."""
        return self.tn + self.fp

    def __add__(self, other: Union[Counts, int]) -> Counts:
        if not isinstance(other, Counts):
            return self if _is_start_of_sum(other) else NotImplemented
        return Counts(
            tp=self.tp + other.tp,
            fp=self.fp + other.fp,
            tn=self.tn + other.tn,
            fn=self.fn + other.fn,
        )

    __radd__ = __add__

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Counts) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.tp, self.fp, self.tn, self.fn))

    def __repr__(self) -> str:
        return f"Counts(tp={self.tp!r}, fp={self.fp!r}, tn={self.tn!r}, fn={self.fn!r})"


def _is_start_of_sum(value: object) -> bool:
    """Return True for 0. sum() starts from 0 and sum([]) is 0, so either operand of + may be 0."""
    return isinstance(value, int) and value == 0


def _validate_count(value: _ExternalObject, name: str) -> _Number:
    """Return a finite number >= 0 as an int if it is an integer, and otherwise as a Fraction."""
    if type(value) is int and value >= 0:
        return value
    # tolist() converts a NumPy or PyTorch scalar to a built-in number.
    number = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(number, Decimal):
        _validate_decimal_size(number, name)
    try:
        numerator, denominator = number.as_integer_ratio()
    except (AttributeError, OverflowError, ValueError):  # not a number, an infinity, or NaN
        raise ValueError(f"{name} must be a finite number, got {value!r:.60}") from None
    if numerator < 0:
        raise ValueError(f"{name} must be >= 0, got {value!r:.60}")
    # A Fraction may contain NumPy integers, which overflow. int() replaces them.
    return int(numerator) if denominator == 1 else Fraction(int(numerator), int(denominator))


def _validate_decimal_size(number: Decimal, name: str) -> None:
    """Reject a Decimal such as 1e999999999, whose conversion to int would exhaust memory."""
    if abs(number.adjusted()) > _MAX_DIGITS or len(str(number)) > _MAX_DIGITS:
        raise ValueError(f"{name} must have at most {_MAX_DIGITS} digits, got {number!r:.60}")


# ==== Part I: the scikit-learn-style API for the four metrics ====

# Part I adds any number of classes, averages, sample weights and zero_division to the reference.
#
#   metrics   accuracy_score, precision_score, recall_score, f1_score
#   counts    confusion_counts, confusion_matrix
#   types     Score, ConfusionMatrix
#
# The docstring of f1_score documents the parameters that the metrics share. A call of f1_score
# takes the steps below. Precision and recall differ only in the formula. Accuracy has no classes
# to average over, so it counts the samples and divides once.
#
#   step                              result
#   _build_average_terms
#     _build_contingency_table        a _ContingencyTable, from samples or from existing counts
#       _read_single_label_samples    _PairWeights: the weight of each (true, predicted) pair
#       _compute_class_totals         _ClassTotals: the TP, FP and FN of every class
#     _ContingencyTable.build_terms   an _AverageTerm for each selected class
#   _evaluate_terms
#     _apply_formula                  a Score for each term, from compute_f1 or from zero_division
#     _average_values                 the weighted mean of those Scores
#
# The sections form five groups:
#
#   group                       first section
#   the steps above             "Counting all classes in one pass"
#   input validation            "Validating labels and numbers"
#   result types                "Score"
#   matrix addition             "The state of a matrix"
#   formatting and type hints   "Text and HTML"

import math
import re
import reprlib
import struct
import sys
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping, Set, Sized
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_EVEN, Context
from enum import Enum
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import chain, zip_longest
from types import MappingProxyType
from typing import Literal, NamedTuple, Optional, Protocol, TypeVar, cast, overload

__all__ += ["accuracy_score", "f1_score", "precision_score", "recall_score"]
__all__ += ["ConfusionMatrix", "Score", "confusion_counts", "confusion_matrix"]

# ---- Counting all classes in one pass ----

_Label = Any  # an int, a str, bytes, or another hashable value
_PairWeights = dict[tuple[_Label, _Label], _Number]  # the total weight of each (true, predicted)


class _ClassTotals(NamedTuple):
    """The TP, FP and FN of each class, and the weights of the correct samples and all samples."""

    tp: Mapping[_Label, _Number]
    fp: Mapping[_Label, _Number]
    fn: Mapping[_Label, _Number]
    correct: _Number
    total: _Number

    def get_counts(self, label: _Label) -> Counts:
        """Return the one-vs-rest counts of a class."""
        tp = self.tp.get(label, 0)
        fp = self.fp.get(label, 0)
        fn = self.fn.get(label, 0)
        return Counts(tp=tp, fp=fp, tn=self.total - tp - fp - fn, fn=fn)

    def get_labels(self) -> set[_Label]:
        """Return the labels that occur in the samples."""
        return {*self.tp, *self.fp, *self.fn}


def _compute_class_totals(pair_weights: _PairWeights) -> _ClassTotals:
    """Generalize the loop of count_outcomes to weighted samples and any number of classes."""
    tp: dict[_Label, _Number] = defaultdict(int)
    fp: dict[_Label, _Number] = defaultdict(int)
    fn: dict[_Label, _Number] = defaultdict(int)
    for (true, predicted), weight in pair_weights.items():
        if true == predicted:
            tp[true] += weight
        else:
            fp[predicted] += weight
            fn[true] += weight
    correct = sum(tp.values())
    incorrect = sum(fn.values())
    return _ClassTotals(tp, fp, fn, correct, total=correct + incorrect)


def _compute_overall_accuracy(totals: _ClassTotals) -> Fraction:
    """Generalize compute_accuracy to any number of classes.

    One-vs-rest counts cannot be used, because they count a confusion of two other classes as a TN.
    """
    return _divide_exactly(totals.correct, totals.total, "accuracy", "there are no samples")


# ---- Type aliases for arguments and results ----

_Classes = tuple[_Label, ...]
_Values = Iterable[object]  # a caller's labels or weights, before validation
_OptionalValues = Optional[_Values]
_LabelsOrCounts = Union[_Values, "ConfusionMatrix", Counts]
_Average = Literal["binary", "micro", "macro", "weighted", "samples"]
_MetricResult = Union["Score", float, list[Union["Score", float]]]  # The float is always NaN.

# A metric returns a float only if zero_division is NaN. This type variable expresses that for type
# checkers, and has no effect at run time:
#
#     f1_score(y_true, y_pred)                              Score
#     f1_score(y_true, y_pred, zero_division=float("nan"))  Score | float
_FloatIfNaN = TypeVar("_FloatIfNaN", bound=float)
_ZeroDivision = Union[Literal["raise", "warn", 0, 1], _FloatIfNaN]


def _cast_to_per_class_metric(function: Callable[..., _MetricResult]) -> _PerClassMetric:
    """Return the function unchanged, typed with the overloads of _PerClassMetric.

    The overloads use _FloatIfNaN, and declare that only average=None returns a list.
    """
    return cast("_PerClassMetric", function)


# ---- The four metrics ----


def accuracy_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    normalize: bool = True,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> Union[Score, _FloatIfNaN]:
    """Return the proportion of samples that are predicted correctly.

    A multi-label sample is correct if all of its labels are. See f1_score for the shared
    parameters.

    Args:
        normalize: If False, return the number of correct samples, or their total weight.

    >>> accuracy_score(["a", "b", "c"], ["a", "b", "b"])
    Score(2, 3)
    """
    _validate_zero_division(zero_division)
    _validate_choice("normalize", normalize, [True, False])
    totals = _build_contingency_table(y_true, y_pred, sample_weight).totals
    if not normalize:
        return Score(totals.correct)
    return _apply_formula(_compute_overall_accuracy, totals, zero_division)


@_cast_to_per_class_metric
def precision_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> _MetricResult:
    """Return TP / (TP + FP), the proportion of predicted positives that are correct.

    See f1_score for the parameters.

    >>> precision_score([1, 0, 0], [1, 1, 0])
    Score(1, 2)
    """
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(compute_precision, terms, average, zero_division)


@_cast_to_per_class_metric
def recall_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> _MetricResult:
    """Return TP / (TP + FN), the proportion of actual positives that are predicted positive.

    See f1_score for the parameters.

    >>> recall_score(["spam", "spam", "ham"], ["spam", "ham", "ham"], pos_label="spam")
    Score(1, 2)
    """
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(compute_recall, terms, average, zero_division)


@_cast_to_per_class_metric
def f1_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> _MetricResult:
    """Return 2TP / (2TP + FP + FN), the harmonic mean of precision and recall.

    If only one of precision and recall is undefined, F1 is 0. The other functions share the
    parameters below, and document any difference.

    Args:
        y_true: The true labels, in any ordered iterable. An iterator is read once.
            All labels must have one type: integers (True, 1.0 and an IntEnum of 1 are all the
            label 1), str, bytes, or one other hashable type that is not a container. Every str is
            a class, including "" and "NA". Non-integer numbers are rejected, and so are missing
            values: None, NaN, NaT, pandas.NA and masked entries. A datetime.date is a valid label.
            A datetime, time or timedelta is not, nor is a date or time dtype of NumPy or pandas.
            If y_pred is optional, y_true may instead be a ConfusionMatrix, so that several
            metrics share one pass over the samples. It may also be a Counts, which has no labels:
            then omit labels, pos_label and average.
            With Part II of the module, y_true and y_pred may also be 2-D with one column, or
            multi-label as described in multilabel_confusion_matrix.
        y_pred: The predicted labels, paired with y_true by position. The lengths must be equal.
        labels: The classes to score, in order. Errors that involve other classes still count.
            With average="binary", labels must include the positive class.
        pos_label: The positive class. The default is 1 if the labels are a subset of {0, 1} or
            {-1, 1}; other labels have no default. Unless average is "binary", pos_label must be
            omitted or be 1, which is scikit-learn's default.
        average: How to combine the classes.
            "binary"     the value of the positive class; requires at most two classes
            "micro"      the value of the counts summed over the classes
            "macro"      the mean of the per-class values
            "weighted"   their mean weighted by support (TP + FN); excludes classes of support 0
            "samples"    the mean of the per-sample values; requires multi-label input
            None         a list of the per-class values, in the order of labels, which defaults
                         to confusion_matrix(y_true, y_pred).labels
        sample_weight: A finite number >= 0 for each sample. A float counts at its exact binary
            value, and sums are exact. A sample of weight 0 is treated as absent.
        zero_division: The result of 0/0.
            "raise"        raises UndefinedMetricError; a text report shows "undefined" instead
            0 or 1         returns that value
            "warn"         returns 0 and issues a UserWarning
            float("nan")   returns NaN, and excludes the class from averages

    Returns:
        A Score, or a list of them if average is None. Every metric returns a Score unless its
        docstring specifies a float.

    Raises:
        UndefinedMetricError: The value is 0/0, and zero_division is "raise".
        TypeError, ValueError: An argument is invalid.

    >>> f1_score([0, 1, 2, 2], [0, 2, 2, 2], average=None)
    [Score(1, 1), Score(0, 1), Score(4, 5)]
    """
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(compute_f1, terms, average, zero_division)


def confusion_counts(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
) -> Counts:
    """Return the TP, FP, TN and FN of the positive class, with all other classes as negative.

    See f1_score for the parameters.

    >>> confusion_counts(["a", "b", "c"], ["a", "a", "b"], pos_label="a")
    Counts(tp=1, fp=1, tn=1, fn=0)
    """
    needs_labels = pos_label is not None
    table = _build_contingency_table(y_true, y_pred, sample_weight, needs_labels=needs_labels)
    return table.get_positive_counts(pos_label)


# ---- From the arguments of a metric to a contingency table ----


def _build_average_terms(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues,
    labels: _OptionalValues,
    pos_label: _Label,
    average: _Average | None,
    sample_weight: _OptionalValues,
    zero_division: _ZeroDivision[float],
) -> list[_AverageTerm]:
    """Validate the keywords of a per-class metric, count the samples, and select the classes."""
    _validate_zero_division(zero_division)
    _validate_choice("average", average, ["binary", "micro", "macro", "weighted", "samples", None])
    # Wrappers often forward scikit-learn's default of 1, so it is allowed with any average.
    if average != "binary" and pos_label not in (None, 1):
        raise ValueError(
            f"pos_label={_format_value(pos_label)} requires average='binary', got "
            f"average={average!r}. Use labels= to select classes"
        )
    needs_labels = average != "binary" or pos_label is not None or labels is not None
    table = _build_contingency_table(y_true, y_pred, sample_weight, needs_labels=needs_labels)
    return table.build_terms(average, labels, pos_label)


def _build_contingency_table(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues,
    sample_weight: _OptionalValues,
    *,
    needs_labels: bool = False,
) -> _ContingencyTable:
    """Return the contingency table of samples, of a ConfusionMatrix or of Counts.

    Counts have no labels, so they are rejected if needs_labels is True.
    """
    if not isinstance(y_true, (ConfusionMatrix, Counts)):
        if y_pred is None:
            raise TypeError("y_pred is required unless y_true is a ConfusionMatrix or Counts")
        # This is _read_single_label_samples, unless Part II has rebound the name.
        return _read_samples(y_true, y_pred, sample_weight)
    if y_pred is not None or sample_weight is not None:
        raise TypeError(
            f"y_pred and sample_weight must be omitted if y_true is a {type(y_true).__name__}"
        )
    if isinstance(y_true, ConfusionMatrix):
        return y_true._table
    if needs_labels:
        raise ValueError(
            "y_true is a Counts, which has no labels, but this call requires them. Pass samples or "
            "a ConfusionMatrix, or omit any labels=, pos_label= and average="
        )
    # Treat Counts as a matrix in which 0 is the negative class and 1 is the positive class.
    rows = [[y_true.tn, y_true.fp], [y_true.fn, y_true.tp]]
    return ConfusionMatrix(rows, labels=[0, 1])._table


# ---- The contingency table and the selection of classes ----


class _ContingencyTable:
    """The counted samples, and their classes in order.

    By default, the classes are the sorted labels of the samples. A class is declared if the caller
    has listed it in the labels argument of a matrix. Declared classes come first, in the caller's
    order, even if no sample has them.

        labels of the samples   declared_classes   classes    get_padded_classes()
        cat, dog                none               cat, dog   cat, dog
        cat                     dog, cat           dog, cat   dog, cat
        1                       none               1          0, 1
    """

    def __init__(self, pair_weights: _PairWeights, declared_classes: _Classes = ()) -> None:
        self.pair_weights = pair_weights
        self.totals = _compute_class_totals(pair_weights)
        self.declared_classes = declared_classes
        undeclared_classes = self.totals.get_labels().difference(declared_classes)
        self.classes = (*declared_classes, *_sort_labels(undeclared_classes))

    def get_padded_classes(self) -> _Classes:
        """Return the classes of a matrix and of average=None. Averages exclude the padding."""
        return self.classes if self.declared_classes else _pad_binary_classes(self.classes)

    def select_classes(self, labels: _OptionalValues) -> _Classes:
        """Return the validated labels argument of a metric, or all classes if it is None."""
        return self.classes if labels is None else _validate_classes(labels, self.classes)

    def build_terms(
        self, average: _Average | None, labels: _OptionalValues, pos_label: _Label = None
    ) -> list[_AverageTerm]:
        """Return the terms of the average that the keywords of a metric specify."""
        if average == "samples":
            raise ValueError("average='samples' requires multi-label input. Use 'micro' or 'macro'")
        selected_classes: _Classes
        if average == "binary":
            _validate_binary_table(self)
            selected_classes = (_resolve_pos_label(self.classes, pos_label, labels),)
        elif average is None and labels is None:
            selected_classes = self.get_padded_classes()
        else:
            selected_classes = self.select_classes(labels)
        return _build_class_terms(self.totals, selected_classes, average)

    def get_positive_counts(self, pos_label: _Label) -> Counts:
        """Return the one-vs-rest counts of the positive class."""
        return self.totals.get_counts(_resolve_pos_label(self.classes, pos_label))

    def to_matrix(self, labels: _OptionalValues = None) -> ConfusionMatrix:
        """Return the table as a matrix. labels declares its classes, and must include them all."""
        declared_classes = self.declared_classes
        if labels is not None:
            declared_classes = _validate_classes(labels, self.classes)
            _validate_class_coverage(self.totals.get_labels(), declared_classes)
        return _make_matrix(_make_matrix_state(self.pair_weights, declared_classes))


def _pad_binary_classes(classes: _Classes) -> _Classes:
    """Return (0, 1) if the only class is 0 or 1, and otherwise the classes unchanged.

    Programs unpack a binary matrix into four numbers, and index a list of per-class values by 0
    and 1. Both must keep their size when a batch contains only zeros or only ones.
    """
    return (0, 1) if classes in [(0,), (1,)] else classes


def _validate_binary_table(table: _ContingencyTable) -> None:
    if len(table.classes) <= 2:
        return
    # The labels of each argument reveal when one is encoded as 0/1 and the other as -1/1.
    true_labels = _sort_labels({true for true, _ in table.pair_weights})
    predicted_labels = _sort_labels({predicted for _, predicted in table.pair_weights})
    raise ValueError(
        f"average='binary' requires at most two classes, got {_format_value(list(table.classes))} "
        f"(y_true has {_format_value(true_labels)} and y_pred {_format_value(predicted_labels)}). "
        "If both use the same label encoding, pass another average, such as 'macro'"
    )


def _has_default_pos_label(classes: Collection[_Label]) -> bool:
    return {0, 1}.issuperset(classes) or {-1, 1}.issuperset(classes)


def _resolve_pos_label(
    classes: Collection[_Label], pos_label: _Label, labels: _OptionalValues = None
) -> _Label:
    """Return the validated pos_label, or its default of 1. labels, if given, must include it."""
    if pos_label is not None:
        positive = _LabelValidator(classes).validate_label(pos_label, "pos_label")
    elif _has_default_pos_label(classes):
        positive = 1
    else:
        raise ValueError(
            f"the classes {_format_value(list(classes))} have no default positive class. "
            "Pass pos_label"
        )
    # A single class may be the negative one. With more classes, pos_label must be one of them.
    if len(classes) > 1 and positive not in classes:
        raise ValueError(
            f"pos_label must be one of {_format_value(list(classes))}, "
            f"got {_format_value(positive)}"
        )
    if labels is not None and positive not in _validate_classes(labels, classes):
        raise ValueError(
            f"labels= must include the positive class {_format_value(positive)}. "
            "Add it, or change pos_label="
        )
    return positive


# ---- Averaging ----

_Formula = Callable[[Counts], Fraction]


class _AverageTerm(NamedTuple):
    """One term of a weighted mean: the argument of the formula, and the weight of its value."""

    counts: Counts
    weight: _Number
    error_suffix: str  # identifies the term in an UndefinedMetricError, such as " for class 'cat'"


def _build_class_terms(
    totals: _ClassTotals, classes: _Classes, average: _Average | None
) -> list[_AverageTerm]:
    """Return one term for each class, or a single pooled term if average is "micro"."""
    if average == "micro":
        pooled_counts = sum(map(totals.get_counts, classes), Counts(tp=0, fp=0, tn=0, fn=0))
        return [_AverageTerm(pooled_counts, weight=1, error_suffix="")]
    terms = []
    for label in classes:
        counts = totals.get_counts(label)
        weight = counts.positives if average == "weighted" else 1
        if weight:  # A class of weight 0 is excluded, so that its 0/0 cannot raise an error.
            terms.append(_AverageTerm(counts, weight, _describe_class(label)))
    return terms


def _describe_class(label: _Label) -> str:
    return f" for class {label!r:.60}"


def _evaluate_terms(
    formula: _Formula,
    terms: list[_AverageTerm],
    average: _Average | None,
    zero_division: _ZeroDivision[float],
) -> _MetricResult:
    """Apply the formula to each term. Return the weighted mean, or a list if average is None."""
    values = [
        _apply_formula(formula, term.counts, zero_division, term.error_suffix) for term in terms
    ]
    if average is None:
        return values
    return _average_values(values, [term.weight for term in terms], zero_division)


def _average_values(
    values: Iterable[Score | _FloatIfNaN],
    weights: Iterable[_Number],
    zero_division: _ZeroDivision[_FloatIfNaN],
) -> Score | _FloatIfNaN:
    """Return the weighted mean. A binary or micro average is the mean of a single value.

    A NaN is excluded, with its weight. If every value is NaN, the mean is 0/0, and so is NaN too.
    """
    # A value that is not a Score is the NaN of zero_division=float("nan").
    pairs = [(value, weight) for value, weight in zip(values, weights) if isinstance(value, Score)]
    return _apply_formula(_compute_weighted_mean, pairs, zero_division)


def _compute_weighted_mean(pairs: Sequence[tuple[Score, _Number]]) -> Fraction:
    weighted_sum = _sum_pairwise([Fraction(value) * weight for value, weight in pairs])
    total_weight = sum(weight for _, weight in pairs)
    reason = "it includes no class or sample"
    return _divide_exactly(weighted_sum, total_weight, "the average", reason)


def _sum_pairwise(numbers: list[Fraction]) -> _Number:
    """Return sum(numbers), computed by recursively summing each half.

    The denominator of a sum grows with each Fraction that is added. With a running total over
    thousands of classes, every addition would have a large operand. Here, only the last few do.
    """
    if len(numbers) < 2:
        return numbers[0] if numbers else 0
    middle = len(numbers) // 2
    return _sum_pairwise(numbers[:middle]) + _sum_pairwise(numbers[middle:])


# ---- zero_division ----

_FormulaInput = TypeVar("_FormulaInput")


def _apply_formula(
    formula: Callable[[_FormulaInput], Fraction],
    argument: _FormulaInput,
    zero_division: _ZeroDivision[_FloatIfNaN],
    error_suffix: str = "",
) -> Score | _FloatIfNaN:
    """Return formula(argument) as a Score. This is the only function that applies zero_division."""
    try:
        return Score(formula(argument))
    except UndefinedMetricError as error:
        if zero_division == "raise":
            hint = "Pass zero_division=0, 1 or float('nan') to define its value"
            raise UndefinedMetricError(f"{error}{error_suffix}. {hint}") from None
        if zero_division == "warn":
            # The warning names no class, so that Python's default filter shows it only once.
            warnings.warn(f"{error}, and is set to 0", stacklevel=1)
            return Score(0)
        if zero_division in (0, 1):
            return Score(int(zero_division))
        return cast(_FloatIfNaN, math.nan)  # NaN is the only other valid zero_division.


def _validate_zero_division(zero_division: object) -> None:
    is_nan = zero_division != zero_division  # Only NaN is unequal to itself.
    if not is_nan:  # NaN is in the list only for the error message.
        _validate_choice("zero_division", zero_division, ["raise", "warn", 0, 1, math.nan])


# ---- Reading samples ----

_NESTED_SAMPLE_HINT = (
    "Flatten a column vector or token sequences, or take the argmax of one-hot rows. "
    "For multi-label input, make each sample a set (this requires Part II of the module)"
)
_EXHAUSTED = object()  # the fill value for an iterable that has ended


def _read_single_label_samples(
    y_true: _Values, y_pred: _Values, sample_weight: _OptionalValues
) -> _ContingencyTable:
    """Validate each sample, and sum the weights of each (true, predicted) pair."""
    validator = _LabelValidator(nested_hint=_NESTED_SAMPLE_HINT)
    pair_weights: _PairWeights = defaultdict(int)
    samples = _iter_samples(sample_weight, y_true=y_true, y_pred=y_pred)
    for index, (true, predicted), weight in samples:
        true_label = validator.validate_label(true, "y_true", index)
        predicted_label = validator.validate_label(predicted, "y_pred", index)
        pair_weights[true_label, predicted_label] += weight
    return _ContingencyTable(pair_weights)


# This is the only name that Part II rebinds. Its reader is faster and accepts more input types,
# and a property test checks that the two readers return the same counts.
_read_samples = _read_single_label_samples


def _iter_samples(
    sample_weight: _OptionalValues, **arguments: _Values
) -> Iterator[tuple[int, tuple[_ExternalObject, ...], _Number]]:
    """Iterate over the arguments in parallel, and yield each sample's index, values and weight.

    Error messages use the keywords as parameter names. Samples of weight 0 are skipped.
    """
    columns = {name: _validate_iterable(values, name) for name, values in arguments.items()}
    if sample_weight is not None:
        columns["sample_weight"] = _validate_iterable(sample_weight, "sample_weight")
    for index, values in enumerate(zip_longest(*columns.values(), fillvalue=_EXHAUSTED)):
        for value in values:  # `_EXHAUSTED in values` would use ==, which fails for an array.
            if value is _EXHAUSTED:
                raise _make_length_error(columns, values, index)
        if sample_weight is None:
            yield index, values, 1
            continue
        weight = _validate_weight(values[-1], f"sample_weight[{index}]")
        if weight:
            yield index, values[:-1], weight


def _make_length_error(
    columns: Mapping[str, _Values], last_values: _Values, index: int
) -> ValueError:
    """Describe unequal lengths, without reading further from an iterator, which may be infinite."""
    lengths = []
    for column, value in zip(columns.values(), last_values):
        if value is _EXHAUSTED:
            lengths.append(str(index))
        else:
            lengths.append(str(len(column)) if isinstance(column, Sized) else f"more than {index}")
    return ValueError(
        f"{_join_words(list(columns))} must have the same length, got {_join_words(lengths)}"
    )


def _join_words(words: list[str]) -> str:
    """Join two or more words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} and {words[-1]}"


def _validate_iterable(argument: _ExternalObject, name: str) -> Iterable[_ExternalObject]:
    """Return an ordered iterable in a form that yields its samples. An array becomes a list."""
    values: Iterable[_ExternalObject] = _unbox_value(argument, name)
    # Python can also iterate over an object that has only __getitem__, such as a PyTorch Dataset.
    is_iterable = isinstance(values, Iterable) or hasattr(values, "__getitem__")
    # Samples are paired by position, which a set does not define. A dict would silently yield its
    # keys instead of its values. dict.keys() is a Set too, but it is ordered.
    is_unordered = isinstance(values, (Set, Mapping)) and not isinstance(values, KeysView)
    if not is_iterable or is_unordered or isinstance(values, str):
        raise TypeError(
            f"{name} must be an ordered iterable such as a list, "
            f"got {type(argument).__name__} {_format_value(argument)}"
        )
    return values


# ---- Validating labels and numbers ----

_NESTED_VALUE_HINT = "Pass a single value"
_TIME_HINT = "If they are labels, convert them to strings"


class _LabelValidator:
    """Converts values to labels of one type. A mix such as 1 and "1" is rejected.

    Each value passes through three steps, and each step relies on the previous one:

        step                   returns                                      rejects
        _validate_scalar       a built-in value: 1.0 for numpy.float64(1)   [1, 0], None, NaN
        _normalize_label       one value for all equal labels: 1 for 1.0    0.7
        _validate_label_type   nothing                                      "1" after 1
    """

    def __init__(
        self, classes: Iterable[_Label] = (), nested_hint: str = _NESTED_VALUE_HINT
    ) -> None:
        # All labels must have the type of this one. Without classes, the first value sets it.
        self.first_label = next(iter(classes), None)
        self.nested_hint = nested_hint  # appended to the error for a value that is a container
        # A value is not validated again if an equal value of the same type has passed.
        self.cache: dict[type, dict[object, _Label]] = defaultdict(dict)

    def validate_label(self, value: _ExternalObject, name: str, index: int | None = None) -> _Label:
        """Return the label for a value, or raise a ValueError that refers to name[index]."""
        try:
            return self.cache[type(value)][value]
        except (KeyError, TypeError):  # An unhashable value, such as a 0-d array, is a TypeError.
            pass
        location = name if index is None else f"{name}[{index}]"
        scalar = _validate_scalar(value, location, self.nested_hint)
        label = _normalize_label(scalar, location)
        if self.first_label is None:
            self.first_label = label
        _validate_label_type(label, self.first_label, location)
        # The key is the label, which an equal value such as 1.0 also finds. Tensors hash by
        # identity, so with the value as the key, every tensor of the input would stay in memory.
        self.cache[type(value)][label] = label
        return label


def _validate_label_type(label: _Label, first_label: _Label, location: str) -> None:
    if type(label) is not type(first_label):
        raise ValueError(
            f"labels must have one type, got {type(first_label).__name__} and "
            f"{type(label).__name__} ({location} is {_format_value(label)})"
        )


def _normalize_label(value: object, location: str) -> _Label:
    """Return one built-in value for all labels that are equal, such as 1 for 1.0 and True."""
    if isinstance(value, str):
        return str.__str__(value)  # For a member of a str Enum, str() would return its name.
    if isinstance(value, bytes):
        return bytes(value)
    if isinstance(value, (int, float, complex, Fraction, Decimal)):
        # int() rejects complex numbers, so use the real part. 1+2j then fails the comparison.
        is_infinite = value.real in (math.inf, -math.inf)
        if is_infinite or value != int(value.real):
            raise ValueError(
                f"numeric labels must be integers ({location} is {value}). "
                "Convert scores to labels first"
            )
        return int(value.real)
    return value


def _validate_classes(
    labels: _Values, known_classes: Iterable[_Label] = (), name: str = "labels"
) -> _Classes:
    """Return a caller's list of classes. They must be distinct and match known_classes in type."""
    validator = _LabelValidator(known_classes)
    classes = tuple(_validate_iterable(labels, name))
    # Each batch of a large dataset may declare thousands of classes. If they are already labels,
    # only their type has to be compared with known_classes.
    if _are_builtin_labels(classes):
        validator.validate_label(classes[0], name, 0)
    else:
        classes = tuple(validator.validate_label(value, name, i) for i, value in enumerate(classes))
    if len(set(classes)) < len(classes):
        [(label, count)] = Counter(classes).most_common(1)
        raise ValueError(
            f"{name} must list each class once, got {_format_value(label)} {count} times"
        )
    return classes


def _are_builtin_labels(values: _Values) -> bool:
    """Return True if the values are all int or all str, so that each is its own label."""
    return set(map(type, values)) in ({int}, {str})


def _validate_class_coverage(present_labels: Iterable[_Label], classes: _Classes) -> None:
    if omitted_labels := _sort_labels(set(present_labels).difference(classes)):
        raise ValueError(
            "labels= must include every class in the data, "
            f"but omits {_format_value(omitted_labels)}"
        )


def _sort_labels(labels: set[_Label]) -> list[_Label]:
    """Sort labels of one type into an order that does not depend on the order of the samples."""
    any_label = next(iter(labels), None)
    if isinstance(any_label, Enum):
        members = [member for member in type(any_label) if member in labels]  # definition order
        combined_flags = labels.difference(members)  # such as READ | WRITE
        return members + sorted(combined_flags, key=repr)
    try:
        return sorted(labels)
    except TypeError:  # The type does not support <.
        return sorted(labels, key=repr)


def _validate_weight(value: object, location: str) -> _Number:
    """Return a finite number >= 0 from any supported library as an int or a Fraction."""
    if type(value) is int:  # the common case, which needs no unboxing
        return _validate_count(value, location)
    return _validate_count(_validate_scalar(value, location), location)


def _normalize_number(number: _Number) -> _Number:
    """Return an int for a Fraction whose denominator is 1, and any other number unchanged."""
    return number.numerator if number.denominator == 1 else number


def _validate_scalar(
    boxed: _ExternalObject, location: str, nested_hint: str = _NESTED_VALUE_HINT
) -> object:
    """Return a scalar as a built-in value. Reject a container, a missing value or a time."""
    value = _unbox_value(boxed, location)
    # A str, bytes or a member of a Flag is iterable, but is a single value.
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes, Enum)):
        raise ValueError(f"{location} must be a scalar, got {_format_value(value)}. {nested_hint}")
    try:
        is_missing = value is None or bool(value != value)  # NaN and NaT are unequal to themselves.
    except (ArithmeticError, TypeError):  # A signaling NaN and pandas.NA raise in comparisons.
        is_missing = True
    if is_missing:
        raise ValueError(f"{location} must not be missing or masked, got {value!r}")
    # These types have microsecond resolution, so unboxing may have merged two distinct times.
    if isinstance(value, (datetime, time, timedelta)):
        raise ValueError(f"{location} must not be a time, got {value!r}. {_TIME_HINT}")
    if isinstance(value, Decimal):
        _validate_decimal_size(value, location)
    return _to_builtin_number(value)


def _validate_choice(name: str, value: object, choices: list[object]) -> None:
    is_container = isinstance(value, Iterable) and not isinstance(value, str)
    if is_container or value not in choices:  # `in` would compare an array element by element.
        raise ValueError(f"{name} must be one of {choices}, got {_format_value(value)}")


# ---- Converting the objects of other libraries ----

# This module does not import NumPy, pandas, polars, Arrow, PyTorch or TensorFlow, so it recognizes
# their objects by their attributes.

_UNBOXING_METHODS = "tolist", "to_list", "to_pylist", "as_py"


def _needs_array_conversion(value: _ExternalObject) -> bool:
    """Return True if the value can be unboxed only after conversion to a NumPy array."""
    if not hasattr(value, "__array__"):
        return False
    is_dataframe = hasattr(value, "columns")  # Iterating over a DataFrame yields its columns.
    can_unbox = any(hasattr(value, method) for method in _UNBOXING_METHODS)
    return is_dataframe or not can_unbox  # TensorFlow and xarray have no tolist().


def _unbox_value(boxed: _ExternalObject, name: str) -> _ExternalObject:
    """Convert an array to a list, or numpy.int64(1) to 1. Return any other value unchanged."""
    if _needs_array_conversion(boxed):
        boxed = boxed.__array__()
    for method in _UNBOXING_METHODS:
        if hasattr(boxed, method):
            # NumPy unboxes some times as ints, so 1 month and 1 nanosecond would both become 1.
            dtype = getattr(boxed, "dtype", None)
            if getattr(dtype, "kind", None) in ("m", "M"):  # timedelta64 or datetime64
                raise ValueError(f"{name} must not contain times, got dtype {dtype}. {_TIME_HINT}")
            return getattr(boxed, method)()
    return boxed


def _to_builtin_number(value: _ExternalObject) -> object:
    """Convert a real number to an int, float, Fraction or Decimal. Return other values unchanged.

    Unboxing does not convert every number: numpy.longdouble(1).tolist() is a longdouble.
    """
    if hasattr(type(value), "__index__"):  # an integer of any type, including bool
        return int(value.__index__())
    if isinstance(value, (float, Decimal)):
        return value
    if not hasattr(type(value), "as_integer_ratio"):  # not a real number
        return value
    if value in (math.inf, -math.inf):  # as_integer_ratio() raises for an infinity.
        return float(value)
    numerator, denominator = value.as_integer_ratio()
    return Fraction(int(numerator), int(denominator))


# ---- Score ----

_Method = TypeVar("_Method", bound=Callable[..., object])


def _make_operator(fraction_method: _Method, reflected: str) -> _Method:
    """Build an operator of Score from the corresponding method of Fraction.

    Fraction(4, 5) >= 0.8 is False, because the float 0.8 is slightly greater than 4/5. A result
    that meets a threshold would then fail it. So a Score is converted to float if the other operand
    is a float. It is also converted if the other operand is a tensor, which rejects any Fraction.

    In both cases the operation is delegated to the other operand, because the methods of float do
    not accept a tensor. `reflected` is the name of the method to call:

        expression       reflected   call
        score >= 0.8     __le__      (0.8).__le__(float(score))
        score - tensor   __rsub__    tensor.__rsub__(float(score))
        tensor - score   __sub__     tensor.__sub__(float(score))
    """

    def apply_operator(score: Score, other: _ExternalObject) -> object:
        other = _convert_numpy_number(other)
        if isinstance(other, float) or _is_tensor(other):
            return getattr(other, reflected)(float(score))
        result = fraction_method(Fraction(score), other)
        return Score(result) if isinstance(result, Fraction) else result

    return cast(_Method, apply_operator)


class Score(Fraction):
    """The value of a metric: a Fraction that supports float formats and compares with floats.

    Arithmetic:
        If the other operand is a float or a tensor, a Score behaves as float(score). Otherwise the
        operation is exact, and + - * / % and integer powers return a Score. round(score, n)
        returns a float. The hash is that of a Fraction, so 0.8 is not in {Score(4, 5)}.

    Other libraries:
        NumPy converts a Score to float64. numpy.float32(0.8) is 0.800000012, which is greater than
        Score(4, 5). Convert a Score with float() before storing it in JSON or a DataFrame.

    Strings:
        str() returns "4/5". If the denominator has more than 12 digits, it returns a rounded form
        such as "~0.571428571428571". IPython and notebooks display 15 significant digits.

    Formatting:
        format() rounds the exact value, half to even. Up to 15 digits, the style and the options
        are those of float. With more digits they are those of Decimal, except that from Python
        3.12 the types f and % follow Fraction.

    >>> f"{Score(1, 160):.4f}", f"{1 - Score(1, 3):.1%}", Score(4, 5) >= 0.8
    ('0.0062', '66.7%', True)
    """

    __slots__ = ()

    # In `x + score`, NumPy defers to the operand with the higher priority. -1 is higher than the
    # priority of its scalars (-1000000), so the sum stays exact. It is lower than that of its
    # arrays (0), which convert the Score to a float through __array_interface__.
    __array_priority__ = -1

    __hash__ = Fraction.__hash__  # Defining __eq__ would otherwise set __hash__ to None.
    __eq__ = _make_operator(Fraction.__eq__, reflected="__eq__")
    __ne__ = _make_operator(Fraction.__ne__, reflected="__ne__")
    __lt__ = _make_operator(Fraction.__lt__, reflected="__gt__")
    __le__ = _make_operator(Fraction.__le__, reflected="__ge__")
    __gt__ = _make_operator(Fraction.__gt__, reflected="__lt__")
    __ge__ = _make_operator(Fraction.__ge__, reflected="__le__")
    __add__ = _make_operator(Fraction.__add__, reflected="__radd__")
    __radd__ = _make_operator(Fraction.__radd__, reflected="__add__")
    __sub__ = _make_operator(Fraction.__sub__, reflected="__rsub__")
    __rsub__ = _make_operator(Fraction.__rsub__, reflected="__sub__")
    __mul__ = _make_operator(Fraction.__mul__, reflected="__rmul__")
    __rmul__ = _make_operator(Fraction.__rmul__, reflected="__mul__")
    __truediv__ = _make_operator(Fraction.__truediv__, reflected="__rtruediv__")
    __rtruediv__ = _make_operator(Fraction.__rtruediv__, reflected="__truediv__")
    __floordiv__ = _make_operator(Fraction.__floordiv__, reflected="__rfloordiv__")
    __rfloordiv__ = _make_operator(Fraction.__rfloordiv__, reflected="__floordiv__")
    __mod__ = _make_operator(Fraction.__mod__, reflected="__rmod__")
    __rmod__ = _make_operator(Fraction.__rmod__, reflected="__mod__")
    __pow__ = _make_operator(Fraction.__pow__, reflected="__rpow__")
    __rpow__ = _make_operator(Fraction.__rpow__, reflected="__pow__")

    def __neg__(self) -> Score:
        return Score(-Fraction(self))

    def __pos__(self) -> Score:
        return self

    def __abs__(self) -> Score:
        return Score(abs(Fraction(self)))

    @overload  # type: ignore[override]
    def __round__(self, ndigits: None = None) -> int: ...
    @overload
    def __round__(self, ndigits: int) -> float: ...
    def __round__(self, ndigits: Optional[int] = None) -> float:
        if ndigits is None:
            return round(Fraction(self))
        return float(round(Fraction(self), ndigits))  # A Fraction would print as 67/100.

    @property
    def __array_interface__(self) -> dict[str, object]:
        return _make_array_interface([float(self)], shape=(), as_integers=False)

    def __format__(self, spec: str) -> str:
        width_only = re.fullmatch(r"(?P<alignment>.?[<>^])?(?P<width>\d*)", spec)
        if width_only:  # "", "8" and "*<8" specify no precision or type, so the result is 4/5.
            alignment = width_only["alignment"] or ">"  # Numbers are right-aligned by default.
            return format(str(self), alignment + width_only["width"])
        if spec.endswith(("f", "F", "%")):
            return _format_fixed(Fraction(self), spec)
        if spec.endswith(("e", "E", "g", "G", "n")) or re.search(r"\.\d", spec):
            return _format_significant(Fraction(self), spec)
        return format(float(self), spec)  # such as "+" or ",", which specify no precision

    def __str__(self) -> str:
        is_short = self.denominator < 10**12
        return super().__str__() if is_short else f"~{self:.15g}"

    def _repr_pretty_(self, printer: _Printer, cycle: bool) -> None:
        printer.text(f"{self:.15g}")

    def __repr__(self) -> str:
        try:
            return super().__repr__()
        except ValueError:  # Python limits the conversion of an int to str to 4,300 digits.
            return f"Score({self})"

    def __reduce__(self) -> tuple[object, ...]:
        return Score, self.as_integer_ratio()  # Before 3.11, Fraction pickles through str().


# ---- Score: interoperation with NumPy and tensors ----


def _convert_numpy_number(number: _ExternalObject) -> _ExternalObject:
    """Return a NumPy scalar as a built-in number. Its float32 is not a float; its ints overflow."""
    is_from_numpy = type(number).__module__ == "numpy"
    is_scalar = is_from_numpy and getattr(number, "shape", None) == ()
    if is_scalar and number.dtype.kind != "m":  # tolist() may drop the unit of a timedelta64.
        return _to_builtin_number(number.tolist())
    if isinstance(number, Fraction):  # The numerator of Fraction(numpy.int64(1), 3) is an int64.
        return Fraction(int(number.numerator), int(number.denominator))
    return number


def _is_tensor(value: _ExternalObject) -> bool:
    """Return True for an array of a library such as PyTorch or JAX, which rejects a Score."""
    # __dlpack__ is the standard protocol for exchanging data between array libraries.
    is_array = hasattr(value, "shape") and hasattr(value, "__dlpack__")
    # NumPy arrays implement it too. They also have __array_ufunc__, and accept a Score.
    is_numpy_compatible = hasattr(value, "__array_ufunc__")
    return is_array and not is_numpy_compatible


def _make_array_interface(
    numbers: _Values, shape: tuple[int, ...], as_integers: bool
) -> dict[str, object]:
    """Expose numbers to NumPy as int64 or float64. It would give Fractions the dtype object."""
    struct_code, numpy_code = ("q", "<i8") if as_integers else ("d", "<f8")
    data = bytearray(struct.pack(f"<{math.prod(shape)}{struct_code}", *numbers))
    return {"version": 3, "shape": shape, "typestr": numpy_code, "data": data}


# ---- Score: formatting ----

# Python 3.9 cannot format a Fraction, and an implementation of width, sign and grouping would be
# long. So the exact value is first rounded to the requested digits, and then converted to a type
# that supports format():
#
#     up to 15 digits   float, whose output users expect
#     more digits       Decimal, because float formats 1/3 with ".20f" as 0.33333333333333331483

_FLOAT_DIGITS = 15
_FLOAT_EXPONENT = 307  # A float preserves _FLOAT_DIGITS digits from 1e-307 to 1e307.


def _format_fixed(value: Fraction, spec: str) -> str:
    """Format with the type f, F or %, for which the precision is a number of decimals."""
    decimal_count = _parse_precision(spec)
    if spec.endswith("%"):  # 12.5% has one decimal, but its value 0.125 has three.
        decimal_count += 2
    rounded = round(value, decimal_count)
    digit_count = len(str(abs(int(rounded)))) + decimal_count
    sign = -1 if value < 0 else 1  # -0.001 rounds to 0, but must be formatted as -0.00.
    if digit_count <= _FLOAT_DIGITS:
        return format(math.copysign(float(rounded), sign), spec)
    # From Python 3.12, Fraction supports format(), with options that Decimal does not have.
    if sys.version_info >= (3, 12):
        return format(value, spec)
    return format(_to_decimal(rounded, digit_count).copy_sign(sign), spec)


def _format_significant(value: Fraction, spec: str) -> str:
    """Format with the type e or g, or no type, for which the precision sets significant digits."""
    digit_count = _parse_precision(spec)
    if spec.endswith(("e", "E")):  # .2e has three significant digits, as in 1.23e-04.
        digit_count += 1
    rounded = _to_decimal(value, max(digit_count, 1))  # .0g has one significant digit.
    fits_in_float = digit_count <= _FLOAT_DIGITS and abs(rounded.adjusted()) <= _FLOAT_EXPONENT
    if fits_in_float or value == 0:  # Decimal formats 0 with a nonzero exponent, as in 0.00e+2.
        return format(float(rounded), spec)
    return format(rounded, spec)


def _parse_precision(spec: str) -> int:
    """Return the precision of a format spec, such as 4 for ">8.4f". The default is 6."""
    precision = re.search(r"\.(\d+)", spec)
    return int(precision[1]) if precision else 6


def _to_decimal(value: Fraction, digit_count: int) -> Decimal:
    """Return the value as a Decimal, rounded to at most digit_count significant digits."""
    # The Decimal of PyPy rejects ints of over 4,300 digits, so shorten the fraction first. Once it
    # is scaled to more than digit_count digits, all values between two integers round the same way.
    bit_difference = value.denominator.bit_length() - value.numerator.bit_length()
    scale = Fraction(10) ** (digit_count + 2 + math.ceil(bit_difference * math.log10(2)))
    scaled = value * scale
    if scaled.denominator != 1:
        value = (math.floor(scaled) + Fraction(1, 2)) / scale
    context = Context(prec=digit_count, rounding=ROUND_HALF_EVEN)
    return context.divide(value.numerator, value.denominator)


# ---- The confusion matrix ----

_MAX_PRINTED_CLASSES = 100


@overload
def confusion_matrix(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    sample_weight: _OptionalValues = None,
    normalize: None = None,
) -> ConfusionMatrix: ...
@overload
def confusion_matrix(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    sample_weight: _OptionalValues = None,
    normalize: Literal["true", "pred", "all"],
) -> list[list[float]]: ...
def confusion_matrix(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    sample_weight: _OptionalValues = None,
    normalize: Optional[str] = None,
) -> object:
    """Count each (true, predicted) pair. Rows are true classes, and columns are predicted classes.

    See f1_score for the shared parameters.

    Args:
        labels: Declares the classes and their order. It must include every class in the data, and
            may add others. By default, the classes are the sorted labels in the data.
        normalize: Divide each entry by the sum of its row ("true"), its column ("pred") or the
            whole matrix ("all"). An entry is NaN if that sum is 0.

    Returns:
        A ConfusionMatrix. With normalize, a list of lists of floats, intended for plotting.

    >>> confusion_matrix([0, 0, 1], [0, 1, 1]).tolist()
    [[1, 1], [0, 1]]
    """
    _validate_choice("normalize", normalize, ["true", "pred", "all", None])
    table = _build_contingency_table(y_true, y_pred, sample_weight, needs_labels=labels is not None)
    if isinstance(y_true, ConfusionMatrix) and labels is None:
        # Rebuilding a sum of matrices from its table would lose its order constraints.
        matrix = y_true
    else:
        matrix = table.to_matrix(labels)
    return matrix if normalize is None else _normalize_matrix(matrix.tolist(), normalize)


def _normalize_matrix(rows: list[list[_Number]], normalize: str) -> list[list[float]]:
    """Return proportions for plotting. 0/0 is always NaN, which a plot leaves blank."""
    column_sums = [sum(column) for column in zip(*rows)]
    total = sum(column_sums)
    normalized_rows = []
    for row in rows:
        if normalize == "true":
            denominators = [sum(row)] * len(row)
        elif normalize == "pred":
            denominators = column_sums
        else:
            denominators = [total] * len(row)
        normalized_rows.append(
            [
                float(count / denominator) if denominator else math.nan
                for count, denominator in zip(row, denominators)
            ]
        )
    return normalized_rows


class ConfusionMatrix:
    """An immutable, sparse matrix of counts. cm[i, j] and cm[i][j] index it by position.

    `a + b` and sum() add matrices by label. The sum preserves every declared class order, and
    conflicting orders raise ValueError. Undeclared classes follow the declared ones, sorted.

    A matrix of up to 100 classes prints as a table. A notebook displays it as a heat map, in which
    each cell is shaded by its proportion of the row.

    Args:
        rows: The counts, with a row for each true class and a column for each predicted class.
        labels: Declares the classes, in the order of the rows and the columns.

    >>> cm = ConfusionMatrix([[4, 2], [1, 3]], labels=[1, 0])  # [[TP, FN], [FP, TN]]
    >>> print(cm + confusion_matrix([2], [1]))
    actual \\ predicted  1  0  2
    1                   4  2  0
    0                   1  3  0
    2                   1  0  0
    """

    def __init__(self, rows: Iterable[_Values], labels: _Values) -> None:
        classes = _validate_classes(labels)
        size = len(classes)
        row_lists = [
            list(_validate_iterable(row, "each row")) for row in _validate_iterable(rows, "rows")
        ]
        row_lengths = list(map(len, row_lists))
        if row_lengths != [size] * size:
            raise ValueError(
                f"rows must be {size} rows of length {size} to match labels, "
                f"got rows of lengths {_format_value(row_lengths)}"
            )
        pair_weights = {}
        for i, row in enumerate(row_lists):
            for j, value in enumerate(row):
                if weight := _validate_weight(value, f"rows[{i}][{j}]"):
                    pair_weights[classes[i], classes[j]] = weight
        self._state = _make_matrix_state(pair_weights, declared_classes=classes)

    @cached_property
    def _table(self) -> _ContingencyTable:
        return _ContingencyTable(_add_pair_weights(self._state.parts), self._state.declared_classes)

    @property
    def labels(self) -> tuple[_Label, ...]:
        """The classes in order. If the only class is an undeclared 0 or 1, it is padded to (0, 1).

        Averages and + ignore the padding. To make both classes count, declare them with labels=.
        """
        return self._table.get_padded_classes()

    @cached_property
    def _sorted_cells(self) -> _PairWeights:
        """The pair weights in row-major order, with each integer weight as an int."""
        pair_weights = self._table.pair_weights
        indices = {label: index for index, label in enumerate(self.labels)}
        pairs = sorted(pair_weights, key=lambda pair: (indices[pair[0]], indices[pair[1]]))
        return {pair: _normalize_number(pair_weights[pair]) for pair in pairs}

    @property
    def cells(self) -> Mapping[tuple[_Label, _Label], _Number]:
        """A read-only mapping from (true, predicted) to each nonzero count, in row-major order."""
        return MappingProxyType(self._sorted_cells)

    def tolist(self) -> list[list[_Number]]:
        """Return the dense matrix as a list of rows."""
        return [list(row) for row in self]

    def ravel(self) -> list[_Number]:
        """Return all counts in row-major order: TN, FP, FN, TP if the labels are (0, 1)."""
        return list(chain(*self))

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[tuple[_Number, ...]]:
        return (self[i] for i in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> tuple[_Number, ...]: ...
    @overload
    def __getitem__(self, index: tuple[int, int]) -> _Number: ...
    def __getitem__(self, index: Union[int, tuple[int, int]]) -> object:
        indices = index if isinstance(index, tuple) else (index,)  # a row, or a row and a column
        are_integers = all(hasattr(item, "__index__") for item in indices)
        if len(indices) not in (1, 2) or not are_integers:
            raise TypeError(
                f"the index must be one or two integers, got {_format_value(index)}. "
                "Use .cells to index by label, or .tolist() to slice"
            )
        true = self.labels[indices[0]]
        if len(indices) == 2:
            predicted = self.labels[indices[1]]
            return self._sorted_cells.get((true, predicted), 0)
        return tuple(self._sorted_cells.get((true, predicted), 0) for predicted in self.labels)

    def __add__(self, other: Union[ConfusionMatrix, int]) -> ConfusionMatrix:
        if not isinstance(other, ConfusionMatrix):
            return self if _is_start_of_sum(other) else NotImplemented
        return _make_matrix(_add_matrix_states(self._state, other._state))

    __radd__ = __add__

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        have_equal_entries = self.labels == other.labels and self.cells == other.cells
        # labels does not distinguish a padding class from a declared class, but averages do.
        return have_equal_entries and self._table.classes == other._table.classes

    def __hash__(self) -> int:
        return hash(tuple(self.cells.items()))

    @property
    def __array_interface__(self) -> dict[str, object]:
        cells = self.ravel()
        fits_int64 = all(isinstance(cell, int) and cell < 2**63 for cell in cells)
        return _make_array_interface(cells, shape=(len(self), len(self)), as_integers=fits_int64)

    def __repr__(self) -> str:
        if len(self) > _MAX_PRINTED_CLASSES:
            return f"<ConfusionMatrix of {len(self)} classes; see .labels and .cells>"
        return f"ConfusionMatrix({self.tolist()}, labels={list(self.labels)})"

    def __str__(self) -> str:
        if len(self) > _MAX_PRINTED_CLASSES:
            return repr(self)
        return _format_matrix(self, actual=self.labels, predicted=self.labels)

    def _repr_pretty_(self, printer: _Printer, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str | None:
        # If the result is None, IPython falls back to the text representation.
        return _render_heat_map(self) if 0 < len(self) <= _MAX_PRINTED_CLASSES else None


def _make_matrix(state: _MatrixState) -> ConfusionMatrix:
    """Create a matrix without __init__, which requires dense rows and would validate them again."""
    matrix = object.__new__(ConfusionMatrix)
    matrix._state = state
    return matrix


# ---- The state of a matrix ----

_OrderConstraints = set[tuple[_Label, _Label]]  # (a, b) means that a must precede b.


class _MatrixState(NamedTuple):
    """The data of a matrix. The next two sections explain why addition needs this form."""

    parts: list[_PairWeights]  # Their sum is the matrix. A new matrix has one part.
    declared_classes: _Classes
    order_constraints: _OrderConstraints  # every pair that was adjacent in a labels argument


def _make_matrix_state(pair_weights: _PairWeights, declared_classes: _Classes) -> _MatrixState:
    return _MatrixState([pair_weights], declared_classes, _get_adjacent_pairs(declared_classes))


def _get_adjacent_pairs(classes: _Classes) -> _OrderConstraints:
    return set(zip(classes, classes[1:]))


def _add_matrix_states(first: _MatrixState, second: _MatrixState) -> _MatrixState:
    first_label, second_label = _get_any_label(first), _get_any_label(second)
    if first_label is not None and second_label is not None:
        _validate_label_type(second_label, first_label, location="a label of the added matrix")
    constraints = first.order_constraints | second.order_constraints
    declared_classes = _merge_orders(first.declared_classes, second.declared_classes, constraints)
    return _MatrixState(_merge_parts(first.parts + second.parts), declared_classes, constraints)


def _get_any_label(state: _MatrixState) -> _Label:
    """Return one label, whose type is that of all labels, or None if the matrix is empty."""
    true_labels = (true for part in state.parts for true, _ in part)
    return next(chain(state.declared_classes, true_labels), None)


# ---- Matrix addition: the counts ----

# Users count a large dataset in shards, and sum() the matrices. A matrix is immutable, so a + b
# cannot update the dict of a. Copying that dict would make sum() quadratic: 10,000 shards would
# copy the growing total 10,000 times. So a matrix stores a short list of dicts, its parts, and sums
# them only when it is read. Two parts are merged only if they are of similar size:
#
#     sizes [1000, 40] + [10]  ->  [1000, 40, 10]    nothing is copied
#     sizes [1000, 40] + [30]  ->  [1000, 70]        the large part is not copied


def _merge_parts(parts: list[_PairWeights]) -> list[_PairWeights]:
    """Merge parts until each is more than twice the size of the next, so there are O(log n)."""
    merged_parts: list[_PairWeights] = []
    for part in sorted(parts, key=len, reverse=True):
        while merged_parts and len(merged_parts[-1]) <= 2 * len(part):
            part = _add_pair_weights([merged_parts.pop(), part])
        merged_parts.append(part)
    return merged_parts


def _add_pair_weights(parts: list[_PairWeights]) -> _PairWeights:
    total = dict(parts[0])
    for part in parts[1:]:
        for pair, weight in part.items():
            total[pair] = total.get(pair, 0) + weight
    return total


# ---- Matrix addition: the class order ----

# The declared order of a sum must not depend on the order in which the shards are added. So each +
# sorts the classes again, by the constraints of all shards so far:
#
#     shard declares   constraints so far    resulting order
#     a, c             a < c                 a, c
#     b, c             a < c, b < c          a, b, c    sorting breaks the tie between a and b
#     b, a             a < c, b < c, b < a   b, a, c    no conflict: no shard declared a < b
#
# If a matrix stored only the resulting order, the last addition would be rejected as a conflict.


def _merge_orders(first: _Classes, second: _Classes, constraints: _OrderConstraints) -> _Classes:
    """Return the classes in an order that satisfies all constraints, with ties sorted."""
    # In the common case, such as (a, b, c) + (a, c), first already satisfies the constraints of
    # second. They cannot change any choice that produced first, so sorting would return it again.
    if second == first or _is_subsequence(second, first):
        return first
    return _sort_topologically(_sort_labels({*first, *second}), constraints)


def _is_subsequence(classes: _Classes, all_classes: _Classes) -> bool:
    class_set = set(classes)
    return classes == tuple(label for label in all_classes if label in class_set)


def _sort_topologically(labels: list[_Label], constraints: _OrderConstraints) -> _Classes:
    """Order the labels to satisfy the constraints. Ties keep the order of the labels argument."""
    # The sorter and the heap store indices into labels, because not every label type supports <.
    indices = {label: index for index, label in enumerate(labels)}
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for index in range(len(labels)):
        sorter.add(index)
    for predecessor, successor in constraints:
        sorter.add(indices[successor], indices[predecessor])
    try:
        sorter.prepare()
    except CycleError as error:
        _, cycle = error.args
        conflicting_labels = [labels[index] for index in sorted(set(cycle))]
        raise ValueError(
            f"the matrices declare conflicting orders for {_format_value(conflicting_labels)}. "
            "Create them with the same labels="
        ) from None
    ready: list[int] = []  # a heap of the indices whose predecessors are all in order
    order = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heappush(ready, index)
        lowest_index = heappop(ready)
        sorter.done(lowest_index)
        order.append(labels[lowest_index])
    return tuple(order)


# ---- Text and HTML ----

_MAX_CELL_LENGTH = 200  # characters


class _Printer(Protocol):
    """The object that IPython passes to _repr_pretty_."""

    def text(self, text: str) -> None: ...


def _format_value(value: object) -> str:
    """Return a repr that is short enough for an error message."""
    formatter = reprlib.Repr()
    formatter.maxlist = 20
    formatter.maxstring = formatter.maxother = 60
    return formatter.repr(value)


def _escape_text(text: str) -> str:
    """Replace characters that could hide or reorder text with their escape sequences."""
    unsafe_pattern = r"""(?x)
          [\0-\x1f\x7f-\x9f\u2028\u2029]   # control characters and line breaks
        | [\u200b\u2060\ufeff]             # zero-width spaces
        | [\u202a-\u202e\u2066-\u2069]     # bidirectional control characters
        | [\ud800-\udfff]                  # surrogates, which cannot be encoded for output
    """
    return re.sub(unsafe_pattern, lambda match: ascii(match[0]).strip("'"), text)


def _format_cell(value: object) -> str:
    """Format a table cell. Truncation keeps both ends, because labels may differ at either."""
    text = str(value)
    if len(text) > _MAX_CELL_LENGTH:
        prefix = text[: _MAX_CELL_LENGTH // 2] + "..."
        suffix_length = _MAX_CELL_LENGTH - len(prefix)
        text = prefix + text[-suffix_length:]
    return _escape_text(text)


def _format_count(count: _Number) -> str:
    if count.denominator == 1:
        return str(count)
    spec = ".4f" if count > 0.001 else ".2e"  # A small count must not be formatted as 0.0000.
    return format(Score(count), spec)


def _format_matrix(rows: Iterable[Iterable[_Number]], actual: _Classes, predicted: _Classes) -> str:
    """Format a matrix. The axes may differ: the CLI adds a column for missing predictions."""
    labeled_rows = [[label, *map(_format_count, row)] for label, row in zip(actual, rows)]
    return _format_table([["actual \\ predicted", *predicted], *labeled_rows])


def _format_table(rows: Iterable[_Values]) -> str:
    """Left-align the first column and right-align the others. An empty row is a blank line."""
    text_rows = [list(map(_format_cell, row)) for row in rows]
    nonempty_rows = [row for row in text_rows if row]
    widths = [max(map(_measure_display_width, column)) for column in zip(*nonempty_rows)]
    lines = []
    for row in text_rows:
        cells = []
        for column_index, (text, width) in enumerate(zip(row, widths)):
            padding = " " * (width - _measure_display_width(text))
            cells.append(text + padding if column_index == 0 else padding + text)
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _measure_display_width(text: str) -> int:
    """Return the number of terminal columns that the text occupies. A wide character takes 2."""
    zero_width_categories = "Cf", "Me", "Mn"  # format characters and combining marks
    visible = [
        char
        for char in unicodedata.normalize("NFC", text)
        if unicodedata.category(char) not in zero_width_categories
    ]
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in visible)


def _render_heat_map(matrix: ConfusionMatrix) -> str:
    from html import escape  # deferred, because it is slow to import

    def render_label(label: _Label) -> str:
        return f'<th style="white-space:pre">{escape(_format_cell(label))}</th>'

    def render_count(count: _Number, row_total: _Number) -> str:
        # The background is translucent, so that the text color of any theme stays legible.
        opacity = 0.7 * float(count / row_total) if row_total else 0
        style = f"background-color:rgba(33,120,220,{opacity:.2f});text-align:right"
        return f'<td style="{style}">{_format_count(count)}</td>'

    size = len(matrix)
    corner = '<td colspan="2" rowspan="2"></td>'
    rows = [f'{corner}<th colspan="{size}" style="text-align:left">predicted</th>']
    rows.append("".join(map(render_label, matrix.labels)))
    # The axis title has an HTML row of its own, and spans the rows of all classes.
    rows.append(f'<th rowspan="{size + 1}" style="vertical-align:top">actual</th>')
    for label, counts in zip(matrix.labels, matrix):
        row_total = sum(counts)
        count_cells = [render_count(count, row_total) for count in counts]
        rows.append(render_label(label) + "".join(count_cells))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    # These CSS classes stop MathJax 2 and 3 from rendering a label such as $5-$10 as a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'


# ---- Overloads of the per-class metrics ----


class _PerClassMetric(Protocol):
    """The type of a function that is decorated with @_cast_to_per_class_metric."""

    __name__: str

    @overload
    def __call__(
        self,
        y_true: _LabelsOrCounts,
        y_pred: _OptionalValues = None,
        *,
        labels: _OptionalValues = None,
        pos_label: _Label = None,
        average: _Average = "binary",
        sample_weight: _OptionalValues = None,
        zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
    ) -> Union[Score, _FloatIfNaN]: ...
    @overload
    def __call__(
        self,
        y_true: _LabelsOrCounts,
        y_pred: _OptionalValues = None,
        *,
        labels: _OptionalValues = None,
        pos_label: _Label = None,
        average: None,
        sample_weight: _OptionalValues = None,
        zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
    ) -> list[Union[Score, _FloatIfNaN]]: ...


# ==== Part II: multi-label input, further metrics, reports and fast paths ====

# Part II adds DataFrames and multi-label input to the functions of Part I, and these functions:
#
#   per class     fbeta_score, jaccard_score, specificity_score, informedness_score,
#                 markedness_score, precision_recall_fscore_support, multilabel_confusion_matrix
#   overall       balanced_accuracy_score, hamming_loss, matthews_corrcoef, cohen_kappa_score
#   from scores   roc_auc_score, average_precision_score, threshold_counts, roc_curve,
#                 precision_recall_curve, auc
#   statistics    confidence_interval, paired_test
#   reports       classification_report, classification_summary
#
# The input reader comes first, and then the functions in the order above. Those sections define
# every result. They are followed by the validation of DataFrame column names, which can only
# raise, and by the fast paths.
#
# A fast path processes whole columns at once. Each call of one is marked "fast path", and precedes
# the general path for the same task. Both return the same result for valid input, so a first
# reading can skip those branches.

from array import array as typed_array
from functools import partial
from itertools import accumulate, compress, groupby, islice, product, repeat
from operator import and_, eq, mul, ne, or_, sub

__all__ += ["fbeta_score", "jaccard_score", "precision_recall_fscore_support", "specificity_score"]
__all__ += ["informedness_score", "markedness_score", "multilabel_confusion_matrix"]
__all__ += ["balanced_accuracy_score", "cohen_kappa_score", "hamming_loss", "matthews_corrcoef"]
__all__ += ["auc", "average_precision_score", "roc_auc_score"]
__all__ += ["precision_recall_curve", "roc_curve", "threshold_counts"]
__all__ += ["classification_report", "classification_summary", "confidence_interval", "paired_test"]

# ---- The extension of Part I: a reader that also accepts DataFrames and multi-label input ----


def _read_any_samples(
    y_true: _Values, y_pred: _Values, sample_weight: _OptionalValues
) -> _ContingencyTable:
    """Count single-label or multi-label samples. The first sample determines which they are."""
    true = _read_argument(y_true, "y_true")
    predicted = _read_argument(y_pred, "y_pred")
    weights = _read_weights(sample_weight, paired_column=true.values)
    if true.target_type is not _TargetType.SCALARS or predicted.target_type is not true.target_type:
        return _read_multilabel_samples(true, predicted, weights)
    if pair_weights := _try_count_fast([true.values, predicted.values], weights):  # fast path
        return _ContingencyTable(pair_weights)
    return _read_single_label_samples(true.values, predicted.values, weights)


_read_samples = _read_any_samples  # The metrics of Part I now call this reader.


# ---- Loading arguments ----

# The samples of each argument are loaded into one of three containers:
#
#     argument                               loaded as       reason
#     an array or Series of ints or floats   a NumPy array   fast paths can process it whole
#     any other array or sequence            a list          it can be read more than once
#     any other iterable                     an iterator     it need not fit in memory
#
# This module never imports NumPy, and uses it only if the caller has imported it. Code that needs
# built-in numbers calls _convert_array_to_list first.

_ColumnData = Iterable[_ExternalObject]  # a NumPy array, a list or an iterator
_InMemoryColumn = Sequence[_ExternalObject]  # a NumPy array or a list


class _TargetType(Enum):
    """The type of an argument's first sample. Later samples are validated when they are counted."""

    SCALARS = "one label or score per sample, as in [1, 0]"
    SETS = "a set of labels per sample, as in [{'a', 'b'}, {'a'}]"
    MATRIX = "a row of indicators or scores per sample, as in [[0, 1], [1, 1]]"


class _Argument(NamedTuple):
    """A loaded argument such as y_true or y_score, whose values are not yet validated."""

    name: str
    values: _ColumnData
    first_sample: object
    target_type: _TargetType
    column_count: int  # 1 unless target_type is MATRIX
    column_names: list[object]  # empty unless the argument is a DataFrame of several columns


def _read_argument(argument: _ExternalObject, name: str) -> _Argument:
    is_dataframe = hasattr(type(argument), "columns")  # pandas, polars or Arrow
    column_names, samples = _read_dataframe(argument, name) if is_dataframe else ([], argument)
    first_sample, values = _peek_first_sample(_load_column(samples, name), name)
    if isinstance(first_sample, (list, tuple)):
        column_count = len(first_sample)
        if column_count != 1:
            target_type = _TargetType.MATRIX
            return _Argument(name, values, first_sample, target_type, column_count, column_names)
        # A column vector such as [[1], [0]] is read as [1, 0].
        first_sample = first_sample[0]
        values = _extract_single_column(values, name)
    target_type = _TargetType.SETS if isinstance(first_sample, Set) else _TargetType.SCALARS
    return _Argument(name, values, first_sample, target_type, column_count=1, column_names=[])


def _read_dataframe(dataframe: _ExternalObject, name: str) -> tuple[list[object], _ColumnData]:
    """Return the column names and the rows of a DataFrame."""
    is_arrow = hasattr(type(dataframe), "column_names")  # In Arrow, .columns contains the data.
    column_names = list(dataframe.column_names if is_arrow else dataframe.columns)
    if len(set(column_names)) < len(column_names):
        raise ValueError(f"{name} must have unique column names, got {_format_value(column_names)}")
    columns: list[_ExternalObject] = [_load_column(dataframe[key], name) for key in column_names]
    # Converting the whole DataFrame to one array is fastest. With mixed dtypes that would change
    # values, such as large ints to floats, so then the rows are built from the columns.
    if all(_is_ndarray(column) and column.dtype == columns[0].dtype for column in columns):
        return column_names, dataframe.__array__()
    return column_names, list(zip(*map(_convert_array_to_list, columns)))


def _load_column(container: _ExternalObject, name: str) -> _ColumnData:
    """Return the samples of a container as a NumPy array, a list or an iterator."""
    is_scipy_sparse = hasattr(type(container), "toarray")
    is_torch_sparse = str(getattr(container, "layout", "")).startswith("torch.sparse")
    if is_scipy_sparse or is_torch_sparse:
        raise ValueError(
            f"{name} must be dense, got a sparse {type(container).__name__}. "
            "Convert it with .toarray() or .to_dense(), or pass a set of labels per sample"
        )
    # A Hugging Face column decodes each item separately when iterated, but a slice all at once.
    # Other sequences are not sliced, because their __getitem__ may support only integers.
    if type(container).__module__ == "datasets.arrow_dataset" and isinstance(container, Sequence):
        container = container[:]
    array = _to_numeric_array(container)
    if array is not None:
        return array
    values = _validate_iterable(container, name)
    if isinstance(values, list):
        return values
    # Another sequence may load its items from disk, so it is read once into a list.
    return list(values) if isinstance(values, Sequence) else iter(values)


def _to_numeric_array(container: _ExternalObject) -> _InMemoryColumn | None:
    """Return a numeric array, Series or tensor as a NumPy array, or None if that is not exact."""
    if not hasattr(container, "dtype") or "numpy" not in sys.modules:
        return None
    if hasattr(container, "filled"):  # Converting a masked array would expose its masked entries.
        return None
    # The nullable and Arrow dtypes of pandas have a numpy_dtype. For the others, derive NumPy's
    # name from PyTorch's torch.int64, or from the Int64 and Boolean of polars.
    dtype_name = str(getattr(container.dtype, "numpy_dtype", container.dtype))
    dtype = dtype_name.lower().removeprefix("torch.").replace("boolean", "bool")
    if not re.fullmatch(r"bool|u?int(8|16|32|64)|float(32|64)", dtype):
        return None
    try:
        array = container.__array__()
    except (AttributeError, RuntimeError, TypeError):  # A tensor is on a GPU, or has gradients.
        return None
    has_same_dtype = array.dtype == dtype  # A null converts ints to floats or objects.
    return array if has_same_dtype and array.ndim in (1, 2) else None


def _is_ndarray(values: object) -> bool:
    """Return True for a numpy.ndarray, but not for a subclass, which may behave differently."""
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(values) is numpy.ndarray


def _convert_array_to_list(values: _ExternalObject) -> _ExternalObject:
    """Return a NumPy array as a list of built-in numbers, and any other value unchanged."""
    return values.tolist() if _is_ndarray(values) else values


def _peek_first_sample(values: _ColumnData, name: str) -> tuple[object, _ColumnData]:
    """Return the first sample, or None if there is none, and the values including that sample."""
    first_samples = list(islice(values, 1))
    if isinstance(values, Iterator):
        values = chain(first_samples, values)
    first_sample = _unbox_value(first_samples[0], name) if first_samples else None
    return first_sample, values


def _is_row_of_length(value: object, length: int) -> bool:
    return isinstance(value, (list, tuple)) and len(value) == length


def _extract_single_column(rows: _ExternalObject, name: str) -> _ExternalObject:
    """Flatten a column vector. The result is an array, a list or an iterator, as rows is."""
    if _is_ndarray(rows):
        return rows[:, 0]
    values = (_unwrap_single_value(_unbox_value(row, name)) for row in rows)
    return list(values) if isinstance(rows, list) else values


def _unwrap_single_value(row: _ExternalObject) -> object:
    """Return 1 for [1]. A longer row is returned unchanged, and label validation rejects it."""
    return row[0] if _is_row_of_length(row, 1) else row


def _read_weights(sample_weight: _OptionalValues, paired_column: _ColumnData) -> _ColumnData | None:
    """Load sample_weight without validating it. Its length should equal that of paired_column."""
    if sample_weight is None:
        return None
    weights = _read_argument(sample_weight, "sample_weight").values
    return _collect_if_bounded(weights, paired_column)


def _collect_if_bounded(values: _ColumnData, paired_column: _ColumnData) -> _ColumnData:
    """Convert an iterator to a list for the fast paths, if it is no longer than paired_column.

    The iterator may be infinite, such as repeat(1), so at most one extra value is consumed.
    """
    if isinstance(values, Sized) or not isinstance(paired_column, Sized):
        return values
    consumed = list(islice(values, len(paired_column) + 1))
    if len(consumed) > len(paired_column):
        return chain(consumed, values)  # _iter_samples will reject the unequal lengths.
    return consumed


def _have_equal_lengths(columns: list[_ExternalObject]) -> bool:
    """Return True if all columns are lists or arrays of one length. Absent weights are ignored."""
    present = [column for column in columns if column is not None]
    return all(isinstance(column, Sized) and len(column) == len(present[0]) for column in present)


# ---- Multi-label samples ----

_MULTILABEL_HINT = (
    "For multi-label input, pass equal-length rows of 0 and 1, or make each sample a set. "
    "Flatten token sequences and masks, and convert scores to 0 and 1 first"
)
_NOT_SINGLE_LABEL_MESSAGE = (
    "y_true and y_pred must have one label per sample, got 2-D or multi-label input. "
    "Flatten a row vector, or take the argmax of one-hot rows"
)
_MULTILABEL_MATRIX_MESSAGE = (
    f"{_NOT_SINGLE_LABEL_MESSAGE}. For a matrix per label, use multilabel_confusion_matrix"
)
_LabelSet = Set[_Label]
# The total weight of the samples that have each combination of (TP, FP, FN).
_SampleOutcomes = Mapping[tuple[int, int, int], _Number]


def _read_multilabel_samples(
    true: _Argument, predicted: _Argument, weights: _ColumnData | None
) -> _MultilabelTable:
    """Count two arguments of which at least one is a matrix or contains sets."""
    if true.target_type is not predicted.target_type or true.column_count != predicted.column_count:
        raise ValueError(
            "y_true and y_pred must have the same shape, got the first samples "
            f"{_format_value(true.first_sample)} and {_format_value(predicted.first_sample)}. "
            f"To get labels from 2-D scores, take the argmax of each row. {_MULTILABEL_HINT}"
        )
    _validate_dataframe_pair(true.column_names, predicted.column_names)
    if table := _try_count_multilabel_fast(true, predicted, weights):  # fast path
        return table
    return _read_label_sets(true, predicted, weights)


def _read_label_sets(
    true: _Argument, predicted: _Argument, weights: _ColumnData | None
) -> _MultilabelTable:
    """Count as _read_single_label_samples does, with a frozenset in place of each label."""
    validator = _LabelValidator()
    pair_weights: _PairWeights = defaultdict(int)
    samples = _iter_samples(weights, y_true=true.values, y_pred=predicted.values)
    for index, (true_value, predicted_value), weight in samples:
        true_set = _validate_label_set(true_value, true, index, validator)
        predicted_set = _validate_label_set(predicted_value, predicted, index, validator)
        pair_weights[true_set, predicted_set] += weight
    return _MultilabelTable(
        _compute_multilabel_totals(pair_weights),
        column_count=true.column_count if true.target_type is _TargetType.MATRIX else None,
        count_sample_outcomes=partial(_count_sample_outcomes, pair_weights),
    )


def _validate_label_set(
    value: _ExternalObject, argument: _Argument, index: int, validator: _LabelValidator
) -> _LabelSet:
    """Return the labels of one sample, which must have the target type of its argument."""
    if argument.target_type is _TargetType.SETS and isinstance(value, Set):
        return frozenset([validator.validate_label(label, argument.name, index) for label in value])
    location = f"{argument.name}[{index}]"
    if argument.target_type is _TargetType.MATRIX:
        column_indices = _decode_indicator_row(value, argument.column_count, location)
        if column_indices is not None:
            return column_indices
    raise ValueError(
        f"{location} is not a valid multi-label sample, got {_format_value(value)}. "
        f"{_MULTILABEL_HINT}"
    )


def _decode_indicator_row(row: _ExternalObject, length: int, location: str) -> _LabelSet | None:
    """Return {0, 2} for [1, 0, 1], or None unless the row is `length` values of 0 or 1."""
    indicators = _unbox_value(row, location)
    if length == 0 or not _is_row_of_length(indicators, length):
        return None
    # Validation is slow, and only values of other types need it.
    if not {int, float, bool}.issuperset(map(type, indicators)):
        indicators = [_validate_scalar(value, location, _MULTILABEL_HINT) for value in indicators]
    if indicators.count(0) + indicators.count(1) != length:
        return None
    return frozenset(compress(range(length), indicators))


def _compute_multilabel_totals(pair_weights: _PairWeights) -> _ClassTotals:
    """Count pairs of label sets. A sample is correct only if the two sets are equal."""
    tp: dict[_Label, _Number] = defaultdict(int)
    fp: dict[_Label, _Number] = defaultdict(int)
    fn: dict[_Label, _Number] = defaultdict(int)
    correct: _Number = 0
    for (true, predicted), weight in pair_weights.items():
        for label in true & predicted:
            tp[label] += weight
        for label in predicted - true:
            fp[label] += weight
        for label in true - predicted:
            fn[label] += weight
        if true == predicted:
            correct += weight
    return _ClassTotals(tp, fp, fn, correct, total=sum(pair_weights.values()))


def _count_sample_outcomes(
    pair_weights: Mapping[tuple[_Label, _Label], _Number], selected_labels: _LabelSet
) -> _SampleOutcomes:
    """Count the TP, FP and FN within each sample, among the selected labels."""
    outcomes: dict[tuple[int, int, int], _Number] = defaultdict(int)
    for (true, predicted), weight in pair_weights.items():
        tp = len(true & predicted & selected_labels)
        fp = len(predicted & selected_labels) - tp
        fn = len(true & selected_labels) - tp
        outcomes[tp, fp, fn] += weight
    return outcomes


class _MultilabelTable(_ContingencyTable):
    """Counted multi-label samples. Each label is a class with its own TP, FP and FN.

    Attributes:
        column_count: The number of columns of the indicator matrices, or None for sets.
        count_sample_outcomes: _count_sample_outcomes bound to the samples, or its fast path. It
            makes another pass over the samples, so it is called only for average="samples".
    """

    def __init__(
        self,
        totals: _ClassTotals,
        column_count: int | None,
        count_sample_outcomes: Callable[[_LabelSet], _SampleOutcomes],
    ) -> None:
        # The base initializer computes totals from single-label pairs, so it is not called.
        self.totals = totals
        self.column_count = column_count
        self.count_sample_outcomes = count_sample_outcomes
        # Each column of an indicator matrix is a class, even if it contains only zeros.
        self.declared_classes = () if column_count is None else tuple(range(column_count))
        self.classes = self.declared_classes or tuple(_sort_labels(totals.get_labels()))

    def select_classes(self, labels: _OptionalValues) -> _Classes:
        if self.column_count is None:
            return super().select_classes(labels)
        return _validate_column_indices(labels, self.column_count)

    def build_terms(
        self, average: _Average | None, labels: _OptionalValues, pos_label: _Label = None
    ) -> list[_AverageTerm]:
        if average == "binary":  # Multi-label input has no positive class, so pos_label is unused.
            raise ValueError(f"{_NOT_SINGLE_LABEL_MESSAGE}. For multi-label input, pass average=")
        classes = self.select_classes(labels)
        if average != "samples":
            return _build_class_terms(self.totals, classes, average)
        terms = []
        for (tp, fp, fn), weight in self.count_sample_outcomes(frozenset(classes)).items():
            counts = Counts(tp=tp, fp=fp, tn=len(classes) - tp - fp - fn, fn=fn)
            terms.append(_AverageTerm(counts, weight, error_suffix=" in a sample"))
        return terms

    def get_positive_counts(self, pos_label: _Label) -> Counts:
        raise ValueError(
            f"{_NOT_SINGLE_LABEL_MESSAGE}. For multi-label input, pass one label's column"
        )

    def to_matrix(self, labels: _OptionalValues = None) -> ConfusionMatrix:
        raise ValueError(_MULTILABEL_MATRIX_MESSAGE)


def _validate_column_indices(labels: _OptionalValues, column_count: int) -> _Classes:
    """Return the columns of an indicator matrix that labels selects, or all if it is None."""
    indices = _validate_classes(range(column_count) if labels is None else labels)
    for index in indices:
        if index not in range(column_count):
            raise ValueError(
                f"labels= must contain column indices from 0 to {column_count - 1}, "
                f"got {_format_value(index)}"
            )
    return indices


# ---- Further per-class metrics ----

_ScoreList = list[Union[Score, _FloatIfNaN]]
_SINGLE_TRUE_CLASS_REASON = "there are no actual positives or no actual negatives"


def _compute_jaccard(counts: Counts) -> Fraction:
    denominator = counts.tp + counts.fp + counts.fn
    return _divide_exactly(counts.tp, denominator, "jaccard", "there are no positives")


def _compute_specificity(counts: Counts) -> Fraction:
    denominator = counts.tn + counts.fp
    return _divide_exactly(counts.tn, denominator, "specificity", "there are no actual negatives")


def _compute_informedness(counts: Counts) -> Fraction:
    """Return TP / (TP + FN) + TN / (TN + FP) - 1, written over a common denominator."""
    numerator = counts.tp * counts.tn - counts.fp * counts.fn
    denominator = counts.positives * counts.negatives
    return _divide_exactly(numerator, denominator, "informedness", _SINGLE_TRUE_CLASS_REASON)


def _compute_markedness(counts: Counts) -> Fraction:
    """Return TP / (TP + FP) + TN / (TN + FN) - 1, written over a common denominator."""
    numerator = counts.tp * counts.tn - counts.fp * counts.fn
    denominator = (counts.tp + counts.fp) * (counts.tn + counts.fn)
    reason = "there are no predicted positives or no predicted negatives"
    return _divide_exactly(numerator, denominator, "markedness", reason)


def _make_fbeta_formula(beta: _Real) -> _Formula:
    if beta == 0:
        return compute_precision
    if beta == math.inf:
        return compute_recall
    beta_squared = _validate_weight(beta, "beta") ** 2

    def compute_fbeta(counts: Counts) -> Fraction:
        numerator = (1 + beta_squared) * counts.tp
        denominator = numerator + beta_squared * counts.fn + counts.fp
        return _divide_exactly(numerator, denominator, "fbeta", "there are no positives")

    return compute_fbeta


@overload
def fbeta_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    beta: _Real,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: _Average = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> Union[Score, _FloatIfNaN]: ...
@overload
def fbeta_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    beta: _Real,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: None,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> _ScoreList[_FloatIfNaN]: ...
def fbeta_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    beta: _Real,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> object:
    """Return (1 + beta**2) * TP / ((1 + beta**2) * TP + beta**2 * FN + FP).

    See f1_score for the shared parameters.

    Args:
        beta: The weight of recall relative to precision. 0 gives precision, and infinity gives
            recall. A float counts at its exact binary value.

    >>> fbeta_score([1, 1, 0], [1, 0, 0], beta=2)
    Score(5, 9)
    """
    formula = _make_fbeta_formula(beta)
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(formula, terms, average, zero_division)


@_cast_to_per_class_metric
def jaccard_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> _MetricResult:
    """Return TP / (TP + FP + FN), the intersection over union (IoU).

    See f1_score for the parameters.

    >>> jaccard_score([{"a", "b"}, {"c"}], [{"a"}, {"c"}], average="samples")
    Score(3, 4)
    """
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(_compute_jaccard, terms, average, zero_division)


@_cast_to_per_class_metric
def specificity_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> _MetricResult:
    """Return TN / (TN + FP), the proportion of actual negatives that are predicted negative.

    See f1_score for the parameters.

    >>> specificity_score([1, 0, 0, 0], [1, 1, 0, 0])
    Score(2, 3)
    """
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(_compute_specificity, terms, average, zero_division)


@_cast_to_per_class_metric
def informedness_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> _MetricResult:
    """Return recall + specificity - 1, also known as Youden's J (Powers 2011).

    See f1_score for the parameters.

    >>> informedness_score([1, 0, 0, 0], [1, 1, 0, 0])
    Score(2, 3)
    """
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(_compute_informedness, terms, average, zero_division)


@_cast_to_per_class_metric
def markedness_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = "binary",
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> _MetricResult:
    """Return precision + TN / (TN + FN) - 1 (Powers 2011).

    See f1_score for the parameters.

    >>> markedness_score([1, 0, 0, 0], [1, 1, 0, 0])
    Score(1, 2)
    """
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    return _evaluate_terms(_compute_markedness, terms, average, zero_division)


_WARN_FOR = ("precision", "recall", "f-score")


@overload
def precision_recall_fscore_support(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    beta: _Real = 1,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: None = None,
    warn_for: Collection[str] = _WARN_FOR,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> tuple[
    _ScoreList[_FloatIfNaN], _ScoreList[_FloatIfNaN], _ScoreList[_FloatIfNaN], list[_Number]
]: ...
@overload
def precision_recall_fscore_support(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    beta: _Real = 1,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: _Average,
    warn_for: Collection[str] = _WARN_FOR,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> tuple[
    Union[Score, _FloatIfNaN], Union[Score, _FloatIfNaN], Union[Score, _FloatIfNaN], None
]: ...
def precision_recall_fscore_support(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    beta: _Real = 1,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    average: Optional[_Average] = None,
    warn_for: Collection[str] = _WARN_FOR,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> tuple[object, ...]:
    """Return precision, recall, F-beta and support (TP + FN), from one pass over the samples.

    See f1_score for the shared parameters, and fbeta_score for beta.

    Args:
        warn_for: The metrics that issue a warning if zero_division is "warn".

    Returns:
        Four lists with an item for each class. With an average, three Scores and None.

    >>> precision_recall_fscore_support([1, 1, 0], [1, 0, 0], average="binary")
    (Score(1, 1), Score(1, 2), Score(2, 3), None)
    """
    if not set(warn_for).issubset(_WARN_FOR):
        raise ValueError(
            f"warn_for must be a list of names from {_WARN_FOR}, got {_format_value(warn_for)}"
        )
    formulas: dict[str, _Formula] = {
        "precision": compute_precision,
        "recall": compute_recall,
        "f-score": _make_fbeta_formula(beta),
    }
    terms = _build_average_terms(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )
    results = []
    for name, formula in formulas.items():
        is_silenced = zero_division == "warn" and name not in warn_for
        results.append(
            _evaluate_terms(formula, terms, average, 0 if is_silenced else zero_division)
        )
    support = [term.counts.positives for term in terms]
    return (*results, support if average is None else None)


def multilabel_confusion_matrix(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    sample_weight: _OptionalValues = None,
    samplewise: Literal[False] = False,
) -> list[ConfusionMatrix]:
    """Return the one-vs-rest matrix [[TN, FP], [FN, TP]] of each class.

    The matrices are in the order of the values of average=None. See f1_score for the shared
    parameters.

    Multi-label input:
        Each sample is a set of labels, or a row of an indicator matrix (0 and 1), in which a label
        is a column index. Such input is accepted here, by every function with an average
        parameter, and by accuracy_score, hamming_loss and the reports.

    DataFrames:
        Columns are paired by position, and their names must confirm that pairing. Names are
        compared without case, with space, - and _ as equal, and without the prefix and suffix that
        all names of one argument share. So [cat, dog] matches [Pred_Cat, Pred_Dog], but not
        [dog, cat] or [c, d]. Names that differ are accepted in two cases. One of two DataFrames
        has the default names 0, 1, 2, and no name occurs in both. Or y_true contains class labels,
        and the columns of y_score are numbered from 0 or 1, such as [p1, p2, p3]. The same names in
        another order are never accepted. To skip this validation, pass .to_numpy().

    Args:
        samplewise: Only False is supported. For a matrix per sample, transpose two indicator
            matrices of at least two rows.

    >>> [cm.tolist() for cm in multilabel_confusion_matrix([[1, 0], [1, 1]], [[1, 1], [0, 1]])]
    [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]
    """
    if samplewise:
        raise ValueError(
            "samplewise=True is not supported. For two or more samples, transpose y_true and y_pred"
        )
    table = _build_contingency_table(y_true, y_pred, sample_weight, needs_labels=True)
    terms = table.build_terms(average=None, labels=labels)
    return [confusion_matrix(term.counts) for term in terms]


# ---- Metrics over all classes ----


def _build_single_label_table(
    y_true: _LabelsOrCounts, y_pred: _OptionalValues, sample_weight: _OptionalValues
) -> _ContingencyTable:
    """Return the contingency table for a metric that is not defined for multi-label input."""
    table = _build_contingency_table(y_true, y_pred, sample_weight)
    if isinstance(table, _MultilabelTable):
        raise ValueError(_MULTILABEL_MATRIX_MESSAGE)
    return table


def balanced_accuracy_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    sample_weight: _OptionalValues = None,
    adjusted: Literal[False] = False,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> Union[Score, _FloatIfNaN]:
    """Return the mean recall of the classes that occur in y_true.

    See f1_score for the shared parameters.

    Args:
        adjusted: Only False is supported.

    >>> balanced_accuracy_score([1, 0, 0, 0], [1, 1, 0, 0])
    Score(5, 6)
    """
    _validate_zero_division(zero_division)
    _validate_choice("adjusted", adjusted, [False])
    table = _build_single_label_table(y_true, y_pred, sample_weight)
    class_counts = map(table.totals.get_counts, table.classes)
    recalls = [Score(compute_recall(counts)) for counts in class_counts if counts.positives]
    return _average_values(recalls, weights=repeat(1), zero_division=zero_division)


def hamming_loss(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> Union[Score, _FloatIfNaN]:
    """Return the proportion of incorrect samples, or of (sample, label) pairs if multi-label.

    If the samples are sets, the labels are those that occur in y_true or y_pred. See f1_score for
    the parameters.

    >>> hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    Score(1, 4)
    """
    _validate_zero_division(zero_division)
    table = _build_contingency_table(y_true, y_pred, sample_weight)
    return _apply_formula(_compute_hamming_loss, table, zero_division)


def _compute_hamming_loss(table: _ContingencyTable) -> Fraction:
    totals = table.totals
    if isinstance(table, _MultilabelTable):
        incorrect = sum(totals.fp.values()) + sum(totals.fn.values())
        total = totals.total * len(table.classes)
    else:
        incorrect = totals.total - totals.correct
        total = totals.total
    return _divide_exactly(incorrect, total, "Hamming loss", "there are no labels")


def matthews_corrcoef(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> float:
    """Return the Matthews correlation coefficient (MCC) of the true and predicted classes.

    See f1_score for the parameters.

    Returns:
        A float, because the value is irrational in general. Its error is at most one unit in the
        last place (ulp).

    >>> matthews_corrcoef([1, 0, 0, 0], [1, 1, 0, 0])
    0.5773502691896257
    """
    _validate_zero_division(zero_division)
    table = _build_single_label_table(y_true, y_pred, sample_weight)
    return float(_apply_formula(_compute_mcc, table, zero_division))


def _compute_mcc(table: _ContingencyTable) -> Fraction:
    actual, predicted = _compute_marginals(table)
    total = table.totals.total
    # The covariance and both variances are scaled by total**2, which cancels (Gorodkin 2004).
    covariance = table.totals.correct * total - _sum_products(actual, predicted)
    actual_variance = total**2 - _sum_products(actual, actual)
    predicted_variance = total**2 - _sum_products(predicted, predicted)
    denominator = _compute_square_root(actual_variance * predicted_variance)
    reason = "y_true or y_pred has fewer than two classes"
    return _divide_exactly(covariance, denominator, "MCC", reason)


def _compute_square_root(number: _Number) -> Fraction:
    """Return the square root with at least 128 significant bits. A float has 53."""
    # sqrt(a / b) equals sqrt(a * b) / b. isqrt rounds down to an integer, so scale its result up.
    numerator, denominator = number.as_integer_ratio()
    scale = 2**128
    return Fraction(math.isqrt(numerator * denominator * scale**2), denominator * scale)


def _compute_marginals(table: _ContingencyTable) -> tuple[list[_Number], list[_Number]]:
    """Return the row sums and the column sums: the weight of each class in y_true and y_pred."""
    class_counts = list(map(table.totals.get_counts, table.classes))
    actual = [counts.positives for counts in class_counts]
    predicted = [counts.tp + counts.fp for counts in class_counts]
    return actual, predicted


def _sum_products(left: Iterable[_Number], right: Iterable[_Number]) -> _Number:
    products: Iterable[_Number] = map(mul, left, right)
    return sum(products)


def cohen_kappa_score(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    weights: Optional[Literal["linear", "quadratic"]] = None,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> Union[Score, _FloatIfNaN]:
    """Return Cohen's kappa: 1 - observed disagreement / disagreement expected by chance.

    See f1_score for the shared parameters.

    Args:
        labels: The classes in order. It must include every class in the data.
        weights: Weight each disagreement by the distance between the indices of the two classes
            ("linear"), or by its square ("quadratic"). The class order is inferred only for
            consecutive integers. Other classes require labels, or a matrix that declares them.

    >>> cohen_kappa_score([1, 0, 0, 0], [1, 1, 0, 0])
    Score(1, 2)
    >>> cohen_kappa_score([1, 2, 5, 5], [2, 1, 5, 2], weights="quadratic", labels=range(1, 6))
    Score(13, 24)
    """
    _validate_zero_division(zero_division)
    _validate_choice("weights", weights, ["linear", "quadratic", None])
    matrix = confusion_matrix(y_true, y_pred, labels=labels, sample_weight=sample_weight)
    return _apply_formula(partial(_compute_kappa, weights=weights), matrix, zero_division)


def _compute_kappa(matrix: ConfusionMatrix, weights: str | None) -> Fraction:
    """Return 1 - (observed / total) / (expected / total**2), written over a common denominator.

    observed is the sum of distance(true, predicted) over the samples. expected is the sum of
    actual[i] * predicted[j] * distance(i, j) over all classes i and j. If weights is None, the
    distance between any two different classes is 1.
    """
    actual, predicted = _compute_marginals(matrix._table)
    total = matrix._table.totals.total
    if weights is None:
        observed = total - matrix._table.totals.correct
        expected = total**2 - _sum_products(actual, predicted)
    elif weights == "linear":
        observed = _sum_observed_distances(matrix, power=1)
        expected = _sum_linear_distances(actual, predicted)
    else:
        observed = _sum_observed_distances(matrix, power=2)
        expected = _sum_quadratic_distances(actual, predicted)
    reason = "the data has fewer than two classes"
    return _divide_exactly(expected - observed * total, expected, "kappa", reason)


def _sum_observed_distances(matrix: ConfusionMatrix, power: int) -> _Number:
    indices = {label: index for index, label in enumerate(_validate_ordinal_scale(matrix))}
    pair_weights = matrix._table.pair_weights
    distances = [abs(indices[true] - indices[pred]) ** power for true, pred in pair_weights]
    return _sum_products(pair_weights.values(), distances)


def _validate_ordinal_scale(matrix: ConfusionMatrix) -> _Classes:
    """Return the classes in order. They must be consecutive integers, or in a declared order."""
    classes = matrix._table.classes
    adjacent_pairs = _get_adjacent_pairs(classes)
    are_consecutive = all(
        isinstance(lower, int) and upper == lower + 1 for lower, upper in adjacent_pairs
    )
    # In a sum of matrices, two classes may be adjacent only because sorting broke a tie. The order
    # constraints contain just the pairs that callers have declared.
    is_declared = adjacent_pairs.issubset(matrix._state.order_constraints)
    if not are_consecutive and not is_declared:
        raise ValueError(
            "weights= requires consecutive integers or a declared class order, got "
            f"{_format_value(list(classes))}. Pass every level of the scale in order as labels=, "
            "including unused levels"
        )
    return classes


def _sum_linear_distances(actual: list[_Number], predicted: list[_Number]) -> _Number:
    """Return the sum of actual[i] * predicted[j] * abs(i - j) over all i and j, in linear time.

    abs(i - j) is the number of boundaries between adjacent classes that separate i from j. So for
    each boundary, count the pairs that have one class below it and the other class above it.
    """
    total = sum(actual)
    distance_sum: _Number = 0
    for actual_below, predicted_below in zip(accumulate(actual), accumulate(predicted)):
        distance_sum += actual_below * (total - predicted_below)
        distance_sum += predicted_below * (total - actual_below)
    return distance_sum


def _sum_quadratic_distances(actual: list[_Number], predicted: list[_Number]) -> _Number:
    """Return the sum of actual[i] * predicted[j] * (i - j)**2 over all i and j, in linear time.

    (i - j)**2 equals i*i + j*j - 2*i*j, and each of the three terms can be summed separately.
    """
    total = sum(actual)
    indices = range(len(actual))
    squares = [index * index for index in indices]
    i_squared_sum = _sum_products(actual, squares) * total
    j_squared_sum = _sum_products(predicted, squares) * total
    product_sum = _sum_products(actual, indices) * _sum_products(predicted, indices)
    return i_squared_sum + j_squared_sum - 2 * product_sum


# ---- Reading a column of scores ----

# This section and the next five implement the areas and curves. In them, a score is the output of
# a model, not a Score. A call of roc_auc_score takes these steps:
#
#   step                     result
#   _read_area_arguments     an _Argument for y_true, and one for y_score
#   _evaluate_area
#     _load_scored_samples   _ScoredSamples: both arguments in memory
#     _rank_samples          a _Ranking: the sorted scores of the positives and of the negatives
#     _apply_formula         a Score, from _compute_roc_auc or from zero_division
#
# For a matrix of scores, _evaluate_area ranks each column, and averages the areas.

# Validated weights > 0, or None if the samples are unweighted. Floats are not converted to
# Fractions, because _Ranking scales all weights to ints.
_PositiveWeights = Optional[list[Union[float, Fraction]]]


class _ScoredSamples(NamedTuple):
    """y_true and y_score in memory, without the samples of weight 0. Neither is validated yet."""

    indices: Sequence[int]  # each sample's index in the caller's input, for error messages
    true: _InMemoryColumn
    scores: _InMemoryColumn
    weights: _PositiveWeights


def _load_scored_samples(
    y_true: _Argument, y_score: _Argument, sample_weight: _OptionalValues
) -> _ScoredSamples:
    """Load the arguments into memory, because sorting needs all samples at once."""
    # An iterator that is paired with a list becomes a list. Two iterators take the general path.
    true: _ExternalObject = _collect_if_bounded(y_true.values, paired_column=y_score.values)
    scores: _ExternalObject = _collect_if_bounded(y_score.values, paired_column=true)
    weights = _convert_array_to_list(_read_weights(sample_weight, paired_column=true))
    if _can_keep_all_samples(true, scores, weights):  # fast path
        return _ScoredSamples(range(len(true)), true, scores, weights)
    return _collect_scored_samples(true, scores, weights)


def _collect_scored_samples(
    true: _ColumnData, scores: _ColumnData, weights: _ColumnData | None
) -> _ScoredSamples:
    """Validate the lengths and each weight, and drop the samples of weight 0."""
    indices, kept_true, kept_scores = [], [], []
    kept_weights: list[float | Fraction] = []
    for index, (label, score), weight in _iter_samples(weights, y_true=true, y_score=scores):
        indices.append(index)
        kept_true.append(label)
        kept_scores.append(score)
        kept_weights.append(weight)
    return _ScoredSamples(
        indices, kept_true, kept_scores, weights=None if weights is None else kept_weights
    )


def _validate_true_labels(samples: _ScoredSamples) -> tuple[list[_Label], set[_Label]]:
    """Return the true label of each sample, and the set of classes."""
    values = _convert_array_to_list(samples.true)
    if classes := _try_validate_labels_fast(values):  # fast path
        return values, classes  # Each value equals its label, as 1.0 equals 1.
    validator = _LabelValidator(nested_hint="For one-hot rows, take the argmax")
    true_labels = [
        validator.validate_label(value, "y_true", index)
        for index, value in zip(samples.indices, values)
    ]
    return true_labels, set(true_labels)


def _validate_reals(values: _InMemoryColumn, name: str, indices: Sequence[int]) -> _InMemoryColumn:
    """Return a list or an array of real numbers that compare exactly with each other."""
    validated = _try_validate_reals_fast(values)  # fast path
    if validated is not None:  # An array has no truth value.
        return validated
    reals = [_validate_scalar(value, f"{name}[{index}]") for index, value in zip(indices, values)]
    for index, number in zip(indices, reals):
        if not isinstance(number, (int, float, Fraction, Decimal)):
            raise ValueError(f"{name}[{index}] must be a real number, got {_format_value(number)}")
    return reals


# ---- Reading a matrix of scores ----


class _ScoreMatrix(NamedTuple):
    """A matrix of scores, stored by column. The first three fields have an item for each class."""

    classes: _Classes
    indicators: list[bytes]  # a byte for each sample, which is 1 if the sample has the class
    scores: list[_InMemoryColumn]
    weights: _PositiveWeights


def _read_score_matrix(
    true: _Argument, scores: _Argument, labels: _OptionalValues, sample_weight: _OptionalValues
) -> _ScoreMatrix:
    """Read a matrix of scores. y_true contains labels or sets, or is an indicator matrix."""
    samples = _load_scored_samples(true, scores, sample_weight)
    true_values = _convert_array_to_list(samples.true)
    sample_labels = _validate_sample_labels(true, true_values, samples.indices)
    columns = _split_score_columns(samples.scores, scores.column_count, samples.indices)
    if true.target_type is _TargetType.MATRIX:  # The classes are indices, and labels selects some.
        _validate_dataframe_pair(true.column_names, scores.column_names)
        classes = _validate_column_indices(labels, scores.column_count)
        columns = [columns[index] for index in classes]
    else:  # The classes are the labels in y_true, and labels may assign them to the columns.
        classes = _resolve_column_classes(set(chain(*sample_labels)), scores, labels)
    return _ScoreMatrix(
        classes,
        indicators=[bytes([label in sample for sample in sample_labels]) for label in classes],
        scores=[_validate_reals(column, "y_score", samples.indices) for column in columns],
        weights=samples.weights,
    )


def _validate_sample_labels(
    true: _Argument, values: _Values, indices: Sequence[int]
) -> list[Collection[_Label]]:
    """Return the collection of true labels of each sample."""
    validator = _LabelValidator()
    samples = zip(indices, values)
    if true.target_type is _TargetType.SCALARS:
        return [[validator.validate_label(value, true.name, index)] for index, value in samples]
    return [_validate_label_set(value, true, index, validator) for index, value in samples]


def _resolve_column_classes(
    present_labels: set[_Label], scores: _Argument, labels: _OptionalValues
) -> _Classes:
    """Return the class of each column of y_score: labels, or else the sorted present labels."""
    if labels is None:
        classes = tuple(_sort_labels(present_labels))
    else:
        classes = _validate_classes(labels, present_labels)
        _validate_class_coverage(present_labels, classes)
    if len(classes) != scores.column_count:
        raise ValueError(
            f"y_score must have one column per class, got {scores.column_count} columns for "
            f"{_format_value(list(classes))}. List the class of each column in labels="
        )
    _validate_score_column_names(classes, scores.column_names)
    return classes


def _split_score_columns(
    rows: _ExternalObject, column_count: int, indices: Sequence[int]
) -> list[_InMemoryColumn]:
    if _is_ndarray(rows):
        return list(rows.T)
    rows = [_unbox_value(row, "y_score") for row in rows]
    for index, row in zip(indices, rows):
        if not _is_row_of_length(row, column_count):
            raise ValueError(
                f"y_score[{index}] must be a row of {column_count} scores, got {_format_value(row)}"
            )
    return [[row[column_index] for row in rows] for column_index in range(column_count)]


# ---- Ranking samples by score ----

# Every area and curve needs the weight of the positive samples, and of the negative samples, whose
# score is at least a threshold. With the scores of each sorted, one pass serves all thresholds.


class _SortedScores:
    """The scores of the positive samples, or of the negative samples, in ascending order.

    Args:
        mask: A byte for each sample, which is 1 if the sample is to be included.
        scores: The score of each sample.
        weights: The weight of each sample, scaled to an int, or None if every weight is 1.
    """

    def __init__(self, mask: bytes, scores: Sequence[_Real], weights: list[int] | None) -> None:
        if weights is None:
            self.scores = sorted(compress(scores, mask))
            self.weights = None
            self.total = len(self.scores)
        else:
            indices = sorted(compress(range(len(scores)), mask), key=scores.__getitem__)
            self.scores = [scores[index] for index in indices]
            self.weights = [weights[index] for index in indices]
            self.total = sum(self.weights)

    def count_at_or_above(self, thresholds: Iterable[_Real]) -> list[int]:
        """Return the weight of the samples with score >= threshold, for ascending thresholds."""
        samples = zip(self.scores, self.weights or repeat(1))
        sentinel = math.inf, 0  # No threshold is greater, so this ends the inner loop.
        score, weight = next(samples, sentinel)
        remaining_weight = self.total
        counts = []
        for threshold in thresholds:
            while score < threshold:
                remaining_weight -= weight
                score, weight = next(samples, sentinel)
            counts.append(remaining_weight)
        return counts

    def sum_weighted(self, values: Iterable[int]) -> _Number:
        """Return the weighted sum of values, which has an item for each of the sorted samples."""
        return sum(values) if self.weights is None else _sum_products(values, self.weights)


_AnySortedScores = Union[_SortedScores, "_SortedScoreArray"]  # The second is the fast path.


class _Ranking:
    """The scores of the positives and of the negatives, each sorted.

    They are sorted separately, because one sort of (score, label) tuples is four times slower.

    Ints are much faster to add than Fractions, so the weights are multiplied by scale, their
    common denominator. Every count from a ranking therefore includes the factor scale. It cancels
    in each ratio, and only threshold_counts has to divide by it.
    """

    def __init__(
        self, positive_mask: bytes, scores: _InMemoryColumn, weights: _PositiveWeights
    ) -> None:
        int_weights, self.scale = _scale_to_ints(weights)
        negative_mask = positive_mask.translate(bytes.maketrans(b"\0\1", b"\1\0"))
        self.positives: _AnySortedScores
        self.negatives: _AnySortedScores
        if _is_ndarray(scores) and weights is None:  # fast path
            self.positives = _SortedScoreArray(positive_mask, scores)
            self.negatives = _SortedScoreArray(negative_mask, scores)
        else:
            scores = _convert_array_to_list(scores)
            self.positives = _SortedScores(positive_mask, scores, int_weights)
            self.negatives = _SortedScores(negative_mask, scores, int_weights)


def _rank_samples(samples: _ScoredSamples, pos_label: _Label, labels: _OptionalValues) -> _Ranking:
    """Validate the labels and the scores, and rank the positive class against all others."""
    positive_mask = _try_build_mask_fast(samples.true, pos_label, labels)  # fast path
    if positive_mask is None:
        positive_mask = _build_positive_mask(samples, pos_label, labels)
    scores = samples.scores
    if samples.weights is None:  # fast path
        scores = _convert_floats_to_array(scores)
    scores = _validate_reals(scores, "y_score", samples.indices)
    return _Ranking(positive_mask, scores, samples.weights)


def _build_positive_mask(
    samples: _ScoredSamples, pos_label: _Label, labels: _OptionalValues
) -> bytes:
    """Return a byte for each sample, which is 1 if its true label is the positive class."""
    true_labels, classes = _validate_true_labels(samples)
    positive = _resolve_pos_label(_sort_labels(classes), pos_label, labels)
    indicators = {label: label == positive for label in classes}
    return bytes(map(indicators.__getitem__, true_labels))


def _scale_to_ints(weights: _PositiveWeights) -> tuple[list[int] | None, int]:
    """Return the weights multiplied by their least common denominator, and that denominator."""
    if weights is None:
        return None, 1
    ratios = [weight.as_integer_ratio() for weight in weights]
    scale = math.lcm(*{denominator for _, denominator in ratios})
    return [numerator * (scale // denominator) for numerator, denominator in ratios], scale


# ---- The formulas of the two areas ----


def _compute_roc_auc(ranking: _Ranking) -> Fraction:
    """Return (concordant + tied / 2) / total, over all pairs of a positive and a negative sample.

    A pair is concordant if the positive sample has the higher score, and discordant if it has the
    lower score. The weight of a pair is the product of the weights of its samples.
    """
    positives, negatives = ranking.positives, ranking.negatives
    total = positives.total * negatives.total
    concordant_or_tied = _count_pairs_at_or_above(positives, negatives)
    discordant_or_tied = _count_pairs_at_or_above(negatives, positives)
    tied = concordant_or_tied + discordant_or_tied - total  # Only a tied pair is counted in both.
    concordant = concordant_or_tied - tied
    return _divide_exactly(2 * concordant + tied, 2 * total, "ROC AUC", _SINGLE_TRUE_CLASS_REASON)


def _count_pairs_at_or_above(first: _AnySortedScores, second: _AnySortedScores) -> _Number:
    """Return the weight of the pairs in which the score from first >= the score from second."""
    return second.sum_weighted(first.count_at_or_above(second.scores))


def _compute_average_precision(ranking: _Ranking) -> Fraction:
    """Return the mean, over the positive samples, of the precision at the score of each.

    The exact sum is too slow, so each precision is rounded down to a fixed-point number. No
    precision is less than 1 / n, where n is the total weight. So n.bit_length() + 80 fractional
    bits preserve 80 significant bits of each precision, and of their mean. A float has 53.
    """
    positives, negatives = ranking.positives, ranking.negatives
    fractional_bits = (positives.total + negatives.total).bit_length() + 80
    tp_counts = positives.count_at_or_above(positives.scores)
    fp_counts = negatives.count_at_or_above(positives.scores)
    # The precisions and the denominator are both scaled by 2**fractional_bits.
    precisions = [(tp << fractional_bits) // (tp + fp) for tp, fp in zip(tp_counts, fp_counts)]
    numerator = positives.sum_weighted(precisions)
    denominator = positives.total << fractional_bits
    reason = "there are no actual positives"
    return _divide_exactly(numerator, denominator, "average precision", reason)


# ---- Areas under curves ----

_MultiClass = Literal["raise", "ovr", "ovo"]
_AreaAverage = Literal["micro", "macro", "weighted", "samples"]


@overload
def roc_auc_score(
    y_true: _Values,
    y_score: _Values,
    *,
    average: _AreaAverage = "macro",
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    multi_class: _MultiClass = "raise",
    max_fpr: None = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> Union[Score, _FloatIfNaN]: ...
@overload
def roc_auc_score(
    y_true: _Values,
    y_score: _Values,
    *,
    average: None,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    multi_class: _MultiClass = "raise",
    max_fpr: None = None,
    zero_division: _ZeroDivision[_FloatIfNaN] = "raise",
) -> _ScoreList[_FloatIfNaN]: ...
def roc_auc_score(
    y_true: _Values,
    y_score: _Values,
    *,
    average: Optional[_AreaAverage] = "macro",
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    multi_class: _MultiClass = "raise",
    max_fpr: None = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> object:
    """Return the area under the ROC curve.

    It equals the proportion of (positive, negative) pairs in which the positive sample has the
    higher score. A tie counts as half. See f1_score for the shared parameters.

    Args:
        y_score: The score of each sample, which is higher for the positive class. Scores are real
            numbers or infinities, and are compared without rounding.
            y_score may also be a matrix with a column for each class. If y_true is an indicator
            matrix, the columns are paired by position. Otherwise they correspond to the sorted
            classes, and single-label y_true requires at least three columns. The column names of
            a DataFrame are validated as described in multilabel_confusion_matrix.
        average: How to combine the areas of a matrix of scores. It is ignored for one column.
        labels: With an indicator matrix, the columns to score. With any other y_true and a matrix
            of scores, the class of each column, which must include every class in y_true.
        pos_label: The positive class for one column of scores. All other classes are negative.
        multi_class: Must be "ovr" (one-vs-rest) for single-label y_true and a matrix of scores,
            and is otherwise ignored. One-vs-one ("ovo") is not supported.
        max_fpr: Only None is supported.

    >>> roc_auc_score([1, 0, 1], [0.9, 0.4, 0.4])
    Score(3, 4)
    """
    _validate_zero_division(zero_division)
    _validate_choice("multi_class", multi_class, ["raise", "ovr", "ovo"])
    _validate_choice("max_fpr", max_fpr, [None])
    true, scores = _read_area_arguments(y_true, y_score)
    is_single_label = true.target_type is _TargetType.SCALARS
    if is_single_label and scores.target_type is _TargetType.MATRIX and multi_class != "ovr":
        raise ValueError(
            f"a 2-D y_score requires multi_class='ovr', got {multi_class!r}. 'ovo' is not supported"
        )
    return _evaluate_area(
        _compute_roc_auc, true, scores, average, labels, pos_label, sample_weight, zero_division
    )


@overload
def average_precision_score(
    y_true: _Values,
    y_score: _Values,
    *,
    average: _AreaAverage = "macro",
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> float: ...
@overload
def average_precision_score(
    y_true: _Values,
    y_score: _Values,
    *,
    average: None,
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> list[float]: ...
def average_precision_score(
    y_true: _Values,
    y_score: _Values,
    *,
    average: Optional[_AreaAverage] = "macro",
    labels: _OptionalValues = None,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> object:
    """Return the sum, over all thresholds, of the precision times the increase in recall.

    See roc_auc_score for the parameters.

    Returns:
        A float, because the exact value for a million samples has hundreds of thousands of digits.
        Its error is at most one unit in the last place (ulp).

    >>> average_precision_score([1, 0, 1], [0.9, 0.4, 0.4])
    0.8333333333333334
    """
    _validate_zero_division(zero_division)
    true, scores = _read_area_arguments(y_true, y_score)
    formula = _compute_average_precision
    area = _evaluate_area(
        formula, true, scores, average, labels, pos_label, sample_weight, zero_division
    )
    return list(map(float, area)) if isinstance(area, list) else float(area)


class _AreaTerm(NamedTuple):
    """The counterpart of _AverageTerm for an average of areas."""

    ranking: _Ranking
    weight: _Number
    error_suffix: str


def _read_area_arguments(y_true: _Values, y_score: _Values) -> tuple[_Argument, _Argument]:
    """Load both arguments, and require one of these combinations:

    y_true             y_score                      result
    one label each     one score each               one area, of the positive class
    one label each     three or more columns        an area for each class
    sets of labels     a matrix                     an area for each label
    indicator matrix   a matrix of the same shape   an area for each column
    """
    true = _read_argument(y_true, "y_true")
    scores = _read_argument(y_score, "y_score")
    is_single_label = true.target_type is _TargetType.SCALARS
    if is_single_label and scores.target_type is _TargetType.SCALARS:
        return true, scores
    is_indicator_matrix = true.target_type is _TargetType.MATRIX
    has_other_shape = is_indicator_matrix and true.column_count != scores.column_count
    if scores.target_type is not _TargetType.MATRIX or has_other_shape:
        raise ValueError(
            "y_score must have a score for each label, "
            f"got the first sample {_format_value(scores.first_sample)}"
        )
    if is_single_label and scores.column_count == 2:
        raise ValueError(
            "y_score must be 1-D for a binary task, got 2 columns. "
            "Pass the column of the positive class, such as y_score[:, 1]"
        )
    return true, scores


def _evaluate_area(
    formula: Callable[[_Ranking], Fraction],
    true: _Argument,
    scores: _Argument,
    average: _AreaAverage | None,
    labels: _OptionalValues,
    pos_label: _Label,
    sample_weight: _OptionalValues,
    zero_division: _ZeroDivision[float],
) -> _MetricResult:
    """Return the area of one column of scores, or the areas of a matrix or their average."""
    _validate_choice("average", average, ["micro", "macro", "weighted", "samples", None])
    if scores.target_type is _TargetType.SCALARS:
        samples = _load_scored_samples(true, scores, sample_weight)
        return _apply_formula(formula, _rank_samples(samples, pos_label, labels), zero_division)
    if pos_label not in (None, 1):  # 1 is scikit-learn's default.
        raise ValueError(
            f"pos_label must be omitted if y_score is 2-D, got {_format_value(pos_label)}"
        )
    matrix = _read_score_matrix(true, scores, labels, sample_weight)
    areas, term_weights = [], []
    for term in _iter_area_terms(matrix, average):
        areas.append(_apply_formula(formula, term.ranking, zero_division, term.error_suffix))
        term_weights.append(term.weight)
    return areas if average is None else _average_values(areas, term_weights, zero_division)


def _iter_area_terms(matrix: _ScoreMatrix, average: _AreaAverage | None) -> Iterator[_AreaTerm]:
    """Yield the terms lazily, because each ranking stores a sorted copy of its scores."""
    if average == "micro":  # The columns are concatenated, and the weights repeat for each.
        positive_mask = b"".join(matrix.indicators)
        scores = list(chain(*map(_convert_array_to_list, matrix.scores)))
        weights = None if matrix.weights is None else matrix.weights * len(matrix.classes)
        yield _AreaTerm(_Ranking(positive_mask, scores, weights), weight=1, error_suffix="")
    elif average == "samples":  # The classes are ranked within each sample.
        indicator_rows = zip(*matrix.indicators)
        score_rows = zip(*map(_convert_array_to_list, matrix.scores))
        sample_weights = matrix.weights or repeat(1)
        for indicators, row, sample_weight in zip(indicator_rows, score_rows, sample_weights):
            ranking = _Ranking(bytes(indicators), row, weights=None)
            yield _AreaTerm(ranking, Fraction(sample_weight), error_suffix=" in a sample")
    else:
        for label, positive_mask, column in zip(matrix.classes, matrix.indicators, matrix.scores):
            ranking = _Ranking(positive_mask, column, matrix.weights)
            # All columns have the same weights and thus the same scale, which cancels in the mean.
            weight = ranking.positives.total if average == "weighted" else 1
            if weight:
                yield _AreaTerm(ranking, weight, _describe_class(label))


# ---- Curves ----

_CurveLists = tuple[list[float], list[float], list[float]]


class _Curve(NamedTuple):
    """The distinct scores in ascending order, and the TP and FP with each as the threshold."""

    thresholds: list[_Real]
    tp_counts: list[int]
    fp_counts: list[int]

    def select_points(self, interior_mask: Iterable[bool]) -> _Curve:
        """Keep both endpoints, and the interior points for which interior_mask is True."""
        if len(self.thresholds) <= 2:
            return self
        mask = [True, *interior_mask, True]
        return _Curve(
            thresholds=list(compress(self.thresholds, mask)),
            tp_counts=list(compress(self.tp_counts, mask)),
            fp_counts=list(compress(self.fp_counts, mask)),
        )


def _read_curve_arguments(
    y_true: _Values, y_score: _Values, pos_label: _Label, sample_weight: _OptionalValues
) -> _Ranking:
    true = _read_argument(y_true, "y_true")
    scores = _read_argument(y_score, "y_score")
    if scores.target_type is not _TargetType.SCALARS:
        raise ValueError(
            f"y_score must be 1-D, got the first sample {_format_value(scores.first_sample)}. "
            "Pass the column of the positive class, such as y_score[:, 1]"
        )
    return _rank_samples(_load_scored_samples(true, scores, sample_weight), pos_label, labels=None)


def _build_curve(ranking: _Ranking) -> _Curve:
    positives, negatives = ranking.positives, ranking.negatives
    if _is_ndarray(positives.scores):  # fast path
        thresholds = sys.modules["numpy"].union1d(positives.scores, negatives.scores)
    else:
        thresholds = [score for score, _ in groupby(sorted(positives.scores + negatives.scores))]
    tp_counts = positives.count_at_or_above(thresholds)
    fp_counts = negatives.count_at_or_above(thresholds)
    return _Curve(_convert_array_to_list(thresholds), tp_counts, fp_counts)


def threshold_counts(
    y_true: _Values,
    y_score: _Values,
    *,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
) -> list[tuple[_Real, Counts]]:
    """Return (threshold, Counts) with each distinct score as the threshold, in descending order.

    A sample is predicted positive if its score >= threshold. y_score must be one column. See
    roc_auc_score for the parameters.

    >>> threshold_counts([1, 0, 1], [0.9, 0.4, 0.4])
    [(0.9, Counts(tp=1, fp=0, tn=1, fn=1)), (0.4, Counts(tp=2, fp=1, tn=0, fn=0))]
    """
    ranking = _read_curve_arguments(y_true, y_score, pos_label, sample_weight)
    # Multiplying by unit removes the scale of the ranking. An int is faster than Fraction(1, 1).
    unit = 1 if ranking.scale == 1 else Fraction(1, ranking.scale)
    points = []
    curve = _build_curve(ranking)
    for threshold, tp, fp in zip(curve.thresholds, curve.tp_counts, curve.fp_counts):
        tn = ranking.negatives.total - fp
        fn = ranking.positives.total - tp
        points.append((threshold, Counts(tp=tp * unit, fp=fp * unit, tn=tn * unit, fn=fn * unit)))
    return points[::-1]


def roc_curve(
    y_true: _Values,
    y_score: _Values,
    *,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    drop_intermediate: bool = True,
    zero_division: _ZeroDivision[float] = "raise",
) -> _CurveLists:
    """Return the points of the ROC curve, for plotting.

    y_score must be one column. See roc_auc_score for the shared parameters.

    Args:
        drop_intermediate: Omit each point that is the midpoint of its two adjacent points. The
            points of the lowest and the highest score are always kept.

    Returns:
        Three lists of floats: the false positive rates, the true positive rates and the
        thresholds. The thresholds descend from infinity, which corresponds to the point (0, 0).

    >>> roc_curve([0, 1, 1, 0], [0.9, 0.9, 0.5, 0.1])
    ([0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0], [inf, 0.9, 0.5, 0.1])
    """
    _validate_zero_division(zero_division)
    ranking = _read_curve_arguments(y_true, y_score, pos_label, sample_weight)
    curve = _build_curve(ranking)
    if drop_intermediate:
        tp_steps = _compute_differences(curve.tp_counts)
        fp_steps = _compute_differences(curve.fp_counts)
        # If the step to a point equals the step from it, the point is collinear with the adjacent
        # points, and does not affect the plot. scikit-learn uses the same criterion.
        tp_step_changes = map(ne, tp_steps, islice(tp_steps, 1, None))
        fp_step_changes = map(ne, fp_steps, islice(fp_steps, 1, None))
        curve = curve.select_points(map(or_, tp_step_changes, fp_step_changes))
    fp_counts = [0, *reversed(curve.fp_counts)]
    tp_counts = [0, *reversed(curve.tp_counts)]
    return (
        _compute_rates(fp_counts, ranking.negatives.total, "negatives", zero_division),
        _compute_rates(tp_counts, ranking.positives.total, "positives", zero_division),
        [math.inf, *map(float, reversed(curve.thresholds))],
    )


def _compute_differences(values: Sequence[float]) -> list[float]:
    """Return values[i + 1] - values[i] for each i."""
    return list(map(sub, islice(values, 1, None), values))


def precision_recall_curve(
    y_true: _Values,
    y_score: _Values,
    *,
    pos_label: _Label = None,
    sample_weight: _OptionalValues = None,
    drop_intermediate: bool = False,
    zero_division: _ZeroDivision[float] = "raise",
) -> _CurveLists:
    """Return the points of the precision-recall curve, for plotting.

    y_score must be one column. See roc_auc_score for the shared parameters.

    Args:
        drop_intermediate: Omit each point whose recall equals that of both adjacent points. The
            points of the lowest and the highest score are always kept.

    Returns:
        Three lists of floats: the precisions, the recalls and the ascending thresholds. The last
        point has precision 1 and recall 0, and no threshold.

    >>> precision_recall_curve([0, 1], [0.2, 0.7])
    ([0.5, 1.0, 1.0], [1.0, 1.0, 0.0], [0.2, 0.7])
    """
    _validate_zero_division(zero_division)
    ranking = _read_curve_arguments(y_true, y_score, pos_label, sample_weight)
    curve = _build_curve(ranking)
    if drop_intermediate:
        # TP is monotonic, so if it is equal at both adjacent points, it is equal between them.
        adjacent_counts = zip(curve.tp_counts, curve.tp_counts[2:])
        curve = curve.select_points(before != after for before, after in adjacent_counts)
    precisions = [tp / (tp + fp) for tp, fp in zip(curve.tp_counts, curve.fp_counts)]
    recalls = _compute_rates(curve.tp_counts, ranking.positives.total, "positives", zero_division)
    return [*precisions, 1.0], [*recalls, 0.0], list(map(float, curve.thresholds))


def _compute_rates(
    counts: list[int], total: int, true_class: str, zero_division: _ZeroDivision[float]
) -> list[float]:
    """Return count / total for each count, as floats."""
    if total:
        return [count / total for count in counts]  # int / int is correctly rounded at any size.

    def compute_rate(count: int) -> Fraction:
        return _divide_exactly(count, total, "the rate", f"there are no actual {true_class}")

    # Every count is 0, so every rate is 0/0.
    return [float(_apply_formula(compute_rate, 0, zero_division))] * len(counts)


def auc(x: _Values, y: _Values) -> float:
    """Return the area under a curve by the trapezoidal rule, computed in floating point.

    For the exact area under a ROC curve, use roc_auc_score.

    Args:
        x: The x coordinates of at least two points, either nondecreasing or nonincreasing.
        y: The y coordinates.

    >>> auc([0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0])
    0.625
    """
    x_values: _ExternalObject = _convert_array_to_list(_read_argument(x, "x").values)
    y_values: _ExternalObject = _convert_array_to_list(_read_argument(y, "y").values)
    if not _have_equal_lengths([x_values, y_values]):
        # _iter_samples reads iterators, and rejects unequal lengths.
        samples = _iter_samples(sample_weight=None, x=x_values, y=y_values)
        points = [point for _, point, _ in samples]
        x_values = [point[0] for point in points]
        y_values = [point[1] for point in points]
    indices = range(len(x_values))
    x_floats = list(map(float, _validate_reals(x_values, "x", indices)))
    y_floats = list(map(float, _validate_reals(y_values, "y", indices)))
    if len(x_floats) < 2 or not all(map(math.isfinite, x_floats + y_floats)):
        raise ValueError(
            "x and y must define at least two points, all finite, "
            f"got x={_format_value(x_floats)} and y={_format_value(y_floats)}"
        )
    widths = _compute_differences(x_floats)
    if min(widths) < 0 < max(widths):
        raise ValueError(
            f"x must be monotonic, got {_format_value(x_floats)}. Sort the points by x"
        )
    trapezoids = zip(widths, y_floats, y_floats[1:])
    return math.fsum([abs(width) * (left + right) for width, left, right in trapezoids]) / 2


# ---- Confidence intervals ----

_IntervalMetric = Literal["accuracy", "precision", "recall", "specificity", "jaccard", "f1"]


class _Proportion(NamedTuple):
    """A per-class metric of the form successes / trials, as Wilson's method requires."""

    formula: _Formula
    count_trials: Callable[[Counts], _Number]  # the denominator of the formula, before reduction


_PROPORTIONS = {
    "precision": _Proportion(compute_precision, lambda counts: counts.tp + counts.fp),
    "recall": _Proportion(compute_recall, lambda counts: counts.positives),
    "specificity": _Proportion(_compute_specificity, lambda counts: counts.negatives),
    "jaccard": _Proportion(_compute_jaccard, lambda counts: counts.tp + counts.fp + counts.fn),
}


def confidence_interval(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    metric: _IntervalMetric = "accuracy",
    pos_label: _Label = None,
    level: _Real = 0.95,
) -> tuple[float, float]:
    """Return the Wilson score interval of a metric, as the floats (low, high).

    The method assumes independent samples, so it is not valid for several samples from one patient
    or document. See f1_score for the shared parameters.

    Args:
        metric: Every metric except "accuracy" is that of the positive class, one-vs-rest. Averages
            over classes are not supported. F1 equals 2J / (1 + J), where J is the Jaccard index,
            so its interval is that of J mapped by this function (Lam, Gopal and Qian 2023).
        level: The confidence level, between 0 and 1.

    Raises:
        UndefinedMetricError: The metric is 0/0.
        ValueError: y_true is a ConfusionMatrix or Counts with a fractional count.

    >>> low, high = confidence_interval(Counts(tp=9, fp=1, tn=0, fn=0), metric="precision")
    >>> print(f"{low:.3f} to {high:.3f}")
    0.596 to 0.982
    """
    _validate_metric(metric, ["accuracy", *_PROPORTIONS, "f1"], pos_label)
    if not 0 < float(level) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, got {_format_value(level)}")
    table = _build_contingency_table(y_true, y_pred, None, needs_labels=pos_label is not None)
    if isinstance(y_true, (ConfusionMatrix, Counts)):  # These may come from weighted samples.
        _validate_integer_counts(table.pair_weights.values())
    if metric == "accuracy":
        accuracy = _compute_overall_accuracy(table.totals)
        return _compute_wilson_interval(accuracy, table.totals.total, level)
    counts = table.get_positive_counts(pos_label)
    if metric == "f1":
        f1 = compute_f1(counts)
        jaccard = f1 / (2 - f1)
        trial_count = _PROPORTIONS["jaccard"].count_trials(counts)
        low, high = _compute_wilson_interval(jaccard, trial_count, level)
        return 2 * low / (1 + low), 2 * high / (1 + high)
    formula, count_trials = _PROPORTIONS[metric]
    return _compute_wilson_interval(formula(counts), count_trials(counts), level)


def _compute_wilson_interval(
    proportion: Fraction, trial_count: _Number, level: _Real
) -> tuple[float, float]:
    """Solve (p - x)**2 = k * x * (1 - x) for x, where p = proportion and k = z**2 / trial_count."""
    from statistics import NormalDist  # deferred, because it is slow to import

    p = float(proportion)
    z = -NormalDist().inv_cdf((1 - float(level)) / 2)  # 1.96 for the level 0.95
    k = z * z * (1 / trial_count)  # Dividing a float by a very large int would raise OverflowError.
    center = (p + k / 2) / (1 + k)
    radius = math.sqrt(k * p * (1 - p) + k * k / 4) / (1 + k)
    low = 0.0 if p == 0 else center - radius  # Rounding must not move an exact endpoint.
    high = 1.0 if p == 1 else center + radius
    return low, high


def _validate_integer_counts(counts: Iterable[_Number]) -> None:
    for count in counts:
        if count.denominator != 1:
            raise ValueError(
                f"the counts in y_true must be integers, got {_format_count(count)}. "
                "Count the samples without weights"
            )


def _validate_metric(metric: str, choices: list[object], pos_label: _Label) -> None:
    _validate_choice("metric", metric, choices)
    if metric == "accuracy" and pos_label is not None:
        raise ValueError(
            f"pos_label={_format_value(pos_label)} has no effect on accuracy. "
            "Omit it, or pass another metric="
        )


# ---- The paired test ----

_TripleCounts = Counter[tuple[_Label, _Label, _Label]]  # keyed by (true, predicted, baseline)


def paired_test(
    y_true: _Values,
    y_pred: _Values,
    y_baseline: _Values,
    *,
    metric: Literal["accuracy", "f1"] = "accuracy",
    pos_label: _Label = None,
) -> float:
    """Return the two-sided p-value of the difference between two models on the same samples.

    This is the exact paired permutation test. It considers every way to swap the two predictions
    within samples. The p-value is the proportion of those permutations whose absolute difference
    is at least the observed one. For accuracy, this is McNemar's exact test. The samples must be
    independent. See f1_score for the shared parameters.

    Args:
        y_baseline: The labels that the second model predicts.
        metric: "accuracy", or "f1" of the positive class, one-vs-rest. Averages over classes are
            not supported.

    Returns:
        A float. Differences are compared exactly, and probabilities are summed in floating point.
        A p-value that underflows is returned as the smallest float, 5e-324, and never as 0.

    Raises:
        UndefinedMetricError: The metric is 0/0 for either model.

    >>> paired_test([1, 1, 1, 1, 0], [1, 1, 1, 1, 0], [0, 0, 0, 0, 0])
    0.125
    """
    _validate_metric(metric, ["accuracy", "f1"], pos_label)
    triple_counts = _count_triples(y_true=y_true, y_pred=y_pred, y_baseline=y_baseline)
    if metric == "accuracy":
        return _compute_accuracy_p_value(triple_counts)
    classes = _sort_labels(set(chain(*triple_counts)))
    return _compute_f1_p_value(triple_counts, _resolve_pos_label(classes, pos_label))


def _count_triples(**arguments: _Values) -> _TripleCounts:
    columns = {name: _read_argument(values, name).values for name, values in arguments.items()}
    if counts := _try_count_fast(list(columns.values()), weights=None):  # fast path
        return Counter(counts)
    validator = _LabelValidator(nested_hint="Pass one label per sample")
    triple_counts: _TripleCounts = Counter()
    for index, values, _ in _iter_samples(sample_weight=None, **columns):
        triple = tuple(map(validator.validate_label, values, columns.keys(), repeat(index)))
        triple_counts[triple] += 1
    return triple_counts


def _to_two_sided_p_value(tail_probability: float) -> float:
    """Return twice the probability of one tail, clamped to the interval (0, 1].

    Swapping every sample negates the difference, so the two tails have equal probability. They
    overlap only if the observed difference is 0, and then they cover every permutation.
    """
    smallest_float = math.ulp(0)
    return max(min(2 * tail_probability, 1.0), smallest_float)


def _compute_accuracy_p_value(triple_counts: _TripleCounts) -> float:
    """Apply McNemar's exact test: each sample with one correct prediction is a binomial trial."""
    if not triple_counts:
        raise UndefinedMetricError("accuracy is undefined (0/0) because there are no samples")
    only_model_correct = only_baseline_correct = 0
    for (true, predicted, baseline), count in triple_counts.items():
        if predicted == true != baseline:
            only_model_correct += count
        elif baseline == true != predicted:
            only_baseline_correct += count
    pmf = _compute_binomial_pmf(only_model_correct + only_baseline_correct)
    smaller_count = min(only_model_correct, only_baseline_correct)
    return _to_two_sided_p_value(math.fsum(pmf[: smaller_count + 1]))


class _DiscordanceCounts(NamedTuple):
    """The positive predictions of two models, on the actual positives or the actual negatives."""

    both: int  # samples that both models predict positive
    model_only: int
    discordant: int  # samples that exactly one of the two models predicts positive
    total: int  # all samples, whatever is predicted


def _count_discordance(
    triple_counts: _TripleCounts, pos_label: _Label, is_actual_positive: bool
) -> _DiscordanceCounts:
    counts: Counter[tuple[bool, bool]] = Counter()
    for (true, predicted, baseline), count in triple_counts.items():
        if (true == pos_label) == is_actual_positive:
            counts[predicted == pos_label, baseline == pos_label] += count
    return _DiscordanceCounts(
        both=counts[True, True],
        model_only=counts[True, False],
        discordant=counts[True, False] + counts[False, True],
        total=sum(counts.values()),
    )


def _compute_f1_difference(
    positives: _DiscordanceCounts, negatives: _DiscordanceCounts, tp_count: int, fp_count: int
) -> tuple[int, int]:
    """Return the F1 of the model minus that of the baseline, as a numerator and a denominator.

    The model predicts positive for tp_count discordant positives and fp_count discordant negatives,
    and the baseline does for the other discordant samples. This function runs once per discordant
    sample, so it uses ints instead of calling compute_f1.
    """
    model_tp = positives.both + tp_count
    model_fp = negatives.both + fp_count
    baseline_tp = positives.both + positives.discordant - tp_count
    baseline_fp = negatives.both + negatives.discordant - fp_count
    # F1 is 2TP / (2TP + FP + FN), and TP + FN is the number of actual positives.
    model_denominator = model_tp + model_fp + positives.total
    baseline_denominator = baseline_tp + baseline_fp + positives.total
    numerator = 2 * model_tp * baseline_denominator - 2 * baseline_tp * model_denominator
    return numerator, model_denominator * baseline_denominator


def _compute_observed_f1_difference(
    positives: _DiscordanceCounts, negatives: _DiscordanceCounts
) -> Fraction:
    """Return the absolute difference in F1 when no predictions are swapped."""
    numerator, denominator = _compute_f1_difference(
        positives, negatives, tp_count=positives.model_only, fp_count=negatives.model_only
    )
    # The denominator is the product of those of both F1s, so it is 0 only if one is undefined.
    reason = "there are no positives"
    return abs(_divide_exactly(numerator, denominator, "the f1 of one model", reason))


def _compute_f1_p_value(triple_counts: _TripleCounts, pos_label: _Label) -> float:
    """Return twice the probability that a permutation's F1 difference is at least the observed.

    A swap affects only a discordant sample, and is a binomial trial that decides which model
    predicts it positive. So the difference depends on two numbers only: the model's tp_count among
    the discordant positives, and its fp_count among the discordant negatives.

    Incrementing tp_count moves a TP from the baseline to the model, so the difference increases.
    Incrementing fp_count moves an FP to the model, so the difference decreases. The outcomes in the
    tail, marked x, therefore have a monotonic boundary, and one pass along it finds them all:

        fp_count       0  1  2  3     fp_limit
        tp_count = 0   .  .  .  .     0
        tp_count = 1   x  .  .  .     1
        tp_count = 2   x  x  x  .     3
    """
    positives = _count_discordance(triple_counts, pos_label, is_actual_positive=True)
    negatives = _count_discordance(triple_counts, pos_label, is_actual_positive=False)
    observed = _compute_observed_f1_difference(positives, negatives)
    observed_numerator, observed_denominator = observed.as_integer_ratio()

    def is_in_tail(tp_count: int, fp_count: int) -> bool:
        # This is difference >= observed, cross-multiplied. Without actual positives, denominator
        # may be 0. Then every TP is 0, so both numerators are 0, and the outcome counts as a tie.
        numerator, denominator = _compute_f1_difference(positives, negatives, tp_count, fp_count)
        return numerator * observed_denominator >= observed_numerator * denominator

    # probability_below[n] is the probability that fp_count < n.
    probability_below = [0.0, *accumulate(_compute_binomial_pmf(negatives.discordant))]
    fp_limit = 0  # the smallest fp_count that is not in the tail
    tail_probability = 0.0
    for tp_count, probability in enumerate(_compute_binomial_pmf(positives.discordant)):
        while fp_limit <= negatives.discordant and is_in_tail(tp_count, fp_count=fp_limit):
            fp_limit += 1
        tail_probability += probability * probability_below[fp_limit]
    return _to_two_sided_p_value(tail_probability)


def _compute_binomial_pmf(trial_count: int) -> list[float]:
    """Return comb(trial_count, successes) / 2**trial_count for each number of successes.

    Each probability is the previous one times (trial_count - successes) / (successes + 1). The
    first may underflow a float, so the running value is stored as mantissa * 2**exponent.
    """
    probabilities = []
    mantissa, exponent = 1.0, -trial_count
    for successes in range(trial_count + 1):
        probabilities.append(math.ldexp(mantissa, exponent))
        mantissa, shift = math.frexp(mantissa * (trial_count - successes) / (successes + 1))
        exponent += shift
    return probabilities


# ---- Reports ----

_REPORT_FORMULAS = {"precision": compute_precision, "recall": compute_recall, "f1": compute_f1}


class _ReportRow(NamedTuple):
    """One row of a report: a class, or an average over classes."""

    label: _Label
    counts: Counts  # for an average, the sum over its classes
    values: dict[str, Score | None]  # keyed as _REPORT_FORMULAS; None means undefined


class _Report(NamedTuple):
    """The exact values that classification_report, classification_summary and the CLI format."""

    total: _Number
    correct: _Number
    accuracy: Score | None
    class_rows: list[_ReportRow]
    average_rows: dict[str, _ReportRow]  # keyed by the value of average=
    is_multilabel: bool
    micro_equals_accuracy: bool  # True for single-label input if every class is selected

    @property
    def visible_average_rows(self) -> list[_ReportRow]:
        hidden = ["micro"] if self.micro_equals_accuracy else []
        return [row for average, row in self.average_rows.items() if average not in hidden]


def _build_report(
    table: _ContingencyTable,
    classes: _Classes,
    zero_division: _ZeroDivision[float],
    raise_if_undefined: bool = False,
) -> _Report:
    """Compute a row for each class, and a row for each average.

    A value is None if zero_division makes it NaN. It is also None if zero_division is "raise", so
    that the rest of the report can be shown, unless raise_if_undefined is True.
    """

    def compute_values(
        terms: list[_AverageTerm], average: _Average | None
    ) -> dict[str, Score | None]:
        """Return each metric's average over the terms. If average is None, there is one term."""
        values = {}
        for name, formula in _REPORT_FORMULAS.items():
            try:
                result = _evaluate_terms(formula, terms, average, zero_division)
            except UndefinedMetricError:
                if raise_if_undefined:
                    raise
                result = math.nan
            values[name] = _replace_nan_with_none(result[0] if isinstance(result, list) else result)
        return values

    totals = table.totals
    terms_by_average: dict[_Average, list[_AverageTerm]] = {
        "micro": _build_class_terms(totals, classes, "micro"),
        "macro": _build_class_terms(totals, classes, "macro"),
        "weighted": _build_class_terms(totals, classes, "weighted"),
    }
    is_multilabel = isinstance(table, _MultilabelTable)
    if is_multilabel:
        terms_by_average["samples"] = table.build_terms("samples", classes)

    class_rows = []
    for label, term in zip(classes, terms_by_average["macro"]):  # "macro" has a term per class.
        class_rows.append(_ReportRow(label, term.counts, compute_values([term], average=None)))

    [pooled_term] = terms_by_average["micro"]
    average_rows: dict[str, _ReportRow] = {}
    for average, terms in terms_by_average.items():
        values = compute_values(terms, average)
        average_rows[average] = _ReportRow(f"{average} avg", pooled_term.counts, values)

    # Accuracy is 0/0 only if there are no samples. Then the micro average is 0/0 too, so with
    # raise_if_undefined, the error has already been raised.
    accuracy = _apply_formula(
        _compute_overall_accuracy, totals, math.nan if zero_division == "raise" else zero_division
    )
    return _Report(
        total=_normalize_number(totals.total),
        correct=totals.correct,
        accuracy=_replace_nan_with_none(accuracy),
        class_rows=class_rows,
        average_rows=average_rows,
        is_multilabel=is_multilabel,
        micro_equals_accuracy=not is_multilabel and set(classes).issuperset(table.classes),
    )


def _replace_nan_with_none(value: Score | float) -> Score | None:
    return value if isinstance(value, Score) else None


def _format_report_rows(
    class_rows: list[_ReportRow], average_rows: list[_ReportRow], digits: int
) -> str:
    def format_row(row: _ReportRow) -> list[object]:
        values = [_format_metric(value, digits) for value in row.values.values()]
        support = row.counts.positives
        predicted = row.counts.tp + row.counts.fp
        return [row.label, *values, _format_count(support), _format_count(predicted)]

    header = ["class", "precision", "recall", "F1", "support", "predicted"]
    return _format_table([header, *map(format_row, class_rows), [], *map(format_row, average_rows)])


def _format_metric(value: Fraction | float | None, digits: int) -> str:
    return "undefined" if value is None else f"{value:.{digits}f}"


def _validate_digits(digits: int) -> int:
    if digits not in range(101):
        raise ValueError(f"digits must be an integer from 0 to 100, got {_format_value(digits)}")
    return int(digits)


@overload
def classification_report(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    target_names: _OptionalValues = None,
    digits: int = 4,
    output_dict: Literal[False] = False,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> str: ...
@overload
def classification_report(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    target_names: _OptionalValues = None,
    digits: int = 4,
    output_dict: Literal[True],
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> dict[str, Any]: ...  # A narrower type would reject report["1"]["recall"].
@overload
def classification_report(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    target_names: _OptionalValues = None,
    digits: int = 4,
    output_dict: bool,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> Union[str, dict[str, Any]]: ...
def classification_report(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    target_names: _OptionalValues = None,
    digits: int = 4,
    output_dict: bool = False,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> object:
    """Return a text table of precision, recall and F1 per class, their averages, and accuracy.

    The micro average is shown if labels omits a class or the input is multi-label. Otherwise it
    equals the accuracy, which always covers all samples. See f1_score for the shared parameters.

    Args:
        target_names: A mapping from labels to display names. A sequence of names in class
            order is also accepted if the labels are integers, if the class order is declared, or
            if the names are the classes themselves.
        digits: The number of decimals, from 0 to 100.
        output_dict: If True, return a dict of unrounded floats with the keys that scikit-learn
            uses. The key of the label True or 1.0 is "1". A float cannot represent "undefined", so
            0/0 raises UndefinedMetricError unless zero_division defines it.

    >>> print(classification_report([0, 0, 1], [0, 0, 0], target_names=["ham", "spam"], digits=2))
    class         precision  recall    F1  support  predicted
    ham                0.67    1.00  0.80        2          3
    spam          undefined    0.00  0.00        1          0
    <BLANKLINE>
    macro avg     undefined    0.50  0.40        3          3
    weighted avg  undefined    0.67  0.53        3          3
    <BLANKLINE>
    Accuracy: 0.67 (2 of 3)
    """
    _validate_zero_division(zero_division)
    digits = _validate_digits(digits)
    table = _build_contingency_table(y_true, y_pred, sample_weight, needs_labels=labels is not None)
    classes = table.select_classes(labels)
    report = _build_report(table, classes, zero_division, raise_if_undefined=output_dict)
    class_rows = report.class_rows
    if target_names is not None:
        has_declared_order = labels is not None or bool(table.declared_classes)
        names = _map_target_names(target_names, classes, has_declared_order)
        class_rows = [row._replace(label=names.get(row.label, row.label)) for row in class_rows]
    if output_dict:
        return _build_report_dict(report._replace(class_rows=class_rows))
    rows_text = _format_report_rows(class_rows, report.visible_average_rows, digits)
    title = "Accuracy (exact match)" if report.is_multilabel else "Accuracy"
    counts_text = f"{_format_count(report.correct)} of {_format_count(report.total)}"
    return f"{rows_text}\n\n{title}: {_format_metric(report.accuracy, digits)} ({counts_text})"


def _map_target_names(
    target_names: _Values, classes: _Classes, has_declared_order: bool
) -> dict[_Label, object]:
    """Return the name of each class. A sequence of names requires an unambiguous class order."""
    if isinstance(target_names, Mapping):
        labels = _validate_classes(target_names.keys(), classes, name="target_names")
        return dict(zip(labels, target_names.values()))
    names = list(_validate_iterable(target_names, "target_names"))
    # Two names, such as ham and spam, refer to 0 and 1 even if a batch contains only ones.
    if not has_declared_order and len(names) == 2:
        classes = _pad_binary_classes(classes)
    if len(names) != len(classes):
        raise ValueError(
            f"target_names must have one name for each class of {_format_value(list(classes))}, "
            f"got {_format_value(names)}. Pass a mapping, or list the classes in labels="
        )
    are_integers = all(isinstance(label, int) for label in classes)
    if not (has_declared_order or are_integers or names == list(classes)):
        raise ValueError(
            f"the order of target_names {_format_value(names)} is ambiguous for the classes "
            f"{_format_value(list(classes))}. Pass a mapping, or list the classes in labels="
        )
    return dict(zip(classes, names))


def _build_report_dict(report: _Report) -> dict[str, object]:
    def to_float(value: Score | None) -> float:
        return math.nan if value is None else float(value)

    def build_entry(row: _ReportRow) -> tuple[str, object]:
        return str(row.label), {
            "precision": to_float(row.values["precision"]),
            "recall": to_float(row.values["recall"]),
            "f1-score": to_float(row.values["f1"]),
            "support": float(row.counts.positives),
        }

    entries = list(map(build_entry, report.class_rows))
    if report.micro_equals_accuracy:
        entries.append(("accuracy", to_float(report.accuracy)))
    entries += map(build_entry, report.visible_average_rows)
    for key, count in Counter(key for key, _ in entries).items():
        if count > 1:
            raise ValueError(
                f"the report would have the duplicate key {_format_value(key)}. "
                "Rename the class with target_names="
            )
    return dict(entries)


def classification_summary(
    y_true: _LabelsOrCounts,
    y_pred: _OptionalValues = None,
    *,
    labels: _OptionalValues = None,
    sample_weight: _OptionalValues = None,
    zero_division: _ZeroDivision[float] = "raise",
) -> dict[str, Any]:
    """Return the values of classification_report as a dict that json.dumps can serialize.

    See f1_score for the parameters.

    Returns:
        A dict with the keys below. Undefined values are None, Fractions are converted to float,
        and labels other than int and str are converted to str.
            n, accuracy              the total weight of the samples, and the accuracy
            classes                  a list of dicts: label, tp, fp, tn, fn, precision, recall, f1
            micro, macro, weighted   each a dict: precision, recall, f1
            cells                    a list of [true, predicted, count], for single-label input
            samples                  the samples average, for multi-label input

    >>> classification_summary([0, 0, 1], [0, 0, 0])["macro"]
    {'precision': None, 'recall': 0.5, 'f1': 0.4}
    """
    _validate_zero_division(zero_division)
    table = _build_contingency_table(y_true, y_pred, sample_weight, needs_labels=labels is not None)
    report = _build_report(table, table.select_classes(labels), zero_division)
    return _build_summary(report, cells=None if report.is_multilabel else table.to_matrix().cells)


def _build_summary(
    report: _Report, cells: Mapping[tuple[_Label, _Label], _Number] | None
) -> dict[str, object]:
    """Convert a report to JSON-compatible values. The CLI also uses this function."""

    def to_json_object(**fields: object) -> dict[str, object]:
        return {key: _to_json_value(value) for key, value in fields.items()}

    summary = to_json_object(n=report.total, accuracy=report.accuracy)
    summary["classes"] = [
        to_json_object(
            label=label, tp=counts.tp, fp=counts.fp, tn=counts.tn, fn=counts.fn, **values
        )
        for label, counts, values in report.class_rows
    ]
    for average, row in report.average_rows.items():
        summary[average] = to_json_object(**row.values)
    if cells is not None:
        summary["cells"] = [
            list(map(_to_json_value, (*pair, count))) for pair, count in cells.items()
        ]
    return summary


def _to_json_value(value: object) -> object:
    if value is None or isinstance(value, (int, str)):
        return value
    return float(value) if isinstance(value, Fraction) else str(value)


# ---- Validating the column names of DataFrames ----

# Columns are always paired by position, so their names never change a result. A pairing is accepted
# only if the normalized names confirm it, or if the names are column numbers.
#
#     y_true               y_pred or y_score    result
#     cat, dog             P_Cat, P_Dog         accepted: the normalized names are equal
#     cat, dog             dog_pred, cat_pred   rejected
#     negative, positive   neg, pos             rejected
#     tag_1, tag_2         0, 1                 accepted: default names, and no name is shared
#     1, 2                 0, 1                 rejected: the name 1 is shared
#     classes -1, 0, 1     p1, p2, p3           accepted: the score columns are numbered
#     classes 3, 2, 1      p1, p2, p3           rejected: the same names in another order


def _validate_dataframe_pair(true_columns: list[object], other_columns: list[object]) -> None:
    """Validate the column names of y_true against those of y_pred or y_score."""
    if not true_columns or not other_columns:  # One argument is not a DataFrame.
        return
    has_default_names = _are_default_names(true_columns) or _are_default_names(other_columns)
    # A shared number may be a class, because get_dummies() names its columns after the classes.
    are_disjoint = set(map(str, true_columns)).isdisjoint(map(str, other_columns))
    if not _can_pair_columns(true_columns, other_columns, has_default_names and are_disjoint):
        raise ValueError(
            f"the DataFrames must have matching column names, got {_format_value(true_columns)} "
            f"and {_format_value(other_columns)}. Give both the same columns in the same order, "
            "or pass .to_numpy() to pair them by position"
        )


def _validate_score_column_names(classes: _Classes, score_columns: list[object]) -> None:
    """Validate the column names of y_score against the classes."""
    if not score_columns:  # y_score is not a DataFrame.
        return
    names = _normalize_column_names(score_columns)
    are_numbered = _are_consecutive_numbers(names, 0) or _are_consecutive_numbers(names, 1)
    if not _can_pair_columns(classes, score_columns, are_numbered):
        raise ValueError(
            f"the column names of y_score must match the classes {_format_value(list(classes))}, "
            f"got {_format_value(score_columns)}. List the class of each column in labels=, and "
            "pass y_score.to_numpy() if the names differ from the classes"
        )


def _can_pair_columns(
    true_columns: _Values, other_columns: _Values, allows_different_names: bool
) -> bool:
    true_names = _normalize_column_names(true_columns)
    other_names = _normalize_column_names(other_columns)
    # The same names must be in the same order, even if they look like column numbers. For example,
    # the columns c0 to c10 are not in the order of those classes, because "c10" sorts before "c2".
    if set(true_names) == set(other_names):
        return true_names == other_names
    return allows_different_names


def _normalize_column_names(columns: _Values) -> list[str]:
    """Fold case, treat space and - as _, and strip the prefix and suffix common to all names."""
    original_names = list(map(str, columns))
    names = [re.sub("[ -]", "_", name.casefold()) for name in original_names]
    if len(set(names)) < len(names):  # With the classes A and a, case is what confirms the order.
        names = original_names
    reversed_names = [name[::-1] for name in _strip_common_prefix(names)]
    return [name[::-1] for name in _strip_common_prefix(reversed_names)]


def _strip_common_prefix(names: list[str]) -> list[str]:
    prefix_length = 0
    for characters in zip(*names):
        if len(set(characters)) > 1:
            break
        prefix_length += 1
    return [name[prefix_length:] for name in names]


def _are_default_names(columns: list[object]) -> bool:
    """Return True for the names that pandas (0, 1) or polars (column_0, column_1) assigns."""
    names = [str(column).removeprefix("column_") for column in columns]
    return _are_consecutive_numbers(names, 0)


def _are_consecutive_numbers(names: list[str], start: int) -> bool:
    return names == [str(start + index) for index in range(len(names))]


# ---- Fast paths: shared validation and summation ----

# The rest of Part II exists only for speed, and is tested against the general paths. A fast path
# returns None for input that it does not support or that is invalid. The general path then
# processes that input, and raises any error.
#
#     general path                 fast path                     method
#     _read_single_label_samples   _try_count_fast
#                                    _try_count_bytes_fast       labels 0 to 15, as bit masks
#                                    _try_count_arrays_fast      integer labels, with NumPy
#                                    _try_count_distinct_fast    any labels, with a Counter
#     _read_label_sets             _try_count_multilabel_fast
#                                    _try_count_sets_fast        sets, with three Counters
#                                    _count_indicator_bytes      indicator matrices, as bytes
#     _collect_scored_samples      _can_keep_all_samples         validates lengths and weights
#     _validate_true_labels        _try_validate_labels_fast     validates each distinct label
#     _build_positive_mask         _try_build_mask_fast          compares labels with NumPy
#     _validate_reals              _try_validate_reals_fast      checks types, finds NaN in a sum
#     _SortedScores                _SortedScoreArray             sorts and searches with NumPy
#     _build_curve                 numpy.union1d                 finds the distinct scores
#
# The fast paths do not validate every item of a list. They can therefore accept an invalid item
# that equals a valid one or converts to one, such as a masked 0-d array.

# AttributeError is what the __index__ method of a non-integer TensorFlow scalar raises.
_INVALID_INPUT_ERRORS = (ArithmeticError, AttributeError, TypeError, ValueError)
_FLOAT_BITS = 53  # A float represents every integer up to 2**53 exactly.
_GroupKey = TypeVar("_GroupKey")


def _try_validate_reals_fast(values: _ExternalObject) -> _InMemoryColumn | None:
    """Return an array, or a list of built-in ints and floats, if it contains no NaN."""
    numbers: _InMemoryColumn = values
    if _is_ndarray(values):
        return numbers if (values == values).all() else None  # Only NaN is unequal to itself.
    value_types = set(map(type, values))
    if not value_types <= {int, float, bool}:
        if not all(issubclass(value_type, float) for value_type in value_types):
            return None
        # numpy.float64 is a subclass of float, but it rounds a large int in a comparison.
        numbers = list(map(float, values))
    try:
        # Any NaN makes the sum NaN. So does inf - inf, which is valid but takes the general path.
        return None if math.isnan(sum(numbers)) else numbers
    except OverflowError:  # An int is too large for a float.
        return None


def _try_validate_labels_fast(values: Iterable[_ExternalObject]) -> set[_Label] | None:
    """Validate each distinct value once, and return the set of labels.

    The caller then uses the values in place of their labels. That is valid for 1.0, which equals
    the label 1 and has the same hash. It is not valid for a tensor, so then the result is None.
    """
    try:
        distinct_values = set(values)
        labels = set(_validate_classes(list(distinct_values)))
    except _INVALID_INPUT_ERRORS:
        return None
    return labels if labels == distinct_values else None


def _sum_exactly(weights: Iterable[float]) -> _Number:
    """Return the exact sum of floats and ints, without converting each to a Fraction.

    The loop invariant is that total plus the exact sum of terms equals the result. fsum() rounds
    only once, so each iteration moves the leading 53 bits of that sum from terms to total. The sum
    has finitely many bits, so it reaches 0.
    """
    terms = list(weights)
    total: _Number = 0
    while rounded_sum := math.fsum(terms):
        total += int(rounded_sum) if rounded_sum.is_integer() else Fraction(rounded_sum)
        terms.append(-rounded_sum)
    return total


def _are_valid_small_weights(weights: list[_ExternalObject]) -> bool:
    """Return True if the weights are valid, and small enough for _sum_exactly.

    fsum() converts each int to a float, which could round an int greater than 2**53.
    """
    numbers = _try_validate_reals_fast(weights)
    if numbers is None:
        return False
    return bool(min(numbers, default=0) >= 0 and sum(numbers) < 2**_FLOAT_BITS)


def _sum_weights_by_key(
    keys: Iterable[_GroupKey], weights: list[float]
) -> dict[_GroupKey, _Number]:
    """Return the exact total weight of each distinct key, omitting totals of 0."""
    groups = defaultdict(list)
    for key, weight in zip(keys, weights):
        groups[key].append(weight)
    totals = {key: _sum_exactly(group) for key, group in groups.items()}
    return {key: total for key, total in totals.items() if total}


# ---- Fast paths: converting lists to arrays ----

# If the caller has imported NumPy, converting a long list costs less than NumPy then saves. Each
# function returns its argument unchanged unless the conversion is exact.

_MIN_CONVERTED_LENGTH = 1000


def _should_convert_to_array(values: object) -> bool:
    is_long_list = isinstance(values, list) and len(values) >= _MIN_CONVERTED_LENGTH
    return is_long_list and "numpy" in sys.modules


def _convert_ints_to_array(values: _ExternalObject) -> _ExternalObject:
    if not _should_convert_to_array(values) or not isinstance(values[0], int):
        return values
    try:
        # typed_array accepts any object with __index__, such as a masked value. Such an item also
        # changes the type of the sum, which is four times faster to compute than each item's type.
        if type(sum(values)) is not int:
            return values
        buffer = typed_array("Q", values)  # Unsigned converts three times faster than signed.
    except _INVALID_INPUT_ERRORS:
        return values
    return sys.modules["numpy"].frombuffer(buffer, dtype="uint64")


def _convert_floats_to_array(values: _ExternalObject) -> _ExternalObject:
    if not _should_convert_to_array(values) or set(map(type, values)) != {float}:
        return values
    return sys.modules["numpy"].fromiter(values, dtype="float64", count=len(values))


# ---- Fast paths for single-label input ----

_TupleWeights = dict[tuple[_Label, ...], _Number]  # _PairWeights for any number of columns
_MIN_VECTORIZED_LENGTH = 100  # For fewer samples, a Counter is faster than arrays or bytes.


def _try_count_fast(
    columns: list[_ExternalObject], weights: _ExternalObject
) -> _TupleWeights | None:
    """Return the total weight of each distinct tuple of labels. Try the fastest method first."""
    if not _have_equal_lengths([*columns, weights]):
        return None
    try:
        if len(columns) == 2 and len(columns[0]) >= _MIN_VECTORIZED_LENGTH:
            true, predicted = columns
            if weights is None and (pair_weights := _try_count_bytes_fast(true, predicted)):
                return pair_weights
            if pair_weights := _try_count_arrays_fast(true, predicted, weights):
                return pair_weights
        return _try_count_distinct_fast(columns, weights)
    except _INVALID_INPUT_ERRORS:  # A label is invalid or unhashable, or an array contains NaN.
        return None


def _try_count_distinct_fast(
    columns: list[_ExternalObject], weights: _ExternalObject
) -> _TupleWeights | None:
    """Count the unvalidated samples, so that only the distinct samples need validation."""
    samples = zip(*map(_convert_array_to_list, columns))
    if weights is None:
        return _validate_distinct_samples(Counter(samples))
    weights = _convert_array_to_list(weights)
    if not _are_valid_small_weights(weights):
        return None
    return _validate_distinct_samples(_sum_weights_by_key(samples, weights))


def _validate_distinct_samples(samples: Mapping[tuple[_Label, ...], _Number]) -> _TupleWeights:
    """Convert the values of each distinct sample to labels, or raise ValueError."""
    if _are_builtin_labels(chain.from_iterable(samples)):
        return dict(samples)
    validator = _LabelValidator()
    validated: _TupleWeights = defaultdict(int)
    # Samples may merge here: two tensors of value 1 are distinct keys, but have the same label.
    # The name is empty because any error is discarded, and raised again by the general path.
    for values, weight in samples.items():
        validated[tuple(validator.validate_label(value, name="") for value in values)] += weight
    return validated


def _try_count_arrays_fast(
    true: _ExternalObject, predicted: _ExternalObject, weights: _ExternalObject
) -> _PairWeights | None:
    """Count integer labels with NumPy.

    Each integer from min_label to max_label is treated as a class. The code of a sample is the
    row-major index of its cell in their confusion matrix, and bincount counts each code.
    """
    true, predicted = _convert_ints_to_array(true), _convert_ints_to_array(predicted)
    if not _is_ndarray(true) or not _is_ndarray(predicted):
        return None
    weights = _convert_floats_to_array(_convert_ints_to_array(weights))
    if weights is not None and not _is_ndarray(weights):
        return None
    min_label = min(int(true.min()), int(predicted.min()))
    max_label = max(int(true.max()), int(predicted.max()))
    class_count = max_label - min_label + 1
    if class_count**2 > 4 * len(true):  # The matrix would use much more memory than the samples.
        return None
    # For labels far from 0, such as IDs, true * class_count could overflow an int64.
    if abs(min_label) > 2**31:
        return None
    for labels in true, predicted:
        if labels.dtype.kind == "f" and (labels != labels.round()).any():  # a non-integer label
            return None
    # Compute (true - min_label) * class_count + (predicted - min_label), in place for speed.
    codes = true.astype("int64")
    codes *= class_count
    codes += predicted.astype("int64", copy=False)
    codes -= min_label * class_count + min_label
    counts = sys.modules["numpy"].bincount(codes, minlength=class_count**2)
    present_codes = counts.nonzero()[0]
    if weights is None:
        totals = counts[present_codes].tolist()
    else:
        totals = _sum_array_weights(codes, weights, present_codes)
    if totals is None:
        return None
    true_labels = (present_codes // class_count + min_label).tolist()
    predicted_labels = (present_codes % class_count + min_label).tolist()
    pairs = zip(true_labels, predicted_labels)
    return {pair: total for pair, total in zip(pairs, totals) if total}


def _sum_array_weights(
    codes: _ExternalObject, weights: _ExternalObject, present_codes: _ExternalObject
) -> list[_Number] | None:
    """Return the exact total weight of each of present_codes, or None for unsupported weights.

    bincount adds floats, which is exact for integers whose sum is at most 2**53. So the weights are
    split into digits in a large base, and each digit position is summed separately. In base 10,
    3.25 + 4.5 would be 7 units, 7 tenths and 5 hundredths. Each digit is less than base, and
    len(weights) * base is at most 2**53, so each sum is exact. The base is a power of 2, so
    multiplying by it never rounds, and a float has finitely many digits.
    """
    numpy = sys.modules["numpy"]
    base = 2 ** (_FLOAT_BITS - len(weights).bit_length())
    remainders = weights.astype("float64")  # a copy, so that the caller's array is not modified
    # A weight >= base would need two integer digits. NaN also fails this comparison.
    if not 0 <= remainders.min() <= remainders.max() < base:
        return None
    digit_sums_by_position = []
    while remainders.any():
        digits = numpy.floor(remainders)
        digit_sums = numpy.bincount(codes, weights=digits)[present_codes]
        # One very small weight adds many positions at which nearly every sum is 0.
        indices = digit_sums.nonzero()[0]
        digit_sums_by_position.append(zip(indices.tolist(), digit_sums[indices].tolist()))
        remainders -= digits
        remainders *= base  # Shift the next digit past the radix point.
    # Add ints, which is much faster than adding Fractions, and divide each total once.
    denominator = digit_multiplier = base ** len(digit_sums_by_position)
    numerators = [0] * len(present_codes)
    for indexed_sums in digit_sums_by_position:
        for index, digit_sum in indexed_sums:
            numerators[index] += int(digit_sum) * digit_multiplier
        digit_multiplier //= base
    return [_normalize_number(Fraction(numerator, denominator)) for numerator in numerators]


def _try_count_bytes_fast(true: _ExternalObject, predicted: _ExternalObject) -> _PairWeights | None:
    """Count two lists of labels from 0 to 15 without a Python loop over the samples.

    A set of samples is represented as a bit mask: one large int with a bit for each sample. The
    count of the pair (i, j) is the number of bits that are set in both of two masks:

        true        0 1 2 1     mask of true == 1        0101
        predicted   0 1 1 2     mask of predicted == 2   0001     The count of (1, 2) is 1.
    """
    if not isinstance(true, list) or not isinstance(predicted, list):
        return None
    try:
        columns = bytearray(true), bytearray(predicted)  # accepts only integers from 0 to 255
    except _INVALID_INPUT_ERRORS:
        return None
    for column in columns:
        larger_labels = column.translate(None, delete=bytes(range(16)))
        if larger_labels:
            return None
    true_masks, predicted_masks = map(_build_label_masks, columns)
    pair_weights: _PairWeights = {}
    for i, j in product(true_masks, predicted_masks):
        if count := _count_set_bits(true_masks[i] & predicted_masks[j]):
            pair_weights[i, j] = count
    return pair_weights


# int.bit_count is new in Python 3.10.
_count_set_bits = getattr(int, "bit_count", lambda mask: bin(mask).count("1"))


# For each of four bits, a translation table from a label to b"1" if it has that bit, or else b"0".
_BIT_TRANSLATION_TABLES = {
    bit: b"".join([b"1" if label & bit else b"0" for label in range(256)]) for bit in (1, 2, 4, 8)
}


def _build_label_masks(column: bytearray) -> dict[int, int]:
    """Return the bit mask of the samples of each label that occurs in the column.

    One pass over the column for each of 16 labels would be slow, so there is one pass for each of
    their four bits. A sample has a label if it matches that label in every bit.
    """
    labels = [label for label in range(16) if label in column]
    all_samples = (1 << len(column)) - 1
    masks = dict.fromkeys(labels, all_samples)
    for bit, translation_table in _BIT_TRANSLATION_TABLES.items():
        if bit > max(labels):  # No label has this bit or a higher one.
            break
        samples_with_bit = int(column.translate(translation_table), base=2)
        samples_without_bit = all_samples - samples_with_bit
        for label in labels:
            masks[label] &= samples_with_bit if label & bit else samples_without_bit
    return masks


# ---- Fast paths for multi-label input ----


def _try_count_multilabel_fast(
    true: _Argument, predicted: _Argument, weights: _ExternalObject
) -> _MultilabelTable | None:
    if not _have_equal_lengths([true.values, predicted.values, weights]):
        return None
    if true.target_type is _TargetType.SETS:  # Weighted sets have no fast path.
        return _try_count_sets_fast(true.values, predicted.values) if weights is None else None
    weights = _convert_array_to_list(weights)
    if weights is not None and not _are_valid_small_weights(weights):
        return None
    true_bytes = _convert_indicators_to_bytes(true.values, true.column_count)
    predicted_bytes = _convert_indicators_to_bytes(predicted.values, true.column_count)
    if not true_bytes or not predicted_bytes:
        return None
    return _count_indicator_bytes(true_bytes, predicted_bytes, true.column_count, weights)


def _try_count_sets_fast(true: _ColumnData, predicted: _ColumnData) -> _MultilabelTable | None:
    """Count how often each label is in the true set, in the predicted set, and in both."""
    if not {set, frozenset}.issuperset(map(type, chain(true, predicted))):
        return None
    true_counts = Counter(chain.from_iterable(true))
    predicted_counts = Counter(chain.from_iterable(predicted))
    tp_counts = Counter(chain.from_iterable(map(and_, true, predicted)))
    classes = _try_validate_labels_fast([*true_counts, *predicted_counts])
    if classes is None:
        return None
    is_correct = list(map(eq, true, predicted))
    totals = _ClassTotals(
        tp={label: tp_counts[label] for label in classes},
        fp={label: predicted_counts[label] - tp_counts[label] for label in classes},
        fn={label: true_counts[label] - tp_counts[label] for label in classes},
        correct=sum(is_correct),
        total=len(is_correct),
    )

    def count_sample_outcomes(selected_labels: _LabelSet) -> _SampleOutcomes:
        pair_weights = Counter(zip(map(frozenset, true), map(frozenset, predicted)))
        return _count_sample_outcomes(pair_weights, selected_labels)

    return _MultilabelTable(totals, column_count=None, count_sample_outcomes=count_sample_outcomes)


def _convert_indicators_to_bytes(rows: _ExternalObject, column_count: int) -> bytes | None:
    """Return an indicator matrix as bytes in row-major order, or None if it is not one."""
    if _is_ndarray(rows):
        is_one = rows == 1
        is_binary = (is_one == rows).all()  # Only 0 and 1 equal False and True.
        return is_one.tobytes() if is_binary else None
    if not all(map(_is_row_of_length, rows, repeat(column_count))):
        return None
    try:
        indicators = b"".join(map(bytearray, rows))  # accepts only integers from 0 to 255
    except _INVALID_INPUT_ERRORS:
        return None
    other_values = indicators.translate(None, delete=b"\0\1")
    return None if other_values else indicators


# The code 2 * true + predicted identifies the outcome of each entry of two indicator matrices.
_FP_CODE, _FN_CODE, _TP_CODE = 1, 2, 3


def _count_indicator_bytes(
    true: bytes, predicted: bytes, column_count: int, weights: list[float] | None
) -> _MultilabelTable:
    """Count two indicator matrices. The TP of a label is the number of TP codes in its column."""
    # Interpret each matrix as one integer in base 256. No code exceeds 3, so there are no carries,
    # and one addition computes the codes of all entries.
    packed_codes = 2 * int.from_bytes(true, "big") + int.from_bytes(predicted, "big")
    codes = packed_codes.to_bytes(len(true), "big")
    labels = range(column_count)
    columns = [codes[label::column_count] for label in labels]
    row_starts = range(0, len(true), column_count)
    is_correct = bytes(
        [true[i : i + column_count] == predicted[i : i + column_count] for i in row_starts]
    )
    correct = _sum_weights_where(is_correct, 1, weights)
    incorrect = _sum_weights_where(is_correct, 0, weights)
    totals = _ClassTotals(
        tp={label: _sum_weights_where(columns[label], _TP_CODE, weights) for label in labels},
        fp={label: _sum_weights_where(columns[label], _FP_CODE, weights) for label in labels},
        fn={label: _sum_weights_where(columns[label], _FN_CODE, weights) for label in labels},
        correct=correct,
        total=correct + incorrect,
    )
    count_sample_outcomes = partial(_count_sample_outcomes_from_codes, columns, weights)
    return _MultilabelTable(totals, column_count, count_sample_outcomes)


def _sum_weights_where(column: bytes, value: int, weights: list[float] | None) -> _Number:
    """Return the total weight of the samples for which the column equals the value."""
    if weights is None:
        return column.count(value)
    translation_table = bytearray(256)  # translates the value to 1, and every other byte to 0
    translation_table[value] = 1
    return _sum_exactly(compress(weights, column.translate(translation_table)))


def _count_sample_outcomes_from_codes(
    columns: list[bytes], weights: list[float] | None, selected_labels: _LabelSet
) -> _SampleOutcomes:
    """Return the result of _count_sample_outcomes, computed from the columns of codes."""
    rows = map(bytes, zip(*(columns[label] for label in selected_labels)))
    outcomes = ((row.count(_TP_CODE), row.count(_FP_CODE), row.count(_FN_CODE)) for row in rows)
    return Counter(outcomes) if weights is None else _sum_weights_by_key(outcomes, weights)


# ---- Fast paths for ranking ----


def _can_keep_all_samples(
    true: _ExternalObject, scores: _ExternalObject, weights: _ExternalObject
) -> bool:
    """Return True if the columns are in memory and of one length, with valid weights > 0."""
    if not _have_equal_lengths([true, scores, weights]):
        return False
    return weights is None or (_are_valid_small_weights(weights) and 0 not in weights)


def _try_build_mask_fast(
    true: _ExternalObject, pos_label: _Label, labels: _OptionalValues
) -> bytes | None:
    """Build the mask for an array of bools or signed ints, in which every value is a label."""
    if not _is_ndarray(true) or true.ndim != 1 or true.dtype.kind not in ("b", "i"):
        return None
    classes = list(map(int, sys.modules["numpy"].unique(true)))
    positive = _resolve_pos_label(classes, pos_label, labels)
    if positive not in classes:  # It may not be representable in the dtype of the array.
        return None
    positive_mask: bytes = (true == positive).tobytes()
    return positive_mask


class _SortedScoreArray:
    """The counterpart of _SortedScores for a NumPy array of scores without weights."""

    def __init__(self, mask: bytes, scores: _ExternalObject) -> None:
        self.scores = scores.compress(sys.modules["numpy"].frombuffer(mask, dtype=bool))
        self.scores.sort()
        self.total = len(self.scores)

    def count_at_or_above(self, thresholds: _ExternalObject) -> list[int]:
        # thresholds is an array with the dtype of the scores, so the comparisons are exact.
        counts_below = self.scores.searchsorted(thresholds)
        counts: list[int] = (self.total - counts_below).tolist()
        return counts

    def sum_weighted(self, values: Iterable[int]) -> _Number:
        return sum(values)


# ==== Part III: the file reader and the CLI ====

# Part III adds read_confusion_matrix, and main, which runs the CLI.
#
# The reader comes first, and does not depend on the CLI. _read_dataset takes four steps:
#
#   1. The parser of the file's format yields a _Record for each row, and applies --where.
#   2. One pass counts the distinct rows into a _ParsedTable.
#   3. Validators inspect that table, and reject a file that would give an incorrect result.
#   4. The fields are converted to labels, in a _Dataset.
#
# The CLI parses its arguments into _CliOptions, and evaluates the dataset into an
# _EvaluationResult. The text report, the JSON output and the gates are functions of that result.

import csv
import io
import os
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from heapq import nlargest
from operator import itemgetter
from typing import TYPE_CHECKING, NoReturn, TextIO

if TYPE_CHECKING:
    import argparse

__all__ += ["main", "read_confusion_matrix"]

# ---- Reading a file ----


def read_confusion_matrix(
    file: Union[str, os.PathLike[str], TextIO],
    *,
    true: str = "y_true",
    pred: str = "y_pred",
    encoding: str = "utf-8-sig",
    spelling: Optional[Literal["exact", "loose"]] = None,
    skip_missing: bool = False,
    quoting: Optional[bool] = None,
) -> ConfusionMatrix:
    """Read a column of true labels and a column of predictions, and return their matrix.

    The file is JSON Lines if it starts with {", and otherwise delimited text such as CSV or TSV.

    Args:
        file: A path, or a file object in text mode.
        true: The name of the column of true labels. Column names are compared without case, and
            a space equals an underscore.
        pred: The name of the column of predicted labels.
        encoding: The encoding of the file, if file is a path. It is never detected, and the
            whole file must be valid in it. A byte-order mark at the start of a line is ignored.
        spelling: How labels are normalized and validated. None applies all the rules below, and
            "loose" and "exact" are described after them.
        skip_missing: If True, skip each row with a missing value. By default, it is an error.
        quoting: True parses quoted fields as in CSV, and False reads quotes as ordinary
            characters. None is like True, but also applies rule 3.

    Raises:
        ValueError: The file violates one of the rules below. The message gives the line number
            where there is one.

    Rules for delimited text:
        1. Header. The header is the first line, among the first 100, that contains both column
           names when it is split at commas, semicolons, tabs or pipes. If there is none, spaces
           are tried as the delimiter. The "#" that numpy.savetxt writes is ignored, and so are the
           row names that R writes under a quoted header.
        2. Rows. Each record after the header must have as many fields as the header. Blank records
           and repetitions of the header are skipped, and whitespace around a field is stripped.
        3. Quotes. A quoted field may span lines. But if the writer did not quote its fields, two
           literal quotes would hide the rows between them. So the file is rejected if at least
           half of the continuation lines of its multi-line records look like rows. A line looks
           like a row if it has as many fields as the header and contains no quote. Prose such as
           "Good, fast, cheap" is exempt: it has a space before a label or score field, where the
           rows in the first 100 lines have none. Tab-separated files have no such exemption.
        4. Preamble. A line above the header is skipped, unless its fields could be labels: then it
           may be a row, and is rejected. For example, if the labels are cat and dog, the line
           "Results, final" is skipped because of its space, but "Results,final" is rejected.
        5. Units and totals. A row of units or dashes, such as "(kg)" or "---", is rejected unless
           another row has a label of the same pattern. A row that contains the sum or the count of
           each column is rejected if its largest number is at least three times any other label.

    Rules for JSON Lines:
        6. Each line is blank or is one object, so a JSON document is rejected. The columns are the
           keys that occur in the first 100 lines. The name doc.answer refers to the key answer in
           the object under doc, unless the line has a key that is literally "doc.answer".
        7. The value in a column is a string, a number, a boolean, or an array of one such value.
           It is read as the field with the same text, so numbers are not rounded. null, [] and an
           absent key are missing values. Objects and longer arrays are rejected with any spelling,
           but keys that are not read may have any value.

    Rules for labels, in both formats:
        8. Missing values. These are an empty field; NA, <NA>, N/A, NaN and null in any case;
           exactly None and \\N; and uppercase spreadsheet errors such as #N/A, #NV and #REF!. The
           errors of some spreadsheet languages are not recognized, and count as classes.
        9. Type. The labels are all integers or all strings. Non-integer numbers are rejected,
           because they may be scores, and so is text that looks like a list, such as "[0, 5]".
        10. Spelling. "1", "1.0", "1,0", "1e+00" and "true" are the same integer, but one column
            must not contain both "01" and "1". A string label must have one spelling, so "cat"
            must not occur together with "Cat" or "cat.".
        11. Consistency. The two columns must share a label, unless they have only two labels in
            total. They must not use different encodings among 0/1, -1/1 and 1/2.

    spelling="loose":
        All spellings of a label are merged, and numbers such as 29.5 are compared by value. Rules
        9 to 11 and the rule on totals do not apply, with two exceptions for a column that is mostly
        numeric. An ambiguous number such as "1,000" is rejected. Non-integers are rejected as
        scores if every number in the column is between 0 and 1.

    spelling="exact":
        Every distinct field is a class, including "NA" and "1.10". Only an empty field is a missing
        value, and rules 5 and 9 to 11 do not apply.

    Limits:
        A line may have 16 Mi characters, and a field as many as csv.field_size_limit() allows.

    >>> read_confusion_matrix(io.StringIO("y_true;y_pred\\nTRUE;1,0\\nFALSE;1,0\\n"))
    ConfusionMatrix([[0, 1], [0, 1]], labels=[0, 1])
    """
    _validate_choice("spelling", spelling, [None, "exact", "loose"])
    _validate_choice("quoting", quoting, [None, True, False])
    columns = _ColumnNames(true=str(true), pred=str(pred))
    _validate_column_names(columns, _FUNCTION_HINTS)
    if isinstance(file, (str, os.PathLike)):
        file_name = os.fspath(file)
    elif hasattr(file, "read") and isinstance(file.read(0), str):
        file_name = getattr(file, "name", "the file")
    else:
        raise TypeError(f"file must be a path or a file in text mode, got {_format_value(file)}")
    options = _ReaderOptions(columns, encoding, spelling, quoting, skip_missing, _FUNCTION_HINTS)
    try:
        dataset = _read_dataset(file, options)
    except ValueError as error:
        raise ValueError(f"{file_name}: {error}") from None
    return confusion_matrix(dataset.true, dataset.pred, sample_weight=dataset.counts)


def _read_dataset(file: int | str | os.PathLike[str] | TextIO, options: _ReaderOptions) -> _Dataset:
    """Parse and validate a file, and return its labels. An int is a file descriptor."""
    try:
        with _open_text_file(file, options) as text_file:
            table = _build_parsed_table(_open_record_source(text_file, options), options)
    except UnicodeError as error:
        hint = f"{options.hints.encoding_hint}. If the file is a workbook, export it as CSV"
        # The position in the message is relative to an internal buffer, not to the file.
        problem = re.sub(r" in position [\d-]+", "", str(error))
        raise ValueError(f"{problem}. {hint}") from None
    _validate_table(table)
    return _build_dataset(table)


def _open_text_file(
    file: int | str | os.PathLike[str] | TextIO, options: _ReaderOptions
) -> AbstractContextManager[TextIO]:
    if not isinstance(file, (int, str, os.PathLike)):
        return nullcontext(file)  # The caller opened the file, so it is not closed here.
    try:
        return open(file, encoding=options.encoding, newline="")
    except LookupError as error:  # The encoding is unknown.
        raise ValueError(f"{error}. {options.hints.encoding_hint}") from None


# ---- Reader options ----

_LabelKey = Union[int, Decimal, str]  # the normalized form of a label; see _normalize_spelling


class _ColumnNames(NamedTuple):
    """The name of the column for each role, or None. baseline is a second model's predictions."""

    true: str
    pred: str | None
    baseline: str | None = None
    score: str | None = None

    @property
    def label_columns(self) -> list[str]:
        """The columns that contain labels, in the order of the label fields of every row."""
        return [name for name in (self.true, self.pred, self.baseline) if name is not None]

    @property
    def normalized(self) -> list[str]:
        """The normalized names of all columns that have a role."""
        return [_normalize_column_name(name) for name in self if name is not None]


class _Hints(NamedTuple):
    """Fragments of error messages, which name either keyword arguments or CLI options."""

    option_template: str
    columns_hint: str
    encoding_hint: str
    exact_option: str
    loose_option: str
    quoting_option: str
    no_quoting_option: str
    csv_error_hint: str
    missing_true_option: str
    missing_pred_option: str
    class_option: str
    scores_hint: str


_FUNCTION_HINTS = _Hints(
    option_template="{}=",
    columns_hint="Name the columns with true= and pred=",
    encoding_hint="Specify the encoding with encoding=, such as utf-16 or cp1252",
    exact_option='spelling="exact"',
    loose_option='spelling="loose"',
    quoting_option="quoting=True",
    no_quoting_option="quoting=False",
    csv_error_hint="use quoting=False. For a very long field, increase csv.field_size_limit()",
    missing_true_option="skip_missing=True",
    missing_pred_option="skip_missing=True",
    class_option='spelling="exact"',
    scores_hint="Convert scores to labels first",
)


class _Condition(NamedTuple):
    """One --where option."""

    column: str  # normalized
    value: str
    is_negated: bool


class _ReaderOptions(NamedTuple):
    """The options of the reader. Only the CLI sets the fields that have defaults."""

    columns: _ColumnNames
    encoding: str
    spelling: str | None
    quoting: bool | None
    skip_missing: bool
    hints: _Hints
    missing_is_wrong: bool = False
    declared_keys: frozenset[_LabelKey] = frozenset()  # the classes in --labels
    declared_missing_keys: frozenset[_LabelKey] = frozenset()  # those written as a missing value
    optional_pred: str | None = None  # a column to read as pred if the file has it
    conditions: tuple[_Condition, ...] = ()

    @property
    def condition_columns(self) -> list[str]:
        return [condition.column for condition in self.conditions]


def _normalize_column_name(name: str) -> str:
    """Return the form in which names are compared: y_true for "Y True" or "# y_true"."""
    return name.strip().removeprefix("# ").casefold().replace(" ", "_")


def _validate_column_names(columns: _ColumnNames, hints: _Hints) -> None:
    """Require a different column for each role. A column compared with itself passes any gate."""
    used_names = {""}  # An empty name would match the unnamed index column of pandas and R.
    for role, name in zip(columns._fields, columns):
        if name is None:
            continue
        if _normalize_column_name(name) in used_names:
            option = hints.option_template.format(role)
            raise ValueError(
                f"{option} must name a distinct, nonempty column, got {_format_value(name)}"
            )
        used_names.add(_normalize_column_name(name))


def _resolve_columns(present_names: Collection[str], options: _ReaderOptions) -> _ColumnNames:
    """Return the requested columns, including optional_pred if it is in present_names."""
    if options.optional_pred in present_names:
        return options.columns._replace(pred=options.optional_pred)
    return options.columns


def _make_duplicate_column_error(name: str, line_number: int) -> ValueError:
    return ValueError(f"line {line_number}: duplicate column {name!r}. Rename one of them")


# ---- Step 1: the parser of a format yields records ----

_MAX_LINE_LENGTH = 16 << 20  # characters
_HEADER_SEARCH_LINES = 100  # the number of lines that are searched for the column names
_JSON_START_PATTERN = r'\s*(\[\s*)?\{\s*"'  # {" or [{", ignoring whitespace

_Fields = tuple[str, ...]
# A record is one of these:
#
#     an included row   (line number, label fields, score field or None, None)
#     an excluded row   (line number, (), None, the field for each --where condition)
#
# It is a plain tuple, because a NamedTuple for every row would almost double the reading time.
_Record = tuple[int, _Fields, Optional[str], Optional[_Fields]]


class _PreambleLine(NamedTuple):
    """A line above the header. It is usually a title, but sorting a file can move a row there."""

    line_number: int
    fields: list[str]
    label_fields: list[str]
    has_row_length: bool  # It has as many fields as a row.
    # It has a space in a label field or after a delimiter, and the header has no such space.
    has_prose_spacing: bool


class _RecordSource(NamedTuple):
    """A file whose format and columns are known, and whose rows have not been read yet."""

    is_delimited: bool  # False for JSON Lines
    columns: _ColumnNames
    preamble: list[_PreambleLine]
    first_line_number: int  # the header, or the first JSON object
    records: Iterator[_Record]


def _open_record_source(file: TextIO, options: _ReaderOptions) -> _RecordSource:
    lines = chain.from_iterable(_iter_line_blocks(file))
    first_lines = list(islice(lines, _HEADER_SEARCH_LINES))
    line_starts = "".join(line[:1000] for line in first_lines)  # Whole lines may be very long.
    if re.match(_JSON_START_PATTERN, line_starts):
        return _open_json_lines(first_lines, lines, options)
    return _open_delimited_text(first_lines, lines, options)


def _iter_line_blocks(file: TextIO) -> Iterator[list[str]]:
    """Yield lists of lines. Iterating over the file itself would load a line of any length."""
    line_count = 0
    while block := file.read(1 << 16):
        block += file.readline(_MAX_LINE_LENGTH + len("\r\n"))  # completes the block's last line
        lines = io.StringIO(block, newline="").readlines()
        line_count += len(lines)
        if len(lines[-1].rstrip("\r\n")) > _MAX_LINE_LENGTH:
            raise ValueError(f"line {line_count} exceeds the limit of 16 Mi characters")
        if "\ufeff" in block:  # Concatenated files have a byte-order mark where each one starts.
            lines = [line.lstrip("\ufeff") for line in lines]
        yield lines


# ---- The row filter ----

# Each format applies the filter before it interprets the labels of a row. An excluded row can
# therefore contain any labels, and those labels are not retained.


def _make_row_filter(options: _ReaderOptions) -> Callable[[_Fields], bool]:
    """Return a predicate that takes the field for each condition, and is True if all hold."""
    expected_keys = [_parse_label_key(condition.value, options) for condition in options.conditions]

    @lru_cache(maxsize=1000)  # Normalization is slow, and most such columns have few values.
    def is_included(fields: _Fields) -> bool:
        for field, expected_key, condition in zip(fields, expected_keys, options.conditions):
            is_equal = _parse_label_key(field.strip(), options) == expected_key
            if is_equal == condition.is_negated:
                return False
        return True

    return is_included


def _validate_condition_columns(
    present_names: Collection[str], available_names: list[str], options: _ReaderOptions
) -> None:
    for name in options.condition_columns:
        if name not in present_names:
            raise ValueError(
                f"--where has the unknown column {name!r}. The columns in the first "
                f"{_HEADER_SEARCH_LINES} lines are {_format_value(available_names)}"
            )


# ---- Delimited text: the header and the preamble ----

_DELIMITERS = ",;\t|"


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    has_space_after_delimiter: bool
    written_names: list[str]  # the normalized fields of the header line
    names: list[str]  # the normalized name of each field of a row; see _align_column_names
    requested_names: set[str]

    def get_indices(self, columns: list[str]) -> list[int]:
        return [self.names.index(_normalize_column_name(column)) for column in columns]


def _open_delimited_text(
    first_lines: list[str], remaining_lines: Iterator[str], options: _ReaderOptions
) -> _RecordSource:
    header = _find_header(first_lines, options)
    columns = _resolve_columns(header.names, options)
    _validate_condition_columns(header.names, header.names, options)
    for name in columns.normalized + options.condition_columns:
        if header.names.count(name) > 1:
            raise _make_duplicate_column_error(name, header.line_number)
    header_index = header.line_number - 1
    unspaced_indices = _find_unspaced_columns(first_lines[header_index:], header, columns)
    # Blank lines replace the preamble, so that csv reports the line numbers of the file.
    table_lines = chain(["\n"] * header_index, first_lines[header_index:], remaining_lines)
    return _RecordSource(
        is_delimited=True,
        columns=columns,
        preamble=list(_parse_preamble(first_lines[:header_index], header, columns, options)),
        first_line_number=header.line_number,
        records=_iter_delimited_records(table_lines, header, columns, unspaced_indices, options),
    )


def _find_header(first_lines: list[str], options: _ReaderOptions) -> _Header:
    # The space is tried last, because it also splits a title such as "y_true against y_pred".
    for delimiters in _DELIMITERS, " ":
        for index, delimiter in product(range(len(first_lines)), delimiters):
            if header := _try_parse_header(first_lines, index, delimiter, options):
                return header
    raise ValueError(_describe_missing_header(first_lines, options))


def _try_parse_header(
    first_lines: list[str], index: int, delimiter: str, options: _ReaderOptions
) -> _Header | None:
    """Return the header if first_lines[index] is one with this delimiter, and otherwise None."""
    fields = _parse_first_record(first_lines[index:], delimiter, options.quoting)
    if not _has_requested_columns(fields, options):
        return None
    later_lines = [line for line in first_lines[index + 1 :] if line.strip()]
    first_row = _parse_first_record(later_lines, delimiter, options.quoting)
    written_names = list(map(_normalize_column_name, fields))
    is_quoted = all(line.startswith('"') for line in [first_lines[index], *later_lines[:1]])
    names = _align_column_names(written_names, first_row, is_quoted)
    precedes_row = len(first_row) == len(names) and not _has_requested_columns(first_row, options)
    if delimiter == " " and not precedes_row:
        return None  # The line is a title that mentions the column names.
    return _Header(
        line_number=index + 1,
        delimiter=delimiter,
        has_space_after_delimiter=delimiter + " " in first_lines[index],
        written_names=written_names,
        names=names,
        requested_names=set(options.columns.normalized),
    )


def _align_column_names(
    written_names: list[str], first_row: list[str], is_quoted: bool
) -> list[str]:
    """Return a name for each field of a row. Two common writers misalign the header by one."""
    # numpy.savetxt writes the header `# y_true y_pred` for the row `1 0`.
    if written_names[0] == "#" and len(first_row) == len(written_names) - 1:
        return written_names[1:]
    # R's write.table writes the header `"y_true" "y_pred"` for the row `"row 1" 1 0`. If the last
    # field is empty, the row is longer for another reason: it has a trailing delimiter.
    if is_quoted and len(first_row) == len(written_names) + 1 and first_row[-1]:
        return ["", *written_names]
    return written_names


def _has_requested_columns(fields: list[str], options: _ReaderOptions) -> bool:
    return set(map(_normalize_column_name, fields)).issuperset(options.columns.normalized)


def _describe_missing_header(first_lines: list[str], options: _ReaderOptions) -> str:
    requested_names = options.columns.normalized
    problem = (
        f"no header with the columns {requested_names} and matching rows "
        f"in the first {_HEADER_SEARCH_LINES} lines"
    )
    # UTF-16 without a byte-order mark decodes as UTF-8, so it arrives here too.
    hint = (
        f"{options.hints.columns_hint}, add a header if there is none, "
        f"or check {options.hints.option_template.format('encoding')}"
    )

    def rank_candidate(fields: list[str]) -> tuple[bool, int, bool]:
        match_count = len(set(map(_normalize_column_name, fields)).intersection(requested_names))
        return len(fields) > 1, match_count, bool(fields)

    # The probable header is the first line with several fields and the most requested names.
    candidate = max(map(_split_nonempty_fields, first_lines), key=rank_candidate, default=[])
    if not candidate:
        return f"{problem}, which are empty or unreadable. {hint}"
    if re.match(_JSON_START_PATTERN, candidate[0]):
        return "JSON Lines must start with an object. Delete the lines above the first object"
    return f"{problem}; the file has {_format_value(candidate)}. {hint}"


def _split_nonempty_fields(line: str) -> list[str]:
    """Split a line at the delimiter that gives the most fields, and omit the empty fields."""
    splits = [_parse_first_record([line], delimiter, quoting=None) for delimiter in _DELIMITERS]
    return [field for field in max(splits, key=len) if field.strip()]


def _parse_preamble(
    lines: list[str], header: _Header, columns: _ColumnNames, options: _ReaderOptions
) -> Iterator[_PreambleLine]:
    """Yield the lines above the header that have a field for every label column."""
    label_indices = header.get_indices(columns.label_columns)
    for line_number, line in enumerate(lines, start=1):
        fields = _parse_first_record([line], header.delimiter, options.quoting)
        if len(fields) <= max(label_indices) or _has_requested_columns(fields, options):
            continue  # The line is too short to be a row, or it mentions the column names.
        label_fields = [fields[index].strip() for index in label_indices]
        has_spaces = " " in "".join(label_fields) or header.delimiter + " " in line
        yield _PreambleLine(
            line_number,
            fields,
            label_fields,
            has_row_length=len(fields) == len(header.names),
            has_prose_spacing=has_spaces and not header.has_space_after_delimiter,
        )


# ---- Delimited text: the rows ----


class _CsvReader(Protocol):
    """The return type of csv.reader, which the csv module does not export."""

    @property
    def line_num(self) -> int: ...
    def __iter__(self) -> Iterator[list[str]]: ...


def _make_csv_reader(
    lines: Iterable[str],
    delimiter: str,
    quoting: bool | None,
    strict: bool,
    skip_initial_space: bool = True,
) -> _CsvReader:
    if delimiter == " ":  # A trailing space would start another field.
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=skip_initial_space,
        quoting=csv.QUOTE_NONE if quoting is False else csv.QUOTE_MINIMAL,
        strict=strict,
    )


def _parse_first_record(lines: list[str], delimiter: str, quoting: bool | None) -> list[str]:
    try:
        return next(iter(_make_csv_reader(lines, delimiter, quoting, strict=False)), [])
    except csv.Error:  # A field exceeds the size limit, so it is not a column name or a label.
        return []


def _iter_delimited_records(
    lines: Iterator[str],
    header: _Header,
    columns: _ColumnNames,
    unspaced_indices: list[int],
    options: _ReaderOptions,
) -> Iterator[_Record]:
    """Yield a record for each row. Skip blank records, the header and its repetitions.

    Two format errors can be detected only from the whole file, so they are raised after the last
    row. They do not concern labels, so they are not among the validators of the parsed table.
    """
    field_count = len(header.names)
    get_labels = _make_field_getter(header.get_indices(columns.label_columns))
    score_index = None if columns.score is None else header.get_indices([columns.score])[0]
    has_conditions = bool(options.conditions)
    get_condition_fields = _make_field_getter(header.get_indices(options.condition_columns))
    is_included = _make_row_filter(options)
    reader = _make_csv_reader(lines, header.delimiter, options.quoting, strict=True)
    end_line_number = 0  # the last line of the previous record
    last_header_line_number = header.line_number
    quote_statistics = _QuoteStatistics()
    seen_labels: set[_Fields] = set()
    try:
        for fields in reader:
            line_number = end_line_number + 1
            end_line_number = reader.line_num
            if end_line_number > line_number:  # Quotes have joined several lines.
                quote_statistics = _add_multiline_record(
                    quote_statistics, fields, line_number, header, unspaced_indices
                )
            # For speed, a record with the length and the labels of an earlier row is not inspected.
            # A record of another length has no labels, so it is always inspected.
            labels = get_labels(fields) if len(fields) == field_count else ()
            is_new = labels not in seen_labels
            if is_new:
                if not "".join(fields).strip():
                    continue
                normalized_fields = list(map(_normalize_column_name, fields))
                if normalized_fields == header.written_names:
                    last_header_line_number = line_number
                    continue
                _validate_row_structure(fields, normalized_fields, line_number, header)
            if has_conditions and not is_included(get_condition_fields(fields)):
                yield line_number, (), None, get_condition_fields(fields)
                continue
            # Blank labels are not recorded, or a later blank record would pass as a row.
            if is_new and "".join(labels).strip():
                seen_labels.add(labels)
            yield line_number, labels, None if score_index is None else fields[score_index], None
    except csv.Error as error:
        raise ValueError(
            f"line {end_line_number + 1}: {error}. Close any open quote and double the quotes "
            f"inside fields, or {options.hints.csv_error_hint}"
        ) from None
    _validate_quoting(quote_statistics, options)
    _validate_repeated_header(header, last_header_line_number, seen_labels, options)


def _make_field_getter(indices: list[int]) -> Callable[[list[str]], _Fields]:
    """Return a function that selects fields. itemgetter returns a tuple only for two or more."""
    if len(indices) == 0:
        return lambda fields: ()
    if len(indices) == 1:
        return lambda fields: (fields[indices[0]],)
    return itemgetter(*indices)


def _validate_row_structure(
    fields: list[str], normalized_fields: list[str], line_number: int, header: _Header
) -> None:
    if header.requested_names.issubset(normalized_fields):
        raise ValueError(
            f"line {line_number}: {_format_value(fields)} looks like a header, but differs from "
            f"line {header.line_number}. Concatenated files must have the same columns, and a "
            "column name must not equal a label"
        )
    if len(fields) != len(header.names):
        raise ValueError(
            f"line {line_number}: expected {len(header.names)} fields as in the header, got "
            f"{len(fields)}: {_format_value(fields)}. Delete the line if it is not a row, quote "
            "fields that contain the delimiter, and name every column, including row names"
        )


def _validate_repeated_header(
    header: _Header, last_line_number: int, seen_labels: set[_Fields], options: _ReaderOptions
) -> None:
    """Reject a repeated header such as yes,no if a column name also occurs as a label."""
    if last_line_number == header.line_number:
        return
    normalized_labels = set(map(_normalize_column_name, chain(*seen_labels)))
    if not normalized_labels.isdisjoint(options.columns.normalized):
        raise ValueError(
            f"line {last_line_number}: this may be a row or a repeated header, because a label "
            "equals a column name. Rename the column"
        )


# ---- Delimited text: quotes ----

# A writer that does not quote its fields may still write a literal quote, such as a token:
#
#     ",O,O
#     Rome,LOC,O
#     ",O,O
#
# csv parses these three rows as one record, with two rows hidden in its first field. A single
# record cannot reveal this, because in a large file of quoted prose some line looks like a row by
# chance. But a writer either quotes its fields or does not, so the whole file is evaluated at once.


class _QuoteStatistics(NamedTuple):
    """Counts of the lines that would be hidden if the quotes in the file are literal."""

    hidden_line_count: int = 0
    hidden_row_count: int = 0  # the hidden lines that look like rows
    first_line_number: int = 0  # of the first record with a hidden row, for the error message


def _add_multiline_record(
    statistics: _QuoteStatistics,
    fields: list[str],
    line_number: int,
    header: _Header,
    unspaced_indices: list[int],
) -> _QuoteStatistics:
    """Return the statistics updated with a record that spans several lines.

    Even a valid record usually has one line that looks like a row: the line with its labels. So
    one line and one row are not counted. The example above adds two lines and two rows, and this
    valid record adds one line and no row:

        "Good value.
        Would buy again",pos,pos
    """
    lines = [line for line in re.split("[\r\n]", header.delimiter.join(fields)) if line.strip()]
    row_count = sum(_is_row_like(line, header, unspaced_indices) for line in lines)
    hidden_line_count = max(len(lines) - 1, 0)
    hidden_row_count = max(row_count - 1, 0)
    return _QuoteStatistics(
        hidden_line_count=statistics.hidden_line_count + hidden_line_count,
        hidden_row_count=statistics.hidden_row_count + hidden_row_count,
        first_line_number=statistics.first_line_number or (line_number if hidden_row_count else 0),
    )


def _is_row_like(line: str, header: _Header, unspaced_indices: list[int]) -> bool:
    # Prose has no space after a tab, so there a space is no evidence against a row.
    separator = {" ": " +", "\t": "\t *"}.get(header.delimiter, re.escape(header.delimiter))
    fields = re.split(separator, line)
    if len(fields) != len(header.names) or '"' in line:
        return False
    return not any(fields[index].startswith(" ") for index in unspaced_indices)


def _find_unspaced_columns(lines: list[str], header: _Header, columns: _ColumnNames) -> list[int]:
    """Return the indices of the label and score columns that never start with a space in lines.

    A space at such an index distinguishes prose, such as "Good, fast, cheap", from a row. Other
    columns are not evidence, because they may contain free text that starts with a space.
    """
    indices = header.get_indices(columns.normalized)
    reader = _make_csv_reader(lines, header.delimiter, True, strict=False, skip_initial_space=False)
    with suppress(csv.Error):  # The pass over the records reports it, with the line number.
        for fields in reader:
            if len(fields) == len(header.names):
                indices = [index for index in indices if not fields[index].startswith(" ")]
    return indices


def _validate_quoting(statistics: _QuoteStatistics, options: _ReaderOptions) -> None:
    hidden_line_count, hidden_row_count, line_number = statistics
    if options.quoting is None and hidden_row_count and 2 * hidden_row_count >= hidden_line_count:
        hints = options.hints
        raise ValueError(
            f"line {line_number}: a quote joins lines that look like rows. Use "
            f"{hints.quoting_option} if they are one field, or {hints.no_quoting_option} if they "
            "are rows"
        )


# ---- JSON Lines ----

_JSON_DOCUMENT_HINT = (
    "Convert it to one object per line: jq -c '.[]' for a top-level array, "
    "or jq -c '.KEY[]' for an array under KEY"
)
_ABSENT = object()  # the value of a key that an object does not have
_DUPLICATE = object()  # the value of a key that an object has more than once


class _JsonObject(tuple[tuple[str, object], ...]):
    """The (key, value) pairs of a JSON object. A dict would silently drop a duplicate key."""

    def __repr__(self) -> str:
        return repr(dict(self))


def _open_json_lines(
    first_lines: list[str], remaining_lines: Iterator[str], options: _ReaderOptions
) -> _RecordSource:
    line_numbers = [number for number, line in enumerate(first_lines, 1) if not line.isspace()]
    first_line = first_lines[line_numbers[0] - 1].strip()
    if first_line.startswith("[") or first_line.endswith(("{", "[", ",")):
        raise ValueError(
            f"line {line_numbers[0]} starts an array or a multi-line object, so the file is a JSON "
            f"document instead of JSON Lines. {_JSON_DOCUMENT_HINT}"
        )
    present_names, root_keys = _find_json_columns(first_lines, options)
    if not present_names.issuperset(options.columns.normalized):
        missing_names = [name for name in options.columns.normalized if name not in present_names]
        hint = f"{options.hints.columns_hint}. A nested key is written as parent.child"
        if len(line_numbers) == 1 and re.search(r"\[\s*\{", first_line):
            hint = f"The file is one JSON document with an array of objects. {_JSON_DOCUMENT_HINT}"
        raise ValueError(
            f"the keys {missing_names} are not in the first {_HEADER_SEARCH_LINES} lines, whose "
            f"top-level keys are {_format_value(root_keys)}. {hint}"
        )
    _validate_condition_columns(present_names, root_keys, options)
    columns = _resolve_columns(present_names, options)
    return _RecordSource(
        is_delimited=False,
        columns=columns,
        preamble=[],
        first_line_number=line_numbers[0],
        records=_iter_json_records(chain(first_lines, remaining_lines), columns, options),
    )


def _find_json_columns(lines: list[str], options: _ReaderOptions) -> tuple[set[str], list[str]]:
    """Return the requested columns that occur in the lines, and all their top-level keys.

    A parsed object can be ten times the size of its line, so the objects are not retained.
    """
    requested_names = options.columns.normalized + options.condition_columns
    if options.optional_pred is not None:
        requested_names.append(options.optional_pred)
    present_names = set()
    root_keys: dict[str, object] = {}  # used as an ordered set
    for _, json_object in _iter_json_objects(lines):
        root_keys |= dict.fromkeys(key for key, _ in json_object)
        members = _map_json_members(json_object)
        for name in requested_names:
            if _find_json_value(members, name) is not _ABSENT:
                present_names.add(name)
    return present_names, list(root_keys)


def _iter_json_objects(lines: Iterable[str]) -> Iterator[tuple[int, _JsonObject]]:
    """Yield each line's number and object. Numbers are kept as text, so that none is rounded."""
    import json  # deferred, because it is slow to import

    decoder = json.JSONDecoder(
        object_pairs_hook=_JsonObject, parse_int=str, parse_float=str, parse_constant=str
    )
    for line_number, line in enumerate(lines, start=1):
        if line.isspace():
            continue
        try:
            value = decoder.decode(line)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"line {line_number}: invalid JSON {_format_value(line.strip())} "
                f"({error.msg}, column {error.pos + 1})"
            ) from None
        except RecursionError:
            raise ValueError(f"line {line_number}: the JSON is nested too deeply") from None
        if not isinstance(value, _JsonObject):
            raise ValueError(
                f"line {line_number}: expected a JSON object, got {_format_value(line.strip())}"
            )
        yield line_number, value


def _iter_json_records(
    lines: Iterator[str], columns: _ColumnNames, options: _ReaderOptions
) -> Iterator[_Record]:
    label_names = list(map(_normalize_column_name, columns.label_columns))
    score_name = None if columns.score is None else _normalize_column_name(columns.score)
    condition_names = options.condition_columns
    is_included = _make_row_filter(options)
    for line_number, json_object in _iter_json_objects(lines):
        members = _map_json_members(json_object)
        if condition_names:
            fields = tuple(
                [_read_json_field(members, name, line_number) for name in condition_names]
            )
            if not is_included(fields):
                yield line_number, (), None, fields
                continue
        labels = tuple([_read_json_field(members, name, line_number) for name in label_names])
        score = None if score_name is None else _read_json_field(members, score_name, line_number)
        yield line_number, labels, score, None


# The cache helps because every line repeats the same keys.
_normalize_json_key = lru_cache(maxsize=1000)(_normalize_column_name)


def _map_json_members(json_object: _JsonObject) -> dict[str, object]:
    """Return the values of an object by normalized key."""
    members: dict[str, object] = {}
    for key, value in json_object:
        name = _normalize_json_key(key)
        members[name] = _DUPLICATE if name in members else value
    return members


def _find_json_value(members: dict[str, object], path: str) -> object:
    """Return the value at a path such as doc.answer. A key with that literal name has priority."""
    if path in members:
        return members[path]
    parent_name, _, child_path = path.partition(".")
    parent = members.get(parent_name)
    if isinstance(parent, _JsonObject):
        return _find_json_value(_map_json_members(parent), child_path)
    return _DUPLICATE if parent is _DUPLICATE else _ABSENT


def _read_json_field(members: dict[str, object], path: str, line_number: int) -> str:
    """Return the value at a path as the field that a CSV file would have for it."""
    value = original_value = _find_json_value(members, path)
    if isinstance(value, list) and len(value) == 1:  # Some tools wrap a single label in an array.
        value = value[0]
    if isinstance(value, str):  # a string or a number
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if value in (None, _ABSENT, []):
        return ""
    if value is _DUPLICATE:
        raise _make_duplicate_column_error(path, line_number)
    raise ValueError(
        f"line {line_number}: column {path!r} must have one value per line, "
        f"got {_format_value(original_value)}. Each line must describe one sample"
    )


# ---- Label normalization ----

_NUMBER_PATTERN = r"(?ai)[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"  # decimal point or comma
_AMBIGUOUS_COMMA_PATTERN = r"[-+]?[1-9]\d{0,2},\d{3}"  # 1,000 may mean 1 or 1000.
_GROUPED_NUMBER_PATTERN = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"  # such as 1,000,000.50
# None and \N are case-sensitive, because none and \n are plausible classes.
_MISSING_VALUE_REGEX = re.compile(r"(?i:na|n/a|nan|null|<na>)|None|\\N|")
_SPREADSHEET_ERROR_REGEX = re.compile(
    r"""(?x)
      \#NV | \#[^\W\d]/[^\W\d]   # #N/A and translations of it, such as #N/D and #I/T
    | \#.{2,}[!?]                # other errors, such as #DIV/0!, #WERT! and #NAME?
    """
)


def _is_missing_value(text: str) -> bool:
    # Spreadsheet errors are uppercase, which distinguishes them from hashtags such as #metoo!.
    if _SPREADSHEET_ERROR_REGEX.fullmatch(text):
        return text.isupper()
    return bool(_MISSING_VALUE_REGEX.fullmatch(text))


def _parse_label_key(text: str, options: _ReaderOptions) -> _LabelKey | None:
    """Return the key of a label field, or None if the field is a missing value."""
    if text == "":
        return None
    key = _normalize_spelling(text, options.spelling)
    is_always_class = options.spelling == "exact" or key in options.declared_missing_keys
    return None if _is_missing_value(text) and not is_always_class else key


def _normalize_spelling(text: str, spelling: str | None = None) -> _LabelKey:
    """Return the key that all spellings of a label share: 1 for "1.0", and "cat" for "Cat."."""
    if spelling == "exact":  # A canonical integer has only one spelling, so it can be an int.
        return int(text) if re.fullmatch("0|-?[1-9][0-9]{0,99}", text) else text
    # NFKC maps full-width letters to ASCII, but it would also map 10 with a superscript 2 to 102.
    has_non_decimal_digit = any(char.isnumeric() and not char.isdecimal() for char in text)
    form: Literal["NFC", "NFKC"] = "NFC" if has_non_decimal_digit else "NFKC"
    folded = unicodedata.normalize(form, text).casefold()
    text = unicodedata.normalize(form, folded)  # Case folding can undo the first normalization.
    if text.endswith(".") and text[-2:-1].isalpha():  # A language model may append a period.
        text = text[:-1]
    if text in ("false", "true"):
        return int(text == "true")
    number = _parse_number(text)
    if number is None or re.fullmatch(_AMBIGUOUS_COMMA_PATTERN, text):
        return text
    return int(number) if number == int(number) else number


def _parse_number(text: str) -> Decimal | None:
    """Return the exact value, or None if the text is not a number or has too many digits."""
    if not re.fullmatch(_NUMBER_PATTERN, text) or len(text) > _MAX_DIGITS:
        return None
    if re.search("[eE].{9}", text):  # Decimal may raise for an exponent of this length.
        return None
    number = Decimal(text.replace(",", "."))
    return number if abs(number.adjusted()) <= _MAX_DIGITS else None


# ---- Step 2: one pass counts the distinct rows ----

# A file with millions of rows has few distinct rows, so each is stored once, with a count. Two
# options determine what happens to a row with a missing value:
#
#     missing value    default    skip_missing   missing_is_wrong   both
#     true label       rejected   skipped        rejected           skipped
#     prediction       rejected   skipped        incorrect          incorrect
#     only the score   rejected   skipped        rejected           skipped
#
# This step only separates the skipped rows. The others stay in the table, where a validator rejects
# them or the CLI counts them as incorrect. A row that counts as incorrect is rejected if its score
# is missing too, because skipping it would hide the error.

_MAX_EXCLUDED_EXAMPLES = 20


class _LabelField(NamedTuple):
    """One distinct field of a label column."""

    column: str
    line_number: int  # of its first occurrence
    text: str
    key: _LabelKey | None  # None for a missing value
    is_declared: bool  # It is in --labels, so every validator treats it as a class.


class _DistinctRow(NamedTuple):
    """All rows of a file that have the same label fields."""

    line_number: int  # of the first occurrence
    fields: tuple[_LabelField, ...]  # in the order of _ColumnNames.label_columns
    occurrences: int
    scores: dict[int, str]  # keyed by line number; empty unless scores are read


class _ExcludedRows(NamedTuple):
    """A summary of the rows that --where excludes."""

    row_count: int
    examples: list[_Fields]  # the first distinct combinations of fields in the condition columns


class _ParsedTable(NamedTuple):
    """Everything that is retained from a file."""

    options: _ReaderOptions  # with the resolved columns
    is_delimited: bool  # False for JSON Lines
    preamble: list[_PreambleLine]
    first_line_number: int  # the header, or the first JSON object
    rows: list[_DistinctRow]  # the rows to evaluate
    skipped_rows: list[_DistinctRow]
    excluded_rows: _ExcludedRows
    columns: list[list[_LabelField]]  # the distinct non-missing fields of each label column

    @property
    def fields(self) -> list[_LabelField]:
        return list(chain(*self.columns))

    @property
    def non_baseline_fields(self) -> list[_LabelField]:
        """The fields that determine the model's classes, which a baseline must not change."""
        return [field for field in self.fields if field.column != self.options.columns.baseline]

    @property
    def has_integer_labels(self) -> bool:
        return all(isinstance(field.key, int) for field in self.non_baseline_fields)


def _build_parsed_table(source: _RecordSource, options: _ReaderOptions) -> _ParsedTable:
    options = options._replace(columns=source.columns)
    rows, excluded_rows = _count_distinct_rows(source.records, options)
    kept_rows, skipped_rows = _partition_rows(rows, options) if options.skip_missing else (rows, [])
    # A row that is skipped only for its baseline still contributes to the set of classes.
    # Otherwise, missing baseline predictions could turn a three-class task into a binary one.
    baseline_skipped_rows = [row for row in skipped_rows if _is_only_baseline_missing(row, options)]
    columns = _collect_distinct_fields(kept_rows + baseline_skipped_rows)
    return _ParsedTable(
        options,
        source.is_delimited,
        source.preamble,
        source.first_line_number,
        kept_rows,
        skipped_rows,
        excluded_rows,
        columns,
    )


def _count_distinct_rows(
    records: Iterator[_Record], options: _ReaderOptions
) -> tuple[list[_DistinctRow], _ExcludedRows]:
    """Consume the records. This is the only pass over the file."""
    row_indices: dict[_Fields, int] = {}  # Each distinct row has an index into the next three.
    first_line_numbers: list[int] = []
    counts: list[int] = []
    scores: defaultdict[int, dict[int, str]] = defaultdict(dict)
    excluded_count = 0
    excluded_examples: set[_Fields] = set()
    for line_number, labels, score, excluded_fields in records:
        if excluded_fields is not None:
            excluded_count += 1
            if len(excluded_examples) < _MAX_EXCLUDED_EXAMPLES:
                excluded_examples.add(excluded_fields)
            continue
        index = row_indices.get(labels)
        if index is None:
            index = row_indices[labels] = len(counts)
            first_line_numbers.append(line_number)
            counts.append(0)
        counts[index] += 1
        if score is not None:
            scores[index][line_number] = score.strip()
    row_fields = _parse_label_fields(list(row_indices), first_line_numbers, options)
    rows = [
        _DistinctRow(first_line_numbers[index], fields, counts[index], scores[index])
        for index, fields in enumerate(row_fields)
    ]
    return rows, _ExcludedRows(excluded_count, list(excluded_examples))


def _parse_label_fields(
    rows: list[_Fields], line_numbers: list[int], options: _ReaderOptions
) -> Iterator[tuple[_LabelField, ...]]:
    """Return the parsed fields of each distinct row. Each distinct text is parsed once."""
    columns = []
    for column, texts in zip(options.columns.label_columns, zip(*rows)):
        fields_by_text: dict[str, _LabelField] = {}
        for text, line_number in zip(texts, line_numbers):
            if text not in fields_by_text:
                fields_by_text[text] = _make_label_field(column, line_number, text.strip(), options)
        columns.append([fields_by_text[text] for text in texts])
    return zip(*columns)


def _make_label_field(
    column: str, line_number: int, text: str, options: _ReaderOptions
) -> _LabelField:
    key = _parse_label_key(text, options)
    return _LabelField(column, line_number, text, key, is_declared=key in options.declared_keys)


def _partition_rows(
    rows: list[_DistinctRow], options: _ReaderOptions
) -> tuple[list[_DistinctRow], list[_DistinctRow]]:
    """Return the rows to keep and the rows to skip under skip_missing, by the table above."""
    kept_rows, skipped_rows = [], []
    for row in rows:
        if _find_missing_fields(row, options):
            skipped_rows.append(row)
        elif any(field.key is None for field in row.fields):  # The row counts as incorrect.
            kept_rows.append(row)
        else:  # Some occurrences of the row may have a missing score.
            scores = {
                line_number: score
                for line_number, score in row.scores.items()
                if not _is_missing_value(score)
            }
            missing_count = len(row.scores) - len(scores)
            if missing_count:
                skipped_rows.append(row._replace(occurrences=missing_count, scores={}))
            if missing_count < row.occurrences:
                kept_count = row.occurrences - missing_count
                kept_rows.append(row._replace(occurrences=kept_count, scores=scores))
    return kept_rows, skipped_rows


def _is_only_baseline_missing(row: _DistinctRow, options: _ReaderOptions) -> bool:
    missing_columns = [field.column for field in _find_missing_fields(row, options)]
    return missing_columns == [options.columns.baseline]


def _collect_distinct_fields(rows: list[_DistinctRow]) -> list[list[_LabelField]]:
    """Return the distinct fields of each label column, excluding missing values."""
    columns = zip(*[row.fields for row in rows])
    return [_drop_missing_fields(dict.fromkeys(column)) for column in columns]


def _drop_missing_fields(fields: Iterable[_LabelField]) -> list[_LabelField]:
    return [field for field in fields if field.key is not None]


def _find_missing_fields(row: _DistinctRow, options: _ReaderOptions) -> list[_LabelField]:
    """Return the missing label fields that prevent a row from being evaluated."""
    required_fields = row.fields[:1] if options.missing_is_wrong else row.fields
    return [field for field in required_fields if field.key is None]


def _count_occurrences(rows: list[_DistinctRow]) -> int:
    return sum(row.occurrences for row in rows)


# ---- Step 3: validators inspect the table ----


def _validate_table(table: _ParsedTable) -> None:
    """Run the applicable validators in order. The first that fails raises ValueError."""
    is_not_exact = table.options.spelling != "exact"
    is_default_spelling = table.options.spelling is None
    # --labels has two effects. A declared class is never treated as a score, a unit or a total.
    # And undeclared values are expected, so they count as other classes instead of being rejected.
    is_default_without_labels = is_default_spelling and not table.options.declared_keys
    # The order matters: the hint of a later validator would be incorrect for an earlier problem.
    validators = [
        (_reject_empty_table, True),
        (_reject_units_row, is_not_exact and table.is_delimited),
        (_reject_invalid_baseline, table.options.columns.baseline is not None),
        (_reject_disjoint_columns, is_default_without_labels),
        (_reject_scores_as_labels, is_not_exact),
        (_reject_missing_labels, True),
        (_reject_rows_in_preamble, True),
        (_reject_ambiguous_numbers, is_not_exact),
        (_reject_non_integer_labels, is_default_spelling),
        (_reject_mixed_binary_encodings, is_default_spelling),
        (_reject_list_labels, is_default_without_labels),
        (_reject_mixed_label_types, is_default_without_labels),
        (_reject_mixed_spellings, is_default_spelling),
        (_reject_totals_row, is_default_spelling and table.is_delimited),
        (_reject_invalid_scores, True),
    ]
    for validate, is_applicable in validators:
        if is_applicable:
            validate(table)


def _make_field_error(field: _LabelField, problem: str) -> ValueError:
    value = _format_value(field.text)
    return ValueError(f"line {field.line_number}: {value} in column {field.column!r} {problem}")


def _get_keys(fields: list[_LabelField]) -> set[_LabelKey | None]:
    return {field.key for field in fields}


def _reject_empty_table(table: _ParsedTable) -> None:
    if table.rows:
        return
    if skipped_count := _count_occurrences(table.skipped_rows):
        raise ValueError(f"every data row has a missing value ({skipped_count} skipped)")
    if table.excluded_rows.row_count:
        columns = zip(table.options.condition_columns, zip(*table.excluded_rows.examples))
        descriptions = [
            f"The nonempty values in column {name!r} include "
            f"{_format_value(sorted(set(values) - {''}))}"
            for name, values in dict(columns).items()
        ]
        raise ValueError(f"--where excludes every row. {'. '.join(descriptions)}")
    raise ValueError(f"the file has no data rows after line {table.first_line_number}")


def _reject_missing_labels(table: _ParsedTable) -> None:
    hints = table.options.hints
    for row in table.rows:
        for field in _find_missing_fields(row, table.options):
            is_true_label = field.column == table.options.columns.true
            option = hints.missing_true_option if is_true_label else hints.missing_pred_option
            value = f" {_format_value(field.text)}" if field.text else ""
            class_hint = f". If it is a class, use {hints.class_option}" if field.text else ""
            raise ValueError(
                f"line {field.line_number}: missing value{value} in column {field.column!r}. "
                f"Supply the value, or use {option}{class_hint}"
            )


def _reject_rows_in_preamble(table: _ParsedTable) -> None:
    for line in table.preamble:
        if not _is_title_line(line, table):
            raise ValueError(
                f"line {line.line_number}: {_format_value(line.fields)} may be a data row above "
                f"the header on line {table.first_line_number}. Move the header to the first line, "
                "or delete this line if it is a title"
            )


def _is_title_line(line: _PreambleLine, table: _ParsedTable) -> bool:
    """Return True if a preamble line can be distinguished from a data row."""
    known_keys = _get_keys(table.fields)
    keys = [_parse_label_key(text, table.options) for text in line.label_fields]
    new_keys = [key for key in keys if key is not None and key not in known_keys]

    # A spreadsheet pads a title with empty fields, as in "Results,". In a row with a missing value,
    # such as "cat,", the other field would be a known label.
    if None in keys:
        has_no_label = all(key is None for key in keys)
        return has_no_label or bool(new_keys)

    # If the labels are integers, one new string identifies a title, as in "Fold,1". A new integer
    # could be a rare class. The same test applies to a line that does not have the length of a row.
    has_integer_labels = all(isinstance(key, int) for key in known_keys)
    if has_integer_labels or not line.has_row_length:
        return any(not isinstance(key, int) for key in new_keys)

    # If the labels are strings, any new string could be a rare class. So the fields of a title must
    # all be new and distinct, and must have spaces while the labels have none: "Results, final".
    are_new_and_distinct = len(set(new_keys)) == len(keys)
    labels_have_spaces = any(" " in field.text for field in table.fields)
    return are_new_and_distinct and line.has_prose_spacing and not labels_have_spaces


# ---- Validators of individual labels and scores ----

_LIST_PATTERN = r"""(?sx) [\[({]
    ( [^,]*,.*        # comma-separated items, as in [a, b]
    | '.*' | ".*"     # a quoted string, as in ['a']
    | (-?[\d.\ ]+)?   # numbers or nothing, as in [0 1] and [], but not [CLS] or (-)
    ) [\])}]"""


def _find_non_integer_fields(
    column: list[_LabelField], options: _ReaderOptions
) -> list[_LabelField]:
    """Return the undeclared non-integer numbers of a numeric column, or [] for another column."""
    non_integers = [field for field in column if not isinstance(field.key, int)]
    pattern = f"{_NUMBER_PATTERN}|{_GROUPED_NUMBER_PATTERN}"
    numbers = [field for field in non_integers if re.fullmatch(pattern, field.text)]
    string_count = len(non_integers) - len(numbers)
    # With spelling="loose", a numeric column may contain a minority of strings, such as "unknown".
    # In any other column with strings, a number is a string label, or under --labels another class.
    allows_strings = options.spelling == "loose" and not options.declared_keys
    is_numeric = string_count == 0 or (allows_strings and 2 * string_count < len(column))
    return [field for field in numbers if not field.is_declared] if is_numeric else []


def _reject_ambiguous_numbers(table: _ParsedTable) -> None:
    """Reject a number that would be compared as a string, such as 1,000 (1 or 1000)."""
    for column in table.columns:
        for field in _find_non_integer_fields(column, table.options):
            if isinstance(field.key, str):
                raise _make_field_error(
                    field,
                    f"is a number with an ambiguous comma or more than {_MAX_DIGITS} digits. "
                    f"Remove any thousands separators, or use {table.options.hints.exact_option} "
                    "if it is a class",
                )


def _reject_scores_as_labels(table: _ParsedTable) -> None:
    """Reject a column whose numbers are all between 0 and 1, if one of them is not an integer."""
    hints = table.options.hints
    for column in table.columns:
        non_integers = _find_non_integer_fields(column, table.options)
        decimals = [field for field in non_integers if isinstance(field.key, Decimal)]
        numbers = [field.key for field in column if isinstance(field.key, (int, Decimal))]
        if decimals and all(0 <= number <= 1 for number in numbers):
            hint = f"{hints.scores_hint}, or use {hints.exact_option} if it is a class"
            raise _make_field_error(decimals[0], f"looks like a score. {hint}")


def _reject_non_integer_labels(table: _ParsedTable) -> None:
    """Reject a number such as 29.5, which may be a label but may also be a logit."""
    hints = table.options.hints
    for column in table.columns:
        if non_integers := _find_non_integer_fields(column, table.options):
            hint = (
                f"{hints.scores_hint}, or use {hints.loose_option} to compare such numbers by value"
            )
            raise _make_field_error(non_integers[0], f"is not an integer. {hint}")


def _format_class_hint(hints: _Hints) -> str:
    return (
        f"If it is a class, use {hints.loose_option} to treat 1.0 and 1 as one class, "
        f"or {hints.exact_option} to keep them separate"
    )


def _reject_list_labels(table: _ParsedTable) -> None:
    """Reject a field that looks like a list, such as [0, 5], but not the interval (0, 5]."""
    for field in table.fields:
        has_matching_brackets = field.text[0] + field.text[-1] in ("[]", "{}", "()")
        if has_matching_brackets and re.fullmatch(_LIST_PATTERN, field.text):
            hint = _format_class_hint(table.options.hints)
            raise _make_field_error(field, f"is a list, but a row must have one label. {hint}")


def _reject_mixed_label_types(table: _ParsedTable) -> None:
    """Reject labels that include both numbers and strings. true and false are valid with either."""
    numbers, strings = [], []
    for field in table.fields:
        if isinstance(field.key, str):
            strings.append(field)
        elif any(map(str.isdecimal, field.text)):
            numbers.append(field)
    if numbers and strings:
        minority, majority = sorted([strings, numbers], key=len)
        raise _make_field_error(
            minority[0],
            f"differs in type from {_format_value(majority[0].text)}, but labels must be all "
            f"numbers or all strings. {_format_class_hint(table.options.hints)}",
        )


def _reject_mixed_spellings(table: _ParsedTable) -> None:
    """Reject Cat together with cat. 1.0 may occur with 1, but 01 may be a different code."""
    if table.has_integer_labels:  # Columns may differ in zero padding, so each is checked alone.
        for column in table.columns:
            _reject_key_variants(column, _get_leading_zeros, table)
    else:  # The composed and decomposed forms of an accented letter are the same spelling.
        _reject_key_variants(table.fields, partial(unicodedata.normalize, "NFC"), table)


def _reject_key_variants(
    fields: list[_LabelField], get_variant: Callable[[str], str], table: _ParsedTable
) -> None:
    """Reject two fields that have the same key but different results of get_variant."""
    hints = table.options.hints
    # A value that is neither declared nor a true label is incorrect in any spelling.
    if table.options.declared_keys:
        true_keys = _get_keys(table.columns[0])
        fields = [field for field in fields if field.is_declared or field.key in true_keys]
    first_fields: dict[_LabelKey | None, _LabelField] = {}
    for field in fields:
        first_field = first_fields.setdefault(field.key, field)
        if get_variant(field.text) != get_variant(first_field.text):
            raise _make_field_error(
                field,
                f"may be another spelling of {_format_value(first_field.text)}. Use "
                f"{hints.loose_option} to merge them, or {hints.exact_option} to separate them",
            )


def _get_leading_zeros(number: str) -> str:
    return "".join(re.findall(r"^[-+]?(0+)\d", number))


def _reject_invalid_scores(table: _ParsedTable) -> None:
    """Require numeric scores. A comma is a decimal separator only if the file is unambiguous."""
    scores = list(chain.from_iterable(row.scores.values() for row in table.rows))
    has_decimal_point = "." in "".join(scores)
    has_decimal_comma = not has_decimal_point and any(
        "," in score and not re.fullmatch(_AMBIGUOUS_COMMA_PATTERN, score) for score in scores
    )
    # Most scores match this pattern, and matching is several times faster than parsing.
    is_simple_number = re.compile(r"(?ai)[-+]?(\d{1,99}([.,]\d{1,99})?|inf|infinity)").fullmatch
    for row in table.rows:
        for line_number, score in row.scores.items():
            is_number = is_simple_number(score) or _parse_number(score) is not None
            if not is_number or ("," in score and not has_decimal_comma):
                raise _make_score_error(score, line_number, table.options)


def _make_score_error(score: str, line_number: int, options: _ReaderOptions) -> ValueError:
    value = f" {_format_value(score)}" if score else ""
    location = f"in column {options.columns.score!r}"
    if _is_missing_value(score):
        return ValueError(
            f"line {line_number}: missing value{value} {location}. Supply the score, or use "
            "--skip-missing if the row has all its labels"
        )
    return ValueError(
        f"line {line_number}: invalid score{value} {location}. Scores must be numbers such as "
        "0.25, with one decimal separator throughout the file"
    )


# ---- Validators of the consistency between columns ----

_BINARY_ENCODINGS = [{0, 1}, {-1, 1}, {1, 2}]


def _reject_mixed_binary_encodings(table: _ParsedTable) -> None:
    """Reject true labels 0/1 with predictions -1/1 or 1/2, unless all of them are declared."""
    true_column, *prediction_columns = table.columns
    true_keys = _get_keys(true_column)
    for column in prediction_columns:
        are_binary = true_keys in _BINARY_ENCODINGS and _get_keys(column) in _BINARY_ENCODINGS
        are_declared = all(field.is_declared for field in true_column + column)
        if are_binary and _get_keys(column) != true_keys and not are_declared:
            raise _make_field_error(
                next(field for field in column if field.key not in true_keys),
                f"is not among the true labels {_format_labels(true_column)}. Use the same label "
                f"encoding in both columns, or {table.options.hints.loose_option} if it is a "
                "third class",
            )


def _reject_invalid_baseline(table: _ParsedTable) -> None:
    """Reject a baseline that does not contain labels. Any model would outperform it."""
    true_column, *_, baseline_column = table.columns
    true_keys = _get_keys(true_column)
    requirement = "A baseline must contain predicted labels, in the format of the true labels"
    # A score of exactly 0 or 1 equals a true label, so sharing a label is not sufficient. But
    # without a positive class, a number such as 29.5 may be an incorrect numeric prediction.
    if len(true_keys) <= 2 or table.options.columns.score is not None:
        for field in _find_non_integer_fields(baseline_column, table.options):
            if field.key not in true_keys:
                raise _make_field_error(field, f"is not a true label. {requirement}")
    if true_keys and true_keys.isdisjoint(_get_keys(baseline_column)):
        raise ValueError(
            f"column {table.options.columns.baseline!r} has the labels "
            f"{_format_labels(baseline_column)}, and shares none with the true labels "
            f"{_format_labels(true_column)}. {requirement}"
        )


def _reject_disjoint_columns(table: _ParsedTable) -> None:
    """Reject predictions that share no label with y_true, unless there are only two labels."""
    true_column, *prediction_columns = table.columns
    for column in prediction_columns:
        are_disjoint = _get_keys(column).isdisjoint(_get_keys(true_column))
        if column and true_column and are_disjoint and len(_get_keys(true_column + column)) > 2:
            hint = "Check the column names, and that both columns use the same label format"
            if any(isinstance(field.key, Decimal) for field in column):
                hint += f". {table.options.hints.scores_hint}"
            raise _make_field_error(
                column[0],
                f"is not among the true labels {_format_labels(true_column)}, and the two columns "
                f"share no label. {hint}",
            )


def _format_labels(column: list[_LabelField]) -> str:
    return _format_value(sorted({field.text for field in column}))


# ---- Validators of units rows and totals rows ----

_DASH_PATTERN = r"[-=\u2013\u2014]"
_UNITS_PATTERN = rf":?{_DASH_PATTERN}+:?|\(.*\)|\[.*\]"  # ---, Markdown's :-:, (class) or [kg]


def _reject_units_row(table: _ParsedTable) -> None:
    """Reject a row such as ---,(class), unless another row has a label of the same pattern.

    A label such as (A) or -- is a class if another row matches the same pattern, as (B) or ++
    does. That holds even if each class occurs only once. A file has only one row of units.
    """
    candidates = {
        field.text
        for field in table.fields
        if re.fullmatch(_UNITS_PATTERN, field.text) and not field.is_declared
    }
    if not candidates or _count_occurrences(table.rows) == 1:
        return
    patterns = {field.text: _to_character_pattern(field.text) for field in table.fields}
    pattern_counts: Counter[str] = Counter()
    for row in table.rows:
        for pattern in {patterns[field.text] for field in _drop_missing_fields(row.fields)}:
            pattern_counts[pattern] += row.occurrences
    units = {text for text in candidates if pattern_counts[patterns[text]] == 1}
    for row in table.rows:
        fields = _drop_missing_fields(row.fields)
        if fields and units.issuperset(field.text for field in fields):
            raise _make_field_error(
                fields[0],
                "looks like a unit or a separator. Delete the line, or use "
                f"{table.options.hints.exact_option} if it is a class",
            )


def _to_character_pattern(text: str) -> str:
    """Replace each word character with a, and each dash with +: (B) gives (a), and -- gives ++."""
    return re.sub(_DASH_PATTERN, "+", re.sub(r"\w", "a", text))


def _reject_totals_row(table: _ParsedTable) -> None:
    """Reject a row that contains the sum or the count of each column.

    Only the row with the largest number can be such a row. If that number is less than three times
    another label, it cannot be distinguished from a rare class: in 0, 1, 1, 2, the 2 is also a sum.
    """
    if len(table.rows) == 1:
        return
    *other_rows, candidate = sorted(table.rows, key=_get_max_magnitude)
    minimum_total = 3 * max(1, _get_max_magnitude(other_rows[-1]))
    if candidate.occurrences > 1 or _get_max_magnitude(candidate) < minimum_total:
        return

    def is_total(index: int, field: _LabelField) -> bool:
        # The total of a spreadsheet may include the rows that are skipped here.
        totals = _compute_column_totals(other_rows, index)
        totals |= _compute_column_totals(other_rows + table.skipped_rows, index)
        return field.key in totals and not field.is_declared

    indexed_fields = enumerate(candidate.fields)
    if all(is_total(index, field) for index, field in indexed_fields if field.key is not None):
        texts = [field.text for field in candidate.fields]
        raise ValueError(
            f"line {candidate.line_number}: {_format_value(texts)} are the sums or counts of their "
            f"columns. Delete the line, or use {table.options.hints.loose_option} if it is data"
        )


def _get_max_magnitude(row: _DistinctRow) -> int:
    magnitude = 0
    for field in row.fields:
        if isinstance(field.key, int):
            magnitude = max(magnitude, abs(field.key))
    return magnitude


def _compute_column_totals(rows: list[_DistinctRow], index: int) -> set[int]:
    """Return the sum and the count of the label column at an index."""
    column_sum = sum(_get_integer_value(row.fields[index]) * row.occurrences for row in rows)
    return {column_sum, _count_occurrences(rows)}


def _get_integer_value(field: _LabelField) -> int:
    """Return the value of a field in a spreadsheet's sum, where a string or a blank counts as 0."""
    return field.key if isinstance(field.key, int) else 0


# ---- Step 4: fields are converted to labels ----


class _Dataset(NamedTuple):
    """The validated content of a file. The first five lists have an item for each distinct row."""

    true: list[_Label]
    pred: list[_Label] | None  # None if the column is not read; an item is None if it is missing
    baseline: list[_Label] | None  # likewise
    counts: list[int]  # the number of occurrences of the row
    scores: list[list[str]]  # the score of each occurrence, with a point as the decimal separator
    classes: list[_Label]  # of true and pred, including rows skipped only for their baseline
    skipped_count: int
    excluded_count: int


def _build_dataset(table: _ParsedTable) -> _Dataset:
    labels_by_text = _map_texts_to_labels(table)
    columns = table.options.columns

    def get_labels(column: str) -> list[_Label]:
        index = columns.label_columns.index(column)
        return [labels_by_text.get(row.fields[index].text) for row in table.rows]

    return _Dataset(
        true=get_labels(columns.true),
        pred=None if columns.pred is None else get_labels(columns.pred),
        baseline=None if columns.baseline is None else get_labels(columns.baseline),
        counts=[row.occurrences for row in table.rows],
        scores=[[score.replace(",", ".") for score in row.scores.values()] for row in table.rows],
        classes=_collect_classes(labels_by_text[field.text] for field in table.non_baseline_fields),
        skipped_count=_count_occurrences(table.skipped_rows),
        excluded_count=table.excluded_rows.row_count,
    )


def _map_texts_to_labels(table: _ParsedTable) -> dict[str, _Label]:
    """Return the label of each field text: an int if all labels are integers, otherwise a str."""
    has_integer_labels = table.has_integer_labels

    def rank_spelling(field: _LabelField) -> tuple[bool, str, int, str]:
        """The spelling that sorts first names the class, so the row order has no effect.

        A baseline's spelling sorts last. A composed accent sorts before its decomposed form.
        """
        is_baseline = field.column == table.options.columns.baseline
        return is_baseline, unicodedata.normalize("NFC", field.text), len(field.text), field.text

    spellings_by_key: dict[_LabelKey | None, str] = {}
    labels_by_text: dict[str, _Label] = {}
    for field in sorted(table.fields, key=rank_spelling):
        if has_integer_labels and isinstance(field.key, int):
            labels_by_text[field.text] = field.key
        else:
            labels_by_text[field.text] = spellings_by_key.setdefault(field.key, field.text)
    return labels_by_text


def _collect_classes(*columns: Iterable[_Label]) -> list[_Label]:
    """Return the distinct labels, sorted. A baseline's strings sort after any ints."""
    return sorted(set(chain(*columns)) - {None}, key=lambda label: (isinstance(label, str), label))


# ---- Running the CLI ----


def main(argv: Optional[Sequence[str]] = None) -> NoReturn:
    """Run the CLI. For its options, run `python confmetrics.py --help`.

    Args:
        argv: The arguments, without the program name. The default is sys.argv[1:].

    Raises:
        SystemExit: Always. The exit status is 0 on success, 1 if a --fail-under gate fails, and 2
            for any error. With several files, it is the highest of their statuses. Ctrl-C gives
            130, and a broken pipe gives 141.
    """
    previous_limit = csv.field_size_limit(_MAX_LINE_LENGTH)
    exit_status = 2
    try:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may not cover every label.
            sys.stdout.reconfigure(errors="backslashreplace")
        options = _parse_cli_options(argv)
        exit_status = max(_run_on_file(path, options) for path in options.files)
    except ValueError as error:
        _print_error(str(error))
    except MemoryError:
        _print_error("out of memory. Check that the label columns contain classes, not IDs")
    except KeyboardInterrupt:
        exit_status = 130
    except OSError as error:  # This is a write error, because _run_on_file handles read errors.
        # Python flushes stdout again at exit. Redirect it to the null device, or that fails too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            exit_status = 141
        else:
            _print_error(f"cannot write the output: {error.strerror}")
    except Exception:  # Python would exit with status 1, which means a failed gate.
        sys.excepthook(*sys.exc_info())
    finally:
        csv.field_size_limit(previous_limit)
    sys.exit(exit_status)


def _run_on_file(path: str, options: _CliOptions) -> int:
    """Evaluate one file, print the result, and return the exit status."""
    name = "standard input" if path == "-" else path
    try:
        file = os.dup(0) if path == "-" else path  # The reader closes the descriptor it is given.
        result = _evaluate_dataset(_read_dataset(file, options.reader), options)
        gate_results = [_evaluate_gate(gate, result) for gate in options.gates]
    except OSError as error:
        _print_error(f"{name}: cannot read the file: {error.strerror}")
        return 2
    except ValueError as error:
        _print_error(f"{name}: {error}")
        return 2
    if options.as_json:
        print(_format_json_output(path, result, gate_results, options), flush=True)
        if result.skipped_count:
            _print_error(f"{name}: Rows skipped for a missing label: {result.skipped_count}")
    elif len(options.files) > 1:
        print(f"==> {_escape_text(name)} <==\n{_format_text_report(result, options)}\n", flush=True)
    else:
        print(_format_text_report(result, options), flush=True)
    failures = [gate_result for gate_result in gate_results if not gate_result.has_passed]
    for failure in failures:
        _print_error(f"{name}: {_format_gate_failure(failure, options.digits)}")
    return 1 if failures else 0


def _print_error(message: str) -> None:
    print("confmetrics:", _escape_text(message), file=sys.stderr)


# ---- The metrics that the CLI can report and gate ----


class _MetricInput(Enum):
    """What a metric is computed from."""

    MATRIX = "the whole confusion matrix"
    PER_CLASS = "the counts of the positive class, or of each class in an average"
    POSITIVE_CLASS = "the counts of the positive class only"
    SCORES = "the column of scores"


class _Metric(NamedTuple):
    name: str
    title: str
    function: Callable[..., Score | float]
    input: _MetricInput
    is_optional: bool = False  # It is reported only for --also or a gate.
    interval: _IntervalMetric | None = None  # the metric argument of confidence_interval
    # It ranges from -1 to 1, and would be higher for a missing prediction than an incorrect one.
    is_agreement: bool = False


_METRICS = [
    _Metric("accuracy", "Accuracy", accuracy_score, _MetricInput.MATRIX, interval="accuracy"),
    _Metric(
        "precision", "Precision", precision_score, _MetricInput.PER_CLASS, interval="precision"
    ),
    _Metric("recall", "Recall", recall_score, _MetricInput.PER_CLASS, interval="recall"),
    _Metric("f1", "F1-score", f1_score, _MetricInput.PER_CLASS, interval="f1"),
    _Metric(
        "specificity",
        "Specificity",
        specificity_score,
        _MetricInput.POSITIVE_CLASS,
        is_optional=True,
        interval="specificity",
    ),
    _Metric(
        "balanced_accuracy",
        "Balanced accuracy",
        balanced_accuracy_score,
        _MetricInput.MATRIX,
        is_optional=True,
    ),
    _Metric(
        "kappa",
        "Kappa",
        cohen_kappa_score,
        _MetricInput.MATRIX,
        is_optional=True,
        is_agreement=True,
    ),
    _Metric(
        "mcc", "MCC", matthews_corrcoef, _MetricInput.MATRIX, is_optional=True, is_agreement=True
    ),
    _Metric("roc_auc", "ROC AUC", roc_auc_score, _MetricInput.SCORES),
    _Metric("average_precision", "Average precision", average_precision_score, _MetricInput.SCORES),
]
_METRICS_BY_NAME = {metric.name: metric for metric in _METRICS}


# ---- CLI options ----

_CLI_HINTS = _Hints(
    option_template="--{}",
    columns_hint="Name the columns with --true and --pred",
    encoding_hint="Specify the encoding with --encoding, such as utf-16 or cp1252",
    exact_option="--spelling exact",
    loose_option="--spelling loose",
    quoting_option="--quoting",
    no_quoting_option="--no-quoting",
    csv_error_hint="use --no-quoting",
    missing_true_option="--skip-missing",
    missing_pred_option="--skip-missing or --missing-is-wrong",
    class_option="--labels or --spelling exact",
    scores_hint="Pass a column of scores as --score",
)


class _Gate(NamedTuple):
    """One --fail-under option."""

    metric: _Metric
    limit: Decimal | None  # None means the value of the baseline.


class _CliOptions(NamedTuple):
    files: list[str]
    reader: _ReaderOptions
    threshold: Decimal | None
    pos_label: str | None
    average: _Average | None
    labels: list[str]  # empty if --labels is not given
    zero_division: Literal["raise", 0, 1]
    also: list[_Metric]
    gates: list[_Gate]
    intervals: bool
    digits: int
    as_json: bool

    @property
    def prediction_metrics(self) -> list[_Metric]:
        """The metrics to report for a column of predictions."""
        requested = self.also + [gate.metric for gate in self.gates]
        reported = [metric for metric in _METRICS if not metric.is_optional or metric in requested]
        return [metric for metric in reported if metric.input is not _MetricInput.SCORES]


def _parse_cli_options(argv: Sequence[str] | None) -> _CliOptions:
    arguments = _build_argument_parser().parse_intermixed_args(argv)
    _reject_conflicting_options(arguments)
    labels = [] if arguments.labels is None else _parse_labels(arguments.labels)
    return _CliOptions(
        files=arguments.files,
        reader=_build_reader_options(arguments, labels),
        threshold=None if arguments.threshold is None else _parse_threshold(arguments.threshold),
        pos_label=arguments.pos_label,
        average=arguments.average,
        labels=labels,
        zero_division="raise" if arguments.zero_division is None else arguments.zero_division,
        also=[] if arguments.also is None else _parse_optional_metrics(arguments.also),
        gates=[_parse_gate(str(text), arguments) for text in arguments.fail_under],
        intervals=arguments.intervals,
        digits=_validate_digits(arguments.digits),
        as_json=arguments.json,
    )


def _reject_conflicting_options(arguments: argparse.Namespace) -> None:
    is_averaged = arguments.average not in (None, "binary")
    if arguments.pos_label is not None and is_averaged and arguments.score is None:
        raise ValueError(f"--pos-label cannot be combined with --average {arguments.average}")
    if arguments.threshold is None:
        return
    if arguments.score is None:
        raise ValueError("--threshold requires --score")
    if arguments.pred is not None:
        raise ValueError(
            "--pred cannot be combined with --threshold, which defines the predictions"
        )
    if arguments.labels is not None:
        raise ValueError("--labels cannot be combined with --threshold, which is one-vs-rest")
    if arguments.missing_is_wrong and arguments.baseline is None:
        raise ValueError(
            "--missing-is-wrong cannot be combined with --threshold unless there is a --baseline, "
            "because no prediction can be missing"
        )


def _build_reader_options(arguments: argparse.Namespace, labels: list[str]) -> _ReaderOptions:
    columns = _ColumnNames(arguments.true, arguments.pred, arguments.baseline, arguments.score)
    optional_pred = None
    if columns.pred is None:
        if columns.score is None:
            columns = columns._replace(pred="y_pred")
        elif arguments.threshold is None and "y_pred" not in columns.normalized:
            optional_pred = "y_pred"  # Scores can be evaluated without predictions.
    _validate_column_names(columns, _CLI_HINTS)
    keys = {label: _normalize_spelling(label, arguments.spelling) for label in labels}
    return _ReaderOptions(
        columns,
        arguments.encoding,
        arguments.spelling,
        arguments.quoting,
        arguments.skip_missing,
        hints=_CLI_HINTS,
        missing_is_wrong=arguments.missing_is_wrong,
        declared_keys=frozenset(keys.values()),
        declared_missing_keys=frozenset(
            keys[label] for label in labels if _is_missing_value(label)
        ),
        optional_pred=optional_pred,
        conditions=tuple(_parse_condition(str(text)) for text in arguments.where),
    )


def _parse_condition(text: str) -> _Condition:
    column, separator, value = text.partition("=")
    name = _normalize_column_name(column.removesuffix("!"))
    if not name or not separator:
        raise ValueError(
            f"--where must be COLUMN=VALUE or COLUMN!=VALUE, got {_format_value(text)}"
        )
    return _Condition(name, value.strip(), is_negated=column.endswith("!"))


def _parse_labels(text: str) -> list[str]:
    labels = [field.strip() for field in _parse_first_record([text], ",", quoting=True)]
    if not labels or not all(labels):
        raise ValueError(
            f"--labels must list nonempty classes, as in cat,dog, got {_format_value(text)}"
        )
    return labels


def _parse_threshold(text: str) -> Decimal:
    number = _parse_number(text.strip())
    # math.isinf is True for a number that overflows a float, which the JSON output could not store.
    if number is None or math.isinf(number) or re.fullmatch(_AMBIGUOUS_COMMA_PATTERN, text.strip()):
        raise ValueError(f"--threshold must be a number such as 0.5, got {_format_value(text)}")
    return number


def _parse_optional_metrics(text: str) -> list[_Metric]:
    optional_metrics = [metric for metric in _METRICS if metric.is_optional]
    return [_find_metric(name, optional_metrics, "--also") for name in text.split(",")]


def _parse_gate(text: str, arguments: argparse.Namespace) -> _Gate:
    name, _, limit_text = map(str.strip, text.partition("="))
    metric = _find_metric(name, _METRICS, "--fail-under")
    if metric.input is _MetricInput.SCORES and arguments.score is None:
        raise ValueError(f"--fail-under {name} requires --score")
    if limit_text == "baseline":
        if metric.input is _MetricInput.SCORES:
            raise ValueError(
                f"--fail-under {name}=baseline is not supported, because a baseline has no scores"
            )
        return _Gate(metric, limit=None)
    limit = _parse_number(limit_text)
    minimum = -1 if metric.is_agreement else 0
    if limit is None or not minimum <= limit <= 1:
        raise ValueError(
            f"--fail-under requires a limit from {minimum} to 1, as in {name}=0.8, "
            f"got {_format_value(text)}"
        )
    return _Gate(metric, limit)


def _find_metric(name: str, choices: list[_Metric], option: str) -> _Metric:
    for metric in choices:
        if metric.name == name.strip():
            return metric
    names = ", ".join(metric.name for metric in choices)
    raise ValueError(f"{option} must name one of {names}, got {_format_value(name)}")


# ---- The argument parser and --help ----

_DESCRIPTION = """\
Print exact classification metrics for CSV, TSV or JSON Lines files. For example:

  confmetrics run.tsv --true gold --pred guess --fail-under accuracy=0.9
"""
_EPILOG = "Exit status: 0 on success, 1 if a --fail-under gate fails, and 2 for invalid input."


def _build_argument_parser() -> argparse.ArgumentParser:
    import argparse  # deferred, because it is slow to import

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            # For --labels -1,1, argparse reports only "expected one argument".
            hint = "one argument, joined with = if it starts with -"
            raise ValueError(f"{message.replace('one argument', hint)}. See --help")

    class StoreOnce(argparse.Action):
        """Rejects a repeated option. By default, argparse silently keeps the last value."""

        is_used = False

        def __call__(
            self,
            parser: argparse.ArgumentParser,
            namespace: object,
            value: object,
            option_string: object = None,
        ) -> None:
            if self.is_used:
                parser.error(f"{option_string} is given twice")
            self.is_used = True
            # -- is a valid label, but some versions of argparse convert --pos-label=-- to [], and
            # then skip their validation of the type and the choices.
            if value == [] and (self.type or self.choices):
                parser.error(f"{option_string} cannot be '--'")
            setattr(namespace, self.dest, "--" if value == [] else value)

    parser = Parser(
        prog="confmetrics",
        usage="%(prog)s [options] FILE [FILE ...]",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.register("action", None, StoreOnce)  # the default action
    parser.add_argument(
        "files", action="store", nargs="+", metavar="FILE", help="a path, or - for standard input"
    )
    parser.add_argument("--version", action="version", version=f"confmetrics {__version__}")
    _add_column_options(parser)
    _add_evaluation_options(parser)
    _add_reader_options(parser)
    _add_output_options(parser)
    return parser


def _add_column_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("columns", "In JSON Lines, doc.answer names a nested key.")
    group.add_argument(
        "--true", default="y_true", metavar="COLUMN", help="the true labels (default: y_true)"
    )
    group.add_argument("--pred", metavar="COLUMN", help="the predicted labels (default: y_pred)")
    group.add_argument(
        "--score",
        metavar="COLUMN",
        help="the model's scores for the positive class. Adds ROC AUC and average precision, and "
        "makes the predicted labels optional.",
    )
    group.add_argument(
        "--threshold",
        metavar="NUMBER",
        help="instead of reading --pred, predict the positive class where --score is at least "
        "NUMBER. All other classes are merged into one negative class, in a baseline too.",
    )
    group.add_argument(
        "--baseline",
        metavar="COLUMN",
        help="the labels, not scores, that a second model predicts. At least one must be a true "
        "label. Adds its metrics, the differences, and paired p-values for accuracy and for the F1 "
        "of the positive class.",
    )


def _add_evaluation_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("evaluation")
    group.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="evaluate only the rows in which COLUMN equals VALUE, or with != differs from it. "
        "Repeatable: a row must satisfy every condition. Values are normalized as labels are, so "
        "1.0 equals 1, Test equals test, and all missing values are equal, unless --spelling is "
        "exact. COLUMN= matches a missing value. The labels of an excluded row are not validated.",
    )
    group.add_argument(
        "--pos-label",
        metavar="LABEL",
        help="the positive class, evaluated one-vs-rest (default: 1 for the labels 0/1 or -1/1)",
    )
    group.add_argument(
        "--average",
        choices=("binary", "micro", "macro", "weighted"),
        help="the average of precision, recall and F1 (default: binary with --pos-label, or for "
        "the labels 0/1 or -1/1 without --labels; otherwise macro)",
    )
    group.add_argument(
        "--labels",
        metavar="A,B",
        help="the classes to list and to average over, quoted as in CSV. Each is a class, even NA "
        "or 1.5. A value that is not in --labels counts as another class, and numbers may then be "
        "mixed with strings. With --pos-label, that class is negative.",
    )
    group.add_argument(
        "--zero-division", type=int, choices=(0, 1), help="the value of 0/0 (default: undefined)"
    )
    group.add_argument(
        "--missing-is-wrong",
        action="store_true",
        help="count a missing prediction as incorrect. With a positive class, it is an FN if the "
        "true label is positive, and otherwise an FP.",
    )
    group.add_argument(
        "--skip-missing",
        action="store_true",
        help="skip each row with a missing true label, prediction, baseline or score. With "
        "--missing-is-wrong, a row with a missing prediction is kept, and must have its score.",
    )


def _add_reader_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "file parsing", "The rules are in help(confmetrics.read_confusion_matrix)."
    )
    group.add_argument(
        "--encoding",
        default="utf-8-sig",
        metavar="NAME",
        help="the text encoding, which is never detected (default: UTF-8)",
    )
    group.add_argument(
        "--spelling",
        choices=("exact", "loose"),
        help="exact treats Cat and cat as two classes, and loose as one. By default, a file that "
        "contains both is rejected.",
    )
    quoting_group = group.add_mutually_exclusive_group()
    quoting_group.add_argument(
        "--quoting",
        action="store_const",
        const=True,
        help="accept every quoted field that spans lines",
    )
    quoting_group.add_argument(
        "--no-quoting",
        action="store_const",
        const=False,
        dest="quoting",
        help="read quotes as ordinary characters",
    )


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--also",
        metavar="A,B",
        help="further metrics: specificity (of the positive class), and balanced_accuracy, kappa "
        "and mcc (over all classes). With more than two classes, kappa and mcc do not support "
        "missing predictions.",
    )
    group.add_argument(
        "--intervals",
        action="store_true",
        help="add 95%% confidence intervals to accuracy and to the metrics of the positive class",
    )
    group.add_argument(
        "--digits", type=int, default=4, metavar="N", help="decimals, from 0 to 100 (default: 4)"
    )
    group.add_argument(
        "--json",
        action="store_true",
        help="print one JSON object per file, with the keys file, metrics, n, average, positive, "
        "skipped and gates. Predictions add the keys of classification_summary. Options add "
        "excluded (by --where), threshold, missing, intervals and baseline.",
    )
    group.add_argument(
        "--fail-under",
        action="append",
        default=[],
        metavar="METRIC=LIMIT",
        help="a gate: exit with status 1 if METRIC is less than LIMIT or undefined. Repeatable. "
        "METRIC is accuracy, precision, recall, f1, roc_auc, average_precision or a name from "
        "--also. LIMIT is a number or the word baseline. A gate on precision, recall or f1 "
        "requires a positive class or --average. The comparison is exact, except that mcc and "
        "average_precision are floats, each read as its shortest decimal representation.",
    )


# ---- Evaluating a dataset ----

_MetricValues = dict[_Metric, Optional[Score]]  # None means undefined.
_Intervals = dict[_Metric, tuple[float, float]]


class _ModelResult(NamedTuple):
    """The evaluation of one column of predictions."""

    values: _MetricValues
    intervals: _Intervals
    report: _Report
    predictions: list[_Label]  # for each distinct row, after missing predictions are replaced
    cells: Mapping[tuple[_Label, _Label], _Number]  # A missing prediction is None.
    classes: list[_Label]  # all true and predicted classes, regardless of --labels
    missing_count: int


class _BaselineComparison(NamedTuple):
    model: _ModelResult  # the evaluation of the baseline
    differences: _MetricValues
    p_values: dict[_Metric, float]
    has_same_classes: bool  # Both models are averaged over the same classes.


class _EvaluationResult(NamedTuple):
    values: _MetricValues  # the metrics of the predictions, and then those of the scores
    row_count: int
    skipped_count: int
    excluded_count: int
    pos_label: _Label  # None if there is no positive class
    # These are None if there are no predictions. baseline is also None without --baseline.
    average: _Average | None = None  # "binary" means the positive class, one-vs-rest.
    model: _ModelResult | None = None
    baseline: _BaselineComparison | None = None


def _evaluate_dataset(dataset: _Dataset, options: _CliOptions) -> _EvaluationResult:
    pos_label = _find_pos_label(dataset.classes, options)
    has_scores = options.reader.columns.score is not None
    score_metrics = _evaluate_scores(dataset, pos_label, options) if has_scores else {}
    if options.threshold is not None:  # The resulting dataset has ordinary predictions.
        dataset, pos_label = _apply_threshold(dataset, pos_label, options.threshold)
    result = _EvaluationResult(
        score_metrics, sum(dataset.counts), dataset.skipped_count, dataset.excluded_count, pos_label
    )
    if dataset.pred is None:
        _reject_prediction_options(options)
        return result
    classes = _collect_classes(dataset.true, dataset.pred)
    average = _resolve_average(classes, pos_label, options)
    _reject_inapplicable_options(classes, average, options)
    task = _Task(dataset.true, dataset.counts, pos_label, average)
    model = _evaluate_model(dataset.pred, task, options)
    comparison = None
    if dataset.baseline is not None:
        baseline = _evaluate_model(dataset.baseline, task, options)
        comparison = _compare_models(model, baseline, task, options)
    return result._replace(
        values=model.values | score_metrics, average=average, model=model, baseline=comparison
    )


def _reject_prediction_options(options: _CliOptions) -> None:
    """Reject the options that require predictions, for a file that has only scores."""
    option_values = {
        "--also": options.also,
        "--average": options.average,
        "--baseline": options.reader.columns.baseline,
        "--intervals": options.intervals,
        "--labels": options.labels,
        "--missing-is-wrong": options.reader.missing_is_wrong,
    }
    names = [option for option, value in option_values.items() if value]
    for gate in options.gates:
        if gate.metric.input is not _MetricInput.SCORES:
            names.append(f"--fail-under {gate.metric.name}")
    if names:
        raise ValueError(f"{names[0]} requires predictions. Use --pred or --threshold")


# ---- Resolving the positive class and the average ----

# The positive class is --pos-label. Its default is 1 for the labels 0/1 or -1/1, and otherwise
# there is none. ROC AUC and average precision require one. The average of precision, recall and F1
# is given by the first condition that holds:
#
#     --average is given                              that average
#     --pos-label is given                            "binary": the positive class, one-vs-rest
#     the positive class is 1, without --labels       "binary"
#     --fail-under is on precision, recall or F1      an error: a gate requires an explicit average
#     otherwise                                       "macro"


class _Task(NamedTuple):
    """The true labels and settings with which both the model and the baseline are evaluated."""

    true: list[_Label]
    counts: list[int]
    pos_label: _Label
    average: _Average


def _find_pos_label(classes: list[_Label], options: _CliOptions) -> _Label:
    """Return the positive class, or None if it is not given and has no default."""
    if options.pos_label is not None:
        [pos_label] = _resolve_option_labels([options.pos_label.strip()], classes, options)
        try:
            return _resolve_pos_label(classes, pos_label)
        except ValueError:  # The message must name the CLI option.
            raise ValueError(
                f"--pos-label must be one of {_format_value(classes)}, "
                f"got {_format_value(pos_label)}"
            ) from None
    if _has_default_pos_label(classes):
        return 1
    if options.average == "binary" or options.reader.columns.score is not None:
        raise ValueError(
            f"the classes {_format_value(classes)} have no default positive class. Use --pos-label"
        )
    return None


def _resolve_option_labels(
    texts: list[str], classes: list[_Label], options: _CliOptions
) -> list[_Label]:
    """Return the class that each label in an option refers to, such as dog for DOG, 1 for TRUE."""
    if isinstance(classes[0], int):
        keys = map(_normalize_spelling, texts)
        return [key if isinstance(key, int) else text for key, text in zip(keys, texts)]
    spelling = options.reader.spelling
    classes_by_key = {_normalize_spelling(label, spelling): label for label in classes}
    return [classes_by_key.get(_normalize_spelling(text, spelling), text) for text in texts]


def _reject_inapplicable_options(
    classes: list[_Label], average: _Average, options: _CliOptions
) -> None:
    for metric in options.prediction_metrics:
        if metric.input is _MetricInput.POSITIVE_CLASS and average != "binary":
            raise ValueError(
                f"{metric.name} requires a positive class, but the average is {average}. "
                "Use --pos-label without --average"
            )
    declared_classes = _resolve_option_labels(options.labels, classes, options)
    if declared_classes and set(classes).isdisjoint(declared_classes):
        raise ValueError(
            f"--labels must include one of {_format_value(classes)}, "
            f"got {_format_value(options.labels)}"
        )


def _resolve_average(classes: list[_Label], pos_label: _Label, options: _CliOptions) -> _Average:
    if options.average == "binary" and len(classes) > 2:
        raise ValueError(
            f"--average binary requires at most two classes, got {_format_value(classes)}. "
            "Omit it to evaluate --pos-label one-vs-rest"
        )
    if options.average is not None:
        return options.average
    if options.pos_label is not None or (pos_label is not None and not options.labels):
        return "binary"
    if any(gate.metric.input is _MetricInput.PER_CLASS for gate in options.gates):
        raise ValueError(
            "--fail-under on precision, recall or f1 requires --pos-label or --average, "
            f"because the classes are {_format_value(classes)}"
        )
    return "macro"


# ---- Evaluating predictions ----

# With --missing-is-wrong, a prediction may be None. None never equals a true label, so it counts as
# an FN of the true class, which is correct for accuracy and for averages. But for a negative sample
# it would count as a TN, and in kappa and MCC it would reduce the agreement expected by chance. In
# those cases it is replaced with an incorrect prediction:
#
#     metric                       true label   replacement for None
#     of the positive class        negative     the positive class
#     of the positive class        positive     the negative class, if there is exactly one
#     kappa or MCC, two classes    either       the other class
#     kappa or MCC, more classes   any          none: this is an error


def _evaluate_model(
    raw_predictions: list[_Label], task: _Task, options: _CliOptions
) -> _ModelResult:
    is_binary = task.average == "binary"
    predictions = raw_predictions
    if is_binary:
        predictions = _replace_missing_predictions(task.true, raw_predictions, task.pos_label)
    classes = _collect_classes(task.true, predictions)
    matrix = _count_predictions(predictions, task)
    selected_classes = tuple(_select_report_classes(classes, options))
    report = _build_report(matrix._table, selected_classes, options.zero_division)
    missing_count = sum(
        count for prediction, count in zip(raw_predictions, task.counts) if prediction is None
    )
    values: _MetricValues = {}
    for metric in options.prediction_metrics:
        if metric.input is _MetricInput.PER_CLASS and not is_binary:
            values[metric] = report.average_rows[task.average].values[metric.name]
        elif metric.is_agreement and missing_count:
            replaced = _replace_missing_for_agreement(predictions, classes, task, metric)
            values[metric] = _compute_metric(metric, options, _count_predictions(replaced, task))
        else:
            metric_input = _get_metric_input(metric, matrix, task)
            values[metric] = _compute_metric(metric, options, metric_input)
    intervals = _compute_intervals(matrix, task, options) if options.intervals else {}
    return _ModelResult(
        values, intervals, report, predictions, matrix.cells, classes, missing_count
    )


def _count_predictions(predictions: list[_Label], task: _Task) -> ConfusionMatrix:
    """Return the confusion matrix, with None as the last class if a prediction is missing.

    confusion_matrix() would reject None, and a baseline's strings among ints. The reader has
    already validated the labels, so the matrix is built directly from the pair weights.
    """
    pair_weights: _PairWeights = defaultdict(int)
    for true, predicted, count in zip(task.true, predictions, task.counts):
        pair_weights[true, predicted] += count
    missing_class = [None] if None in predictions else []
    classes = (*_collect_classes(task.true, predictions), *missing_class)
    return _make_matrix(_make_matrix_state(pair_weights, declared_classes=classes))


def _get_metric_input(
    metric: _Metric, matrix: ConfusionMatrix, task: _Task
) -> ConfusionMatrix | Counts:
    """Return the whole matrix, or the one-vs-rest counts of the positive class."""
    if metric.input is _MetricInput.MATRIX:
        return matrix
    return matrix._table.totals.get_counts(task.pos_label)


def _compute_intervals(matrix: ConfusionMatrix, task: _Task, options: _CliOptions) -> _Intervals:
    intervals = {}
    for metric in options.prediction_metrics:
        is_averaged = metric.input is _MetricInput.PER_CLASS and task.average != "binary"
        if metric.interval is None or is_averaged:
            continue
        with suppress(UndefinedMetricError):  # An undefined metric has no interval.
            metric_input = _get_metric_input(metric, matrix, task)
            intervals[metric] = confidence_interval(metric_input, metric=metric.interval)
    return intervals


def _select_report_classes(classes: list[_Label], options: _CliOptions) -> list[_Label]:
    """Return the classes to list and to average over."""
    if not options.labels:
        return classes
    selected = _resolve_option_labels(options.labels, classes, options)
    if len(set(selected)) < len(selected):
        raise ValueError(f"--labels must list each class once, got {_format_value(selected)}")
    return selected


def _compute_metric(metric: _Metric, options: _CliOptions, *arguments: object) -> Score | None:
    """Return the value of a metric, or None if it is undefined."""
    try:
        value = metric.function(*arguments, zero_division=options.zero_division)
    except UndefinedMetricError:
        return None
    # MCC and average precision are floats. The float 0.6 is slightly less than 3/5 and would fail
    # the gate mcc=0.6, so a float is interpreted as the shortest decimal that round-trips to it.
    return Score(repr(value)) if isinstance(value, float) else value


def _replace_missing_for_agreement(
    predictions: list[_Label], classes: list[_Label], task: _Task, metric: _Metric
) -> list[_Label]:
    """Replace each missing prediction with the incorrect one of two classes.

    With more classes, there are several incorrect labels, and kappa and MCC depend on the choice.
    """
    if len(classes) > 2:
        raise ValueError(
            f"{metric.name} does not support missing predictions with more than two classes, "
            "because they would score higher than incorrect ones. Supply the predictions, or use "
            "--skip-missing instead of --missing-is-wrong"
        )
    # The result is the same for either choice of the positive class.
    return _replace_missing_predictions(task.true, predictions, pos_label=classes[0])


def _replace_missing_predictions(
    true_labels: list[_Label], predictions: list[_Label], pos_label: _Label
) -> list[_Label]:
    """Make each missing prediction an FN if the true label is positive, and otherwise an FP."""
    # Without a unique negative class, this is None, which counts as an FN without naming a class.
    negative_label = _find_negative_label(_collect_classes(true_labels, predictions), pos_label)
    replaced = []
    for true, predicted in zip(true_labels, predictions):
        if predicted is not None:
            replaced.append(predicted)
        elif true != pos_label:
            replaced.append(pos_label)
        else:
            replaced.append(negative_label)
    return replaced


def _find_negative_label(classes: list[_Label], pos_label: _Label) -> _Label:
    """Return the only class other than pos_label, or None if there is not exactly one."""
    all_classes = _pad_binary_classes(tuple({*classes, pos_label}))  # 0 implies 1, and vice versa.
    negative_labels = set(all_classes) - {pos_label}
    return negative_labels.pop() if len(negative_labels) == 1 else None


def _compare_models(
    model: _ModelResult, baseline: _ModelResult, task: _Task, options: _CliOptions
) -> _BaselineComparison:
    differences = {
        metric: _compute_difference(model.values[metric], baseline_value)
        for metric, baseline_value in baseline.values.items()
    }
    triple_counts: _TripleCounts = Counter()
    for triple, count in zip(zip(task.true, model.predictions, baseline.predictions), task.counts):
        triple_counts[triple] += count
    p_values = {_METRICS_BY_NAME["accuracy"]: _compute_accuracy_p_value(triple_counts)}
    if task.average == "binary":
        with suppress(UndefinedMetricError):
            p_values[_METRICS_BY_NAME["f1"]] = _compute_f1_p_value(triple_counts, task.pos_label)
    # A class that only one model predicts has support 0, so it affects only the macro average.
    averages_all_classes = task.average == "macro" and not options.labels
    has_same_classes = not averages_all_classes or model.classes == baseline.classes
    return _BaselineComparison(baseline, differences, p_values, has_same_classes)


def _compute_difference(value: Score | None, baseline_value: Score | None) -> Score | None:
    return None if value is None or baseline_value is None else Score(value - baseline_value)


# ---- Evaluating a column of scores ----


def _evaluate_scores(dataset: _Dataset, pos_label: _Label, options: _CliOptions) -> _MetricValues:
    is_positive: list[bool] = []
    for label, count in zip(dataset.true, dataset.counts):
        is_positive += [label == pos_label] * count
    scores = _parse_scores(list(chain.from_iterable(dataset.scores)))
    metrics = [metric for metric in _METRICS if metric.input is _MetricInput.SCORES]
    return {metric: _compute_metric(metric, options, is_positive, scores) for metric in metrics}


def _parse_scores(texts: list[str]) -> list[float] | list[Decimal]:
    """Return floats, which sort faster, or Decimals if two different texts round to one float.

    Rounding is monotonic, so without such a collision the floats have the order of the texts.
    """
    floats = list(map(float, texts))
    distinct_count = len(set(floats))
    if distinct_count == len(texts):  # All floats differ, so the set of texts is not needed.
        return floats
    return floats if distinct_count == len(set(texts)) else list(map(Decimal, texts))


def _apply_threshold(
    dataset: _Dataset, pos_label: _Label, threshold: Decimal
) -> tuple[_Dataset, _Label]:
    """Return a binary dataset whose predictions come from the scores, and its positive class."""
    positive = pos_label
    negative = _find_negative_label(dataset.true, pos_label)
    if negative is None:  # The other classes merge into one string label, so both labels are str.
        positive, negative = str(pos_label), f"not {pos_label}"

    # Each distinct row is split in two, by whether the score is at least the threshold.
    counts: Counter[tuple[int, bool]] = Counter()
    for row_index, scores in enumerate(dataset.scores):
        counts.update((row_index, Decimal(score) >= threshold) for score in scores)

    def to_binary_label(label: _Label) -> _Label:
        if label is None:  # A missing baseline prediction stays missing.
            return None
        return positive if label == pos_label else negative

    def to_binary_column(column: list[_Label]) -> list[_Label]:
        return [to_binary_label(column[row_index]) for row_index, _ in counts]

    binary_dataset = dataset._replace(
        true=to_binary_column(dataset.true),
        pred=[positive if is_positive else negative for _, is_positive in counts],
        baseline=None if dataset.baseline is None else to_binary_column(dataset.baseline),
        counts=list(counts.values()),
        scores=[[] for _ in counts],
        classes=_collect_classes([positive, negative]),
    )
    return binary_dataset, positive


# ---- Gates ----


class _GateResult(NamedTuple):
    gate: _Gate
    value: Score | None
    limit: Score | None  # None if the value of the baseline is undefined

    @property
    def has_passed(self) -> bool:
        return self.value is not None and self.limit is not None and self.value >= self.limit


def _evaluate_gate(gate: _Gate, result: _EvaluationResult) -> _GateResult:
    metric, baseline = gate.metric, result.baseline
    if gate.limit is not None:
        return _GateResult(gate, result.values[metric], Score(gate.limit))
    if baseline is None:
        raise ValueError(f"--fail-under {metric.name}=baseline requires --baseline")
    if metric.input is _MetricInput.PER_CLASS and not baseline.has_same_classes:
        raise ValueError(
            f"--fail-under {metric.name}=baseline would compare averages over different classes. "
            "Select the classes with --labels"
        )
    return _GateResult(gate, result.values[metric], baseline.model.values[metric])


def _format_gate_failure(gate_result: _GateResult, digits: int) -> str:
    gate, value, limit = gate_result
    if value is None or limit is None:
        qualifier = "" if value is None else " for the baseline"
        value_text = f"undefined{qualifier} (give 0/0 a value with --zero-division)"
    else:
        while round(Fraction(value), digits) >= limit:  # Add digits until it shows as below limit.
            digits += 1
        value_text = _format_metric(value, digits)
    name = gate.metric.name
    limit_text = "baseline" if gate.limit is None else gate.limit
    return f"{name} is {value_text}, so --fail-under {name}={limit_text} fails"


# ---- The JSON output ----


def _format_json_output(
    path: str, result: _EvaluationResult, gate_results: list[_GateResult], options: _CliOptions
) -> str:
    import json  # deferred, because it is slow to import

    output: dict[str, object] = {
        "file": path,
        "metrics": _map_by_metric_name(result.values),
        "n": result.row_count,
        "average": result.average,
        "skipped": result.skipped_count,
    }
    if options.reader.conditions:
        output["excluded"] = result.excluded_count
    if options.threshold is not None:
        output["threshold"] = options.threshold
    if (model := result.model) is not None:
        output |= _build_summary(model.report, model.cells) | _build_optional_json(model, options)
    if (baseline := result.baseline) is not None:
        output["baseline"] = {
            "column": options.reader.columns.baseline,
            "differences": _map_by_metric_name(baseline.differences),
            "metrics": _map_by_metric_name(baseline.model.values),
            **_build_optional_json(baseline.model, options),
            "p_values": _map_by_metric_name(baseline.p_values),
        }
    output["positive"] = result.pos_label
    output["gates"] = [
        {
            "metric": gate_result.gate.metric.name,
            "limit": gate_result.limit,
            "passed": gate_result.has_passed,
        }
        for gate_result in gate_results
    ]
    return json.dumps(output, default=float)


def _build_optional_json(model: _ModelResult, options: _CliOptions) -> dict[str, object]:
    """Return the JSON members that --intervals and --missing-is-wrong add for each model."""
    members: dict[str, object] = {}
    if options.intervals:
        members["intervals"] = _map_by_metric_name(model.intervals)
    if options.reader.missing_is_wrong:
        members["missing"] = model.missing_count
    return members


def _map_by_metric_name(values: Mapping[_Metric, object]) -> dict[str, object]:
    return {metric.name: value for metric, value in values.items()}


# ---- The text report ----

_MAX_LISTED_CLASSES = 20  # in the matrix, in a note, and in a truncated class table
_MAX_UNTRUNCATED_CLASSES = 100  # A class table with more classes is truncated.
_MAX_LISTED_CONFUSIONS = 10


def _format_text_report(result: _EvaluationResult, options: _CliOptions) -> str:
    blocks = [_format_main_metrics(result, options.digits), "\n".join(_iter_notes(result, options))]
    values = list(result.values.values())
    if (baseline := result.baseline) is not None:
        blocks.append(_format_comparison(baseline, result.average, options))
        values += baseline.model.values.values()
    if (model := result.model) is not None:
        blocks.append(_format_confusions(model))
        blocks.append(_format_class_table(model.report, options.digits))
        # The macro average is undefined if the value of any class is.
        values += model.report.average_rows["macro"].values.values()
    if None in values:
        blocks.append("undefined is 0/0; give it a value with --zero-division 0 or 1")
    return "\n\n".join(blocks)


def _format_main_metrics(result: _EvaluationResult, digits: int) -> str:
    intervals = {} if result.model is None else result.model.intervals
    lines = []
    for metric, value in result.values.items():
        average = _format_average_suffix(metric, result.average)
        interval = _format_interval_suffix(intervals.get(metric), digits)
        lines.append(f"{metric.title}: {_format_metric(value, digits)}{average}{interval}")
    return "\n".join(lines)


def _format_average_suffix(metric: _Metric, average: _Average | None) -> str:
    return f" ({average})" if metric.input is _MetricInput.PER_CLASS and average != "binary" else ""


def _format_interval_suffix(interval: tuple[float, float] | None, digits: int) -> str:
    if interval is None:
        return ""
    low, high = interval
    return f" (95% interval {low:.{digits}f} to {high:.{digits}f})"


def _iter_notes(result: _EvaluationResult, options: _CliOptions) -> Iterator[str]:
    if result.pos_label is None:
        yield "Positive class: none; choose one with --pos-label"
    else:
        yield f"Positive class: {_format_value(result.pos_label)}"
    if options.threshold is not None:
        yield f"Predicted positive: a score of at least {options.threshold}"
    yield f"Rows: {result.row_count}"
    if options.reader.conditions:
        yield f"Rows excluded by --where: {result.excluded_count}"
    if options.reader.skip_missing:
        yield f"Rows skipped for a missing label: {result.skipped_count}"
    if result.model is None:
        yield "Predictions: none, so only the scores are judged; name them with --pred"
    else:
        yield from _iter_prediction_notes(result.model, result.average, options)


def _iter_prediction_notes(
    model: _ModelResult, average: _Average | None, options: _CliOptions
) -> Iterator[str]:
    if options.reader.missing_is_wrong:
        yield f"Missing predictions, counted as wrong: {model.missing_count}"
    class_rows = model.report.class_rows
    present_classes = set(model.classes)
    absent_classes = [row.label for row in class_rows if row.label not in present_classes]
    if absent_classes:
        yield f"In --labels, but not in the file: {_format_value(absent_classes)}"
    # In a small binary dataset, it is normal for one class to be absent from y_true.
    is_binary_task = average == "binary" and len(model.classes) <= 2
    if not is_binary_task and (row_counts := _count_predicted_only_classes(model)):
        yield f"Predicted, but never true: {_format_class_counts(row_counts)}"
    if len(class_rows) > _MAX_UNTRUNCATED_CLASSES:
        yield (
            f"Classes: {len(class_rows)}; the {_MAX_LISTED_CLASSES} with the most FP + FN follow, "
            "and --json lists them all"
        )


def _count_predicted_only_classes(model: _ModelResult) -> dict[_Label, _Number]:
    """Return the number of predictions of each class that does not occur in y_true."""
    true_classes = {true for true, _ in model.cells}
    row_counts: dict[_Label, _Number] = {
        label: 0 for label in model.classes if label not in true_classes
    }
    for (_, predicted), count in model.cells.items():
        if predicted in row_counts:
            row_counts[predicted] += count
    return row_counts


def _format_class_counts(row_counts: dict[_Label, _Number]) -> str:
    items = []
    for label, count in nlargest(_MAX_LISTED_CLASSES, row_counts.items(), key=itemgetter(1)):
        items.append(f"{_format_value(label)} ({count} {'row' if count == 1 else 'rows'})")
    if len(row_counts) > _MAX_LISTED_CLASSES:
        items.append(f"and {len(row_counts) - _MAX_LISTED_CLASSES} more")
    return ", ".join(items)


def _format_comparison(
    baseline: _BaselineComparison, average: _Average | None, options: _CliOptions
) -> str:
    digits = options.digits
    rows = [[f"against {options.reader.columns.baseline}", "baseline", "difference", "p-value"]]
    for metric, value in baseline.model.values.items():
        interval = _format_interval_suffix(baseline.model.intervals.get(metric), digits)
        p_value = baseline.p_values.get(metric)
        rows.append(
            [
                metric.title + _format_average_suffix(metric, average),
                _format_metric(value, digits) + interval,
                _format_difference(baseline.differences[metric], digits),
                "" if p_value is None else _format_positive_value(p_value, digits),
            ]
        )
    lines = [_format_table(rows)]
    if not baseline.has_same_classes:
        lines.append(
            "The two models are averaged over different classes; choose them with --labels"
        )
    if options.reader.missing_is_wrong:
        missing_count = baseline.model.missing_count
        lines.append(f"Missing predictions of the baseline, counted as wrong: {missing_count}")
    return "\n".join(lines)


def _format_difference(difference: Score | None, digits: int) -> str:
    if difference is None or difference == 0:
        return _format_metric(difference, digits)
    return ("+" if difference > 0 else "-") + _format_positive_value(abs(difference), digits)


def _format_positive_value(value: Fraction | float, digits: int) -> str:
    """Format a value > 0. If it would round to zero, format an upper bound such as <0.0001."""
    if round(Fraction(value), digits) == 0:
        return "<" + _format_metric(Score(1, 10**digits), digits)
    return _format_metric(value, digits)


def _format_confusions(model: _ModelResult) -> str:
    """Format the matrix, or its largest off-diagonal entries if it has too many classes."""
    actual = _pad_binary_classes(tuple(model.classes))
    has_missing = any(predicted is None for _, predicted in model.cells)
    columns = (*actual, None) if has_missing else actual
    if len(columns) <= _MAX_LISTED_CLASSES:
        rows = [[model.cells.get((true, column), 0) for column in columns] for true in actual]
        return _format_matrix(rows, actual, predicted=tuple(map(_format_prediction, columns)))
    note = f"{len(actual)} classes are too many for the matrix, which --json has"
    errors = [(*pair, count) for pair, count in model.cells.items() if pair[0] != pair[1]]
    if not errors:
        return f"{note}. Every prediction is correct."
    largest_errors = nlargest(_MAX_LISTED_CONFUSIONS, errors, key=itemgetter(2))
    error_rows = [
        [true, _format_prediction(predicted), count] for true, predicted, count in largest_errors
    ]
    table = _format_table([["actual", "predicted", "rows"], *error_rows])
    return f"{note}. The most frequent confusions:\n{table}"


def _format_prediction(label: _Label) -> str:
    return "(missing)" if label is None else str(label)


def _format_class_table(report: _Report, digits: int) -> str:
    rows = report.class_rows
    if len(rows) > _MAX_UNTRUNCATED_CLASSES:
        rows = nlargest(_MAX_LISTED_CLASSES, rows, key=lambda row: row.counts.fp + row.counts.fn)
    return _format_report_rows(rows, report.visible_average_rows, digits)


if __name__ == "__main__":
    main()
