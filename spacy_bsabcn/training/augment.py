"""Changes to training text that keep its labels true."""

import re
from collections.abc import Callable, Iterable, Sequence
from random import Random

from ..corpus.records import UNKNOWN, Mention, Record

Names = dict[str, list[str]]  # by label

_LATIN_RUN = re.compile(r"[0-9A-Za-z０-９Ａ-Ｚａ-ｚ.．%％]+")
_PAUSES = "，、。；：！？"


def join(records: Iterable[Record], separator: str = "") -> Record:
    text = ""
    entities = []
    for record in records:
        text += separator if text else ""
        entities += [Mention(len(text) + s, len(text) + e, x) for s, e, x in record.entities]
        text += record.text
    return Record(text, entities)


def add_whitespace(record: Record, names: Names, random: Random) -> Record:
    """Lay out a text that has no whitespace in one of the ways that real text is."""
    (layout,) = random.choices(list(_LAYOUTS), weights=list(_LAYOUTS.values()))
    return layout(record, names, random)


def replace_names(record: Record, names: Names, random: Random) -> Record:
    """Swap about half of the entities for others of their label, some of them newly coined."""
    edits = []
    for start, end, label in record.entities:
        # One character, such as 京 for Beijing, stands where a full name could not.
        if label != UNKNOWN and end - start > 1 and random.random() < 0.5:
            name, other = random.choices(names[label], k=2)
            if len(name) == len(other) > 2 and random.random() < 0.5:
                at = random.randint(1, len(name) - 1)
                name = name[:at] + other[at:]
            edits.append((start, end, name))
    return _edit(record, edits)


def _hard_wrap(record: Record, names: Names, random: Random) -> Record:
    width = random.randint(12, 45)
    return _insert(record, range(random.randint(1, width), len(record.text), width), "\n")


def _gaps_for_pauses(record: Record, names: Names, random: Random) -> Record:
    """Chat, headlines and lists have a space or a new line where prose has punctuation."""
    gap = random.choice(" \n")
    named = {at for start, end, _ in record.entities for at in range(start, end)}
    pauses = [at for at, mark in enumerate(record.text) if mark in _PAUSES and at not in named]
    return _edit(record, [(at, at + 1, gap) for at in pauses if random.random() < 0.8])


def _space_latin(record: Record, names: Names, random: Random) -> Record:
    return _insert(record, (at for run in _LATIN_RUN.finditer(record.text) for at in run.span()))


def _space_entities(record: Record, names: Names, random: Random) -> Record:
    """As links and bylines do."""
    edges = (at for entity in record.entities for at in entity[:2])
    return _insert(record, (at for at in edges if random.random() < 0.7))


def _stray_spaces(record: Record, names: Names, random: Random) -> Record:
    """As text taken from a PDF has."""
    return _insert(record, (at for at in range(len(record.text)) if random.random() < 0.06))


def _list_names(record: Record, names: Names, random: Random) -> Record:
    """Turn one entity into a list of several, parted by whitespace alone."""
    known = [entity for entity in record.entities if entity.label != UNKNOWN]
    if not known:
        return record
    entity = random.choice(known)
    others = random.choices(names[entity.label], k=random.randint(1, 5))
    return _as_list(record, entity, others, random.choice(" \n"), random)


def _run_names_together(record: Record, names: Names, random: Random) -> Record:
    """A roll of short names that has lost its spaces."""
    short = [e for e in record.entities if e.label != UNKNOWN and 2 <= e.end - e.start <= 3]
    if not short:
        return record
    entity = random.choice(short)
    drawn = random.choices(names[entity.label], k=random.randint(4, 50))
    return _as_list(record, entity, [name for name in drawn if 2 <= len(name) <= 3], "", random)


def _as_list(
    record: Record, entity: Mention, others: list[str], separator: str, random: Random
) -> Record:
    start, end, label = entity
    listed = [record.text[start:end], *others]
    parts = [Record(name, [Mention(0, len(name), label)]) for name in listed]
    before, after = excerpt(record, 0, start), excerpt(record, end, len(record.text))
    return join([before, *parts, after][: random.choice([-1, None])], separator)


_LAYOUTS: dict[Callable[[Record, Names, Random], Record], float] = {
    _hard_wrap: 3,
    _gaps_for_pauses: 3,
    _space_latin: 1,
    _space_entities: 1,
    _stray_spaces: 0.5,
    _list_names: 2.5,
    _run_names_together: 0.7,
}


def excerpt(record: Record, start: int, end: int) -> Record:
    entities = [
        Mention(max(entity.start, start) - start, min(entity.end, end) - start, entity.label)
        for entity in record.entities
        if entity.start < end and entity.end > start
    ]
    return Record(record.text[start:end], entities)


def _insert(record: Record, offsets: Iterable[int], gap: str = " ") -> Record:
    return _edit(record, [(at, at, gap) for at in sorted(set(offsets))])


def _edit(record: Record, edits: Sequence[tuple[int, int, str]]) -> Record:
    """Replace each start:end, in order. What is inserted at an entity's edge stays outside it."""
    text, entities = record.text, record.entities
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
        growth = len(new) - (end - start)
        entities = [
            Mention(s + growth * (s >= end), e + growth * (e > start), label)
            for s, e, label in entities
        ]
    return Record(text, entities)
