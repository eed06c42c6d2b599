"""Multi-head self-attention (eq. 9-11 of the paper), for the encoder and the head."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor, nn


class SelfAttention(nn.Module):
    """softmax(Q Kᵀ / √d) V in each head, within each sequence.

    Neighbours of equal length share a call. Nothing is padded or masked, so a sequence's
    arithmetic is the same in any batch.
    """

    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"{heads} attention heads do not divide a width of {width}.")
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        width = rows.shape[1]
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        projected = self.query_key_value(rows).split([count * length for count, length in runs])
        attended = []
        for (count, length), run in zip(runs, projected, strict=True):
            by_head = run.view(count, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            # each: [count × heads, length, width / heads]
            query, key, value = by_head.contiguous().flatten(1, 2)
            # On a CPU these plain products beat the fused kernel, threefold in bfloat16 training.
            weights = torch.bmm(query, key.mT).mul_(query.shape[2] ** -0.5).softmax(2)
            mixed = torch.bmm(weights, value).view(count, self.heads, length, -1)
            attended.append(mixed.transpose(1, 2).reshape(-1, width))
        return self.output(attended[0] if len(attended) == 1 else torch.cat(attended))
