"""Streaming texts through a pipeline, in order and in flat memory."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import IO

from rich.console import Console
from rich.progress import Progress

from .. import __version__
from ..corpus.decoding import files_in
from ..corpus.texts import STANDARD_INPUT, BadRecord, Text, TextReader
from ..corpus.writers import json_line
from ..errors import UserError
from ..files import digest
from ..pipeline.loading import locate_pipeline
from ..text.batching import batch_by_size
from .formats import FORMATS, Format
from .output import Place, cannot_resume, open_output
from .tagger import BATCH_CHARACTERS, find_entities, load_tagger

Item = Text | BadRecord

_RECORD_COST = 16  # in characters, so that a batch of empty texts has an end
_TYPED = "--text"


@dataclass
class Job:
    files: list[Path]
    typed: list[str]
    reader: TextReader
    model: str
    threshold: float | None
    dictionary: Path | None
    format: str
    skip_bad: bool

    def to_stream(self, results: IO[bytes], bad: IO[bytes]) -> Place:
        place = Place({})
        for _ in self._write(place, results, bad, show_progress=not results.isatty()):
            results.flush()
            bad.flush()
        results.flush()
        return place

    def to_file(self, output: Path, *, resume: bool, overwrite: bool) -> Place:
        with open_output(output, self._identity(), resume=resume, overwrite=overwrite) as file:
            for _ in self._write(file.place, file.results, file.bad, show_progress=True):
                file.save()
            file.publish(FORMATS[self.format]({}).finish(file.close()))
        return file.place

    def _write(
        self, place: Place, results: IO[bytes], bad: IO[bytes], show_progress: bool
    ) -> Iterator[None]:
        """Yield after each batch, when `place` describes all that was written."""
        nlp = load_tagger(self.model, self.threshold, self.dictionary, self.reader.encoding)
        form: Format = FORMATS[self.format](place.format_state)
        console = Console(stderr=True)
        shown = show_progress and console.is_terminal
        with Progress(
            console=console, transient=True, disable=not shown, redirect_stdout=False
        ) as progress:
            items = self._items(progress)
            _skip_done(items, place)
            if not place.result_bytes:
                results.write(form.opening().encode())
            for batch in self._batches(items):
                texts = [item for item in batch if isinstance(item, Text)]
                found = iter(find_entities(nlp, [item.text for item in texts]))
                for item in batch:
                    if isinstance(item, Text):
                        results.write(form.record(item, next(found)).encode())
                    elif self.skip_bad:
                        bad.write(json_line(item._asdict()).encode())
                        place.bad_records += 1
                    else:
                        raise UserError(f"{item.error}\nTo list such records and go on: --skip-bad")
                    _count(item, place)
                yield
        results.write(form.closing().encode())

    def _batches(self, items: Iterator[Item]) -> Iterable[list[Item]]:
        if STANDARD_INPUT in self.files and sys.stdin.isatty():  # answer each line as it is typed
            return ([item] for item in items)
        return batch_by_size(items, BATCH_CHARACTERS, _size)

    def _items(self, progress: Progress) -> Iterator[Item]:
        yield from (Text(text, _TYPED, number, {}) for number, text in enumerate(self.typed, 1))
        sizes = [file.stat().st_size if file.is_file() else 0 for file in self.files]
        task, done = progress.add_task("Tagging", total=sum(sizes) or None), 0
        for file, size in zip(self.files, sizes, strict=True):
            for item in self.reader.read(file):
                if not progress.disable:
                    progress.update(task, completed=done + self.reader.bytes_read)
                yield item
            done += size

    def _identity(self) -> dict[str, str]:
        stored = [file for file in self.files if file != STANDARD_INPUT and file.is_file()]
        settings = (self.reader, self.threshold, self.format)
        return {
            "input": _short_digest([digest(stored), list(map(str, self.files)), self.typed]),
            "model": digest(files_in(locate_pipeline(self.model))) + __version__,
            "dictionary": digest([self.dictionary] if self.dictionary else []),
            "options": repr(settings),
        }


def _skip_done(items: Iterator[Item], place: Place) -> None:
    again = Place({})
    for item in islice(items, place.records):
        _count(item, again)
    if (again.records, again.read_digest) != (place.records, place.read_digest):
        raise cannot_resume("input")


def _count(item: Item, place: Place) -> None:
    place.records += 1
    place.read_digest = _short_digest([place.read_digest, item])


def _short_digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:16]


def _size(item: Item) -> int:
    return _RECORD_COST + (len(item.text) if isinstance(item, Text) else 0)
