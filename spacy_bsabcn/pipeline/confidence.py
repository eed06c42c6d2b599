"""`ent._.confidence`: where it is kept, and how it is calibrated."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Span

Floats = NDArray[np.float64]

UNCALIBRATED = (1.0, 0.0)
_PRIOR_STRENGTH = 2.0  # keeps a small or flawless dev set from giving an extreme fit


def register_confidence() -> None:
    """Make `span._.confidence` available. Loading a pipeline does this."""
    Span.set_extension("confidence", getter=get_confidence, setter=set_confidence, force=True)


def get_confidence(span: Span) -> float | None:
    label, confidence = span.doc.user_data.get(_key(span), (None, None))
    return confidence if label == span.label_ else None


def set_confidence(span: Span, confidence: float | None) -> None:
    span.doc.user_data[_key(span)] = (span.label_, confidence)


def _key(span: Span) -> Any:
    # Doc.from_docs and Span.as_doc shift keys of this form. The offsets come from the tokens,
    # since setting span.start or span.end leaves start_char and end_char as they were.
    current = span.doc[span.start : span.end]
    return ("._.", "bsabcn_confidence", current.start_char, current.end_char)


def calibrate(probabilities: Floats, calibration: Sequence[float]) -> Floats:
    """Platt scaling: sigmoid(slope · logit(p) + intercept)."""
    slope, intercept = calibration
    return _sigmoid(slope * _logit(probabilities) + intercept)


def fit_calibration(probabilities: Floats, correct: Floats) -> tuple[float, float]:
    """The slope and intercept of highest likelihood, by Newton's method from a flat curve."""
    features = np.stack([_logit(probabilities), np.ones_like(probabilities)], axis=1)
    fit = np.zeros(2)
    for _ in range(50):
        predicted = _sigmoid(features @ fit)
        gradient = features.T @ (predicted - correct) + _PRIOR_STRENGTH * (fit - UNCALIBRATED)
        curvature = (features.T * predicted * (1 - predicted)) @ features
        fit -= np.linalg.solve(curvature + _PRIOR_STRENGTH * np.eye(2), gradient)
    # A slope of zero or less would not keep the entities' order.
    return max(float(fit[0]), 0.01), float(fit[1])


def _logit(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, 1e-7, 1 - 1e-7)
    return np.log(clipped) - np.log1p(-clipped)


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
