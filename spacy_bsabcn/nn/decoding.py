"""From emissions to entities with probabilities, with few steps however long the text."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..text.batching import batch_by_size
from ..text.folding import Bools, Ints
from ..text.tags import OUTSIDE, read_spans
from .crf import CRF, restrict

# A character is settled as O where O leads by this many nats there and at both neighbours.
SETTLED_MARGIN = 6.0
_CHUNK_VALUES = 1 << 19  # bounds memory: characters × tags in one pass


class Entities(NamedTuple):
    starts: Ints
    ends: Ints
    labels: Ints
    probabilities: NDArray[np.float64]


def find_entities(crf: CRF, emissions: Tensor, allowed: Bools, lengths: list[int]) -> Entities:
    """Decode texts that lie end to end. Results count rows of `emissions`.

    Most characters are plainly O. Only the runs between them go through the CRF, side by side.
    """
    first = np.zeros(len(emissions) + 1, dtype=bool)
    first[np.cumsum([0, *lengths])] = True
    rows = np.flatnonzero(~_settled(crf, emissions, allowed, first))
    run_starts = np.flatnonzero(first[rows] | (np.diff(rows, prepend=-2) > 1))
    run_lengths = np.diff(run_starts, append=len(rows)).tolist()
    none = rows[:0]
    found = [Entities(none, none, none, np.zeros(0))]
    for runs in batch_by_size(run_lengths, _CHUNK_VALUES // emissions.shape[1], int):
        chunk, rows = np.split(rows, [sum(runs)])
        scores = restrict(
            emissions[chunk], torch.as_tensor(allowed[chunk], device=emissions.device)
        )
        tags = crf.decode(scores, runs)
        starts, ends, labels = read_spans(tags.cpu().numpy())
        if len(starts):
            probabilities = crf.span_probabilities(
                scores, runs, tags, tags.new_tensor(starts), tags.new_tensor(ends)
            )
            found.append(
                Entities(chunk[starts], chunk[ends - 1] + 1, labels, probabilities.cpu().numpy())
            )
    return Entities(*map(np.concatenate, zip(*found, strict=True)))


def _settled(crf: CRF, emissions: Tensor, allowed: Bools, first: Bools) -> Bools:
    transitions = crf.transitions
    # Each other tag is credited with the best transitions that it could have.
    credit = transitions.amax(0) + transitions.amax(1) - 2 * transitions[OUTSIDE, OUTSIDE]
    rival = (emissions[:, 1:] + credit[1:].float()).amax(1)
    clear = (emissions[:, OUTSIDE] - rival >= SETTLED_MARGIN).cpu().numpy()
    settled = clear.copy()
    settled[1:] &= clear[:-1] | first[1:-1]
    settled[:-1] &= clear[1:] | first[1:-1]
    return settled | ~allowed[:, 1:].any(1)
