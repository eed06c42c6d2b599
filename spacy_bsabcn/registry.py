"""The names that configs use. spaCy imports this for every pipeline, so imports wait until use."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model, Optimizer

from .text.batching import batch_by_size


@Language.factory(
    "bsabcn_ner",
    requires=["doc._.trf_data"],
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": {
            "@architectures": "spacy_bsabcn.Tagger.v1",
            "embed": {"@architectures": "spacy_bsabcn.Listener.v1"},
            "context": {"@layers": "spacy_bsabcn.BiGRU.v1"},
        },
        "threshold": 0.0,
        "keep_encoder_output": False,
        "scorer": {"@scorers": "spacy_bsabcn.Scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_ner(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    keep_encoder_output: bool,
    scorer: Callable | None,
) -> Any:
    from .pipeline.ner import EntityTagger

    return EntityTagger(
        nlp.vocab,
        model,
        name,
        threshold=threshold,
        keep_encoder_output=keep_encoder_output,
        scorer=scorer,
    )


@registry.tokenizers("spacy_bsabcn.CharTokenizer.v1")
def char_tokenizer() -> Callable:
    from .pipeline.tokenizer import CharTokenizer

    return lambda nlp: CharTokenizer(nlp.vocab)


@registry.architectures("spacy_bsabcn.BertEncoder.v1")
def bert_encoder(
    name: str = "google-bert/bert-base-chinese",
    window: int = 128,
    frozen_layers: int = 4,
    freeze_embeddings: bool = True,
    int8: bool = True,
    bfloat16: bool = True,
) -> Model:
    from .encoder.bert import build_bert_encoder
    from .encoder.pretrained import read_pretrained

    read = partial(read_pretrained, name)
    return build_bert_encoder(read, window, frozen_layers, freeze_embeddings, int8, bfloat16)


@registry.architectures("spacy_bsabcn.CompactEncoder.v1")
def compact_encoder(
    name: str,
    width: int = 256,
    depth: int = 2,
    pairs: int = 311_111,
    window: int = 128,
    int8: bool = True,
    bfloat16: bool = True,
) -> Model:
    from .encoder.bert import build_bert_encoder
    from .encoder.compact import shrink

    read = partial(shrink, name, width=width, depth=depth, pairs=pairs)
    return build_bert_encoder(read, window, 0, False, int8, bfloat16)


@registry.architectures("spacy_bsabcn.Word2Vec.v1")
def word2vec(
    train: Path | None,
    dev: Path | None = None,
    unlabelled: Path | None = None,
    width: int = 100,
    window: int = 128,
    seed: int = 0,
) -> Model:
    from .encoder.table import build_table_encoder
    from .training.word2vec import learn_vectors

    return build_table_encoder(partial(learn_vectors, train, dev, unlabelled, width, seed), window)


@registry.architectures("spacy_bsabcn.Listener.v1")
def listener(upstream: str = "*") -> Model:
    from .encoder.listener import CharListener

    return CharListener(upstream)


@registry.layers("spacy_bsabcn.BiGRU.v1")
def bigru(hidden_width: int = 100) -> Callable:
    from .nn.context import BiGRU

    return partial(BiGRU, hidden_width=hidden_width)


@registry.layers("spacy_bsabcn.BiLSTM.v1")
def bilstm(hidden_width: int = 100, filters: int = 0) -> Callable:
    from .nn.baselines import BiLSTM

    return partial(BiLSTM, hidden_width=hidden_width, filters=filters)


@registry.layers("spacy_bsabcn.IDCNN.v1")
def idcnn(width: int = 128, iterations: int = 4) -> Callable:
    from .nn.baselines import IDCNN

    return partial(IDCNN, width=width, iterations=iterations)


@registry.architectures("spacy_bsabcn.Tagger.v1")
def tagger(
    embed: Model,
    context: Callable,
    attention: bool = True,
    attention_heads: int = 4,
    residual: bool = True,
    capsules: bool = True,
    primary_capsules: int = 32,
    primary_width: int = 8,
    digit_width: int = 16,
    routing_iterations: int = 3,
    scale_couplings: bool = True,
    emission_scale: float | None = 10.0,
) -> Model:
    from .pipeline.model import build_tagger

    return build_tagger(
        embed,
        context=context,
        attention_heads=attention_heads if attention else 0,
        residual=residual,
        primary_capsules=primary_capsules if capsules else 0,
        primary_width=primary_width,
        digit_width=digit_width,
        routing_iterations=routing_iterations,
        scale_couplings=scale_couplings,
        emission_scale=emission_scale,
    )


@registry.scorers("spacy_bsabcn.Scorer.v1")
def scorer() -> Callable:
    from .pipeline.scoring import score_entities

    return score_entities


@registry.optimizers("spacy_bsabcn.AdamW.v1")
def adamw(
    steps: int,
    learn_rate: float = 1.5e-3,
    encoder_rate: float = 9e-5,
    layer_decay: float = 0.92,
    warmup: float = 0.05,
    weight_decay: float = 0.01,
    grad_clip: float = 1.0,
) -> Optimizer:
    from .training.optimizer import AdamW

    return AdamW(steps, learn_rate, encoder_rate, layer_decay, warmup, weight_decay, grad_clip)


@registry.readers("spacy_bsabcn.Passages.v1")
def passages(
    path: Path | None,
    seed: int = 0,
    length: int = 128,
    join: float = 0.5,
    keep_empty: float = 1.0,
    whitespace: float = 0.3,
    replace: float = 0.0,
) -> Callable:
    from .training.passages import Passages

    return Passages(path, seed, length, join, keep_empty, whitespace, replace)


@registry.readers("spacy_bsabcn.Labels.v1")
def labels(path: Path | None) -> list[str] | None:
    from .training.passages import read_labels

    return read_labels(path) if path else None


@registry.batchers("spacy_bsabcn.Batcher.v1")
def batcher(characters: int) -> Callable[[Iterable[Example]], Iterable[list[Example]]]:
    return partial(batch_by_size, limit=characters, size=lambda eg: len(eg.reference))


@registry.callbacks("spacy_bsabcn.Calibrate.v1")
def calibration_callback(float16: bool = False) -> Callable[[Language], Language]:
    from .training.evaluation import calibrate_on_dev

    return partial(calibrate_on_dev, float16=float16)
