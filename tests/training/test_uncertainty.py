import numpy as np
import pytest
from spacy.training import Example
from spacy.vocab import Vocab
from support import record

from spacy_bsabcn.corpus.docbin import to_doc
from spacy_bsabcn.pipeline.scoring import score_entities
from spacy_bsabcn.training.uncertainty import add_intervals, interval, read_counts


def test_the_interval_matches_the_binomial():
    counts = np.array([[1, 2]] * 800 + [[0, 2]] * 200)
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert interval(counts) == pytest.approx([0.8 - margin, 0.8 + margin], abs=0.003)
    assert interval(counts, counts) == [0, 0]


def test_counts_by_text():
    vocab = Vocab()
    pairs = [("[甲|A]乙", "[甲|A][乙|B]"), ("[甲乙|A]丙丁", "[甲|A]乙丙丁")]
    examples = [Example(*(to_doc(record(line), vocab) for line in pair)) for pair in pairs]
    scores = add_intervals(score_entities(examples), examples)
    assert read_counts(scores).tolist() == [[1, 3], [0, 2]]
    assert scores["ents_f_without_longest_text"] == pytest.approx(2 / 3)
