"""One character and its BIO tag a line, with an empty line between texts."""

import re
from collections import Counter
from pathlib import Path

from ..errors import UserError
from .records import Mention, Record, make_record, read_text

_ROW = re.compile(r"(.)(?:[ \t]+(?:(O)|([BI])-(\S+)))?[ \t]*")


def read_columns(path: Path, notes: Counter[str]) -> list[Record]:
    records = []
    characters: list[str] = []
    spans: list[Mention] = []
    for number, line in enumerate([*re.split(r"\r\n?|\n", read_text(path)), ""], start=1):
        if not line.strip():
            if characters:
                records.append(make_record("".join(characters), spans, notes))
            characters, spans = [], []
            continue
        row = _ROW.fullmatch(line)
        if row is None:
            raise UserError(
                f"{path}, line {number}: expected a character and a BIO tag, not {line[:40]!r}."
            )
        character, outside, role, label = row.groups()
        at = len(characters)
        characters.append(character)
        if role == "I" and spans and spans[-1][1:] == (at, label):
            spans[-1] = spans[-1]._replace(end=at + 1)
        elif role:
            spans.append(Mention(at, at + 1, label))
        elif not outside:
            notes["rows without a tag, read as O"] += 1
    return records
