from collections import Counter

import pytest
from spacy.vocab import Vocab
from support import SAMPLE

from spacy_bsabcn.corpus.brat import read_brat
from spacy_bsabcn.corpus.columns import read_columns
from spacy_bsabcn.corpus.docbin import from_doc, read_docs, write_docbin
from spacy_bsabcn.corpus.records import UNKNOWN, Mention, Record, make_record
from spacy_bsabcn.errors import UserError

COLUMNS = "苏\tB-LOC\n州\tI-LOC\n杭\tB-LOC\n0\t\n周\tI-PER\n\n\n好\tO"


@pytest.mark.parametrize(
    "content", [COLUMNS, "\ufeff" + COLUMNS.replace("\n", " \r\n"), COLUMNS.replace("\t", " ")]
)
def test_columns(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    notes = Counter()
    first, second = read_columns(tmp_path / "a.txt", notes)
    assert (first.text, second.text) == ("苏州杭0周", "好")
    assert first.entities == [(0, 2, "LOC"), (2, 3, "LOC"), (4, 5, "PER")]
    assert notes == {"rows without a tag, read as O": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a\tO\nb\tX-LOC", "line 2: expected"), ("a\tO\n好\tO".encode("gbk"), "line 2: .* UTF-8")],
)
def test_bad_columns_name_the_line(tmp_path, content, message):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(UserError, match=rf"a\.txt, {message}"):
        read_columns(tmp_path / "a.txt", Counter())


def test_brat_fragments_join_only_across_whitespace(tmp_path):
    (tmp_path / "a.txt").write_bytes("糖\r\n尿病和血糖".encode())
    rows = ["T1\tDisease 0 1;3 5\t糖 尿病", "T2\tTest 0 1;6 7\t糖 血", "T3\tTest 6 8\t血压"]
    (tmp_path / "a.ann").write_text("\n".join(rows), "utf-8")
    notes = Counter()
    assert read_brat(tmp_path / "a.ann", notes).entities == [(0, 5, "Disease"), (6, 8, "Test")]
    assert notes == {
        "spans merged from fragments around whitespace": 1,
        "discontinuous spans left out": 1,
        "spans that differ from their quoted text, kept by offset": 1,
    }


def test_a_brat_span_past_the_end_names_the_line(tmp_path):
    (tmp_path / "a.txt").write_text("abc", "utf-8")
    (tmp_path / "a.ann").write_text("T1\tX 0 1\ta\nT2\tX 2 9\tc", "utf-8")
    with pytest.raises(UserError, match="line 2: the span 2 9"):
        read_brat(tmp_path / "a.ann", Counter())


def test_the_longer_span_wins_and_then_the_first():
    spans = [(0, 2, "LOC"), (0, 5, "ORG"), (5, 7, "ORG"), (5, 7, "LOC"), (0, 2, "LOC")]
    record = make_record("南京大学 白宫", [Mention(*span) for span in spans], Counter())
    assert record.entities == [(0, 4, "ORG"), (5, 7, "ORG")]
    assert len(record.spans) == 4


def test_docbin_round_trip(tmp_path):
    partial = Record(" 甲乙 丙\n丁", [Mention(1, 3, UNKNOWN), Mention(4, 7, "X")])
    write_docbin([*SAMPLE, partial], tmp_path / "a.spacy")
    docs = list(read_docs(tmp_path, Vocab()))
    read = [(record.text, record.entities) for record in map(from_doc, docs)]
    assert read == [(record.text, record.entities) for record in [*SAMPLE, partial]]
    assert len(docs[0].spans["sc"]) == 3


def test_a_docbin_cut_short(tmp_path):
    write_docbin(SAMPLE, tmp_path / "a.spacy")
    (tmp_path / "a.spacy").write_bytes((tmp_path / "a.spacy").read_bytes()[:200])
    with pytest.raises(UserError, match="not a whole DocBin"):
        list(read_docs(tmp_path / "a.spacy", Vocab()))
