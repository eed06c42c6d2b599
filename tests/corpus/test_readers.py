import json
import shutil

import pytest
from support import CASES, SAMPLE

from spacy_bsabcn.corpus.docbin import write_docbin
from spacy_bsabcn.corpus.offsets import MISQUOTED
from spacy_bsabcn.corpus.reading import ReadOptions, read_corpus
from spacy_bsabcn.corpus.records import UNKNOWN, Corpus, Mention, Record
from spacy_bsabcn.corpus.splits import hold_out
from spacy_bsabcn.errors import UserError

EXPECTED = [
    (line["text"], [(ent["start"], ent["end"], ent["label"]) for ent in line["ents"]])
    for line in map(json.loads, (CASES / "formats/expected.jsonl").read_text("utf-8").splitlines())
]
RESAVED = {
    "as it is": lambda content: content,
    "BOM": lambda content: b"\xef\xbb\xbf" + content.removeprefix(b"\xef\xbb\xbf"),
    "CRLF": lambda content: content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"),
    "CR": lambda content: content.replace(b"\r\n", b"\n").replace(b"\n", b"\r"),
    "trailing blanks": lambda content: content.replace(b"\r\n", b"\n").replace(b"\n", b" \t\n"),
    "empty lines": lambda content: content.replace(b"\n\n", b"\n\n\n\n") + b"\n\n\n",
}


def plain(corpus):
    return [(record.text, record.entities) for record in corpus.records]


def named(corpus):
    return [[(r.text[s:e], label) for s, e, label in r.entities] for r in corpus.records]


def resaved(source, folder, how):
    copy = folder / "标注 数据" / source.name
    shutil.copytree(source.parent, copy.parent)
    for file in sorted(copy.glob("*.ann")) if copy.is_dir() else [copy]:
        file.write_bytes(RESAVED[how](file.read_bytes()))
    return copy


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.txt", **options):
        if not isinstance(content, str):
            content = "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(content.encode())
        return read_corpus(tmp_path / name, ReadOptions(**options))

    return read


@pytest.mark.parametrize("how", RESAVED)
@pytest.mark.parametrize("path", sorted((CASES / "formats").iterdir()), ids=lambda path: path.name)
def test_every_format(path, how, tmp_path):
    assert plain(read_corpus(resaved(path, tmp_path, how))) == EXPECTED


@pytest.mark.parametrize("how", RESAVED)
@pytest.mark.parametrize(
    ("name", "entities", "noted"),
    [
        ("space_is_a_character.txt", [[("New York", "LOC")]], ["11 characters"]),
        ("starts_with_inside.txt", [[("苏州", "LOC"), ("周敏", "PER")]], []),
        ("blank_edges.jsonl", [[("陈思远", "PER")]], ["1 spans trimmed"]),
        ("nested.jsonl", [[("南京大学", "ORG")]], ["1 repeated", "1 overlapping"]),
        ("two_labels_one_span.jsonl", [[("白宫", "ORG")]], ["1 overlapping"]),
        ("row_without_a_tag.txt", [[("桂林", "LOC")]], ["6 characters", "1 rows without a tag"]),
        ("emoji_label_studio.json", [[("沈若兰", "PER"), ("南宁", "LOC")]], ["UTF-16"]),
        (
            "unfinished_label_studio.json",
            [[("高远", "PER"), ("厦门", "LOC")], []],
            ["2 unlabelled"],
        ),
        (
            "half_done_brat",
            [[("郭丽", "PER"), ("哈尔\n滨", "LOC")]],
            ["1 discontinuous", "1 relations, attributes", "b.txt"],
        ),
        ("windows_brat.ann", [[("吴海涛", "PER"), ("西安", "LOC")]], ["CRLF"]),
    ],
)
def test_awkward_files(name, entities, noted, how, tmp_path):
    corpus = read_corpus(resaved(CASES / "awkward" / name, tmp_path, how))
    assert named(corpus) == entities
    assert [note for note in noted if note not in corpus.summary()] == []


@pytest.mark.parametrize("how", RESAVED)
@pytest.mark.parametrize(
    ("name", "message"),
    [
        (
            "emoji_doccano.jsonl",
            "'沈若兰' with --offsets utf16, and '若兰来' with --offsets codepoints",
        ),
        ("past_the_end.jsonl", "line 2: the span 2 9"),
        ("cut_short.jsonl", "line 2: "),
        ("gbk.txt", "line 1: this is not UTF-8.*--encoding gb18030"),
    ],
)
def test_files_that_are_refused(name, message, how, tmp_path):
    with pytest.raises(UserError, match=message):
        read_corpus(resaved(CASES / "awkward" / name, tmp_path, how))


def test_options_settle_what_a_file_cannot():
    assert plain(read_corpus(CASES / "awkward/gbk.txt", ReadOptions("gb18030"))) == EXPECTED[:1]
    emoji = read_corpus(CASES / "awkward/emoji_doccano.jsonl", ReadOptions(offsets="utf16"))
    assert named(emoji) == [[("沈若兰", "PER"), ("南宁", "LOC")]]


def test_nested_spans_are_kept():
    (record,) = read_corpus(CASES / "awkward/nested.jsonl").records
    assert record.spans == [(4, 6, "LOC"), (4, 8, "ORG")]


@pytest.mark.parametrize(
    "content",
    [
        "去 O\n苏 b-LOC\n州 i-LOC\n\n好 o",
        "去\tO\n苏 LOC-B\n州\tLOC-I\n\n好 O",
        "  去  O\n  苏  B-LOC\n  州  I-LOC\n\n  好  O",
        "去 v O\n苏州 ns S-LOC\n\n好 a O",
        "1 去 O\n2 苏 B-LOC\n3 州 I-LOC\n\n1 好 O",
        "第一批标注;;\n;;\n句子;字;标签\n1;去;O\n1;苏;B-LOC\n;;\n1;州;I-LOC\n2;好;O",
        "Sentence #,Word,POS,Tag\nSentence: 1,去,v,O\n,苏州,ns,B-LOC\nSentence: 2,好,a,O",
        "Tag,Char,Sentence\nO,去,1\nB-LOC,苏,1\nI-LOC,州,1\nO,好,2",
        "sentence, char, tag\n1, 去, O\n1, 苏, B-LOC\n1, 州, I-LOC\n2, 好, O",
        "7,去,O\n7,苏,B-LOC\n7,州,I-LOC\n8,好,O",
        '"去","O"\n"苏","B-LOC"\n"州","I-LOC"\n,\n"好","O"',
    ],
)
def test_columns_as_people_save_them(content, read):
    assert plain(read(content)) == [("去苏州", [(1, 3, "LOC")]), ("好", [])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("去 O\n苏 X-LOC", "line 2: expected a tag"),
        ("去 X-LOC\n苏 O", "line 1: expected a tag"),
        ("去 O\n苏 B-LOC\0", "line 2: expected a tag"),
        ("去 O\n苏 B-", "line 2: expected a tag"),
        ("去\tO\n这是别的内容\n苏\tO", "line 2: expected a token and a tag"),
        ("苏 B-LOC B-ORG\n州 I-LOC I-ORG", "columns 2 and 3 both hold tags"),
        ("只是一段文字。", "not labelled text"),
        ([{"tokens": ["a"], "ner_tags": [3]}], "line 1: the tags are numbers"),
        ([{"tokens": ["a", "b"], "ner_tags": ["O"]}], "2 tokens and 1 tags"),
        ([{"text": "ab", "label": [[2, 1, "X"]]}], "the span 2 1"),
        ([{"text": "ab", "label": [[-1, 1, "X"]]}], "expected an offset"),
        ([{"text": "ab"}], "holds no labelled text"),
        ([{"text": "a" * 1_000_001, "ents": []}], "over 1,000,000 characters"),
        ("[" * 100_000, "not whole JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_its_cause(content, message, read):
    with pytest.raises(UserError, match=message):
        read(content)


def quoting(text, start, end, quoted):
    return {"text": text, "ents": [{"start": start, "end": end, "label": "X", "text": quoted}]}


@pytest.mark.parametrize(
    "line",
    [
        quoting("去苏州", 2, 4, "苏州"),
        quoting("去\n了\n苏州", 6, 8, "苏州"),
        quoting("😀苏州", 2, 3, "苏州"),
    ],
)
def test_quotes_show_what_offsets_count(line, read):
    assert named(read([line])) == [[("苏州", "X")]]


def test_isolated_mismatches_are_listed_and_many_are_refused(read):
    good, bad = quoting("去苏州", 1, 3, "苏州"), quoting("去苏州", 1, 3, "杭州")
    corpus = read([good] * 99 + [bad])
    assert len(corpus.records) == 100 and "line 100" in corpus.notes.places[MISQUOTED][0]
    with pytest.raises(UserError, match="2 of 100 spans differ"):
        read([good] * 98 + [bad] * 2)


def test_rejected_prodigy_texts_are_left_out(read):
    corpus = read(
        [{"text": "甲", "answer": "reject", "spans": []}, {"text": "乙", "answer": "accept"}]
    )
    assert plain(corpus) == [("乙", [])]


def test_labels_that_differ_in_case_are_pointed_out(read):
    assert "PER and Per differ only in case" in read("甲 B-PER\n乙 B-Per").summary()


def test_docbin_round_trip(tmp_path):
    partial = Record(" 甲乙 丙\n丁", [Mention(1, 3, UNKNOWN), Mention(4, 7, "X")])
    write_docbin([*SAMPLE, partial], tmp_path / "a.spacy")
    assert read_corpus(tmp_path).records == [*SAMPLE, partial]
    (tmp_path / "a.spacy").write_bytes((tmp_path / "a.spacy").read_bytes()[:200])
    with pytest.raises(UserError, match="not a whole DocBin"):
        read_corpus(tmp_path)


def test_more_data_never_moves_a_text_between_train_and_dev():
    records = [Record(f"第{number}句", []) for number in range(1000)]
    _, few = hold_out(Corpus(records[:300]))
    _, many = hold_out(Corpus(records))
    assert few.records == [record for record in many.records if record in records[:300]]
    assert 70 < len(many.records) < 130
