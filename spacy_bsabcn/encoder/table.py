"""Character vectors from a table, for systems that have no `transformer` component."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Doc
from thinc.api import Model

from ..nn.baselines import CharacterTable
from .bert import ReadWeights, encode_docs
from .shim import TorchShim
from .vectors import BatchGradient, CharVectors


def build_table_encoder(read: ReadWeights, window: int) -> Model[list[Doc], list[CharVectors]]:
    return Model(
        "bsabcn_table",
        partial(_forward, window=window),
        init=partial(_initialize, read=read),
        dims={"nO": None},
        shims=[TorchShim(_build_module)],
    )


def _build_module(cfg: dict[str, Any]) -> CharacterTable:
    return CharacterTable(**cfg["shape"])


def _initialize(model: Any, X: Any = None, Y: Any = None, *, read: ReadWeights) -> None:
    (shim,) = model.shims
    if not shim.is_built:
        shim.build(*read())
        model.set_dim("nO", shim.cfg["shape"]["width"])


def _forward(
    model: Any, docs: list[Doc], is_train: bool, *, window: int
) -> tuple[list[CharVectors], Callable[[list[BatchGradient]], list[Doc]]]:
    batch, backprop = encode_docs(model, docs, is_train, window=window)
    return batch.doc_data, lambda gradients: backprop(gradients[0].tensors[0])
