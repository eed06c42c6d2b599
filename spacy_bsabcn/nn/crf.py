"""A linear-chain CRF over BIOES tags (eq. 16-18 of the paper)."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from ..text.tags import OUTSIDE, legal_transitions
from .ragged import TimeMajor

# Finite, so that gradients are too. Scores are float64, which still resolves a path beside it.
IMPOSSIBLE = -1e9


def restrict(emissions: Tensor, allowed: Tensor) -> Tensor:
    return emissions.double().masked_fill(~allowed, IMPOSSIBLE)


class CRF(nn.Module):
    """A path scores its emissions plus its transitions, and only legal paths exist.

    Every sequence has an O before and after it. So a text can be cut at any character known to
    be O, and the parts decoded side by side. Emissions are [characters, tags], with sequences
    end to end; `lengths` are positive.
    """

    def __init__(self, n_tags: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(n_tags, n_tags))
        self._legal = legal_transitions(n_tags)

    @property
    def transitions(self) -> Tensor:
        """[from, to]"""
        return restrict(self.weight, torch.as_tensor(self._legal, device=self.weight.device))

    def log_likelihood(self, emissions: Tensor, allowed: Tensor, lengths: Sequence[int]) -> Tensor:
        """For each sequence, the log probability of all paths through the `allowed` tags."""
        transitions = self.transitions
        order = TimeMajor([*lengths, *lengths], emissions.device)
        both = torch.cat([restrict(emissions, allowed), emissions.double()])
        forward = _sum_paths(both, transitions, order)
        gold, total = (forward[order.last_rows] + transitions[:, OUTSIDE]).logsumexp(1).chunk(2)
        return gold - total

    def decode(self, emissions: Tensor, lengths: Sequence[int]) -> Tensor:
        """The best tag of each character, by Viterbi."""
        transitions = self.transitions
        order = TimeMajor(lengths, emissions.device)
        best = _scan(
            order.steps(emissions.double()),
            transitions[OUTSIDE],
            lambda scores: (scores[:, :, None] + transitions).amax(1),
        )
        into = transitions.T.contiguous()
        following = torch.full((len(lengths),), OUTSIDE, device=emissions.device)
        path = []
        for scores in reversed(best):
            active = following[: len(scores)]
            path.append((scores + into[active]).argmax(1))
            active.copy_(path[-1])
        return order.unpack(torch.cat(path[::-1]))

    def span_probabilities(
        self, emissions: Tensor, lengths: Sequence[int], tags: Tensor, starts: Tensor, ends: Tensor
    ) -> Tensor:
        """For each span, the probability of all paths that agree with `tags` on `start:end`."""
        transitions = self.transitions
        emissions = emissions.double()
        order = TimeMajor(lengths, emissions.device)
        forward = _sum_paths(emissions, transitions, order)
        backward = _sum_paths(emissions, transitions.T, order, reverse=True) - emissions
        gained = emissions.gather(1, tags[:, None])[:, 0] + transitions[tags.roll(1), tags]
        along, last = gained.cumsum(0), ends - 1
        inside = along[last] - along[starts]
        through = forward[starts, tags[starts]] + inside + backward[last, tags[last]]
        return (through - (forward[starts] + backward[starts]).logsumexp(1)).exp().clamp(max=1)


def _sum_paths(
    emissions: Tensor, transitions: Tensor, order: TimeMajor, *, reverse: bool = False
) -> Tensor:
    """[characters, tags]: the log sum over paths up to each tag, its own emission included."""
    weights = transitions.exp()

    def advance(scores: Tensor) -> Tensor:
        top = scores.detach().amax(1, keepdim=True)
        return ((scores - top).exp() @ weights).clamp(min=1e-300).log() + top

    sums = _scan(order.steps(emissions, reverse=reverse), transitions[OUTSIDE], advance)
    return order.unpack(torch.cat(sums), reverse=reverse)


def _scan(
    steps: Sequence[Tensor], first: Tensor, advance: Callable[[Tensor], Tensor]
) -> list[Tensor]:
    scores = [first + steps[0]]
    for emissions in steps[1:]:
        scores.append(advance(scores[-1][: len(emissions)]) + emissions)
    return scores
