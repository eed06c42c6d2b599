"""The `bsabcn_ner` component."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model
from torch import Tensor

from ..encoder.listener import ENCODER_OUTPUT
from ..encoder.shim import TorchShim
from ..errors import UserError
from ..nn.crf import as_scores
from ..nn.decoding import find_entities
from ..text.tags import count_tags, tags_of
from .confidence import (
    UNCALIBRATED,
    calibrate,
    fit_calibration,
    get_confidence,
    register_confidence,
    set_confidence,
)
from .constraints import IOB_OUTSIDE, MISSING, gold_tags, permitted_tags, read_layout
from .model import Emissions, grow_head, refit_head, start_head
from .scoring import compare

# Gradients are averaged as if every batch had this many characters.
_LOSS_CHARACTERS = 1000


class Prediction(NamedTuple):
    start_char: int
    end_char: int
    label: str
    confidence: float


class EntityTagger(TrainablePipe):
    """Sets `doc.ents`, around any entities that are already there."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model[list[Doc], Emissions],
        name: str,
        *,
        threshold: float,
        keep_encoder_output: bool,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        if not 0 <= threshold <= 1:
            raise UserError(f"`threshold` is a probability from 0 to 1, not {threshold}.")
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        # Settings stay out of cfg, whose saved values would override spacy.load(config=...).
        self.threshold = threshold
        self.keep_encoder_output = keep_encoder_output
        self.cfg: dict[str, Any] = {"labels": [], "calibration": list(UNCALIBRATED)}
        register_confidence()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def is_resizable(self) -> bool:
        return True

    @property
    def _shim(self) -> TorchShim:
        shim: Any = self.model.shims[0]
        return shim

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label:
            raise UserError(f"A label is a string that is not empty, not {label!r}.")
        if label in self.labels:
            return 0
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label)
        if self._shim.is_built:
            grow_head(self.model, count_tags(len(self.labels)))
        return 1

    def set_labels(self, labels: Sequence[str]) -> None:
        """Have these labels and no others, keeping what is known of each."""
        kept = [label for label in self.labels if label in labels]
        if len(kept) < len(self.labels):
            refit_head(self.model, tags_of(self.labels, kept), count_tags(len(labels)))
            self.cfg["labels"] = kept + [label for label in labels if label not in kept]
        for label in labels:
            self.vocab.strings.add(label)
            self.add_label(label)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        validate_get_examples(get_examples, "EntityTagger.initialize")
        for label in _labels_in(get_examples()) if labels is None else labels:
            self.add_label(label)
        if not self.labels:
            raise UserError("There are no labels: give examples with entities, or call add_label.")
        self.cfg["calibration"] = list(UNCALIBRATED)
        start_head(self.model, count_tags(len(self.labels)))

    def predict(self, docs: Iterable[Doc]) -> list[list[Prediction]]:
        docs = list(docs)
        if not docs:
            return []
        if self.keep_encoder_output:
            for text in self.model.layers[0].predict(docs):
                text.vectors  # noqa: B018  (reading them keeps them)
        scores, pieces = self.model.predict(docs)
        layouts = list(map(read_layout, docs, pieces, strict=True))
        lengths = [len(text) for text in pieces]
        allowed = permitted_tags(layouts, scores.shape[1])
        found = find_entities(self._shim.module.crf, as_scores(scores), allowed, lengths)
        confidences = calibrate(found.probabilities, self.cfg["calibration"])
        predictions: list[list[Prediction]] = [[] for _ in docs]
        for doc, start, end, label, confidence in zip(
            np.searchsorted(np.cumsum(lengths), found.starts, side="right").tolist(),
            np.concatenate([text.starts for text in pieces])[found.starts].tolist(),
            np.concatenate([text.ends for text in pieces])[found.ends - 1].tolist(),
            found.labels.tolist(),
            confidences.tolist(),
            strict=True,
        ):
            predictions[doc].append(Prediction(start, end, self.cfg["labels"][label], confidence))
        return predictions

    def set_annotations(self, docs: Iterable[Doc], predictions: list[list[Prediction]]) -> None:
        for doc, found in zip(docs, predictions, strict=True):
            entities = []
            for start, end, label, confidence in found:
                if confidence >= self.threshold:
                    entities.append(_covering_span(doc, start, end, label))
                    set_confidence(entities[-1], confidence)
            doc.set_ents(entities, default="unmodified")
            _mark_rest_outside(doc)
            if not self.keep_encoder_output:
                doc.user_data.pop(ENCODER_OUTPUT, None)

    def update(self, examples: Iterable[Example], **settings: Any) -> dict[str, float]:  # type: ignore[override]
        """As spaCy's `ner` does, this first adds any labels that are new."""
        validate_examples(examples, "EntityTagger.update")
        for label in _labels_in(examples):
            self.add_label(label)
        return super().update(examples, **settings)

    def get_loss(self, examples: Iterable[Example], emissions: Emissions) -> tuple[float, Tensor]:
        """The CRF's loss and its gradient. The transitions receive theirs here."""
        scores, pieces = emissions
        if not len(scores):
            return 0.0, torch.zeros_like(scores)
        gold = [
            gold_tags(example.reference, len(text), self.labels)
            for example, text in zip(examples, pieces, strict=True)
        ]
        allowed, pull = np.concatenate(gold), 0.0
        if anchor := self.model.attrs.get("anchor"):  # set by --keep-labels, and not saved
            allowed, pull = anchor(examples, scores, allowed)
        crf, lengths = self._shim.module.crf, [len(text) for text in pieces if len(text)]
        loss, d_scores, d_transitions = crf.loss(as_scores(scores), allowed, lengths)
        crf.weight.backward(scores.new_tensor(d_transitions / _LOSS_CHARACTERS))
        return loss, scores.new_tensor(d_scores / _LOSS_CHARACTERS) + pull / _LOSS_CHARACTERS

    def calibrate(self, examples: Sequence[Example], nlp: Language) -> None:
        """Fit confidences to how often they prove right on `examples`, which are held-out data."""
        settings = self.threshold, self.cfg["calibration"]
        self.threshold, self.cfg["calibration"] = 0.0, list(UNCALIBRATED)
        try:
            docs = list(nlp.pipe(_untagged(example.predicted) for example in examples))
        finally:
            self.threshold, self.cfg["calibration"] = settings
        outcomes, labels = [], _labels_in(examples)  # gold may lack some labels altogether
        for doc, example in zip(docs, examples, strict=True):
            gold, found = compare(Example(doc, example.reference))
            right = set(gold)
            for mention, entity in found.items():
                if mention[2] in labels and (probability := get_confidence(entity)) is not None:
                    outcomes.append((probability, mention in right))
        self.cfg["calibration"] = list(fit_calibration(*np.array(outcomes).reshape(-1, 2).T))


def _labels_in(examples: Iterable[Example]) -> list[str]:
    return sorted({entity.label_ for example in examples for entity in example.reference.ents})


def _untagged(doc: Doc) -> Doc:
    """A copy without our own entities, which would otherwise be kept as preset."""
    doc = doc.copy()
    ours = [entity for entity in doc.ents if get_confidence(entity) is not None]
    doc.set_ents([], missing=ours, default="unmodified")
    return doc


def _covering_span(doc: Doc, start: int, end: int, label: str) -> Span:
    # Exact, unless an invisible character shares the first or last token.
    span = doc.char_span(start, end, label, alignment_mode="expand")
    assert span is not None
    return span


def _mark_rest_outside(doc: Doc) -> None:
    iob: Any = doc.to_array("ENT_IOB")
    iob[iob == MISSING] = IOB_OUTSIDE
    doc.from_array(["ENT_IOB"], iob)
