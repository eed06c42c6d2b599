"""What annotation tools save as JSON: doccano, Label Studio, Prodigy, CLUENER, CMeEE and others."""

from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from .json_values import json_values
from .offsets import Claim, Draft
from .records import Notes, Record
from .tagged import Token, record_from_tags

# doccano keeps fields that it does not know. This one lists the spans that we wrote.
WRITTEN_SPANS = "codepoint_spans"

_TEXT_KEYS = ("text", "content", "sentence", "data")
_SPAN_KEYS = ("ents", "spans", "entities", "label", "labels", "annotations")
_TOKEN_KEYS = ("tokens", "words", "chars", *_TEXT_KEYS)
_TAG_KEYS = ("ner_tags", "tags", "ner", "labels", "label")
# A field of one of these names would be taken for labels.
RESERVED_KEYS = (*_SPAN_KEYS, *_TAG_KEYS, "answer", "annotation_id", "data", WRITTEN_SPANS)
_UNLABELLED = "unlabelled, skipped or rejected texts left out"


class _MalformedError(Exception):
    pass


def read_json_records(content: str, file: str, notes: Notes) -> Iterator[Draft | Record]:
    for line, value in _latest_of_each_task(list(json_values(content, file)), notes):
        place = f"{file}, line {line}"
        try:
            read = _read_record(value, file, line, notes)
        except _MalformedError as error:
            raise UserError(f"{place}: {error}. docs/data.md lists the formats.") from None
        if read is None:
            notes.add(_UNLABELLED, place)
        else:
            yield read


def _latest_of_each_task(values: list[tuple[int, Any]], notes: Notes) -> list[tuple[int, Any]]:
    """Label Studio's JSON-MIN repeats a task for each of its annotations."""
    tasks: dict[object, tuple[int, Any]] = {}
    for number, (line, value) in enumerate(values):
        repeats = isinstance(value, dict) and "annotation_id" in value and "id" in value
        key = str(value["id"]) if repeats else number
        if key in tasks:
            notes.add("earlier annotations of a task left out")
        if key not in tasks or _recency(value) >= _recency(tasks[key][1]):
            tasks[key] = line, value
    return list(tasks.values())


def _recency(annotation: dict[str, Any]) -> str:
    return str(annotation.get("updated_at") or annotation.get("created_at") or "")


def _read_record(value: Any, file: str, line: int, notes: Notes) -> Draft | Record | None:
    place = f"{file}, line {line}"
    if isinstance(value, list) and len(value) == 2:  # spaCy's (text, {"entities": ...})
        value = {**_fields(value[1]), "text": value[0]}
    fields = _fields(value)
    if "ents" in fields:  # `bsabcn tag` carries along other fields, of any name
        fields = {"text": _first(fields, _TEXT_KEYS), "ents": fields["ents"]}
    if isinstance(fields.get("data"), dict):
        return _read_label_studio(fields, place, notes)
    if fields.get("answer", "accept") != "accept":
        return None
    if "annotation_id" in fields:
        return _read_label_studio_min(fields, place)
    tags = _first(fields, _TAG_KEYS)
    if isinstance(tags, list) and tags and all(isinstance(tag, str | int) for tag in tags):
        return _read_tags(fields, tags, file, line, notes)
    if fields.get("tokens") == tags == []:
        return None
    text = _typed(_first(fields, _TEXT_KEYS), str, 'a "text"')
    # doccano's relation projects save an empty "label" beside "entities".
    present = [key for key in _SPAN_KEYS if fields.get(key) is not None]
    key = next((key for key in present if fields[key]), None)
    if key is None:
        return Draft(text, place) if present or "answer" in fields else None
    if fields.get("relations"):
        notes.add("texts whose relations are left out")
    if isinstance(fields[key], dict):
        return Draft(text, place, list(_cluener_claims(fields[key], place)))
    written = _typed(fields.get(WRITTEN_SPANS, []), list, "a list of spans")
    claims = [
        _claim(span, place, key in ("label", "labels"))._replace(settled=span in written)
        for span in _typed(fields[key], list, f'a list of spans in "{key}"')
    ]
    return Draft(text, place, claims)


def _read_tags(fields: dict[str, Any], tags: list, file: str, line: int, notes: Notes) -> Record:
    if any(isinstance(tag, int) for tag in tags):
        raise _MalformedError("the tags are numbers. Save them as names, such as B-PER")
    words = _typed(_first(fields, _TOKEN_KEYS), list | str, '"tokens"')
    if len(words) != len(tags):
        raise _MalformedError(f"there are {len(words)} tokens and {len(tags)} tags")
    tokens = [
        Token(_typed(word, str, "a token"), tag.strip(), line)
        for word, tag in zip(words, tags, strict=True)
    ]
    text = fields.get("text")
    return record_from_tags(tokens, file, notes, text if isinstance(text, str) else "")


def _read_label_studio(task: dict[str, Any], place: str, notes: Notes) -> Draft | None:
    # An export has annotations. A file made for import has only a model's predictions.
    versions = _first(task, ("annotations", "completions", "predictions")) or []
    done = [_fields(one) for one in _typed(versions, list, "a list of annotations")]
    done = [one for one in done if not (one.get("was_cancelled") or one.get("skipped"))]
    if not done:
        return None
    for _ in done[1:]:
        notes.add("earlier annotations of a task left out")
    claims = []
    for result in _typed(max(done[::-1], key=_recency).get("result"), list, 'a "result"'):
        value = _fields(_fields(result).get("value", {}))
        if "labels" in value:
            claims += _label_studio_claims(value, place)
        else:
            notes.add("relations, attributes and notes left out", place)
    return Draft(_task_text(_fields(task["data"])), place, claims)


def _read_label_studio_min(task: dict[str, Any], place: str) -> Draft | None:
    if task["annotation_id"] in (None, "") or task.get("was_cancelled"):
        return None
    # The project's settings name the field that holds the spans.
    items = (item for value in task.values() if isinstance(value, list) for item in value)
    spans = (item for item in items if isinstance(item, dict) and "labels" in item)
    claims = [claim for span in spans for claim in _label_studio_claims(span, place)]
    return Draft(_task_text(task), place, claims)


def _task_text(data: dict[str, Any]) -> str:
    others = [
        value
        for key, value in data.items()
        if isinstance(value, str) and key not in ("annotator", "created_at", "updated_at")
    ]
    only = others[0] if len(others) == 1 else None
    return _typed(next((data[key] for key in _TEXT_KEYS if key in data), only), str, 'a "text"')


def _label_studio_claims(span: dict[str, Any], place: str) -> list[Claim]:
    labels = _typed(span["labels"], list, 'a list in "labels"')
    return [_claim({**span, "label": label}, place, from_browser=True) for label in labels]


def _cluener_claims(by_label: dict[str, Any], place: str) -> Iterator[Claim]:
    for label, by_text in by_label.items():
        for quoted, pairs in _typed(by_text, dict, "texts with their offsets").items():
            for pair in _typed(pairs, list, "a list of offsets"):
                yield _claim([*_typed(pair, list, "a start and an end"), label, quoted], place)


def _claim(span: Any, place: str, from_browser: bool = False) -> Claim:
    if isinstance(span, list) and len(span) in (3, 4):
        start, end, label, quoted = [*span, None][:4]
    else:
        fields = _fields(span, "a span")
        start, end = (
            _first(fields, (edge, f"{edge}_offset", f"{edge}_idx", f"{edge}_char"))
            for edge in ("start", "end")
        )
        label, quoted = _first(fields, ("label", "type")), _first(fields, ("text", "entity"))
        from_browser |= "start_offset" in fields
        if "end_idx" in fields and quoted is None:
            raise _MalformedError('without "entity", "end_idx" may be inclusive or exclusive')
    label = _typed(label, str, "a label's name").strip()
    if not label:
        raise _MalformedError("a span has an empty label")
    quoted = quoted if isinstance(quoted, str) else None
    return Claim(((_offset(start), _offset(end)),), label, place, quoted, from_browser)


def _offset(value: Any) -> int:
    digits = str(value).strip().removesuffix(".0")
    if not (digits.isdecimal() and len(digits) < 10):
        raise _MalformedError(f"expected an offset, not {value!r:.40}")
    return int(digits)


def _fields(value: Any, what: str = "a record") -> dict[str, Any]:
    return {key.strip().lower(): field for key, field in _typed(value, dict, what).items()}


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if key in fields), None)


def _typed(value: Any, kind: Any, what: str) -> Any:
    if not isinstance(value, kind):
        raise _MalformedError(f"expected {what}" + f", not {value!r:.40}" * (value is not None))
    return value
