"""A user's list of terms, as patterns for spaCy's `entity_ruler`."""

import csv
import re
from pathlib import Path

from ..corpus.decoding import read_text
from ..errors import UserError

_COLUMN_NAMES = (
    ("term", "word", "text", "name", "pattern", "词", "词语", "术语", "名称"),
    ("label", "tag", "type", "标签", "类别", "类型"),
)
_TITLE_LINES = 20


def read_dictionary(path: Path, encoding: str) -> list[dict[str, str]]:
    """A term and its label on each line, parted by a tab, or as a spreadsheet saves them."""
    lines = re.split(r"\r*\n|\r", read_text(path, encoding))
    lines = ["" if line.startswith("# ") else line for line in lines]
    delimiter = max("\t,; ", key=lambda mark: sum(mark in line.strip() for line in lines))
    rows = [_cells(line, delimiter) for line in lines]
    header_line, columns = _find_header(rows)
    labels: dict[str, tuple[str, int]] = {}
    for number, cells in enumerate(rows[header_line:], start=header_line + 1):
        line = lines[number - 1]
        if not any(cells):
            continue
        if columns:
            cells = [cell for column in columns for cell in cells[column : column + 1]]
        if len(cells := list(filter(None, cells))) != 2:
            if line.startswith("#"):
                continue
            raise UserError(
                f"{path}, line {number}: expected a term, a tab and a label: {line!r:.40}. "
                "A file with other columns or a title needs a header with `term` and `label`."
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


def _find_header(rows: list[list[str]]) -> tuple[int, list[int]]:
    """Its line, and the columns of term and label. Any lines above it are a title."""
    for number, cells in enumerate(rows[:_TITLE_LINES], start=1):
        found = [[n for n, x in enumerate(cells) if x.lower() in names] for names in _COLUMN_NAMES]
        if all(found):
            return number, [columns[0] for columns in found]
        if len(list(filter(None, cells))) > 1:
            break
    return 0, []


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.strip().rsplit(maxsplit=1)
    try:
        cells = next(csv.reader([line], delimiter=delimiter, strict=True), [])
    except csv.Error:  # a quote that belongs to the term
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]
