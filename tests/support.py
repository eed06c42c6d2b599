"""Tiny pipelines and corpora for the tests."""

import sys
from pathlib import Path

import torch
from spacy.training import Example
from spacy.util import fix_random_seed, load_config, load_model_from_config

from spacy_bsabcn.cli.app import app
from spacy_bsabcn.corpus.docbin import to_doc
from spacy_bsabcn.corpus.inline import parse_inline
from spacy_bsabcn.corpus.reading import read_corpus
from spacy_bsabcn.corpus.records import Notes

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"
SAMPLE = read_corpus(ROOT / "assets/sample/train.txt").records
# In the sample, so that the tiny trained pipeline knows it.
TEXT = "林秋实去年从复旦大学毕业，现在在苏州教书。"
ENTITIES = [("林秋实", "PER"), ("复旦大学", "ORG"), ("苏州", "LOC")]
TINY = {
    "components.transformer.model.frozen_layers": 1,
    "components.transformer.model.window": 48,
    "components.ner.model.context.hidden_width": 24,
    "training.batcher.characters": 300,
    "training.optimizer.learn_rate": 0.008,
    "training.optimizer.encoder_rate": 0.001,
}


def write_tiny_bert(folder):
    from transformers import BertConfig, BertModel

    characters = sorted(set("".join(record.text for record in SAMPLE) + "abcdefgh0123456789"))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##a", "the", *characters]
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=128,
    )
    bert = BertModel(config)
    bert.embeddings.word_embeddings.weight.data *= 5  # characters matter more than positions
    bert.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(tokens) + "\n", "utf-8")
    return folder


def tiny_config(bert, corpus=None, **overrides):
    paths = {f"paths.{s}": str(corpus / f"{s}.spacy") for s in ("train", "dev")} if corpus else {}
    overrides = {**TINY, **paths, "paths.encoder": str(bert), **overrides}
    return load_config(ROOT / "configs/bsabcn.cfg", overrides)


def untrained(bert, **overrides):
    fix_random_seed(0)
    nlp = load_model_from_config(tiny_config(bert, **overrides), auto_fill=True)
    nlp.initialize(lambda: sample_examples(nlp))
    return nlp


def bsabcn(*arguments):
    """Run a command in this process, which spares each test the imports."""
    app(list(map(str, arguments)), standalone_mode=False)


def command(*arguments):
    return [sys.executable, "-m", "spacy_bsabcn", *map(str, arguments)]


def record(line):
    return parse_inline(line, Notes())


def example(nlp, line):
    gold = record(line)
    return Example(nlp.make_doc(gold.text), to_doc(gold, nlp.vocab))


def sample_examples(nlp):
    return [Example(nlp.make_doc(gold.text), to_doc(gold, nlp.vocab)) for gold in SAMPLE]


def named(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def spans(doc):
    return [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def confidences(doc):
    return [ent._.confidence for ent in doc.ents]


def module(nlp, name):
    return nlp.get_pipe(name).model.shims[0].module


def weights(nlp):
    return {
        f"{pipe}.{name}": weight.detach().clone()
        for pipe in ("transformer", "ner")
        for name, weight in module(nlp, pipe).named_parameters()
    }
