"""What users of spaCy's own `ner` rely on."""

import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example
from support import (
    ENTITIES,
    TEXT,
    confidences,
    example,
    named,
    sample_examples,
    untrained,
    weights,
)
from thinc.api import Adam

from spacy_bsabcn.errors import UserError
from spacy_bsabcn.nn.linear import has_onednn


def add_ruler(nlp, pattern, label):
    nlp.add_pipe("entity_ruler", first=True).add_patterns(
        [{"pattern": pattern, "label": label, "id": "x"}]
    )


def loss(nlp, *examples):
    return nlp.update(list(examples), sgd=False)["ner"]


def test_it_finds_what_it_learnt(nlp):
    assert named(nlp(TEXT)) == ENTITIES
    assert nlp.get_pipe("ner").labels == ("LOC", "ORG", "PER")
    assert nlp.get_pipe("ner").label_data == ["LOC", "ORG", "PER"]


@pytest.mark.parametrize("label", ["LOC", "SCHOOL"])
def test_a_rulers_entities_are_kept_and_decoded_around(nlp, label):
    add_ruler(nlp, "旦大", label)
    doc = nlp(TEXT)
    (ruled,) = (ent for ent in doc.ents if ent.text == "旦大")
    assert (ruled.label_, ruled.id_, ruled._.confidence) == (label, "x", None)
    assert {ENTITIES[0], ENTITIES[2]} <= set(named(doc))


def test_a_preset_entity_on_whitespace_is_not_crossed(nlp):
    doc = nlp.make_doc(TEXT.replace("复旦", "复旦\n"))
    doc.set_ents([Span(doc, 8, 9, "BREAK")], default="unmodified")
    assert ("\n", "BREAK") in named(nlp(doc))


def test_blocked_tokens_stay_blocked_and_outside_ones_may_be_tagged(nlp):
    doc = nlp.make_doc(TEXT)
    doc.set_ents([], blocked=[doc[:3]], default="outside")
    assert named(nlp(doc)) == ENTITIES[1:]
    assert [(token.ent_iob_, token.ent_type_) for token in doc[:3]] == [("B", "")] * 3


def test_no_entity_crosses_a_preset_sentence_start(nlp):
    doc = nlp.make_doc(TEXT)
    doc[8].is_sent_start = True
    assert not any(ent.start < 8 < ent.end for ent in nlp(doc).ents)


def test_a_second_pass_changes_nothing(nlp):
    once = nlp(TEXT)
    twice = nlp(once.copy())
    assert (named(twice), confidences(twice)) == (named(once), confidences(once))


def test_word_tokens(nlp):
    words = [
        "林",
        "秋实",
        "去年",
        "从",
        "复旦",
        "大学",
        "毕业",
        "，",
        "现在",
        "在",
        "苏州",
        "教书",
        "。",
    ]
    doc = nlp(Doc(nlp.vocab, words, [False] * len(words)))
    assert named(doc) == ENTITIES
    assert [len(ent) for ent in doc.ents] == [2, 2, 1]


def test_sourcing_into_a_pipeline_with_jieba(nlp):
    host = spacy.blank("zh", config={"nlp": {"tokenizer": {"segmenter": "jieba"}}})
    host.add_pipe("sentencizer")
    for name in ("transformer", "ner"):
        host.add_pipe(name, source=nlp)
    assert len(host.make_doc(TEXT)) < len(TEXT)
    assert named(host(TEXT)) == ENTITIES


def test_a_stock_ner_after_ours_keeps_our_entities(nlp, tmp_path):
    host = spacy.blank("zh")
    dates = host.add_pipe("ner", name="dates")
    gold = [Example.from_dict(host.make_doc(TEXT), {"entities": [(3, 5, "DATE")]})]
    host.initialize(lambda: gold)
    for _ in range(30):
        dates.update(gold, sgd=host._optimizer)
    host.add_pipe("transformer", source=nlp, before="dates")
    host.add_pipe("ner", source=nlp, before="dates")
    host.to_disk(tmp_path)
    doc = spacy.load(tmp_path)(TEXT)
    assert named(doc) == [ENTITIES[0], ("去年", "DATE"), *ENTITIES[1:]]
    assert [value is None for value in confidences(doc)] == [False, True, False, False]


def test_missing_gold_is_unknown_and_not_outside(nlp):
    as_outside, as_missing = example(nlp, TEXT), example(nlp, TEXT)
    gold = as_missing.reference
    gold.set_ents([], missing=[gold[:3], gold[6:10], gold[16:18]])
    assert loss(nlp, as_missing) < 0.1 < 5 < loss(nlp, as_outside)
    assert loss(nlp, Example(nlp.make_doc(TEXT), nlp.make_doc(TEXT))) == pytest.approx(0, abs=1e-6)


def test_partly_labelled_data_is_enough(bert):
    nlp = untrained(bert)
    halves = [
        example(nlp, "[林秋实|PER]去年在苏州教书。"),
        example(nlp, "林秋实去年在[苏州|LOC]教书。"),
    ]
    for half, hidden in zip(halves, [slice(6, 8), slice(0, 3)], strict=True):
        half.reference.set_ents([], missing=[half.reference[hidden]], default="unmodified")
    for _ in range(40):
        nlp.update(halves)
    assert named(nlp("林秋实去年在苏州教书。")) == [("林秋实", "PER"), ("苏州", "LOC")]


def test_add_label_keeps_what_it_knew_and_then_learns(nlp, tmp_path):
    dated = example(nlp, "[林秋实|PER][去年|DATE]从[复旦大学|ORG]毕业，现在在[苏州|LOC]教书。")
    before = confidences(nlp(TEXT))
    assert [nlp.get_pipe("ner").add_label("DATE") for _ in range(2)] == [1, 0]
    assert named(nlp(TEXT)) == ENTITIES
    assert confidences(nlp(TEXT)) == pytest.approx(before, abs=0.02)
    for _ in range(40):
        nlp.update([dated])
    nlp.to_disk(tmp_path)
    assert named(spacy.load(tmp_path)(TEXT)) == named(dated.reference)


def test_update_adds_a_label_that_it_meets(nlp):
    nlp.update([example(nlp, "[去年|DATE]下雨。")])
    assert nlp.get_pipe("ner").labels == ("LOC", "ORG", "PER", "DATE")


def test_another_optimizers_rate_is_capped_for_bert(nlp):
    before, optimizer = weights(nlp), Adam(0.01)
    nlp.update([example(nlp, TEXT)], sgd=optimizer)
    moved = {name: (weight - before[name]).abs().max() for name, weight in weights(nlp).items()}
    assert moved["transformer.layers.1.expand.weight"] == pytest.approx(1e-4, rel=0.05)
    assert moved["ner.context.input.weight"] == pytest.approx(0.01, rel=0.05)


def test_a_loaded_pipeline_predicts_with_its_new_weights(nlp, tmp_path):
    def vectors(pipeline):
        return pipeline(TEXT, disable=["ner"])._.trf_data.vectors

    before = vectors(nlp)
    nlp.update([example(nlp, TEXT)], sgd=nlp.resume_training())
    nlp.to_disk(tmp_path)
    assert not vectors(nlp).equal(before)
    assert vectors(nlp).equal(vectors(spacy.load(tmp_path)))
    exact = spacy.load(tmp_path, config={"components.transformer.model.int8": False})
    assert vectors(nlp).equal(vectors(exact)) != has_onednn()


@pytest.mark.parametrize("texts", [[""], [" \n"], ["", " ", "[苏州|LOC]"]])
def test_updates_with_empty_texts(nlp, texts):
    nlp.update([example(nlp, text) for text in texts])
    assert named(nlp(TEXT)) == ENTITIES


@pytest.mark.parametrize("how", ["disable", "exclude"])
def test_a_missing_transformer_is_an_error(trained_path, how):
    nlp = spacy.load(trained_path, **{how: ["transformer"]})
    with pytest.raises(UserError, match="'transformer' component is missing or disabled"):
        nlp(TEXT)
    with pytest.raises(UserError, match="missing or disabled"):
        list(nlp.pipe([TEXT]))


def test_a_frozen_transformer_that_annotates(nlp):
    settings = {"exclude": ["transformer"], "annotates": ["transformer"]}
    assert nlp.update([example(nlp, TEXT)], **settings)["ner"] > 5


def test_building_it_by_hand(bert):
    nlp = spacy.blank("zh")
    model = {"@architectures": "spacy_bsabcn.BertEncoder.v1", "name": str(bert)}
    nlp.add_pipe("transformer", config={"model": model})
    nlp.add_pipe("bsabcn_ner")
    examples = sample_examples(nlp)
    optimizer = nlp.initialize(lambda: examples)
    losses = [nlp.update(examples, sgd=optimizer)["bsabcn_ner"] for _ in range(5)]
    assert losses[-1] < losses[0] / 2
