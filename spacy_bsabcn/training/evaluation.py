"""Scoring and calibrating a pipeline on a corpus."""

from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import UserError
from ..pipeline.ner import EntityTagger
from ..pipeline.scoring import score_entities
from ..text.batching import batch_by_size
from .passages import cut, read_records, to_example

_CALIBRATION_CHARACTERS = 80_000
_SAMPLE_PASSAGE = 512


def evaluate(nlp: Language, gold: Iterable[Doc]) -> dict[str, Any]:
    """Tag each text whole and on its own, as a user would."""
    pairs = ((doc.text, doc) for doc in gold)
    return score_entities(Example(*pair) for pair in nlp.pipe(pairs, as_tuples=True))


def score_table(scores: dict[str, Any]) -> str:
    """In Markdown, which also reads well in a terminal."""
    keys = ("p", "r", "f", "overlap_f")
    rows = {"all": {key: scores[f"ents_{key}"] for key in keys}, **scores["ents_per_type"]}
    width = max(5, *map(len, rows))
    lines = [
        f"| {'Label':{width}} |      P |      R |     F1 | Overlap F1 |",
        f"|{'-' * (width + 2)}|-------:|-------:|-------:|-----------:|",
    ]
    for label, row in rows.items():
        p, r, f, overlap = (100 * row[key] for key in keys)
        lines.append(f"| {label:{width}} | {p:6.2f} | {r:6.2f} | {f:6.2f} | {overlap:10.2f} |")
    return "\n".join(lines)


def sample_examples(nlp: Language, path: Path, characters: int) -> list[Example]:
    """The same passages every time, from all over the corpus."""
    parts = [part for record in read_records(path) for part in cut(record, _SAMPLE_PASSAGE)]
    Random(0).shuffle(parts)
    sample = next(batch_by_size(parts, characters, lambda part: len(part.text)), [])
    return [to_example(part, nlp) for part in sample]


def calibrate_on_dev(nlp: Language) -> Language:
    dev = nlp.config.interpolate()["paths"]["dev"]
    if not dev:
        raise UserError("Confidence is calibrated on dev data. Name it with --paths.dev.")
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, EntityTagger):
            pipe.calibrate(sample_examples(nlp, Path(dev), _CALIBRATION_CHARACTERS), nlp)
    return nlp
