"""BERT on unpadded windows, told where the whitespace was."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from ..text.folding import NO_GAP, PARAGRAPH_GAP
from .attention import SelfAttention
from .linear import Linear
from .pairs import PairVectors

_PAIR_WIDTH = 32
_GAP_GAIN = 10  # lets the gap vectors grow from zero to BERT's scale within a short run


class GeluLinear(Linear):
    def forward(self, input: Tensor) -> Tensor:
        return gelu(super().forward(input))


class BertLayer(nn.Module):
    def __init__(self, *, width: int, heads: int, inner_width: int, epsilon: float) -> None:
        super().__init__()
        self.attention = SelfAttention(width=width, heads=heads)
        self.attention_norm = nn.LayerNorm(width, epsilon)
        self.expand = GeluLinear(width, inner_width)
        self.contract = Linear(inner_width, width)
        self.output_norm = nn.LayerNorm(width, epsilon)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        rows = self.attention_norm(rows + self.attention(rows, lengths))
        return self.output_norm(rows + self.contract(self.expand(rows)))


class Bert(nn.Module):
    """The BERT encoder, without dropout.

    Chinese BERT never saw whitespace, so it gets no position of its own. Learnt vectors for the
    gaps before and after each character are added at `gap_layer`, above the frozen layers.
    A compact encoder also has a table of `pairs` rows for pairs of characters.
    """

    def __init__(
        self,
        *,
        vocabulary_size: int,
        positions: int,
        width: int,
        depth: int,
        heads: int,
        inner_width: int,
        epsilon: float,
        gap_layer: int,
        pairs: int = 0,
    ) -> None:
        super().__init__()
        self.gap_layer = gap_layer
        self.characters = _zero_table(vocabulary_size, width)
        self.positions = _zero_table(positions, width)
        self.embedding_norm = nn.LayerNorm(width, epsilon)
        self.gap_before = _zero_table(PARAGRAPH_GAP, width, fixed_row=NO_GAP)
        self.gap_after = _zero_table(PARAGRAPH_GAP, width, fixed_row=NO_GAP)
        self.pairs = PairVectors(size=pairs, pair_width=_PAIR_WIDTH, width=width) if pairs else None
        self.layers = nn.ModuleList(
            BertLayer(width=width, heads=heads, inner_width=inner_width, epsilon=epsilon)
            for _ in range(depth)
        )

    def forward(
        self, ids: Tensor, positions: Tensor, gaps: Tensor, lengths: Sequence[int]
    ) -> Tensor:
        """Three [rows] to [rows, width]. `gaps` is the gap before each row."""
        rows = self.embedding_norm(self.characters(ids) + self.positions(positions))
        if self.pairs is not None:
            rows = rows + self.pairs(ids, positions, learning=torch.is_grad_enabled())
        for depth, layer in enumerate(self.layers):
            if depth == self.gap_layer:
                rows = rows + _GAP_GAIN * (self.gap_before(gaps) + self.gap_after(gaps.roll(-1)))
            rows = layer(rows, lengths)
        return rows

    def stages(self) -> list[nn.Module]:
        """The pretrained parts from the bottom up: the embeddings, then each layer."""
        return [nn.ModuleList([self.characters, self.positions, self.embedding_norm]), *self.layers]


def _zero_table(size: int, width: int, fixed_row: int | None = None) -> nn.Embedding:
    return nn.Embedding.from_pretrained(
        torch.zeros(size, width), freeze=False, padding_idx=fixed_row
    )
