"""Learning from a teacher that reads each batch beside the student, which a GPU has time for."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from spacy.language import Language
from torch import Tensor

from ..encoder.bert import Predictor
from ..encoder.shim import has_bfloat16
from ..encoder.vectors import CharVectors, share_vectors, stretches_of
from ..pipeline.model import emit
from ..pipeline.ner import LOSS_CHARACTERS
from ..text.tags import tags_of

_TEMPERATURE = 2.0
_TAG_WEIGHT = 2.0
_VECTOR_WEIGHT = 1.0
_RIDGE = 0.01


def imitate(student: Language, teacher: Language) -> None:
    """Add to the student's loss its distance from the teacher's emissions and vectors."""
    ner: Any = student.get_pipe("ner")
    tags = tags_of(teacher.pipe_labels["ner"], ner.labels)
    pipes: Any = dict(teacher.pipeline)
    shims = pipes["transformer"].model.shims[0], pipes["ner"].model.shims[0]
    ner.model.attrs["guide"] = partial(_guide, *shims, tags)


def _guide(
    encoder: Any,
    head: Any,
    tags: list[int],
    texts: Sequence[CharVectors],
    scores: Tensor,
    vectors: Tensor,
) -> tuple[Tensor, Tensor]:
    """The gradients for the student's emissions and for its vectors."""
    fast = scores.is_cuda and has_bfloat16(scores.device)
    with torch.autocast("cuda", torch.bfloat16) if fast else nullcontext():
        wanted = Predictor(encoder)(stretches_of(texts))
    with head.predicting() as module:
        wanted_scores = emit(module, share_vectors(texts, wanted), 0.0)[:, tags]
    ours, theirs = ((each / _TEMPERATURE).softmax(1) for each in (scores, wanted_scores))
    d_scores = _TAG_WEIGHT * _TEMPERATURE * (ours - theirs)
    return d_scores / LOSS_CHARACTERS, _VECTOR_WEIGHT * _misfit(vectors, wanted) / LOSS_CHARACTERS


def _misfit(vectors: Tensor, wanted: Tensor) -> Tensor:
    """The gradient of the mean squared error left by the best linear map onto `wanted`.

    Solving for the map in each batch spares the student weights that it would have to learn.
    """
    vectors, wanted = vectors - vectors.mean(0), wanted - wanted.mean(0)
    ridge = _RIDGE * len(vectors) * torch.eye(vectors.shape[1], device=vectors.device)
    onto = torch.linalg.solve(vectors.T @ vectors + ridge, vectors.T @ wanted)
    return 2 * (vectors @ onto - wanted) @ onto.T / wanted.square().sum(1).mean()
