from itertools import islice
from random import Random

from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLE, record

from spacy_bsabcn.corpus.docbin import write_docbin
from spacy_bsabcn.corpus.records import UNKNOWN, Mention, Record
from spacy_bsabcn.training.augment import add_whitespace, join, replace_names
from spacy_bsabcn.training.passages import Passages, cut

NAMES = {"PER": ["甲"], "LOC": ["乙乙乙乙"], "ORG": ["丙丙"]}


def quoted(record):
    return [(record.text[start:end], label) for start, end, label in record.entities]


@given(
    st.lists(st.sampled_from(["[甲。乙丙|X]", "[丁|Y]", "字" * 30, "。", "\n\n", " "]), min_size=1)
)
def test_cutting_loses_no_text_and_splits_no_entity(parts):
    whole = record("字" + "".join(parts))
    passages = cut(whole, 8)
    assert "".join(passage.text for passage in passages) == whole.text
    assert [pair for passage in passages for pair in quoted(passage)] == quoted(whole)


def test_a_text_without_sentence_ends_is_still_cut_and_stays_unknown():
    passages = cut(Record("字" * 1000, [Mention(0, 1000, UNKNOWN)]), 10)
    assert max(len(passage.text) for passage in passages) <= 50
    assert all(passage.entities == [(0, len(passage.text), UNKNOWN)] for passage in passages)


@given(st.lists(st.sampled_from(SAMPLE), min_size=1, max_size=3), st.integers())
def test_whitespace_keeps_labels_true(records, seed):
    original = join(records)
    known = {*quoted(original), *((names[0], label) for label, names in NAMES.items())}
    for text, label in quoted(add_whitespace(original, NAMES, Random(seed))):
        assert text == text.strip()
        assert ("".join(text.split()), label) in known


@given(st.sampled_from(SAMPLE), st.integers())
def test_replacement_keeps_labels_true(original, seed):
    replaced = replace_names(original, NAMES, Random(seed))
    for (old, label), new in zip(quoted(original), quoted(replaced), strict=True):
        assert new in [(old, label), (NAMES[label][0], label)]


def test_an_epoch_has_every_text_and_epochs_differ(tmp_path):
    write_docbin(SAMPLE, tmp_path / "a.spacy")
    passages = Passages(tmp_path / "a.spacy", 0, 128, join=0, keep_empty=1, whitespace=0, replace=0)
    texts = [passage.text for passage in islice(passages.stream(), 2 * len(SAMPLE))]
    first, second = texts[: len(SAMPLE)], texts[len(SAMPLE) :]
    assert sorted(first) == sorted(second) == sorted(record.text for record in SAMPLE)
    assert first != second
