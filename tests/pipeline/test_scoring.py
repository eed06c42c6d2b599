from random import Random

import pytest
from seqeval.metrics import classification_report
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from support import record

from spacy_bsabcn.corpus.docbin import to_doc
from spacy_bsabcn.pipeline.scoring import score_entities

VOCAB = Vocab()


def doc(line):
    return to_doc(record(line), VOCAB)


def test_scores_equal_seqeval():
    random = Random(0)

    def tags():
        chunks = [["O"], ["O"], ["B-A"], ["B-A", "I-A"], ["B-B", "I-B"]]
        return [tag for _ in range(8) for tag in random.choice(chunks)][:8]

    gold, found = ([tags() for _ in range(200)] for _ in range(2))
    scores = score_entities(
        Example(*(Doc(VOCAB, ["字"] * 8, [False] * 8, ents=side) for side in pair))
        for pair in zip(found, gold, strict=True)
    )
    report = classification_report(gold, found, output_dict=True)
    for ours, theirs in {"p": "precision", "r": "recall", "f": "f1-score"}.items():
        assert scores[f"ents_{ours}"] == pytest.approx(report["micro avg"][theirs])
        for label in "AB":
            assert scores["ents_per_type"][label][ours] == pytest.approx(report[label][theirs])


def test_a_wrong_boundary_inside_a_gold_word_is_wrong():
    gold = Doc(VOCAB, ["北京市", "好"], [False] * 2, ents=["B-LOC", "O"])
    scores = score_entities([Example(doc("[北京|LOC]市好"), gold)])
    assert (scores["ents_f"], scores["ents_overlap_f"]) == (0, 1)


def test_one_gold_entity_rewards_one_overlap():
    scores = score_entities([Example(doc("[北|LOC][京|LOC][市|ORG]"), doc("[北京市|LOC]"))])
    assert scores["ents_overlap_f"] == pytest.approx(0.5)  # P 1/3, R 1


def test_predictions_where_gold_is_missing_do_not_count():
    gold = doc("[北京|LOC]和上海和天津")
    gold.set_ents([], missing=[gold[3:5]], default="unmodified")
    scores = score_entities([Example(doc("[北京|LOC]和[上海|LOC][和|LOC]天津"), gold)])
    assert (scores["ents_p"], scores["ents_r"]) == (0.5, 1)


def test_gold_with_spaces_between_its_words():
    gold = Doc(VOCAB, ["去", "北京", "大学"], ents=["O", "B-ORG", "I-ORG"])
    assert score_entities([Example(doc("去[北京大学|ORG]"), gold)])["ents_f"] == 1
