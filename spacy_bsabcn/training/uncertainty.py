"""How far a score could move on other texts of the same kind, by resampling whole texts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.training import Example

from ..pipeline.scoring import compare

Counts = NDArray[np.int64]  # [texts, 2]: exact matches, and predicted plus gold entities

_RESAMPLES = 2000


def add_intervals(scores: dict[str, Any], examples: Sequence[Example]) -> dict[str, Any]:
    """The scores, with a 95% interval for each F1, and each text's counts for paired tests."""
    by_label = {label: np.zeros((len(examples), 2), np.int64) for label in scores["ents_per_type"]}
    for row, example in enumerate(examples):
        gold, found = compare(example)
        for mention in gold:
            by_label[mention[2]][row] += (mention in found, 1)
        for mention in found:
            by_label[mention[2]][row, 1] += 1
    counts = np.sum(list(by_label.values()), axis=0)
    others = np.delete(counts, np.argmax([len(example.reference) for example in examples]), axis=0)
    return {
        **scores,
        "ents_f_interval": interval(counts),
        "ents_f_without_longest_text": float(_f1(others.sum(0))),
        "ents_per_type": {
            label: {**row, "f_interval": interval(by_label[label])}
            for label, row in scores["ents_per_type"].items()
        },
        "counts": " ".join(map(str, counts.ravel())),
    }


def read_counts(scores: dict[str, Any]) -> Counts:
    return np.array(scores["counts"].split(), dtype=np.int64).reshape(-1, 2)


def interval(counts: Counts, baseline: Counts | None = None) -> list[float]:
    """Of F1, or of its lead over a baseline on the same texts."""
    random = np.random.default_rng(0)
    samples = []
    for _ in range(_RESAMPLES):
        drawn = np.bincount(random.integers(len(counts), size=len(counts)), minlength=len(counts))
        samples.append(_f1(drawn @ counts) - (0 if baseline is None else _f1(drawn @ baseline)))
    return np.percentile(samples, [2.5, 97.5]).tolist()


def _f1(totals: Counts) -> float:
    return 2 * totals[0] / max(totals[1], 1)
