"""brat's standoff format: a .txt file and its .ann."""

import re
from pathlib import Path

from ..errors import UserError
from .decoding import read_text, sibling
from .offsets import Claim, Draft
from .records import Notes

_SPAN = re.compile(r"T\S*\s+(\S+)\s+(\d{1,9} +\d{1,9}(?:; ?\d{1,9} +\d{1,9})*)(?:\s(.*))?")
_OTHER = re.compile(r"(?:[REAMN#]\d+|\*)\s")


def read_brat(annotations: Path, encoding: str, notes: Notes) -> Draft:
    text_file = sibling(annotations, ".txt")
    if text_file is None:
        raise UserError(f"{annotations} has no .txt file of the same name beside it.")
    draft = Draft(read_text(text_file, encoding), str(text_file))
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(annotations, encoding)), 1):
        place, line = f"{annotations}, line {number}", line.strip()
        if row := _SPAN.fullmatch(line):
            label, offsets, quoted = row.groups()
            pairs = (pair.split() for pair in offsets.split(";"))
            fragments = tuple(sorted((int(start), int(end)) for start, end in pairs))
            draft.claims.append(Claim(fragments, label, place, quoted))
        elif _OTHER.match(line):
            notes.add("relations, attributes and notes left out", place)
        elif line:
            raise UserError(f"{place}: not a brat span: {line[:40]!r}.")
    return draft
