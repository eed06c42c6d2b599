import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from spacy.util import load_model_from_config
from support import TEXT, sample_examples, tiny_config, untrained, weights
from thinc.api import Adam

from spacy_bsabcn.encoder.pretrained import read_pretrained
from spacy_bsabcn.errors import UserError


def test_vectors_equal_hugging_face_bert(bert):
    from transformers import AutoModel, AutoTokenizer

    nlp = untrained(bert, **{"components.transformer.model.int8": False})
    output = nlp(f" {TEXT}", disable=["ner"])._.trf_data
    inputs = AutoTokenizer.from_pretrained(bert)(TEXT, return_tensors="pt")
    expected = AutoModel.from_pretrained(bert)(**inputs).last_hidden_state[0, 1:-1]
    torch.testing.assert_close(output.vectors, expected, atol=1e-4, rtol=0)
    assert output.offsets.tolist() == list(range(1, len(TEXT) + 1))


@pytest.mark.parametrize("optimizer", [None, Adam(0.001)], ids=["ours", "thinc's"])
def test_one_update_reaches_every_weight_that_is_not_frozen(bert, optimizer):
    nlp = untrained(bert)
    before = weights(nlp)
    nlp.update(sample_examples(nlp), sgd=optimizer)
    changed = {name for name, weight in weights(nlp).items() if not weight.equal(before[name])}
    learning = ("ner.", "transformer.layers.1.")
    assert changed == {name for name in before if name.startswith(learning)}


def test_the_whole_encoder_can_learn(bert):
    settings = {"frozen_layers": 0, "freeze_embeddings": False}
    nlp = untrained(bert, **{f"components.transformer.model.{k}": v for k, v in settings.items()})
    name = "transformer.characters.weight"
    before = weights(nlp)[name]
    nlp.update(sample_examples(nlp))
    assert not weights(nlp)[name].equal(before)


def test_other_architectures_are_refused_by_name(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "other")
    config = json.loads((folder / "config.json").read_text("utf-8"))
    (folder / "config.json").write_text(json.dumps({**config, "model_type": "electra"}), "utf-8")
    with pytest.raises(UserError, match=r"other' \(electra\) does not have BERT's architecture"):
        read_pretrained(str(folder))


def test_an_english_vocabulary_is_refused(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "english")
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe\n", "utf-8")
    with pytest.raises(UserError, match="no vocabulary of Chinese characters"):
        read_pretrained(str(folder))


def test_a_window_longer_than_berts_positions_is_refused(bert):
    with pytest.raises(UserError, match="from 6 to 510"):
        untrained(bert, **{"components.transformer.model.window": 511})


def test_an_uninitialized_pipeline_says_so(bert):
    with pytest.raises(UserError, match="initialize"):
        load_model_from_config(tiny_config(bert), auto_fill=True)(TEXT)


def test_a_hub_that_never_answers_names_the_ways_out(tmp_path):
    script = "from spacy_bsabcn.encoder.pretrained import read_pretrained as r; r('some/bert')"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HUB_OFFLINE": "0"}
        environment = {**os.environ, **hub, "HF_HOME": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, timeout=60
        )
    assert b"`encoder` variable" in done.stderr and b"HF_ENDPOINT" in done.stderr
