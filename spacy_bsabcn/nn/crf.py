"""A linear-chain CRF over BIOES tags (eq. 16-18 of the paper).

Its steps are so small that the cost of a call decides their speed. So they run in NumPy, and the
gradient comes from the same forward-backward pass as confidence does. Products use einsum, since
BLAS would start threads that compete with PyTorch's.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..text.folding import Bools, Ints
from ..text.tags import OUTSIDE, legal_transitions
from .ragged import TimeMajor

Scores = NDArray[np.float64]

_IMPOSSIBLE = -1e9  # finite, and float64 still resolves a path beside it


def as_scores(values: Tensor) -> Scores:
    return values.detach().cpu().numpy().astype(np.float64)


def restrict(scores: Scores, allowed: Bools) -> Scores:
    return np.where(allowed, scores, _IMPOSSIBLE)


class CRF(nn.Module):
    """A path scores its emissions plus its transitions, and only legal paths exist.

    Every sequence has an O before and after it. So a text can be cut at any character known to
    be O, and the parts decoded side by side. Emissions are [characters, tags], with sequences
    end to end; their lengths are positive.
    """

    def __init__(self, n_tags: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(n_tags, n_tags))
        self._legal = legal_transitions(n_tags)

    @property
    def transitions(self) -> Scores:
        """[from, to]"""
        return restrict(as_scores(self.weight), self._legal)

    def loss(
        self, emissions: Scores, allowed: Bools, lengths: Sequence[int]
    ) -> tuple[float, Scores, Scores]:
        """Minus the log probability of all paths through the `allowed` tags.

        Its gradients for the emissions and the transitions follow.
        """
        order = TimeMajor(lengths)
        total, tags, moves = self._expectations(emissions, order)
        gold, gold_tags, gold_moves = self._expectations(restrict(emissions, allowed), order)
        return total - gold, tags - gold_tags, moves - gold_moves

    def decode(self, emissions: Scores, order: TimeMajor) -> Ints:
        """The best tag of each character, by Viterbi."""
        transitions = self.transitions
        best, moves = emissions[order.packing[0]], order.moves()
        best[: order.step_sizes[0]] += transitions[OUTSIDE]
        for before, step in moves:
            best[step] += (best[before, :, None] + transitions).max(1)
        tags = (best + transitions[:, OUTSIDE]).argmax(1)  # right for each sequence's last
        for before, step in reversed(moves):
            tags[before] = (best[before] + transitions.T[tags[step]]).argmax(1)
        return tags[order.unpacking[0]]

    def span_probabilities(
        self, emissions: Scores, order: TimeMajor, tags: Ints, starts: Ints, ends: Ints
    ) -> Scores:
        """For each span, the probability of all paths that agree with `tags` on `start:end`."""
        transitions = self.transitions
        forward, backward = _sum_paths(emissions, transitions, order)
        rows, last = np.arange(len(tags)), ends - 1
        along = (emissions[rows, tags] + transitions[tags[rows - 1], tags]).cumsum()
        inside = along[last] - along[starts]
        through = forward[starts, tags[starts]] + inside + backward[last, tags[last]]
        total = np.logaddexp.reduce(forward[starts] + backward[starts], axis=1)
        return np.exp(np.minimum(through - total, 0))

    def _expectations(self, emissions: Scores, order: TimeMajor) -> tuple[float, Scores, Scores]:
        """The log sum over all paths, each tag's probability, and each move's expected count."""
        transitions = self.transitions
        forward, backward = _sum_paths(emissions, transitions, order)
        total = np.logaddexp.reduce(forward + backward, axis=1, keepdims=True)
        tags = np.exp(forward + backward - total)
        later = np.delete(np.arange(len(tags)), order.starts)
        top = forward[later - 1].max(1, keepdims=True)
        leaving = np.exp(forward[later - 1] - top)
        arriving = np.exp((emissions + backward - total)[later] + top)
        moves = np.einsum("ri,rj->ij", leaving, arriving) * np.exp(transitions)
        moves[OUTSIDE] += tags[order.starts].sum(0)
        moves[:, OUTSIDE] += tags[order.ends - 1].sum(0)
        return float(total[order.starts].sum()), tags, moves


def _sum_paths(emissions: Scores, transitions: Scores, order: TimeMajor) -> tuple[Scores, Scores]:
    """The log sums over paths up to each tag, with its own emission, and onward from it."""
    both_ways = np.array([transitions, transitions.T])
    weights = np.exp(both_ways)
    sums = emissions[order.packing]  # [direction, characters, tags]
    sums[:, : order.step_sizes[0]] += both_ways[:, [OUTSIDE]]
    for before, step in order.moves():
        top = sums[:, before].max(2, keepdims=True)
        reached = np.einsum("dsi,dij->dsj", np.exp(sums[:, before] - top), weights)
        sums[:, step] += np.log(reached + 1e-300) + top
    return sums[0, order.unpacking[0]], sums[1, order.unpacking[1]] - emissions
