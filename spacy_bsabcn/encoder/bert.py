"""The architecture that the `transformer` component runs: one piece a character, through BERT."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc
from thinc.api import Model
from torch import Tensor

from ..errors import UserError
from ..nn.bert import Bert
from ..text.folding import Ints, code_points, fold
from ..text.windows import split_windows
from .lanes import count_lanes, map_in_lanes
from .pretrained import SPECIAL_TOKENS
from .shim import TorchShim
from .vectors import CharBatch, CharVectors, Stretch, even_batches, share_vectors, stretches_of

ReadWeights = Callable[[], tuple[dict[str, Any], dict[str, Tensor]]]

_UNKNOWN, _OPENING, _CLOSING = range(len(SPECIAL_TOKENS))
_PREDICT_ROWS = 512  # enough for full-speed products, few enough to stay in cache
_ROW_MULTIPLE = 16  # oneDNN compiles a kernel for each shape, so keep shapes few
_RATE_LIMIT = 1e-4  # spaCy's default of 0.001 would wipe out what BERT knows
_PROBE = fold(
    "2019年秋天，他离开家乡，到一座靠海的城市教书。学校不大，只有三百多名学生；"
    "校长说：“这里的孩子都爱读书！”后来，省里的研究所(CIE)请他参加调查，报告于次年5月发表。"
)


def build_bert_encoder(
    read: ReadWeights,
    window: int,
    frozen_layers: int,
    freeze_embeddings: bool,
    int8: bool,
    bfloat16: bool,
) -> Model[list[Doc], CharBatch]:
    """`read` gives the starting settings and weights. A saved pipeline never calls it."""
    build = partial(_build_module, frozen_layers=frozen_layers, freeze_embeddings=freeze_embeddings)
    return Model(
        "bsabcn_bert",
        partial(encode_docs, window=window),
        init=partial(_initialize, read=read, window=window, frozen_layers=frozen_layers),
        dims={"nO": None},
        shims=[TorchShim(build, _probe if int8 else None, bfloat16, _RATE_LIMIT)],
    )


def _build_module(cfg: dict[str, Any], *, frozen_layers: int, freeze_embeddings: bool) -> Bert:
    bert = Bert(**cfg["shape"])
    embeddings, *layers = bert.stages()
    embeddings.requires_grad_(not freeze_embeddings)
    for layer in layers[:-1][:frozen_layers]:
        layer.requires_grad_(False)
    return bert


def _initialize(
    model: Any, X: Any = None, Y: Any = None, *, read: ReadWeights, window: int, frozen_layers: int
) -> None:
    (shim,) = model.shims
    if shim.is_built:
        return
    cfg, weights = read()
    shape = cfg["shape"]
    if not 6 <= window <= shape["positions"] - 2:
        raise UserError(f"`window` must be from 6 to {shape['positions'] - 2} for this encoder.")
    shape["gap_layer"] = min(frozen_layers, shape["depth"] - 1)
    shim.build(cfg, weights)
    model.set_dim("nO", shape["width"])


def encode_docs(
    model: Any, docs: list[Doc], is_train: bool, *, window: int
) -> tuple[CharBatch, Callable[[Tensor], list[Doc]]]:
    (shim,) = model.shims
    predict = Predictor(shim)
    folded = (fold(text_of(doc)) for doc in docs)
    texts = [CharVectors(pieces, split_windows(pieces, window), predict) for pieces in folded]
    if not is_train:
        return CharBatch(texts), lambda gradient: []
    with shim.learning() as bert:
        stretches = stretches_of(texts)
        vectors = _encode(shim, bert, stretches) if stretches else torch.zeros(0, 0)

    def backprop(gradient: Tensor) -> list[Doc]:
        shim.backward(vectors, gradient)
        return []

    return CharBatch(share_vectors(texts, vectors.detach())), backprop


def text_of(doc: Doc) -> str:
    """`doc.text`, without making a Token for each character."""
    strings = doc.vocab.strings
    return "".join(
        [strings[word] + " " * space for word, space in doc.to_array([ORTH, SPACY]).tolist()]
    )


class Predictor:
    """Equal for one shim, so that windows from separate calls of the pipe share a batch."""

    def __init__(self, shim: TorchShim) -> None:
        self.shim = shim

    def __call__(self, stretches: Sequence[Stretch]) -> Tensor:
        with self.shim.predicting() as bert:
            if self.shim.module_device.type != "cpu":
                return _encode(self.shim, bert, stretches)
            batches = even_batches(stretches, _PREDICT_ROWS, count_lanes())
            return torch.cat(map_in_lanes(partial(_encode, self.shim, bert), batches))

    def __hash__(self) -> int:
        return hash(self.shim)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Predictor) and other.shim is self.shim


def _probe(shim: TorchShim, bert: Bert) -> Tensor:
    windows = split_windows(_PROBE, shim.cfg["shape"]["positions"] - 2)
    return _encode(shim, bert, stretches_of([CharVectors(_PROBE, windows, Predictor(shim))]))


def _encode(shim: TorchShim, bert: Bert, stretches: Sequence[Stretch]) -> Tensor:
    """[pieces, width], without the vectors of [CLS] and [SEP]."""
    lengths = [stretch.window.length + 2 for stretch in stretches]
    device = shim.module_device
    filler = 0 if device.type == "cuda" else -sum(lengths) % _ROW_MULTIPLE
    ids, positions, gaps = inputs = np.zeros((3, sum(lengths) + filler), dtype=np.int64)
    table = id_table(shim.cfg["characters"])
    for (text, window, _, _), row in zip(stretches, accumulate([0, *lengths]), strict=False):
        last = row + window.length + 1
        ids[row], ids[last] = _OPENING, _CLOSING
        ids[row + 1 : last] = table.take(text.pieces.codes[window.start : window.end], mode="clip")
        positions[row : last + 1] = np.arange(window.length + 2)
        gaps[row + 2 : last] = text.pieces.gaps[window.start + 1 : window.end]
    rows = bert(*torch.as_tensor(inputs, device=device), lengths)
    pieces = np.flatnonzero((positions > 0) & (ids != _CLOSING))
    return rows.index_select(0, torch.as_tensor(pieces, device=device)).float()


@lru_cache(maxsize=8)
def id_table(characters: str) -> Ints:
    """Ids by code point. The last entry serves every higher code point."""
    points = code_points(characters)
    table = np.full(points.max() + 2, _UNKNOWN)
    table[points] = len(SPECIAL_TOKENS) + np.arange(len(points))
    return table
