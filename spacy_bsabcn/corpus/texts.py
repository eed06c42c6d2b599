"""Unlabelled texts, streamed from plain text, JSON Lines or CSV."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import UserError
from ..text.unicode import storable
from .decoding import codec, files_in, wrong_encoding
from .json_values import broken_json
from .records import LONGEST_TEXT

STANDARD_INPUT = Path("-")

_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": zstd.open,
}
_KINDS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv"}
_LONGEST_LINE = 16 * LONGEST_TEXT  # room for escapes and other fields
_TITLE_LINES = 20
_UNDECODED = re.compile("[\udc80-\udcff]")  # what surrogateescape makes of a wrong byte


class Text(NamedTuple):
    text: str
    file: str
    line: int
    fields: dict[str, Any]  # of its JSON record or CSV row, the text included
    text_key: str | None = None


class BadRecord(NamedTuple):
    file: str
    line: int
    error: str


@dataclass
class TextReader:
    lines: bool = False  # in plain text, a line is a text; otherwise a file is
    text_field: str | None = None
    encoding: str = "utf-8"
    _position: Callable[[], int] = field(default=int, repr=False, compare=False)

    @property
    def bytes_read(self) -> int:
        """Of the file that is being read."""
        return self._position()

    def read(self, path: Path) -> Iterator[Text | BadRecord]:
        file = str(path)
        with self._open(path) as stream:
            lines = _lines(stream, file)
            first = list(islice(lines, 1))
            kind = _kind(path) or self._kind_of_content("".join(first))
            read = {"jsonl": self._json_lines, "csv": self._csv_rows, "text": self._plain}[kind]
            for item in read(chain(first, lines), file):
                if isinstance(item, Text) and len(item.text) > LONGEST_TEXT:
                    error = (
                        f"a text has over {LONGEST_TEXT:,} characters. Split it, or try --lines."
                    )
                    item = BadRecord(file, item.line, f"{file}, line {item.line}: {error}")
                yield item

    @contextmanager
    def _open(self, path: Path) -> Iterator[IO[str]]:
        is_piped = path == STANDARD_INPUT
        with open(sys.stdin.fileno() if is_piped else path, "rb", closefd=not is_piped) as raw:
            self._position = int if not raw.seekable() else lambda: 0 if raw.closed else raw.tell()
            binary = _OPENERS.get(path.suffix.lower(), lambda raw: raw)(raw)
            try:
                yield io.TextIOWrapper(binary, codec(self.encoding), "surrogateescape", newline="")
            except UnicodeError:
                raise wrong_encoding(str(path), self.encoding) from None
            except (EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
                raise UserError(f"{path} is damaged ({error}). Copy it again.") from None

    def _kind_of_content(self, first_line: str) -> str:
        if self.text_field is None:
            return "text"
        return "jsonl" if first_line.lstrip().startswith("{") else "csv"

    def _undecoded(self, content: str, file: str, line: int) -> BadRecord | None:
        if wrong := _UNDECODED.search(content):
            line += content.count("\n", 0, wrong.start())
            return BadRecord(file, line, str(wrong_encoding(f"{file}, line {line}", self.encoding)))
        return None

    def _plain(self, lines: Iterable[str], file: str) -> Iterator[Text | BadRecord]:
        if self.lines:
            for number, line in enumerate(lines, start=1):
                if line.strip():
                    text = Text(line.rstrip("\r\n"), file, number, {})
                    yield self._undecoded(line, file, number) or text
        else:
            content = ""
            for line in lines:
                content += line
                if len(content) > LONGEST_TEXT:
                    break
            yield self._undecoded(content, file, 1) or Text(content, file, 1, {})

    def _json_lines(self, lines: Iterable[str], file: str) -> Iterator[Text | BadRecord]:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                yield self._undecoded(line, file, number) or self._json_record(line, file, number)

    def _json_record(self, line: str, file: str, number: int) -> Text | BadRecord:
        place = f"{file}, line {number}"
        if line.lstrip().startswith("["):
            return BadRecord(file, number, f"{place}: expected one JSON object on each line.")
        try:
            fields = json.loads(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            return BadRecord(file, number, str(broken_json(place, error)))
        key = self._text_key(fields) if isinstance(fields, dict) else None
        if key is None or not isinstance(fields[key], str):
            return BadRecord(file, number, self._no_text(place))
        return Text(fields[key], file, number, fields, key)

    def _csv_rows(self, lines: Iterator[str], file: str) -> Iterator[Text | BadRecord]:
        header, delimiter, skipped = self._csv_header(lines, file)
        key = self._text_key(header) or ""
        csv.field_size_limit(_LONGEST_LINE)
        spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
        rows = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=spaced)
        while True:
            number = skipped + rows.line_num + 1
            place = f"{file}, line {number}"
            try:
                cells = next(rows)
            except StopIteration:
                return
            except csv.Error as error:
                if rows.line_num + skipped > number:  # other rows went into the broken cell
                    raise UserError(f"{place}: a quoted cell is not closed. Mend it.") from None
                yield BadRecord(file, number, f"{place}: broken quotes in this row ({error}).")
                continue
            if not any(map(str.strip, cells)):
                continue
            fields = {name: cell for name, cell in zip(header, cells, strict=False) if name or cell}
            if any(map(str.strip, cells[len(header) :])) or key not in fields:
                counts = f"{len(cells)} cells, and the header has {len(header)}"
                yield BadRecord(file, number, f"{place}: this row has {counts}.")
            else:
                text = Text(fields[key], file, number, fields, key)
                yield self._undecoded("".join(cells), file, number) or text

    def _csv_header(self, lines: Iterator[str], file: str) -> tuple[list[str], str, int]:
        """The first line that names the text's column. Any above it are a title."""
        for number, line in enumerate(islice(lines, _TITLE_LINES), start=1):
            if bad := self._undecoded(line, file, number):
                raise UserError(bad.error)
            for delimiter in "\t,;|" if file.lower().endswith(".tsv") else ",\t;|":
                header = next(csv.reader([line[:100_000]], delimiter=delimiter), [])
                if self._text_key(header) is not None:
                    named = [name for name in header if name]
                    if len(set(named)) < len(named):
                        raise UserError(f"{file}, line {number}: two columns have the same name.")
                    return header, delimiter, number
        raise UserError(self._no_text(f"{file}, line 1"))

    def _text_key(self, keys: Iterable[str]) -> str | None:
        wanted = self.text_field or "text"
        alike = (key for key in keys if key.strip().casefold() == wanted.casefold())
        return wanted if wanted in keys else next(alike, None)

    def _no_text(self, place: str) -> str:
        wanted = self.text_field or "text"
        return f"{place}: there is no text in a field '{wanted}'. Name its field with --text-field."


def text_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The files to read, and those that a folder holds of other kinds."""
    if path == STANDARD_INPUT or (path.exists() and not path.is_dir()):
        return [path], []
    files = list(files_in(path))
    readable = {file: bool(_kind(file)) or _suffix(file) in (".txt", ".md", "") for file in files}
    if not any(readable.values()):
        raise UserError(f"{path} holds no .txt, .md, .jsonl or .csv file.")
    return [f for f in files if readable[f]], [f for f in files if not readable[f]]


def texts_by_file(path: Path, encoding: str = "utf-8") -> list[Iterable[str]]:
    """A text for each line or record."""

    def texts(file: Path) -> Iterator[str]:
        for item in TextReader(lines=True, encoding=encoding).read(file):
            if isinstance(item, BadRecord):
                raise UserError(item.error)
            yield storable(item.text)

    return [texts(file) for file in text_files(path)[0]]


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def _kind(path: Path) -> str | None:
    return _KINDS.get(_suffix(path))


def _lines(stream: IO[str], file: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), ""), start=1):
        if len(line) == _LONGEST_LINE:
            raise UserError(f"{file}, line {number}: over {_LONGEST_LINE:,} characters. Split it.")
        yield line.removeprefix("\ufeff") if number == 1 else line
