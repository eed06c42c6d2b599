"""brat's standoff format: a .txt file and its .ann."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from ..errors import UserError
from .records import Mention, Record, make_record, read_text

_SPAN = re.compile(r"T\S*\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)")


def read_brat(annotations: Path, notes: Counter[str]) -> Record:
    text = read_text(annotations.with_suffix(".txt"))
    spans = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(annotations)), start=1):
        if not line.strip():
            continue
        if line[0] in "REAMN#*":
            notes["relations, attributes and notes left out"] += 1
            continue
        row = _SPAN.fullmatch(line)
        if row is None:
            raise UserError(f"{annotations}, line {number}: not a brat span: {line[:40]!r}.")
        label, offsets, quoted = row.groups()
        fragments = sorted(tuple(map(int, pair.split())) for pair in offsets.split(";"))
        if any(not start <= end <= len(text) for start, end in fragments):
            raise UserError(
                f"{annotations}, line {number}: the span {offsets} does not fit its text of "
                f"{len(text)} characters."
            )
        if any(text[left[1] : right[0]].strip() for left, right in pairwise(fragments)):
            notes["discontinuous spans left out"] += 1
            continue
        if len(fragments) > 1:
            notes["spans merged from fragments around whitespace"] += 1
        span = Mention(fragments[0][0], fragments[-1][1], label)
        if "".join(text[span.start : span.end].split()) != "".join(quoted.split()):
            notes["spans that differ from their quoted text, kept by offset"] += 1
        spans.append(span)
    return make_record(text, spans, notes)
