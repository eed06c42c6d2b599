"""The ready-made pipeline, as it is installed from `pretrained/`."""

import json

import pytest
import spacy
from support import CASES, ROOT, bsabcn, named, spans


@pytest.fixture(scope="module")
def ready():
    return spacy.load("zh_bsabcn")


def test_the_readme_example(ready):
    assert named(ready("李明远在北京大学读书")) == [("李明远", "PER"), ("北京大学", "ORG")]


def test_awkward_texts(ready):
    with (CASES / "texts.jsonl").open(encoding="utf-8") as lines:
        cases = list(map(json.loads, lines))
    wrong = []
    for case, doc in zip(cases, ready.pipe(case["text"] for case in cases), strict=True):
        assert doc.text == case["text"]
        if spans(doc) != [(ent["start"], ent["end"], ent["label"]) for ent in case["ents"]]:
            wrong.append(case["kind"])
    assert len(cases) == 26 and len(wrong) <= 2, wrong


def test_it_learns_new_labels_with_no_network(tmp_path):
    line = "[李明远|PER]在第{}天买了[星河一号|PRODUCT]。\n"
    (tmp_path / "mine.txt").write_text("".join(map(line.format, range(30))), "utf-8")
    options = ["--from", "zh_bsabcn", "--keep-labels"]
    bsabcn("train", tmp_path / "mine.txt", "--output", tmp_path / "mine", *options)
    nlp = spacy.load(tmp_path / "mine")
    assert nlp.get_pipe("ner").labels == ("LOC", "ORG", "PER", "PRODUCT")
    assert named(nlp("李明远买了星河一号。")) == [("李明远", "PER"), ("星河一号", "PRODUCT")]
    # The user's texts had neither of these labels.
    assert named(nlp("他从复旦大学毕业后去了苏州。")) == [("复旦大学", "ORG"), ("苏州", "LOC")]


def test_it_is_small_and_states_its_terms():
    files = [path for path in (ROOT / "pretrained/zh_bsabcn").rglob("*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) <= 30_000_000
    for name in ("README.md", "zh_bsabcn/meta.json"):
        assert "no stated terms" in (ROOT / "pretrained" / name).read_text("utf-8")
