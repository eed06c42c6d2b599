"""Reading labelled text from a file or a folder, in whichever format it is."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from .brat import read_brat
from .columns import read_columns
from .decoding import files_in, read_text, sibling
from .docbin import read_docbin
from .inline import ENTITY, read_inline
from .json_formats import read_json_records
from .offsets import MISQUOTED, Draft, settle
from .records import Corpus, Notes, Record

# In a folder, files with other suffixes are left out.
_SUFFIXES = re.compile(r"\.(spacy|ann|jsonl?|ndjson|[ct]sv|txt|conll\w*|bio\w*|iob\w*|bmes|bilou)")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{]|\[\s*"[^\t])')
_MOST_MISQUOTED = 0.01


class NotLabelledError(UserError):
    """The file can be read, but it holds no labels."""


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    offsets: str | None = None  # "utf16" or "codepoints"; by default the file settles it


def read_corpus(path: Path, options: ReadOptions = ReadOptions()) -> Corpus:
    files, notes = list(files_in(path)), Notes()
    if path.is_dir():
        files = _labelled_files(files, notes)
    corpus = read_files(files, options, notes)
    if not corpus.records:
        raise NotLabelledError(f"{path} holds no labelled text. docs/data.md lists the formats.")
    return corpus


def read_files(
    files: list[Path],
    options: ReadOptions = ReadOptions(),
    notes: Notes | None = None,
) -> Corpus:
    corpus = Corpus(notes=Notes() if notes is None else notes)
    for file in files:
        for record in _read_file(file, options, corpus.notes):
            if record.text.strip():
                corpus.records.append(record)
            else:
                corpus.notes.add("blank texts left out")
    wrong, spans = corpus.notes[MISQUOTED], sum(len(record.spans) for record in corpus.records)
    if wrong > _MOST_MISQUOTED * spans:
        places = "\n  ".join(corpus.notes.places[MISQUOTED])
        raise UserError(
            f"{wrong:,} of {spans:,} spans differ from their quoted text, and no one cause "
            f"explains them. Was the text changed after it was labelled?\n  {places}"
        )
    return corpus


def _labelled_files(files: list[Path], notes: Notes) -> list[Path]:
    brat_folders = {file.parent for file in files if file.suffix.lower() == ".ann"}
    labelled = []
    for file in files:
        if file.suffix.lower() == ".txt" and file.parent in brat_folders:
            if not sibling(file, ".ann"):
                notes.add("texts with no .ann file left out", str(file))
        elif _SUFFIXES.fullmatch(file.suffix.lower()):
            labelled.append(file)
        else:
            notes.add("files of other kinds left out", str(file))
    return labelled


def _read_file(file: Path, options: ReadOptions, notes: Notes) -> list[Record]:
    suffix = file.suffix.lower()
    if suffix == ".spacy":
        return read_docbin(file)
    if suffix in (".xlsx", ".xls"):
        raise UserError(f"{file} is a workbook. Save it as CSV UTF-8.")
    if suffix in (".ann", ".txt") and (annotations := sibling(file, ".ann")):
        return settle([read_brat(annotations, options.encoding, notes)], options.offsets, notes)
    content = read_text(file, options.encoding)
    if _JSON.match(content) or suffix in (".json", ".jsonl"):
        read = list(read_json_records(content, str(file), notes))
        settled = iter(settle([x for x in read if isinstance(x, Draft)], options.offsets, notes))
        return [next(settled) if isinstance(one, Draft) else one for one in read]
    if ENTITY.search(content):
        return read_inline(content, notes)
    records = read_columns(content, str(file), notes)
    if records is None and content.strip():
        raise NotLabelledError(
            f"{file}, line 1: this is not labelled text in a known format. Expected JSON, or a "
            "token and a tag such as B-PER on each line. docs/data.md lists the formats."
        )
    return records or []
