import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example
from support import TEXT, confidences, example, named

from spacy_bsabcn.errors import UserError
from spacy_bsabcn.pipeline.confidence import UNCALIBRATED, calibrate, fit_calibration

UNSEEN = "顾长青在中山大学任教多年，卢俊和夏薇去海南看望老师。" + TEXT


def test_it_survives_docbin_and_merging(nlp):
    doc = nlp(TEXT)
    assert all(0 < value <= 1 for value in confidences(doc))
    stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    (copy,) = DocBin().from_bytes(stored).get_docs(spacy.blank("zh").vocab)
    assert confidences(copy) == confidences(doc)
    assert confidences(Doc.from_docs([copy, copy])) == confidences(doc) * 2


def test_it_is_none_on_other_spans(nlp):
    doc = nlp(TEXT)
    relabelled, shortened, _ = doc.ents
    relabelled.label_ = "LOC"
    shortened.end -= 1
    others = [relabelled, shortened, doc[:3], Span(doc, 0, 2, "PER")]
    assert [span._.confidence for span in others] == [None] * 4


def test_threshold_is_set_on_load(nlp, trained_path):
    everything = nlp(UNSEEN)
    middle = float(np.median(confidences(everything)))
    strict = spacy.load(trained_path, config={"components.ner.threshold": middle})
    kept = [(ent.text, ent.label_) for ent in everything.ents if ent._.confidence >= middle]
    assert named(strict(UNSEEN)) == kept
    assert 0 < len(kept) < len(everything.ents)


def test_a_threshold_in_percent_is_refused(trained_path):
    with pytest.raises(UserError, match="from 0 to 1"):
        spacy.load(trained_path, config={"components.ner.threshold": 80})


def test_training_ends_with_calibration(nlp):
    assert tuple(nlp.get_pipe("ner").cfg["calibration"]) != UNCALIBRATED


def test_calibrating_on_tagged_docs_gives_the_same_fit(nlp):
    ner, gold = nlp.get_pipe("ner"), example(nlp, "[顾长青|PER]在[苏州|LOC]教书。").reference
    ner.calibrate([Example(nlp.make_doc(gold.text), gold)], nlp)
    fresh = ner.cfg["calibration"]
    ner.calibrate([Example(nlp(gold.text), gold)], nlp)
    assert ner.cfg["calibration"] == fresh


def test_the_fit_recovers_a_known_overconfidence():
    random = np.random.default_rng(0)
    claimed = 1 / (1 + np.exp(-random.normal(4, 4, 20_000)))
    correct = random.random(len(claimed)) < calibrate(claimed, (0.5, -1.0))
    assert fit_calibration(claimed, correct.astype(float)) == pytest.approx((0.5, -1.0), abs=0.06)


def test_no_evidence_leaves_confidence_as_it_is():
    assert fit_calibration(np.zeros(0), np.zeros(0)) == pytest.approx(UNCALIBRATED)
