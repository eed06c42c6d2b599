"""A pipeline set up for a job, and its entities as plain data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.writers import Entity
from ..errors import UserError
from ..pipeline.confidence import get_confidence
from ..pipeline.loading import load_pipeline, our_components
from .dictionary import read_dictionary

# Enough to keep the products at full speed, and little enough to be redone after a kill.
BATCH_CHARACTERS = 16_000


def load_tagger(
    model: str | Path,
    threshold: float | None = None,
    dictionary: Path | None = None,
    encoding: str = "utf-8",
) -> Language:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"The threshold is a probability from 0 to 1, not {threshold}.")
    patterns = read_dictionary(dictionary, encoding) if dictionary else []
    nlp = load_pipeline(model, threshold)
    if patterns:
        first = next(iter(our_components(nlp, "transformer", "bsabcn_ner")), None)
        ruler: Any = nlp.add_pipe("entity_ruler", "bsabcn_dictionary", before=first)
        with nlp.select_pipes(enable=[]):
            ruler.add_patterns(patterns)
    return nlp


def find_entities(nlp: Language, texts: Sequence[str]) -> list[list[Entity]]:
    docs = nlp.pipe(texts, batch_size=max(1, len(texts)))
    return list(map(_entities, docs, texts, strict=True))


def _entities(doc: Doc, text: str) -> list[Entity]:
    return [
        {
            "start": entity.start_char,
            "end": entity.end_char,
            "label": entity.label_,
            "text": text[entity.start_char : entity.end_char],
            "confidence": None if (p := get_confidence(entity)) is None else round(p, 4),
        }
        for entity in doc.ents
    ]
