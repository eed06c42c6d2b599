"""The B-SABCN head: context, self-attention, capsules and a CRF."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from .attention import SelfAttention
from .capsules import Capsules
from .context import ContextLayer
from .crf import CRF


class Head(nn.Module):
    """Turns character vectors into emissions, and holds the CRF that reads them.

    `attention_heads = 0` leaves out attention, and `primary_capsules = 0` puts a linear layer in
    place of the capsules. The paper's form has no `residual`, `scale_couplings` or
    `emission_scale`.
    """

    def __init__(
        self,
        *,
        width: int,
        n_tags: int,
        rival_tags: int,
        context: Callable[[int], ContextLayer],
        attention_heads: int = 4,
        residual: bool = True,
        primary_capsules: int = 32,
        primary_width: int = 8,
        digit_width: int = 16,
        routing_iterations: int = 3,
        scale_couplings: bool = True,
        emission_scale: float | None = 10.0,
    ) -> None:
        super().__init__()
        self.context = context(width)
        width = self.context.width
        self.attention = self.norm = self.log_scale = None
        if attention_heads:
            self.attention = SelfAttention(width=width, heads=attention_heads)
            self.norm = nn.LayerNorm(width) if residual else None
        self.output: Capsules | nn.Linear
        if primary_capsules:
            self.output = Capsules(
                width=width,
                n_tags=n_tags,
                rival_tags=rival_tags,
                primary_capsules=primary_capsules,
                primary_width=primary_width,
                digit_width=digit_width,
                iterations=routing_iterations,
                scale_couplings=scale_couplings,
            )
            if emission_scale is not None:
                self.log_scale = nn.Parameter(torch.tensor([math.log(emission_scale)]))
        else:
            self.output = nn.Linear(width, n_tags)
        self.crf = CRF(n_tags)

    def forward(self, rows: Tensor, lengths: Sequence[int], drop: float = 0.0) -> Tensor:
        """[characters, width] to [characters, tags]"""
        rows = dropout(self.context(dropout(rows, drop), lengths), drop)
        if self.attention is not None:
            attended = self.attention(rows, lengths)
            rows = attended if self.norm is None else self.norm(rows + attended)
        emissions = self.output(rows).float()
        return emissions if self.log_scale is None else emissions * self.log_scale.exp()

    @torch.no_grad()
    def inherit(self, other: Head, tags: Sequence[int]) -> None:
        """Take another head's weights, with its `tags` as the first. The rest start out silent."""
        self.output.weight.mul_(0.1)
        if isinstance(self.output, nn.Linear):
            self.output.bias.fill_(-3.0)
        for name, known in other.state_dict().items():
            if name in ("output.weight", "output.bias", "crf.weight"):
                known = known[list(tags)]
            if name == "crf.weight":
                known = known[:, list(tags)]
            self.get_parameter(name)[tuple(slice(size) for size in known.shape)] = known
