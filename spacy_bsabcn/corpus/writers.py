"""Tagged texts in the formats that other programs read."""

import csv
import io
import json
import re
from collections.abc import Container
from typing import Any

from ..text.unicode import storable
from .json_formats import RESERVED_KEYS, WRITTEN_SPANS
from .texts import Text

Entity = dict[str, Any]  # start, end, label, text and confidence

CSV_COLUMNS = ("file", "line", "start", "end", "label", "entity", "confidence")

_FORMULA = re.compile(r"[\s\x00]*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# JSON may hold these as they are, but terminals obey some, and some programs end a line at others.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def json_line(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def as_json_lines(item: Text, entities: list[Entity]) -> dict[str, Any]:
    return _beside_fields(item, text=item.text, ents=entities, file=item.file, line=item.line)


def as_doccano(item: Text, entities: list[Entity]) -> dict[str, Any]:
    spans = [[entity["start"], entity["end"], entity["label"]] for entity in entities]
    ours = {"text": item.text, "label": spans, "file": item.file, "line": item.line}
    if max(item.text, default="") > "\uffff":
        ours[WRITTEN_SPANS] = spans
    return _beside_fields(item, reserved=RESERVED_KEYS, **ours)


def as_label_studio(item: Text, entities: list[Entity]) -> dict[str, Any]:
    results = [
        {
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {
                **{key: one[key] for key in ("start", "end", "text")},
                "labels": [one["label"]],
            },
            **({} if one["confidence"] is None else {"score": one["confidence"]}),
        }
        for one in entities
    ]
    return {
        "data": _beside_fields(item, text=item.text, file=item.file, line=item.line),
        "predictions": [{"model_version": "spacy-bsabcn", "result": results}],
    }


def csv_rows(rows: list[list[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([list(map(_cell, row)) for row in rows])
    return buffer.getvalue()


def _cell(value: Any) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    is_formula = _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return storable("'" + value if is_formula else value)


def free_name(name: str, taken: Container[str]) -> str:
    while name.strip().lower() in taken:
        name = f"input_{name}"
    return name


def _beside_fields(item: Text, reserved: tuple[str, ...] = (), **ours: Any) -> dict[str, Any]:
    """The input's fields, then ours. One of theirs with a name of ours gets a prefix."""
    fields: dict[str, Any] = {}
    for name, value in item.fields.items():
        if name.strip().lower() in (*ours, *reserved) and not name == item.text_key == "text":
            name = free_name(f"input_{name}", item.fields)
        fields[name] = value
    return fields | ours
