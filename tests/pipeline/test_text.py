"""Rules that hold for any text and any weights."""

import json
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from support import ENTITIES, ROOT, TEXT, confidences, named, spans

CASES = [
    json.loads(line)
    for line in (ROOT / "tests/cases/texts.jsonl").read_text("utf-8").split("\n")
    if line
]
INVISIBLE = "\u200b\u200d\ufeff\u00ad\u2060\u202e\x00\x1b\ufe0f"
BLANK_LINE = re.compile(r"\n\s*\n|\r\s*\r|\u2029")
texts = st.text(
    st.sampled_from(TEXT + " \n\r\t\u3000\u2029\u0301" + INVISIBLE) | st.characters(codec="utf-8"),
    max_size=60,
)


def check_rules(doc, text):
    assert doc.text == text
    for ent in doc.ents:
        assert ent.text == text[ent.start_char : ent.end_char] == ent.text.strip() != ""
        assert not BLANK_LINE.search(ent.text)
        assert 0 <= ent._.confidence <= 1
    assert all(token.ent_iob_ for token in doc)


def test_the_wild_pipeline_gives_these_rules_something_to_hold(wild):
    lengths = {len(ent) for ent in wild(TEXT * 5).ents}
    assert 1 in lengths and max(lengths) > 2


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_awkward_texts(wild, case):
    check_rules(wild(case["text"]), case["text"])


@given(texts)
def test_offsets_and_whitespace(wild, text):
    check_rules(wild(text), text)


@given(st.lists(st.tuples(texts.filter(bool).map(lambda t: t[:4]), st.booleans()), max_size=12))
def test_any_tokens_a_user_makes(wild, tokens):
    doc = Doc(wild.vocab, [word for word, _ in tokens], [space for _, space in tokens])
    check_rules(wild(doc.copy()), doc.text)


@pytest.mark.parametrize("word", ["\u0301城", "\u0301 ", "\u0301\n\n\u200b", "\U000e0100城"])
def test_a_token_that_begins_with_a_mark(wild, word):
    words = [part for character in TEXT for part in (character, word)]
    check_rules(wild(Doc(wild.vocab, words, [False] * len(words))), "".join(words))


@given(st.lists(texts, max_size=6))
def test_a_result_does_not_depend_on_the_batch(wild, batch):
    for text, doc in zip(batch, wild.pipe(batch), strict=True):
        alone = wild(text)
        assert spans(doc) == spans(alone)
        assert confidences(doc) == pytest.approx(confidences(alone), abs=1e-4)


@given(st.lists(st.tuples(st.text(INVISIBLE, max_size=2), st.sampled_from(TEXT + " \r\n"))))
def test_invisible_characters_change_nothing(wild, pairs):
    noisy = wild("".join(hidden + shown for hidden, shown in pairs))
    cleaned = [(re.sub(f"[{INVISIBLE}]", "", text), label) for text, label in named(noisy)]
    assert cleaned == named(wild("".join(shown for _, shown in pairs)))


def test_script_width_and_case_change_nothing(wild):
    plain = wild("abc在复旦大学读书,1998年毕业")
    assert plain.ents
    assert spans(wild("ＡBｃ在復旦大學讀書，１９９８年畢業")) == spans(plain)


def test_an_entity_can_span_a_line_wrap_but_not_a_blank_line(nlp):
    assert ("复旦\r\n大学", "ORG") in named(nlp(TEXT.replace("复旦", "复旦\r\n")))
    assert not any("\n" in ent.text for ent in nlp(TEXT.replace("复旦", "复旦\n\n")).ents)


def test_a_long_text_is_tagged_to_its_end(nlp):
    assert named(nlp((TEXT + "\n\n") * 2000)) == ENTITIES * 2000


def test_text_past_max_length_is_refused(nlp):
    with pytest.raises(ValueError, match="exceeds maximum"):
        nlp("字" * (nlp.max_length + 1))


def test_a_lone_surrogate_is_replaced_and_moves_no_offset(nlp):
    doc = nlp("\ud83d\n\n" + TEXT)
    assert doc.text == "\ufffd\n\n" + TEXT
    assert spans(doc)[-1] == (19, 21, "LOC")


def test_a_stream_leaves_nothing_behind(nlp):
    def held_after(count):
        for _ in nlp.pipe(f"{TEXT}{number}" for number in range(count)):
            pass
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        first = held_after(512)
        assert held_after(2048) - first < 300_000
    finally:
        tracemalloc.stop()
