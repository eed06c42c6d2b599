"""A user's list of terms, as patterns for spaCy's `entity_ruler`."""

import csv
import re
from pathlib import Path

from ..corpus.decoding import read_text
from ..errors import UserError

_HEADER = re.compile(
    r"(term|word|text|name|pattern|词语?|术语|名称) (label|tag|type|标签|类别|类型)"
)


def read_dictionary(path: Path, encoding: str) -> list[dict[str, str]]:
    """A term and its label on each line, parted by a tab, or as a spreadsheet saves them."""
    lines = re.split(r"\r*\n|\r", read_text(path, encoding))
    delimiter = max("\t,; ", key=lambda mark: sum(mark in line.strip() for line in lines))
    labels: dict[str, tuple[str, int]] = {}
    for number, line in enumerate(lines, start=1):
        cells = _cells(line.strip(), delimiter)
        if not cells or (not labels and _HEADER.fullmatch(" ".join(cells).lower())):
            continue
        if len(cells) != 2:
            if line.startswith("#"):
                continue
            raise UserError(
                f"{path}, line {number}: expected a term, a tab and a label: {line!r:.40}."
            )
        term, label = cells
        known, first = labels.setdefault(term, (label, number))
        if known != label:
            raise UserError(
                f"{path}, line {number}: {term!r} is {known} on line {first}. Keep one."
            )
    if not labels:
        raise UserError(f"{path} has no terms. Write a term, a tab and a label on each line.")
    return [{"pattern": term, "label": label} for term, (label, _) in labels.items()]


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.rsplit(maxsplit=1)
    try:
        cells = next(csv.reader([line], delimiter=delimiter, strict=True), [])
    except csv.Error:  # a quote that belongs to the term
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells if cell.strip()]
