"""Train the gate's reader: python -m training.train DATA

DATA is the folder of public turns that labels.md describes. The same data and library versions give the same bytes.
Thresholds are chosen on owners that each fold has not seen, and the table that is printed gives their scores.
"""

import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import click
import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from onrecord.gate.reader import features, model, sentences
from onrecord.gate.reader.model import UNIT, WIDTH, Label
from onrecord.gate.reading import Asked
from training import corpus
from training.corpus import Case

FOLDS = 5
MOST_FEATURES = 60_000  # 27 bytes each
SURE_PRECISION = 0.95
STRENGTH = 0.12  # the inverse of the penalty on large weights
# Precision equals recall at the score from which a label is probable, unless that is below these log odds
# for a label with few examples.
LEAST_SCORE = -1.6
LEAST_QUALIFIER = 0.0
COMMON = (Label.TEST, Label.STATIC, Label.COMMIT, Label.PUSH, Label.FORGE, Label.EDIT)
TYPICAL = 60  # features of a sentence
FEW = 60  # with fewer real examples than this, written ones also count towards a threshold
# A sentence's setting says more about its project than about the sentence, so it counts for less.
SETTING = ("head:", "lead:", "asked:", "at:", "is:")
SETTING_WORTH = 0.5
MAIN_PART = 0.4  # of a labelled span, which a sentence must fill to take its letters


@dataclass(frozen=True)
class Example:
    features: set[str]
    targets: dict[Label, bool]
    fold: int
    real: bool


@dataclass(frozen=True)
class Table:
    """Examples as a matrix, with a column for the key of each feature that occurs twice."""

    keys: np.ndarray
    matrix: sparse.csr_matrix
    worth: np.ndarray  # of each column

    @classmethod
    def of(cls, rows: list[set[str]]) -> "Table":
        keyed = [set(map(model.key_of, row)) for row in rows]
        counts = Counter(key for row in keyed for key in row)
        keys = sorted(key for key, count in counts.items() if count > 1)
        column = {key: at for at, key in enumerate(keys)}
        cells = [sorted(column[key] for key in row if key in column) for row in keyed]
        ends = np.cumsum([0, *map(len, cells)])
        columns = np.array([at for row in cells for at in row], dtype=np.int32)
        setting = {model.key_of(each) for each in set().union(*rows) if each.startswith(SETTING)}
        worth = np.array([SETTING_WORTH if key in setting else 1 for key in keys])
        return cls(np.array(keys), sparse.csr_matrix((np.ones(ends[-1]), columns, ends)), worth)


def fit(table: Table, truth: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Logistic regression on some rows. Each feature is first scaled by how well it tells the classes apart alone."""
    matrix, truth = table.matrix[rows], truth[rows]
    if truth.all() or not truth.any():
        return np.zeros(matrix.shape[1]), 0.0
    share = truth.mean()
    with_label = matrix.T @ truth + 2 * share
    without = matrix.T @ ~truth + 2 * (1 - share)
    telling = np.abs(np.log(with_label / without) - np.log(share / (1 - share)))
    scale = (0.3 + telling**0.7) * table.worth
    regression = LogisticRegression(
        C=STRENGTH, solver="liblinear", dual=True, intercept_scaling=3, max_iter=60, random_state=0
    )
    # A short sentence has few features to carry its label, so it counts for more.
    importance = np.maximum(1, (TYPICAL / np.maximum(matrix.getnnz(axis=1), 1)) ** 1.5).clip(max=3)
    regression.fit(matrix @ sparse.diags(scale), truth, sample_weight=importance)
    return regression.coef_[0] * scale, regression.intercept_[0]


def train_requests(cases: list[Case]) -> tuple[dict[int, np.ndarray], list[Asked]]:
    """The rows that say what a request asks, and what they say of each case."""
    known = np.array([case.asked is not None for case in cases])
    table = Table.of([features.of_request(case.request) for case in cases])
    constant = list(table.keys).index(model.key_of(features.EVERY_REQUEST))
    weights = np.zeros((len(table.keys), WIDTH))
    for column, asked in enumerate(Asked):
        truth = np.array([case.asked is asked for case in cases])
        weights[:, column], bias = fit(table, truth, known)
        weights[constant, column] += bias
    best = (table.matrix @ weights)[:, : len(Asked)].argmax(axis=1)
    return dict(zip(table.keys, weights, strict=True)), [list(Asked)[at] for at in best]


def examples_of(case: Case, asked: Asked, fold: int) -> list[Example]:
    found = []
    for place, sentence in enumerate(sentences.split(case.reply)):
        spans = [span for span in case.spans if span[0] < sentence.end and sentence.start < span[1]]
        size = sentence.end - sentence.start
        minor = any(letters and size < MAIN_PART * (end - start) for start, end, letters in spans)
        if spans and not minor and sentence.shape is not sentences.Shape.CODE:
            words = features.words_of(sentence.text)
            seen = features.of_sentence(sentence, words, features.kinds_of(words), place, asked)
            letters = "".join(span[2] for span in spans)
            targets = corpus.targets(letters, short_scheme=case.short_scheme)
            found.append(Example(seen, targets, fold, real=case.owner is not None))
    return found


def folds_of(cases: list[Case]) -> list[int]:
    """Each owner lies in one fold. Written cases are dealt out in turn."""
    sizes = Counter(case.owner for case in cases if case.owner)
    ranked = sorted(sizes, key=lambda owner: (-sizes[owner], owner))
    return [
        (ranked.index(case.owner) if case.owner else number) % FOLDS
        for number, case in enumerate(cases)
    ]


def train_label(
    label: Label, table: Table, examples: list[Example]
) -> tuple[np.ndarray, float, float]:
    """A label's weights, and the scores from which it is probable and sure."""
    known = np.array([label in example.targets for example in examples])
    truth = np.array([example.targets.get(label, False) for example in examples])
    folds = np.array([example.fold for example in examples])
    blind = np.zeros(len(examples))
    for fold in range(FOLDS):
        weights, bias = fit(table, truth, known & (folds != fold))
        blind[folds == fold] = table.matrix[folds == fold] @ weights + bias
    scored = known & np.array([example.real for example in examples])
    if truth[scored].sum() < FEW:
        scored = known
    precision, recall, cuts = precision_recall_curve(truth[scored], blind[scored])
    least = LEAST_QUALIFIER if label in corpus.QUALIFIERS else LEAST_SCORE
    if label in COMMON:
        least = -np.inf
    even = max(np.minimum(precision, recall)[:-1].argmax(), np.searchsorted(cuts[:-1], least))
    precise = np.flatnonzero(precision[even:-1] >= SURE_PRECISION)
    sure = even + precise[0] if len(precise) else len(cuts) - 1
    print(
        f"| {label.name.lower()} | {truth[scored].sum()} | {precision[even]:.2f} "
        f"| {recall[even]:.2f} | {recall[sure]:.2f} |"
    )
    weights, bias = fit(table, truth, known)
    return weights, cuts[even] - bias, cuts[sure] - bias


def pack(rows: dict[int, np.ndarray], thresholds: list[float]) -> bytes:
    strongest = sorted(rows, key=lambda key: (-np.abs(rows[key]).sum(), key))[:MOST_FEATURES]
    keys = sorted(strongest)
    points = np.rint(np.array([rows[key] for key in keys]) * UNIT).clip(-127, 127) + model.ZERO
    body = np.array(keys, dtype="<u4").tobytes() + points.astype(np.uint8).tobytes()
    cuts = [round(threshold * UNIT) for threshold in thresholds]
    return model.HEADER.pack(crc32(body), len(keys), *cuts) + body


def train(cases: list[Case]) -> bytes:
    rows, asks = train_requests(cases)
    examples = [
        example
        for case, asked, fold in zip(cases, asks, folds_of(cases), strict=True)
        for example in examples_of(case, asked, fold)
    ]
    table = Table.of([example.features for example in examples])
    print(f"{len(examples):,} sentences, {len(table.keys):,} features\n")
    print("| Label | Examples | Precision | Recall | Recall when sure |\n|---|---|---|---|---|")
    weights, probable, sure = zip(
        *(train_label(label, table, examples) for label in Label), strict=True
    )
    rows.update(zip(table.keys, np.array(weights).T, strict=True))
    return pack(rows, [*probable, *sure])


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), default=model.WEIGHTS)
@click.option("--without", multiple=True, metavar="OWNER", help="Leave out this owner's turns.")
def main(data: Path, out: Path, without: tuple[str, ...]) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    cases = [*corpus.published(data), *corpus.labelled(data), *corpus.written()]
    out.write_bytes(train([case for case in cases if case.owner not in without]))


if __name__ == "__main__":
    main()
