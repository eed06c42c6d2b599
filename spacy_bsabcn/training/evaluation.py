"""Scoring and calibrating a pipeline on a corpus."""

import sys
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from rich.cells import cell_len, set_cell_size
from spacy.language import Language
from spacy.training import Example

from ..corpus.docbin import to_doc
from ..corpus.records import Corpus, Record
from ..errors import UserError
from ..pipeline.ner import EntityTagger
from ..pipeline.scoring import score_entities
from ..text.batching import batch_by_size
from ..text.unicode import showable
from .checkpoint import named_shims
from .passages import cut, read_records, to_example

_CALIBRATION_CHARACTERS = 80_000
_SAMPLE_PASSAGE = 512


def evaluate(
    nlp: Language, gold: Iterable[Record], labels: Container[str] | None = None
) -> dict[str, Any]:
    """With `labels`, predictions of other labels are not counted."""
    return score_entities(predict(nlp, gold), labels=labels)


def predict(nlp: Language, gold: Iterable[Record]) -> Iterator[Example]:
    """Tag each text whole and on its own, as a user would."""
    for doc, record in nlp.pipe(((record.text, record) for record in gold), as_tuples=True):
        yield Example(doc, to_doc(record, nlp.vocab))


def warn_of_other_labels(nlp: Language, corpus: Corpus) -> None:
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    if unknown := sorted(set(corpus.labels) - known):
        message = (
            f"Warning: the pipeline has {', '.join(sorted(known))}, but no {', '.join(unknown)}."
        )
        print(showable(message), file=sys.stderr)


def score_rows(scores: dict[str, Any]) -> list[list[str]]:
    keys = ("p", "r", "f", "overlap_f")
    rows = [("all", {key: scores[f"ents_{key}"] for key in keys}), *scores["ents_per_type"].items()]
    cells = [[label, *(f"{100 * row[key]:.2f}" for key in keys)] for label, row in rows]
    return [["Label", "P", "R", "F1", "Overlap F1"], *cells]


def score_table(scores: dict[str, Any]) -> str:
    """In Markdown, which also reads well in a terminal."""
    rows = [list(map(showable, row)) for row in score_rows(scores)]
    first, *others = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    lines = [
        [set_cell_size(label, first), *map(str.rjust, rest, others, strict=True)]
        for label, *rest in rows
    ]
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def sample(path: Path, characters: int) -> list[Record]:
    """The same passages every time, from all over the corpus."""
    parts = [part for record in read_records(path) for part in cut(record, _SAMPLE_PASSAGE)]
    Random(0).shuffle(parts)
    return next(batch_by_size(parts, characters, lambda part: len(part.text)), [])


def calibrate_on_dev(nlp: Language, float16: bool) -> Language:
    """With `float16` the weights are rounded first, and then take half the space."""
    dev = nlp.config.interpolate()["paths"]["dev"]
    if not dev:
        raise UserError("Confidence is calibrated on dev data. Name it with --paths.dev.")
    if float16:
        for _, shim in named_shims(nlp):
            shim.round_to_float16()
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, EntityTagger):
            parts = sample(Path(dev), _CALIBRATION_CHARACTERS)
            pipe.calibrate([to_example(part, nlp) for part in parts], nlp)
    return nlp
