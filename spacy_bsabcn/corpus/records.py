"""The one record type that every reader gives."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError

UNKNOWN = ""  # the label of a stretch that nobody has labelled, as opposed to O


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


def make_record(text: str, spans: list[Mention], notes: Counter[str]) -> Record:
    """Tidy spans as read. Of two that overlap the longer is the entity, or else the first."""
    tidy: dict[Mention, None] = {}
    for start, end, label in spans:
        quoted = text[start:end]
        if not quoted.strip():
            notes["blank spans dropped"] += 1
            continue
        span = Mention(end - len(quoted.lstrip()), start + len(quoted.rstrip()), label)
        if span != (start, end, label):
            notes["spans trimmed of whitespace"] += 1
        if span in tidy:
            notes["repeated spans merged"] += 1
        tidy[span] = None
    entities: list[Mention] = []
    for span in sorted(tidy, key=lambda span: span.start - span.end):
        place = bisect_left(entities, span)
        neighbours = entities[max(place - 1, 0) : place + 1]
        if any(other.start < span.end and span.start < other.end for other in neighbours):
            notes['overlapping spans kept only in doc.spans["sc"]'] += 1
        else:
            entities.insert(place, span)
    return Record(text, entities, sorted(tidy))


def read_text(path: Path) -> str:
    """A file's text with its line ends as they are, since offsets count them."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8."
        ) from None
