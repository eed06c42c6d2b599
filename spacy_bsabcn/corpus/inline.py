"""The bundled sample's format: a text a line, with entities written as [text|LABEL]."""

import re
from collections import Counter
from pathlib import Path

from .records import Mention, Record, make_record, read_text

_ENTITY = re.compile(r"\[([^\[\]|]+)\|(\w+)\]")


def read_inline(path: Path, notes: Counter[str]) -> list[Record]:
    return [parse_inline(line, notes) for line in read_text(path).splitlines() if line.strip()]


def parse_inline(line: str, notes: Counter[str]) -> Record:
    text, *rest = _ENTITY.split(line)
    spans = []
    for name, label, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.append(Mention(len(text), len(text) + len(name), label))
        text += name + following
    return make_record(text, spans, notes)
