"""Labels from a trained pipeline: model-labelled text, and a cache of it."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from random import Random
from time import perf_counter

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from ..corpus.decoding import files_in
from ..corpus.records import Mention, Record
from ..files import digest, exclusive, read_json, write_json
from ..pipeline.loading import load_pipeline
from ..text.batching import batch_by_size
from .budget import Budget
from .checkpoint import Position
from .passages import cut
from .progress import Display

_PASSAGE = 128
_SHARD_CHARACTERS = 50_000


def add_labels(nlp: Language, records: Iterable[Record], wanted: set[str]) -> Iterator[Record]:
    """Add the `wanted` entities that `nlp` finds, around those that are there."""

    def around_entities(record: Record) -> tuple[Doc, Record]:
        doc = nlp.make_doc(record.text)
        taken = (doc.char_span(*entity[:2], alignment_mode="expand") for entity in record.entities)
        doc.set_ents([], blocked=filter_spans(filter(None, taken)), default="unmodified")
        return doc, record

    for doc, record in nlp.pipe(map(around_entities, records), as_tuples=True):
        found = [
            Mention(e.start_char, e.end_char, e.label_) for e in doc.ents if e.label_ in wanted
        ]
        yield Record(record.text, sorted(record.entities + found), record.spans)


def mix_passages(sources: Iterable[Iterable[str]], held_out: Iterable[Record]) -> list[str]:
    """Distinct passages in a fixed random order, of which any first part is a fair sample.

    A source's share grows with the root of its size, so that a large one does not drown the rest.
    """
    random = Random(0)
    order: dict[str, float] = {}
    for texts in sources:
        passages = [part.text for text in texts for part in cut(Record(text, []), _PASSAGE)]
        for passage in passages:
            order.setdefault(passage, random.random() * len(passages) ** 0.5)
    for record in held_out:
        for part in cut(record, _PASSAGE):
            order.pop(part.text, None)
    return sorted(order, key=order.__getitem__)


def label_passages(
    teacher: Path, passages: list[str], folder: Path, budget: Budget
) -> list[Record]:
    """As many as `budget` allows. Cached ones count at the time that they first took."""
    load = cache(lambda: load_pipeline(teacher, threshold=0.0))
    folder = folder / digest(files_in(teacher))
    total = sum(map(len, passages))
    records: list[Record] = []
    position = Position()
    with exclusive(folder), Display() as display:
        for texts in batch_by_size(passages, _SHARD_CHARACTERS, len):
            shard = folder / f"{sha256(json.dumps(texts).encode()).hexdigest()[:16]}.json"
            if not shard.exists():
                _label_shard(load(), texts, shard)
            saved = read_json(shard)
            for text, entities in zip(texts, saved["entities"], strict=True):
                records.append(Record(text, [Mention(*entity) for entity in entities]))
            position.characters += sum(map(len, texts))
            position.seconds += saved["seconds"]
            display.update(position, max(budget.spent(position), position.characters / total))
            if budget.spent(position) == 1:
                break
    return records


def _label_shard(nlp: Language, texts: list[str], shard: Path) -> None:
    started = perf_counter()
    found = [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in nlp.pipe(texts)]
    write_json(shard, {"seconds": perf_counter() - started, "entities": found})
