"""The training corpus as a stream of passages, shuffled and varied anew in each epoch."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, count, pairwise
from pathlib import Path
from random import Random

import srsly
from spacy.language import Language
from spacy.training import Example

from ..corpus.decoding import files_in
from ..corpus.docbin import to_doc
from ..corpus.reading import read_files
from ..corpus.records import UNKNOWN, Mention, Record
from ..errors import UserError
from ..files import staged
from ..text.batching import batch_by_size
from ..text.folding import fold
from ..text.windows import split_windows
from .augment import Names, add_whitespace, excerpt, join, replace_names

_LONGEST_PASSAGE = 4  # windows; a longer sentence is cut, to bound a batch's memory


@dataclass
class Passages:
    """A spaCy corpus reader. The four rates are probabilities.

    join: that neighbouring short texts are read together, as in an article.
    keep_empty: that a passage without entities is seen in a given epoch.
    whitespace: that a passage without whitespace gets some.
    replace: that some of a passage's entities are swapped for others.
    """

    path: Path | None
    seed: int
    length: int
    join: float
    keep_empty: float
    whitespace: float
    replace: float
    _calls: int = 0

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """The next epoch. With `max_epochs = -1`, `spacy train` asks for each in turn."""
        self._calls += 1
        return (to_example(record, nlp) for record in self._epoch(self._calls - 1))

    def stream(self) -> Iterator[Record]:
        """All epochs. The same on every call, so that a resumed run can find its place."""
        return chain.from_iterable(map(self._epoch, count()))

    def _epoch(self, number: int) -> Iterator[Record]:
        names = self._names
        random = Random(f"{self.seed} {number}")
        for passage in self._shuffled(random):
            if not passage.entities and random.random() >= self.keep_empty:
                continue
            if random.random() < self.replace:
                passage = replace_names(passage, names, random)
            if random.random() < self.whitespace and len(passage.text.split()) == 1:
                passage = add_whitespace(passage, names, random)
            yield passage

    @cached_property
    def _parts(self) -> list[Record]:
        if self.path is None:
            raise UserError("Name the training corpus with --paths.train.")
        records = read_records(self.path)
        return [part for record in records for part in cut(record, self.length)]

    @cached_property
    def _names(self) -> Names:
        names: dict[str, set[str]] = defaultdict(set)
        for part in self._parts:
            for start, end, label in part.entities:
                if label != UNKNOWN:
                    names[label].add(part.text[start:end])
        if not names:
            raise UserError(f"{self.path} has no entities to learn from.")
        return {label: sorted(texts) for label, texts in names.items()}

    def _shuffled(self, random: Random) -> list[Record]:
        passages = []
        for group in batch_by_size(self._parts, self.length, lambda part: len(part.text)):
            passages += [join(group)] if random.random() < self.join else group
        random.shuffle(passages)
        return passages


def to_example(record: Record, nlp: Language) -> Example:
    return Example(nlp.make_doc(record.text), to_doc(record, nlp.vocab))


def cut(record: Record, length: int) -> list[Record]:
    """Cut a long text where prediction would, but never inside an entity. No text is lost."""
    if len(record.text) <= length:
        return [record] if record.text.strip() else []
    pieces = fold(record.text)
    entities = record.entities
    cuts = [0]
    for window in split_windows(pieces, length)[1:]:
        at = int(pieces.starts[window.own_start])
        if window.start == window.own_start or at - cuts[-1] >= _LONGEST_PASSAGE * length:
            following = bisect_left(entities, (at,))
            previous = entities[max(following - 1, 0) : following]
            if not any(e.start < at < e.end and e.label != UNKNOWN for e in previous):
                cuts.append(at)
    parts = []
    for start, end in pairwise([*cuts, len(record.text)]):
        nearby = entities[
            max(bisect_left(entities, (start,)) - 1, 0) : bisect_left(entities, (end,))
        ]
        parts.append(excerpt(Record(record.text, nearby), start, end))
    return parts


def read_labels(path: Path) -> list[str]:
    """All the labels, since spaCy shows a component only the start of a streamed corpus."""
    records = read_records(path)
    return sorted({entity.label for record in records for entity in record.entities} - {UNKNOWN})


def read_records(path: Path) -> list[Record]:
    files = tuple(file.resolve() for file in files_in(Path(path)))
    return _read_once(files, tuple(file.stat().st_mtime_ns for file in files))


@lru_cache(maxsize=2)
def _read_once(files: tuple[Path, ...], modified: tuple[int, ...]) -> list[Record]:
    # spaCy builds a config's readers several times over.
    if [file.suffix for file in files] == [".records"]:
        saved = srsly.read_msgpack(files[0])
        return [Record(text, [Mention(*entity) for entity in found]) for text, found in saved]
    return read_files(list(files)).records


def save_records(records: list[Record], path: Path) -> None:
    """A run's own copy of its data, far quicker than a DocBin with a token for each character."""
    with staged(path) as scratch:
        srsly.write_msgpack(scratch, [(r.text, list(map(list, r.entities))) for r in records])
