"""Saving, threads and processes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import srsly
from spacy.tokens import Doc
from spacy.util import load_model_from_config
from support import ENTITIES, ROOT, SAMPLE, TEXT, confidences, named, spans

from spacy_bsabcn.errors import UserError

TEXTS = [record.text for record in SAMPLE]


def assert_same(docs, expected):
    assert list(map(spans, docs)) == list(map(spans, expected))
    for doc, other in zip(docs, expected, strict=True):
        assert confidences(doc) == pytest.approx(confidences(other), abs=1e-4)


def test_bytes_round_trip(nlp):
    copy = load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert_same(list(copy.pipe(TEXTS)), list(nlp.pipe(TEXTS)))


def test_a_saved_pipeline_needs_no_encoder_folder(trained_path):
    nlp = spacy.load(trained_path, config={"paths.encoder": "gone"})
    assert named(nlp(TEXT)) == ENTITIES


def test_a_newer_format_is_refused(nlp):
    shim = nlp.get_pipe("ner").model.shims[0]
    newer = srsly.msgpack_dumps({**srsly.msgpack_loads(shim.to_bytes()), "format": 2})
    with pytest.raises(UserError, match="Upgrade spacy-bsabcn"):
        shim.from_bytes(newer)


def test_threads_share_one_pipeline(nlp):
    with ThreadPoolExecutor(4) as pool:
        docs = list(pool.map(nlp, TEXTS * 4))
    assert_same(docs, list(nlp.pipe(TEXTS * 4)))


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_two_processes(nlp, method, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(method))
    nlp.resume_training()
    expected = list(nlp.pipe(TEXTS))  # the parent's threads have run before the fork
    assert_same(list(nlp.pipe(TEXTS, n_process=2, batch_size=8)), expected)


def test_docs_hold_no_encoder_output(nlp):
    assert all(key[1] == "bsabcn_confidence" for key in nlp(TEXT).user_data)
    assert nlp(TEXT)._.trf_data is None


def test_kept_encoder_output_survives_serialization(trained_path):
    nlp = spacy.load(trained_path, config={"components.ner.keep_encoder_output": True})
    doc, _ = nlp.pipe([TEXT, ""])
    assert named(doc) == ENTITIES
    assert doc._.trf_data.vectors.shape == (len(TEXT), 64)
    for copy in (doc.copy(), Doc(nlp.vocab).from_bytes(doc.to_bytes())):
        assert copy._.trf_data.vectors.equal(doc._.trf_data.vectors)


def test_a_pipeline_saved_in_format_1_still_opens():
    nlp = spacy.load(ROOT / "tests/saved/format_1")
    assert named(nlp(TEXT)) == ENTITIES
    exact = spacy.load(
        ROOT / "tests/saved/format_1", config={"components.transformer.model.int8": False}
    )
    recorded = srsly.read_json(ROOT / "tests/saved/format_1.json")
    assert confidences(exact(recorded["text"])) == pytest.approx(recorded["confidences"], abs=1e-3)
