"""The configs of the paper's systems."""

import sys
from collections import Counter
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
import spacy
from spacy.util import dict_to_dot, load_config
from support import ROOT, SAMPLE, TEXT, spans

from spacy_bsabcn.corpus.docbin import write_docbin
from spacy_bsabcn.corpus.records import Record
from spacy_bsabcn.errors import UserError
from spacy_bsabcn.training.budget import Budget
from spacy_bsabcn.training.checkpoint import named_shims
from spacy_bsabcn.training.loop import own_budget, train
from spacy_bsabcn.training.word2vec import learn_vectors

CONFIGS = {path.stem: path for path in sorted((ROOT / "configs").glob("*.cfg"))}
HEAD = "components.ner.model."


def random_vectors(sentences, vector_size, min_count, seed, workers):
    keys = [key for key, uses in Counter("".join(sentences)).items() if uses >= min_count]
    vectors = np.random.default_rng(seed).random((len(keys), vector_size), np.float32)
    return SimpleNamespace(wv=SimpleNamespace(index_to_key=keys, vectors=vectors))


@pytest.fixture(autouse=True)
def gensim_or_a_stand_in(monkeypatch):
    """pip cannot build gensim for Python 3.14. Our own code is tested either way."""
    if not find_spec("gensim"):
        monkeypatch.setitem(sys.modules, "gensim.models", SimpleNamespace(Word2Vec=random_vectors))


def settings(name):
    return dict_to_dot(load_config(CONFIGS[name]))


def tiny(name, bert, corpus):
    overrides = {f"paths.{split}": str(corpus / f"{split}.spacy") for split in ("train", "dev")}
    if "paths.encoder" in settings(name):
        overrides["paths.encoder"] = str(bert)
    return load_config(CONFIGS[name], overrides)


@pytest.mark.parametrize("name", sorted(set(CONFIGS) - {"bsabcn", "compact"}))
def test_every_system_trains_and_loads(name, bert, corpus, tmp_path):
    first = {}

    def note_weights(nlp):
        first.update({key: shim.to_bytes() for key, shim in named_shims(nlp)})

    config = tiny(name, bert, corpus)
    nlp = spacy.load(train(config, tmp_path, Budget(characters=2000), prepare=note_weights))
    assert len(first) == 2
    assert all(shim.to_bytes() != first[key] for key, shim in named_shims(nlp))
    assert spans(nlp(TEXT)) == spans(list(nlp.pipe(["", "北京" * 90, TEXT]))[2])


@pytest.mark.parametrize(
    ("name", "base", "changed"),
    [
        ("b_bcn", "bsabcn", {"attention"}),
        ("b_sabn", "bsabcn", {"capsules"}),
        ("bert_baseline", "bsabcn", {"attention", "capsules"}),
        ("paper_head", "bsabcn", {"residual", "scale_couplings", "emission_scale"}),
        ("baseline", "w_sabcn", {"attention", "capsules"}),
        ("bilstm_crf", "baseline", {"context"}),
        ("idcnn_crf", "baseline", {"context"}),
        ("cnn_bilstm_crf", "baseline", {"context"}),
    ],
)
def test_a_system_differs_from_its_base_in_nothing_else(name, base, changed):
    ours, theirs = settings(name), settings(base)
    differing = [key for key in ours | theirs if ours.get(key, ...) != theirs.get(key, ...)]
    assert {key.removeprefix(HEAD).split(".")[0] for key in differing} == changed


def test_epochs_are_a_budget_in_characters(bert, corpus):
    epochs = settings("baseline")["training.max_epochs"]
    characters = epochs * sum(len(record.text) for record in SAMPLE)
    assert own_budget(tiny("baseline", bert, corpus)) == Budget(characters=characters)


def test_vectors_come_from_unlabelled_text_but_not_from_dev(corpus, tmp_path):
    write_docbin([Record("鼍鼍", [])], tmp_path / "dev.spacy")
    (tmp_path / "more.txt").write_text("鼍鼍\n蠡蠡\n", "utf-8")
    paths = corpus / "train.spacy", tmp_path / "dev.spacy", tmp_path / "more.txt"
    cfg, _ = learn_vectors(*paths, width=8, seed=0)
    assert "蠡" in cfg["characters"] and "鼍" not in cfg["characters"]


def test_vectors_need_text_that_is_not_in_dev(corpus):
    with pytest.raises(UserError, match="too little text"):
        learn_vectors(corpus / "train.spacy", corpus / "train.spacy", None, width=8, seed=0)
