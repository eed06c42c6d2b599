"""The bundled sample's format: a text a line, with entities written as [text|LABEL]."""

import re

from .records import Mention, Notes, Record, make_record

ENTITY = re.compile(r"\[([^\[\]|\n]+)\|(\w+)\]")


def read_inline(content: str, notes: Notes) -> list[Record]:
    return [parse_inline(line, notes) for line in content.splitlines() if line.strip()]


def parse_inline(line: str, notes: Notes) -> Record:
    text, *rest = ENTITY.split(line)
    spans = []
    for name, label, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.append(Mention(len(text), len(text) + len(name), label))
        text += name + following
    return make_record(text, spans, notes)
