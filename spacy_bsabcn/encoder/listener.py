"""How the head receives the `transformer` component's vectors."""

from collections.abc import Callable
from typing import Any

import torch
from spacy.tokens import Doc
from spacy_transformers.layers.listener import TransformerListener

from ..errors import UserError
from ..text.folding import fold
from .vectors import CharVectors

ENCODER_OUTPUT: Any = ("._.", "trf_data", None, None)  # doc._.trf_data's key in doc.user_data


class CharListener(TransformerListener):
    """Raises where the stock listener would go on with zeros."""

    def __init__(self, upstream_name: str) -> None:
        super().__init__(upstream_name)
        self._func = _forward


def _forward(
    listener: CharListener, docs: list[Doc], is_train: bool
) -> tuple[list[CharVectors], Callable[..., Any]]:
    if is_train and listener._outputs is not None:
        listener.verify_inputs(docs)
        texts = list(map(_checked, docs, listener._outputs, strict=True))
        return texts, listener.backprop_and_clear
    return [_checked(doc, doc.user_data.get(ENCODER_OUTPUT)) for doc in docs], lambda _: []


def _checked(doc: Doc, output: object) -> CharVectors:
    if isinstance(output, CharVectors):
        return output
    if output is None:
        raise UserError(
            "bsabcn_ner got no vectors: the 'transformer' component is missing or disabled. "
            "Enable it, before this component. If it is frozen in training, list it in "
            "annotating_components. If two bsabcn_ner components share it, set "
            "keep_encoder_output on the first."
        )
    if not len(doc):  # the pipe answers an all-empty batch itself
        return CharVectors(fold(""), [], torch.zeros(0, 0))
    raise UserError(
        "bsabcn_ner needs a 'transformer' component whose model is spacy_bsabcn.BertEncoder.v1, "
        f"but doc._.trf_data holds a {type(output).__name__}."
    )
