"""Capsules with dynamic routing (eq. 12-15 and Algorithm 1 of the paper)."""

import torch
from torch import Tensor, nn

from .linear import Linear

# A CPU routes characters in chunks whose largest tensor has this many values, to stay in cache.
_CHUNK_VALUES = 1 << 19


def squash(vectors: Tensor, dim: int) -> Tensor:
    """|s|² / (1 + |s|²) · s / |s|"""
    squared = vectors.square().sum(dim, keepdim=True)
    return vectors * ((squared + 1e-12).sqrt() / (1 + squared))


class Capsules(nn.Module):
    """Gives the length of one digit capsule for each tag.

    The prediction vectors û = W u are never built: the input s_j = W_j (c_j ⊙ u) and the
    agreement u · (W_jᵀ v_j) are batched matrix products. Gradients do not pass through routing.

    Couplings start at 1 / tags, so with many tags the capsules are short and learn slowly.
    `scale_couplings` multiplies s_j by the number of tags, which makes them average 1.

    Only the first `rival_tags` compete with each other for a primary capsule. A tag added after
    training competes with those alone and takes nothing from them, so they keep their lengths.
    """

    def __init__(
        self,
        *,
        width: int,
        n_tags: int,
        rival_tags: int,
        primary_capsules: int,
        primary_width: int,
        digit_width: int,
        iterations: int,
        scale_couplings: bool,
    ) -> None:
        super().__init__()
        self.rival_tags = rival_tags
        self.iterations = iterations
        self.gain = rival_tags if scale_couplings else 1
        self.primary_shape = (primary_width, primary_capsules)
        self.primary = Linear(width, primary_width * primary_capsules)
        self.weight = nn.Parameter(
            0.05 * torch.randn(n_tags, digit_width, primary_width * primary_capsules)
        )

    def forward(self, rows: Tensor) -> Tensor:
        chunk = max(32, _CHUNK_VALUES // self.weight[:, 0].numel() // 16 * 16)
        primary = self.primary(rows).float().split(len(rows) if rows.is_cuda else chunk)
        with torch.autocast(rows.device.type, enabled=False):
            return torch.cat([self._route(part) for part in primary])

    def _route(self, primary: Tensor) -> Tensor:
        transforms = self.weight
        # Characters are the last axis, so that every sum and softmax runs along whole rows.
        # [primary width, primary capsules, characters]
        primary = squash(primary.T.contiguous().view(*self.primary_shape, -1), dim=0)
        n_tags, _, flat_width = transforms.shape
        # Equal couplings make the first round one product. [tags, digit width, characters]
        inputs = transforms.view(-1, flat_width) @ primary.view(flat_width, -1)
        inputs = inputs.view(n_tags, -1, primary.shape[2]) * (self.gain / self.rival_tags)
        logits: Tensor | float = 0.0
        for _ in range(self.iterations - 1):
            with torch.no_grad():
                wanted = torch.bmm(transforms.mT, squash(inputs, dim=1))
                # [tags, primary capsules, characters]
                logits = wanted.view(n_tags, *primary.shape).mul_(primary).sum(1).add_(logits)
                couplings = self._couplings(logits).mul_(self.gain)
            inputs = torch.bmm(transforms, (couplings[:, None] * primary).flatten(1, 2))
        squared = inputs.square().sum(1)
        return (squared / (1 + squared)).T

    def _couplings(self, logits: Tensor) -> Tensor:
        if len(logits) == self.rival_tags:
            return logits.softmax(0)
        rivals, added = logits[: self.rival_tags], logits[self.rival_tags :]
        return torch.cat([rivals.softmax(0), (added - rivals.logsumexp(0)).sigmoid()])
