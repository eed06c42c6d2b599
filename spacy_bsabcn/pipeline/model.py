"""The head as a thinc model, from Docs to emissions."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model
from torch import Tensor

from ..encoder.lanes import count_lanes, map_in_lanes
from ..encoder.shim import TorchShim
from ..encoder.vectors import (
    BatchGradient,
    CharVectors,
    Stretch,
    even_batches,
    read_batches,
    share_vectors,
)
from ..errors import UserError
from ..nn.head import Head
from ..text.folding import Pieces

_HEAD_ROWS = 8192  # many windows share each step of the recurrence
_LANE_ROWS = 2048  # fewer are mostly small steps, which would queue for Python's lock


class Emissions(NamedTuple):
    scores: Tensor  # [pieces of all Docs, tags]
    pieces: list[Pieces]


def build_tagger(
    embed: Model[list[Doc], list[CharVectors]], **head_settings: Any
) -> Model[list[Doc], Emissions]:
    shim = TorchShim(partial(_build_module, **head_settings))
    return Model(
        "bsabcn_head",
        _forward,
        layers=[embed],
        shims=[shim],
        attrs={"dropout_rate": 0.0},
    )


def start_head(model: Any, n_tags: int) -> None:
    """Give the model a new, untrained head."""
    (embed,), (shim,) = model.layers, model.shims
    embed.initialize()
    if not embed.has_dim("nO"):
        raise UserError(
            "bsabcn_ner needs an initialized 'transformer' component before it in the pipeline."
        )
    shim.build({"width": embed.get_dim("nO"), "n_tags": n_tags, "rival_tags": n_tags})


def grow_head(model: Any, n_tags: int) -> None:
    """Add tags to a trained head."""
    (shim,) = model.shims
    trained = shim.module
    shim.build({**shim.cfg, "n_tags": n_tags})
    shim.module.inherit(trained, range(len(trained.crf.weight)))


def refit_head(model: Any, kept_tags: list[int], n_tags: int) -> None:
    """Give a trained head other tags. Those that it keeps come first."""
    (shim,) = model.shims
    trained = shim.module
    shim.build({**shim.cfg, "n_tags": n_tags, "rival_tags": n_tags})
    shim.module.inherit(trained, kept_tags)


def _build_module(cfg: dict[str, Any], **head_settings: Any) -> Head:
    return Head(**cfg, **head_settings)


def _forward(model: Any, docs: list[Doc], is_train: bool) -> tuple[Emissions, Callable[..., Any]]:
    (embed,), (shim,) = model.layers, model.shims
    texts, backprop_embed = embed(docs, is_train)
    pieces = [text.pieces for text in texts]
    if not is_train:
        with shim.predicting() as head:
            return Emissions(_emit(head, texts, 0.0), pieces), lambda gradient: []
    leaf = torch.cat([text.vectors for text in texts if text.n_rows] or [torch.zeros(0, 0)])
    leaf.grad = torch.zeros_like(leaf.requires_grad_())
    with shim.learning() as head:
        scores = _emit(head, share_vectors(texts, leaf), model.attrs["dropout_rate"])

    def backprop(gradient: Tensor) -> Any:
        shim.backward(scores, gradient)
        return backprop_embed([BatchGradient([leaf.grad])])

    return Emissions(scores.detach(), pieces), backprop


def _emit(head: Head, texts: list[CharVectors], drop: float) -> Tensor:
    """Run the head on every window, and give each piece the emissions of the one that owns it."""
    transitions = head.crf.weight
    scores = transitions.new_empty(sum(len(text.pieces) for text in texts), len(transitions))
    for stretches, vectors in read_batches(texts, _HEAD_ROWS):
        windows = [stretch.window for stretch in stretches]
        emissions = _run_head(head, vectors.to(scores.device), stretches, drop)
        start, end, own_start, own_end = np.array(windows).T
        window = np.repeat(np.arange(len(windows)), end - start)
        piece = np.arange(len(window)) + (end - np.cumsum(end - start))[window]
        owned = np.flatnonzero((piece >= own_start[window]) & (piece < own_end[window]))
        target = piece + np.array([stretch.text_piece for stretch in stretches])[window]
        scores[target[owned]] = emissions[torch.from_numpy(owned)]
    return scores


def _run_head(head: Head, vectors: Tensor, stretches: list[Stretch], drop: float) -> Tensor:
    if torch.is_grad_enabled() or not vectors.is_cpu or len(vectors) < _LANE_ROWS:
        return head(vectors, [stretch.window.length for stretch in stretches], drop)
    shares = even_batches(stretches, len(vectors), count_lanes())
    lengths = [[stretch.window.length for stretch in share] for share in shares]
    jobs = list(zip(vectors.split(list(map(sum, lengths))), lengths, strict=True))
    return torch.cat(map_in_lanes(lambda job: head(*job), jobs))
