"""Multi-head self-attention (eq. 9-11 of the paper), for the encoder and the head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .linear import Linear


class SelfAttention(nn.Module):
    """softmax(Q Kᵀ / √d) V in each head, within each sequence.

    Each sequence has its own products, with no padding or mask, so its result is the same to the
    last bit in any batch. Rounding to 8 bits in the next layer would magnify any difference.
    """

    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"{heads} attention heads do not divide a width of {width}.")
        self.heads = heads
        self.query_key_value = Linear(width, 3 * width)
        self.output = Linear(width, width)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        projected = self.query_key_value(rows).view(len(rows), 3, self.heads, -1)
        scale, unused = projected.shape[3] ** -0.5, projected.new_zeros(())
        attended = []
        for sequence in projected.split(list(lengths)):
            # each: [heads, length, d]
            query, key, value = sequence.permute(1, 2, 0, 3).contiguous().unbind()
            # On a CPU these plain products beat the fused kernel, threefold in bfloat16 training.
            weights = torch.baddbmm(unused, query, key.mT, beta=0, alpha=scale).softmax(2)
            attended.append(torch.bmm(weights, value).transpose(0, 1))
        return self.output(torch.cat(attended).flatten(1))
