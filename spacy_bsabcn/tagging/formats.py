"""The output formats of `bsabcn tag`. Each writes a record at a time, so that a job can resume."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any
from zlib import crc32

from rich.console import Console
from rich.text import Text as Styled

from ..corpus import writers
from ..corpus.texts import Text
from ..corpus.writers import Entity, json_line
from ..errors import UserError
from ..text.unicode import showable, storable

_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "label-studio",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
    ".spacy": "docbin",
}
_PAGE = """<!DOCTYPE html>
<html lang="zh"><head><meta charset="utf-8"><title>Entities</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>body{font-family:sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}
h2{font-size:.8rem;font-weight:400;color:#666;margin:1.5rem 0 0}.entities{white-space:pre-wrap}
</style></head><body>
"""
_MARK = (
    '<mark style="background:{bg};padding:.3em .4em;margin:0 .15em;border-radius:.3em">{text}'
    '<span style="font-size:.7em;font-weight:700;margin-left:.4em">{label}</span></mark>'
)
_PAGE_COLOURS = ("#7aecec", "#ffd699", "#c9b8ff", "#bfeeb7", "#ffc2d1", "#e4e7d2", "#b3d7ff")
_TERMINAL_COLOURS = ("cyan", "yellow", "magenta", "green", "red", "white", "blue")


@dataclass
class Format:
    """`state` is all that a format remembers between records, and is saved with a job."""

    state: dict[str, Any]

    def opening(self) -> str:
        return ""

    def record(self, item: Text, entities: list[Entity]) -> str:
        return json_line(writers.as_json_lines(item, entities))

    def closing(self) -> str:
        return ""

    def finish(self, written: Path) -> Path:
        """The finished file."""
        return written


class Doccano(Format):
    def record(self, item: Text, entities: list[Entity]) -> str:
        return json_line(writers.as_doccano(item, entities))


class LabelStudio(Format):
    def opening(self) -> str:
        return "[\n"

    def record(self, item: Text, entities: list[Entity]) -> str:
        comma, self.state["comma"] = self.state.get("comma", ""), ","
        return comma + json_line(writers.as_label_studio(item, entities))

    def closing(self) -> str:
        return "]\n"


class Csv(Format):
    """An entity a row. The first record's other fields become further columns."""

    def opening(self) -> str:
        return "\ufeff"  # or Excel reads it as GBK

    def record(self, item: Text, entities: list[Entity]) -> str:
        fields = {name: value for name, value in item.fields.items() if name != item.text_key}
        header = self._header(list(fields))
        own = [fields.pop(name, None) for name in self.state["columns"]]
        rows = [
            [item.file, item.line, *(entity[key] for key in _ENTITY_KEYS), *own]
            + [fields or None] * bool(own or fields)
            for entity in entities
        ]
        return header + writers.csv_rows(rows)

    def closing(self) -> str:
        return self._header([])

    def _header(self, columns: list[str]) -> str:
        if "columns" in self.state:
            return ""
        self.state["columns"] = columns
        ours = (*writers.CSV_COLUMNS, "other_fields")
        theirs = [writers.free_name(name, ours) for name in columns]
        return writers.csv_rows([[*writers.CSV_COLUMNS, *theirs, *ours[-1:] * bool(columns)]])


_ENTITY_KEYS = ("start", "end", "label", "text", "confidence")


class Html(Format):
    def opening(self) -> str:
        return _PAGE

    def record(self, item: Text, entities: list[Entity]) -> str:
        from spacy.displacy import EntityRenderer

        # displaCy escapes the text, but not the labels.
        spans = [{**entity, "label": escape(entity["label"])} for entity in entities]
        colours = {span["label"]: _pick(_PAGE_COLOURS, span["label"]) for span in spans}
        renderer = EntityRenderer({"colors": colours, "template": _MARK})
        markup = renderer.render_ents(item.text, spans, None)
        return storable(f"<h2>{escape(item.file)}, line {item.line}</h2>{markup}\n")

    def closing(self) -> str:
        return "</body></html>\n"


class Docs(Format):
    """A DocBin can only be written whole, so it is made from JSON Lines at the end."""

    def finish(self, written: Path) -> Path:
        from spacy.tokens import DocBin

        finished = written.with_suffix(".spacy")
        DocBin(["ENT_IOB", "ENT_TYPE"], store_user_data=True, docs=_docs(written)).to_disk(finished)
        return finished


class Terminal(Format):
    def record(self, item: Text, entities: list[Entity]) -> str:
        from rich.table import Table

        text, table, at = Styled(), Table(box=None, show_header=False), 0
        for entity in entities:
            colour = _pick(_TERMINAL_COLOURS, entity["label"])
            text.append(showable(item.text[at : entity["start"]]))
            text.append(showable(entity["text"]), f"bold underline {colour}")
            at, confidence = entity["end"], entity["confidence"]
            table.add_row(
                Styled(showable(" ".join(entity["text"].split()))),
                Styled(showable(entity["label"]), colour),
                f"{entity['start']}-{at}",
                "" if confidence is None else f"{confidence:.2f}",
            )
        text.append(showable(item.text[at:]).rstrip())
        console = Console(highlight=False)
        with console.capture() as shown:
            console.print(Styled(showable(f"{item.file}, line {item.line}"), "dim"))
            console.print(text, soft_wrap=True)
            console.print(*[table] * bool(entities), "")
        return shown.get()


FORMATS: dict[str, Callable[[dict[str, Any]], Format]] = {
    "jsonl": Format,
    "csv": Csv,
    "html": Html,
    "doccano": Doccano,
    "label-studio": LabelStudio,
    "docbin": Docs,
    "text": Terminal,
}


def choose_format(name: str | None, output: Path | None, is_terminal: bool) -> str:
    if name:
        name = name.lower().replace("_", "-").replace("labelstudio", "label-studio")
    elif output:
        name = _SUFFIXES.get(output.suffix.lower())
    else:
        name = "text" if is_terminal else "jsonl"
    if name not in FORMATS:
        raise UserError(f"Give --format as one of: {', '.join(FORMATS)}.")
    if name == "docbin" and not output:
        raise UserError("A DocBin is a binary file. Name it with --output.")
    return name


def _pick(colours: tuple[str, ...], label: str) -> str:
    known = {"ORG": 0, "LOC": 1, "PER": 2}
    return colours[known.get(label, crc32(storable(label).encode()) % len(colours))]


def _docs(json_lines: Path) -> Iterator[Any]:
    from spacy.vocab import Vocab

    from ..corpus.docbin import to_doc
    from ..corpus.records import Mention, Record
    from ..pipeline.confidence import set_confidence

    vocab = Vocab()
    with json_lines.open("rb") as lines:
        for fields in map(json.loads, lines):
            entities = fields.pop("ents")
            spans = [
                Mention(entity["start"], entity["end"], entity["label"]) for entity in entities
            ]
            doc = to_doc(Record(storable(fields.pop("text")), spans, spans), vocab)
            for span, entity in zip(doc.ents, entities, strict=True):
                set_confidence(span, entity["confidence"])
            doc.user_data["source"] = json_line(fields).rstrip()
            yield doc
