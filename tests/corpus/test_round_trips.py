"""Random records, written in each format and read back; and damaged files."""

import csv
import io
import json
from contextlib import suppress
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CASES

from spacy_bsabcn.corpus import writers
from spacy_bsabcn.corpus.reading import read_corpus
from spacy_bsabcn.corpus.texts import Text
from spacy_bsabcn.errors import UserError

WORDS = st.text("甲乙丙Oa1#,;\"'-[]{}|\\😀", min_size=1, max_size=4)
PARTS = st.lists(st.tuples(WORDS, st.sampled_from([None, "PER", "地点"])), min_size=1, max_size=5)


def build(parts):
    ends = accumulate(len(word) for word, _ in parts)
    spans = [(end - len(w), end, x) for (w, x), end in zip(parts, ends, strict=True) if x]
    return "".join(word for word, _ in parts), spans


def tags(text, spans, roles):
    begin, inside, end, single = roles
    result = ["O"] * len(text)
    for first, after, label in spans:
        run = [begin, *inside * (after - first - 2), end] if after - first > 1 else [single]
        result[first:after] = [f"{role}-{label}" for role in run]
    return result


def columns(roles, gap):
    return lambda records: "\n\n".join(
        "\n".join(map(gap.join, zip(text, tags(text, spans, roles), strict=True)))
        for text, spans in records
    )


def spreadsheet(records):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [("sentence_id", "char", "tag")]
        + [
            (number, *row)
            for number, (text, spans) in enumerate(records)
            for row in zip(text, tags(text, spans, "BIIB"), strict=True)
        ]
    )
    return buffer.getvalue()


def lines(form):
    return lambda records: "".join(writers.json_line(form(*record)) for record in records)


def array(form):
    return lambda records: json.dumps([form(*record) for record in records], indent=1)


def ours(writer):
    keys = ("start", "end", "label", "text", "confidence")
    return lambda text, spans: writer(
        Text(text, "f", 1, {"label": "sport", "tags": ["a"], "data": {}}),
        [dict(zip(keys, (s, e, x, text[s:e], 0.5), strict=True)) for s, e, x in spans],
    )


def cluener(text, spans):
    labels = {}
    for start, end, label in spans:
        labels.setdefault(label, {}).setdefault(text[start:end], []).append([start, end - 1])
    return {"text": text, "label": labels}


def cmeee(text, spans):
    entities = [
        {"start_idx": s, "end_idx": e - 1, "type": x, "entity": text[s:e]} for s, e, x in spans
    ]
    return {"text": text, "entities": entities}


def prodigy(text, spans):
    return {"text": text, "spans": [{"start": s, "end": e, "label": x} for s, e, x in spans]}


FORMATS = {
    "bio": columns("BIIB", "\t"),
    "bioes": columns("BIES", " "),
    "bmes": columns("BMES", " "),
    "bilou": columns("BILU", "\t"),
    "csv": spreadsheet,
    "ours": lines(ours(writers.as_json_lines)),
    "doccano": lines(ours(writers.as_doccano)),
    "label studio": array(ours(writers.as_label_studio)),
    "cluener": lines(cluener),
    "cmeee": array(cmeee),
    "prodigy": lines(prodigy),
    "pairs": array(lambda text, spans: [text, {"entities": spans}]),
    "tokens": lines(lambda text, spans: {"tokens": list(text), "tags": tags(text, spans, "BIIB")}),
    "brat": lambda records: "".join(
        f"T1\t{x} {s} {e}\t{records[0][0][s:e]}\n" for s, e, x in records[0][1]
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=60)
@given(records=st.lists(PARTS.map(build), min_size=1, max_size=4))
def test_what_is_written_is_read_back(name, records, folder):
    path = folder / ("b.ann" if name == "brat" else "data")
    if name == "brat":
        records = records[:1]
        (folder / "b.txt").write_bytes(records[0][0].encode())
    path.write_bytes(FORMATS[name](records).encode())
    assert [(record.text, record.entities) for record in read_corpus(path).records] == records


FILES = sorted(path for path in (CASES / "formats").iterdir() if path.is_file())
DAMAGE = st.sampled_from(
    [b"", b"\n", b"null", b"[]", b"{}", b'"', b"-1", b"\t", b",", b"\xff", b"1e9"]
)


@settings(max_examples=600)
@given(st.sampled_from(FILES), st.floats(0, 1), st.sampled_from([0, 1, 3, 9, 9999]), DAMAGE)
def test_a_damaged_file_is_read_or_gives_our_own_error(folder, path, where, length, damage):
    content = path.read_bytes()
    at = int(where * len(content))
    (folder / path.name).write_bytes(content[:at] + damage + content[at + length :])
    with suppress(UserError):
        for record in read_corpus(folder / path.name).records:
            assert all(0 <= start < end <= len(record.text) for start, end, _ in record.entities)
