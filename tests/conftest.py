import os

os.environ["HF_HUB_OFFLINE"] = "1"  # no test may download
os.environ.pop("BSABCN_ASSETS", None)

import pytest
import spacy
import torch
from hypothesis import HealthCheck, settings
from support import ROOT, module, tiny_config, untrained, write_tiny_bert

from spacy_bsabcn.corpus.docbin import write_docbin
from spacy_bsabcn.corpus.fetch import Source
from spacy_bsabcn.corpus.splits import read_splits
from spacy_bsabcn.training.budget import Budget
from spacy_bsabcn.training.loop import train

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for name, split in read_splits(Source.named("sample", ROOT / "assets")).items():
        write_docbin(split.records, folder / f"{name}.spacy")
    return folder


@pytest.fixture(scope="session")
def trained_path(bert, corpus, tmp_path_factory):
    """A tiny pipeline that has learnt the sample by heart."""
    output = tmp_path_factory.mktemp("trained")
    return train(tiny_config(bert, corpus), output, Budget(characters=50_000))


@pytest.fixture
def nlp(trained_path):
    return spacy.load(trained_path)


@pytest.fixture(scope="session")
def wild(bert):
    """A pipeline with random weights, which finds entities of all lengths anywhere."""
    nlp = untrained(bert, **{"components.transformer.model.window": 12})
    for table in (module(nlp, "transformer").gap_before, module(nlp, "transformer").gap_after):
        torch.nn.init.normal_(table.weight[1:])
    module(nlp, "ner").crf.weight.data[1::4, 2::4] += 3  # from B to I, for longer entities
    return nlp
