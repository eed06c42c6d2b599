"""Multi-head self-attention (eq. 9-11 of the paper), for the encoder and the head."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn

from .linear import Linear


class SelfAttention(nn.Module):
    """softmax(Q Kᵀ / √d) V in each head, within each sequence."""

    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"{heads} attention heads do not divide a width of {width}.")
        self.heads = heads
        self.query_key_value = Linear(width, 3 * width)
        self.output = Linear(width, width)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        projected = self.query_key_value(rows).view(len(rows), 3, self.heads, -1)
        attend = attend_padded if rows.is_cuda else attend_each
        return self.output(attend(projected, lengths).flatten(1))


def attend_each(projected: Tensor, lengths: Sequence[int]) -> Tensor:
    """[rows, 3, heads, d] to [rows, heads, d]. Rows after the last sequence are filler.

    Each sequence has its own products, with no padding or mask, so its result is the same to the
    last bit in any batch. Rounding to 8 bits in the next layer would magnify any difference.
    """
    scale, unused = projected.shape[3] ** -0.5, projected.new_zeros(())
    attended = []
    *sequences, filler = projected.split_with_sizes([*lengths, len(projected) - sum(lengths)])
    for sequence in sequences:
        # each: [heads, length, d]
        query, key, value = sequence.permute(1, 2, 0, 3).contiguous().unbind()
        # On a CPU these plain products beat the fused kernel, threefold in bfloat16 training.
        weights = torch.baddbmm(unused, query, key.mT, beta=0, alpha=scale).softmax(2)
        attended.append(torch.bmm(weights, value).transpose(0, 1))
    return torch.cat([*attended, filler[:, 0]])


def attend_padded(projected: Tensor, lengths: Sequence[int]) -> Tensor:
    """The same in one padded batch, since a GPU's time goes into starting each product."""
    slots, mask = _padding(tuple(lengths), projected.device)
    sequences, longest = len(lengths), max(lengths)
    padded = projected.new_zeros(sequences * longest, *projected.shape[1:])
    padded = padded.index_copy_(0, slots, projected).unflatten(0, (sequences, longest))
    query, key, value = padded.permute(2, 0, 3, 1, 4).contiguous().unbind()
    weights = mask.add(query @ key.mT, alpha=query.shape[3] ** -0.5).softmax(3)
    return (weights @ value).transpose(1, 2).flatten(0, 1).index_select(0, slots)


@lru_cache(maxsize=2)  # every layer asks for the same
@torch.inference_mode(False)  # so that training can use them too
def _padding(lengths: tuple[int, ...], device: torch.device) -> tuple[Tensor, Tensor]:
    """Each row's place in the padded batch, and what to add to the scores of each place."""
    present = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    mask = torch.where(present, 0, -torch.inf)[:, None, None]
    return present.flatten().nonzero()[:, 0].to(device), mask.to(device)
