"""The one record type that every reader gives."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import UserError
from ..text.unicode import storable

UNKNOWN = ""  # the label of a stretch that nobody has labelled, as opposed to O
LONGEST_TEXT = 1_000_000  # spaCy's nlp.max_length

_PLACES_LISTED = 10


class Mention(NamedTuple):
    start: int
    end: int
    label: str


@dataclass
class Record:
    """A text, its `entities`, which are in order and never overlap, and all its `spans`."""

    text: str
    entities: list[Mention]
    spans: list[Mention] = field(default_factory=list)


class Notes(Counter[str]):
    """How often reading changed or left out something, and the first few places."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[str, list[str]] = defaultdict(list)

    def add(self, note: str, place: str = "") -> None:
        self[note] += 1
        if place and len(self.places[note]) < _PLACES_LISTED:
            self.places[note].append(place)


@dataclass
class Corpus:
    records: list[Record] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)

    @property
    def labels(self) -> Counter[str]:
        entities = (entity for record in self.records for entity in record.entities)
        return Counter(entity.label for entity in entities if entity.label != UNKNOWN)

    @property
    def characters(self) -> int:
        return sum(len(record.text) for record in self.records)

    def summary(self) -> str:
        labels = self.labels
        lines = [
            f"{len(self.records):,} texts, {self.characters:,} characters, "
            f"{labels.total():,} entities",
            ", ".join(f"{label} {count:,}" for label, count in sorted(labels.items())),
        ]
        for note, count in self.notes.items():
            places = self.notes.places[note]
            lines += [f"{count:,} {note}", *(f"  {place}" for place in places)]
            lines += ["  and others"] * (0 < len(places) < count)
        return "\n  ".join(filter(None, lines + case_warnings(list(labels))))


def case_warnings(labels: list[str]) -> list[str]:
    spellings = defaultdict(list)
    for label in sorted(set(labels)):
        spellings[label.casefold()].append(label)
    return [
        f"Warning: {' and '.join(alike)} differ only in case, and count as different labels."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def check_length(text: str, place: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise UserError(f"{place}: a text has over {LONGEST_TEXT:,} characters. Split it.")


def make_record(text: str, spans: list[Mention], notes: Notes) -> Record:
    """Tidy spans as read. Of two that overlap the longer is the entity, or else the first."""
    tidy: dict[Mention, None] = {}
    for start, end, label in spans:
        quoted = text[start:end]
        if not quoted.strip():
            notes.add("blank spans dropped")
            continue
        span = Mention(end - len(quoted.lstrip()), start + len(quoted.rstrip()), storable(label))
        if span[:2] != (start, end):
            notes.add("spans trimmed of whitespace")
        if span in tidy:
            notes.add("repeated spans merged")
        tidy[span] = None
    entities: list[Mention] = []
    for span in sorted(tidy, key=lambda span: span.start - span.end):
        place = bisect_left(entities, span)
        neighbours = entities[max(place - 1, 0) : place + 1]
        if any(other.start < span.end and span.start < other.end for other in neighbours):
            notes.add('overlapping spans kept only in doc.spans["sc"]')
        else:
            entities.insert(place, span)
    return Record(storable(text), entities, sorted(s for s in tidy if s.label != UNKNOWN))
