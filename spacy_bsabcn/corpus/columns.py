"""A character or a word and its tag on each line, parted by blanks or saved from a spreadsheet."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise, zip_longest

from ..errors import UserError
from .records import Notes, Record
from .tagged import Token, parse_tag, record_from_tags

Split = Callable[[str], list[str]]

_SAMPLE_LINES = 5000
_BLANKS = re.compile(r"[ \t]+")
_COMMENT = re.compile(r"# ?(\w[\w .]*?) = ?(.*)|-DOCSTART-.*")
_TOKEN_NAME = re.compile(r"(char(acter)?|token|word|form|text)s?|字符?|词语?|文本", re.IGNORECASE)
_TAG_NAME = re.compile(r"((ner|bio)[ _]?)?(tag|label)s?|ner|bio|标签|标注", re.IGNORECASE)
_SENTENCE_NAME = re.compile(r"sent|doc|句", re.IGNORECASE)


@dataclass
class _Layout:
    split: Split
    first_line: int  # of the rows, counted from 0
    token: int
    tag: int
    sentence: int | None
    width: int
    has_words: bool


def read_columns(content: str, file: str, notes: Notes) -> list[Record] | None:
    """None if no line has a tag."""
    lines = re.split(r"\r*\n|\r", content)
    layout = _find_layout(lines, file, notes)
    if layout is None:
        return None
    texts = _group_rows(lines, layout, file, notes)
    return [record_from_tags(tokens, file, notes, text) for tokens, text in texts if tokens]


def _group_rows(
    lines: list[str], layout: _Layout, file: str, notes: Notes
) -> Iterator[tuple[list[Token], str]]:
    tokens: list[Token] = []
    text = sentence = ""
    for number, line in enumerate(lines[layout.first_line :], layout.first_line + 1):
        if line[:1] in "#-" and (comment := _COMMENT.fullmatch(line)):
            if comment[1] == "text":
                yield tokens, text
                tokens, text = [], comment[2].rstrip(" \t")
            continue
        cells = layout.split(line)
        if not "".join(cells).strip():
            if layout.sentence is None and tokens:
                yield tokens, text
                tokens, text = [], ""
            continue
        if layout.split is _split_blanks and line[0] in " \t" and len(cells) == layout.tag:
            cells.insert(layout.token, " ")
        cells += [""] * (layout.width - len(cells))
        word, tag = cells[layout.token], cells[layout.tag].strip()
        if line[0] == "#" and len(word) > 1 and not parse_tag(tag):
            continue
        if layout.sentence is not None and cells[layout.sentence] not in ("", sentence):
            yield tokens, text
            tokens, text, sentence = [], "", cells[layout.sentence]
        word = word.strip(" ") or " "
        if not tag:
            if len(word) > 1 and (" " in word or not layout.has_words):
                raise UserError(f"{file}, line {number}: expected a token and a tag: {line!r:.40}.")
            notes.add("rows without a tag, read as O", f"{file}, line {number}")
        tokens.append(Token(word, tag or "O", number))
    yield tokens, text


def _split_blanks(line: str) -> list[str]:
    return _BLANKS.split(line.strip(" \t"))


def _split_tabs(line: str) -> list[str]:
    cells = line.split("\t")
    if '"' in line:  # a spreadsheet quotes some cells, but a lone quote is a token
        return [
            c[1:-1].replace('""', '"') if c[1:-1] and c[0] == c[-1] == '"' else c for c in cells
        ]
    return cells


def _split_csv(line: str, delimiter: str) -> list[str]:
    try:
        return next(
            csv.reader([line.rstrip(" \t")], delimiter=delimiter, skipinitialspace=True), []
        )
    except csv.Error:
        return [line]


_SPLITS: list[Split] = [
    _split_tabs,
    *(partial(_split_csv, delimiter=delimiter) for delimiter in ",;|"),
    _split_blanks,  # last, since it also finds the tags in "林, B-PER"
]


def _has_tag(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(_is_tag, cells))


def _is_tag(cell: str) -> bool:
    return cell.strip() != "-" and parse_tag(cell.strip()) is not None


def _find_layout(lines: list[str], file: str, notes: Notes) -> _Layout | None:
    sample = [line for line in islice(lines, _SAMPLE_LINES) if not _COMMENT.fullmatch(line)]
    tagged = {
        split: [cells for cells in map(split, sample) if _has_tag(cells)] for split in _SPLITS
    }
    split = max(tagged, key=lambda split: len(tagged[split]))
    if not (rows := tagged[split]):
        return None
    first_line, header = _skip_headings(lines, split, file, notes)
    tag = _tag_column(rows, header, file)
    columns = list(zip_longest(*rows, fillvalue=""))
    token = _named(header[: len(columns)], _TOKEN_NAME.fullmatch)
    if token is None:  # the first that is not a number or a sentence's name
        token = next((n for n in range(tag) if not _is_counter(columns[n])), abs(tag - 1))
    sentence = _named(header, _SENTENCE_NAME.search)
    if sentence is None:
        sentence = next((n for n in range(min(token, tag)) if _is_steady(columns[n])), None)
    has_words = any(len(cell.strip()) > 1 for cell in columns[token])
    width = max(token, tag, sentence or 0) + 1
    return _Layout(split, first_line, token, tag, sentence, width, has_words)


def _skip_headings(
    lines: list[str], split: Split, file: str, notes: Notes
) -> tuple[int, list[str]]:
    """Where the rows start, and the names of the columns if a header gives them."""
    header: list[str] = []
    for number, line in enumerate(lines):
        cells = [cell.strip() for cell in split(line)]
        if any(map(_TAG_NAME.fullmatch, cells)) and not _has_tag(cells):
            header = cells
        elif any(cells):
            is_title = len(cells[0]) > 1 and not _has_tag(cells)
            if header or not is_title or _COMMENT.fullmatch(line):
                return number, header
            notes.add("lines above the rows left out", f"{file}, line {number + 1}")
    return len(lines), header


def _tag_column(rows: list[list[str]], header: list[str], file: str) -> int:
    first = 0 if header and _TAG_NAME.fullmatch(header[0]) else 1  # or else O is a token there
    counts = Counter(
        n for cells in rows for n, cell in enumerate(cells) if n >= first and _is_tag(cell)
    )
    if not counts:
        raise UserError(f"{file}, line 1: the tags come first. Add a header, such as tag,token.")
    likely = [n for n, count in counts.items() if 2 * count > max(counts.values())]
    named = [n for n in likely if n < len(header) and _TAG_NAME.fullmatch(header[n])]
    likely = named or likely
    # A column of nothing but O says nothing.
    telling = [
        n for n in likely if any(len("".join(cells[n : n + 1]).strip()) > 1 for cells in rows)
    ]
    if len(telling) > 1:
        raise UserError(
            f"{file}: columns {telling[0] + 1} and {telling[1] + 1} both hold tags. Remove one, or "
            "add a header that calls the right one 'tag'."
        )
    return (telling or likely)[-1]


def _named(header: list[str], matches: Callable[[str], object]) -> int | None:
    return next((number for number, name in enumerate(header) if matches(name)), None)


def _is_counter(cells: Sequence[str]) -> bool:
    return all(re.search(r"\d|^$", cell) for cell in cells)


def _is_steady(cells: Sequence[str]) -> bool:
    """As a sentence's number is. A token's number changes on every row."""
    return any(cell in ("", before) for before, cell in pairwise(cells)) and not any(
        (before, cell, after) == ("1", "2", "3")
        for before, cell, after in zip(cells, cells[1:], cells[2:], strict=False)
    )
