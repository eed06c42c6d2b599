"""Scores by character offset, whatever the tokens are."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH
from spacy.scorer import PRFScore
from spacy.tokens import Span
from spacy.training import Example

from ..text.folding import fold
from .constraints import MISSING

Mention = tuple[int, int, str]


def compare(example: Example) -> tuple[list[Mention], dict[Mention, Span]]:
    """The gold entities and the predicted ones, leaving out those where gold is missing."""
    reference, predicted = example.reference, example.predicted
    gold = [(ent.start_char, ent.end_char, ent.label_) for ent in reference.ents]
    found = {(ent.start_char, ent.end_char, ent.label_): ent for ent in predicted.ents}
    if found and reference.text != predicted.text:  # spaCy lets their whitespace differ
        theirs, ours = fold(reference.text), fold(predicted.text)
        moved = {}
        for (start, end, label), entity in found.items():
            first, after = np.searchsorted(ours.starts, [start, end])
            if first < after <= len(theirs):
                moved[int(theirs.starts[first]), int(theirs.ends[after - 1]), label] = entity
        found = moved
    token_start, length, iob = reference.to_array([IDX, LENGTH, ENT_IOB]).view(np.int64).T
    unknown_starts, unknown_ends = (
        token_start[iob == MISSING],
        (token_start + length)[iob == MISSING],
    )
    return gold, {
        (start, end, label): entity
        for (start, end, label), entity in found.items()
        if np.searchsorted(unknown_starts, end) <= np.searchsorted(unknown_ends, start, "right")
    }


def score_entities(
    examples: Iterable[Example], labels: Container[str] | None = None, **_: Any
) -> dict[str, Any]:
    """spaCy's `ents_*` scores for exact matches, and F1 where any overlap of one label counts."""
    exact: dict[str, PRFScore] = defaultdict(PRFScore)
    overlap: dict[str, PRFScore] = defaultdict(PRFScore)
    for example in examples:
        gold, found = compare(example)
        by_label: dict[str, tuple[list[Mention], list[Mention]]] = defaultdict(lambda: ([], []))
        for side, mentions in enumerate((found, gold)):
            for mention in mentions:
                if labels is None or mention[2] in labels:
                    by_label[mention[2]][side].append(mention)
        for label, (ours, theirs) in by_label.items():
            exact[label].score_set(set(ours), set(theirs))
            hits = _count_overlaps(ours, theirs)
            overlap[label] += PRFScore(tp=hits, fp=len(ours) - hits, fn=len(theirs) - hits)
    if not exact:
        return dict.fromkeys(("ents_p", "ents_r", "ents_f", "ents_overlap_f", "ents_per_type"))
    total = sum(exact.values(), PRFScore())
    return {
        "ents_p": total.precision,
        "ents_r": total.recall,
        "ents_f": total.fscore,
        "ents_overlap_f": sum(overlap.values(), PRFScore()).fscore,
        "ents_per_type": {
            label: {**exact[label].to_dict(), "overlap_f": overlap[label].fscore}
            for label in sorted(exact)
        },
    }


def _count_overlaps(found: list[Mention], gold: list[Mention]) -> int:
    """Pairs that overlap, with each entity in one pair at most. Both lists are in text order."""
    gold_ends = [end for _, end, _ in gold]
    hits = unused = 0
    for start, end, _ in found:
        unused = bisect_right(gold_ends, start, lo=unused)
        if unused < len(gold) and gold[unused][0] < end:
            hits += 1
            unused += 1
    return hits
