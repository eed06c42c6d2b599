"""The systems that are timed, each set up as a careful user would.

The peers' entity layers are untrained, which does not change their work. Imports are inside
functions, so that each system's load time includes its own.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ENCODER = "google-bert/bert-base-chinese"
LABELS = ("LOC", "ORG", "PER")

# What `spacy init config --lang zh --pipeline ner --gpu` gives, less its defaults.
_STOCK_ENCODER = {
    "@architectures": "spacy-transformers.TransformerModel.v3",
    "name": ENCODER,
    "tokenizer_config": {"use_fast": True},
    "get_spans": {
        "@span_getters": "spacy-transformers.strided_spans.v1",
        "window": 128,
        "stride": 96,
    },
}
_STOCK_NER = {
    "@architectures": "spacy.TransitionBasedParser.v2",
    "state_type": "ner",
    "extra_state_tokens": False,
    "hidden_width": 64,
    "maxout_pieces": 2,
    "use_upper": False,
    "tok2vec": {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    },
}


class System(NamedTuple):
    one: Callable[[str], Any]
    many: Callable[[list[str]], Any]
    nlp: Any = None


def prepare_stock(folder: Path) -> None:
    import spacy

    nlp = spacy.blank("zh", config={"nlp": {"batch_size": 128}})
    nlp.add_pipe("transformer", config={"model": _STOCK_ENCODER})
    ner: Any = nlp.add_pipe("ner", config={"model": _STOCK_NER})
    for label in LABELS:
        ner.add_label(label)
    nlp.initialize()
    nlp.to_disk(folder)


def load_spacy(folder: Path, **config: Any) -> System:
    import spacy

    nlp = spacy.load(folder, config=config)
    return System(nlp, lambda texts: list(nlp.pipe(texts)), nlp)


def load_spacy_small() -> System:
    import spacy

    nlp = spacy.load("zh_core_web_sm", enable="ner")
    return System(nlp, lambda texts: list(nlp.pipe(texts)), nlp)


def prepare_hugging_face(folder: Path) -> None:
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tags = ["O", *(f"{role}-{label}" for label in LABELS for role in "BI")]
    model = AutoModelForTokenClassification.from_pretrained(ENCODER, id2label=dict(enumerate(tags)))
    model.classifier.bias.data[0] = 10  # or it would spend its time on random entities
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(ENCODER, model_max_length=128).save_pretrained(folder)


def load_hugging_face(folder: Path) -> System:
    from transformers import pipeline

    tag = pipeline("token-classification", str(folder), aggregation_strategy="simple", stride=16)
    return System(tag, lambda texts: tag(sorted(texts, key=len), batch_size=8))


def prepare_onnx(folder: Path) -> None:
    """Export, fuse attention, normalisation and GELU, then quantize."""
    import onnx
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModel, AutoTokenizer

    class Bare(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.bert = AutoModel.from_pretrained(
                ENCODER, attn_implementation="eager", add_pooling_layer=False
            )

        def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return self.bert(ids, mask).last_hidden_state

    AutoTokenizer.from_pretrained(ENCODER).save_pretrained(folder)
    exported = folder / "float32.onnx"
    inputs = (torch.ones(2, 9, dtype=torch.int64), torch.ones(2, 9, dtype=torch.int64).tril(7))
    axes = {name: {0: "batch", 1: "length"} for name in ("ids", "mask")}
    torch.onnx.export(
        Bare().eval(), inputs, exported, input_names=list(axes), dynamic_axes=axes, dynamo=False
    )
    fused = optimize_model(str(exported), "bert", num_heads=12, hidden_size=768)
    print("ONNX fusions:", {op: n for op, n in fused.get_fused_operator_statistics().items() if n})
    fused.save_model_to_file(str(exported))
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(exported, folder / "int8.onnx", extra_options=options)
    exported.unlink()


def load_onnx(folder: Path) -> System:
    """BERT alone: windows of 128 with no overlap, sorted by length, and no entities."""
    import os

    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(128)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def encode(texts: list[str]) -> None:
        encodings = (tokenizer.encode(text) for text in texts)
        windows = sorted(
            (w.ids for first in encodings for w in (first, *first.overflowing)), key=len
        )
        while windows:
            longest = len(windows[-1])
            size = max(1, 512 // longest)
            batch, windows = windows[-size:], windows[:-size]
            ids = np.array([window + [0] * (longest - len(window)) for window in batch])
            session.run(None, {"ids": ids, "mask": (ids > 0).astype(np.int64)})

    return System(lambda text: encode([text]), encode)
