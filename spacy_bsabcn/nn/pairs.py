"""Vectors for pairs of neighbouring characters."""

import torch
from torch import Tensor, nn

_HASH_FACTOR = 40_503
_GAIN = 1.5  # more lets one sight of a name be learnt by heart
_DROPOUT = 0.3  # of whole pairs, so that a name can be read without having been seen
_CONTEXT_WIDTH = 96
_STARTING_SIZE = 0.4


class PairVectors(nn.Module):
    """Most Chinese words are two characters. A table learns them far sooner than a small BERT.

    Pairs share `size` rows by a hash. Each character gets the pair before it and the one after.
    """

    def __init__(self, *, size: int, pair_width: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.zeros(size, pair_width), freeze=False)
        self.output = nn.Linear(2 * pair_width, width, bias=False)

    def forward(self, ids: Tensor, positions: Tensor, learning: bool) -> Tensor:
        """Two [rows] to [rows, width]. No pair crosses the start of a window."""
        kept = positions > 0
        if learning:
            kept &= torch.rand(len(ids), device=ids.device) >= _DROPOUT
        before = self.table(self._rows(ids.roll(1), ids))
        before = before * kept[:, None]
        return _GAIN * self.output(torch.cat([before, before.roll(-1, 0)], dim=1))

    def _rows(self, first: Tensor, second: Tensor) -> Tensor:
        return (first * _HASH_FACTOR + second) % self.table.num_embeddings

    @torch.no_grad()
    def start_from_text(self, ids: Tensor, characters: Tensor) -> None:
        """Describe each pair by the company it keeps in `ids`, and by how like a word it is.

        `characters` is [ids, width], with its most telling axes first. Counting is so quick that
        it can read far more text than a teacher can label.
        """
        size, width = self.table.weight.shape
        rows = self._rows(ids[:-1], ids[1:])
        seen = torch.bincount(rows, minlength=size).float()[:, None]
        frequency = torch.bincount(ids, minlength=len(characters)).float() + 1
        characters = characters[:, :_CONTEXT_WIDTH]
        characters = characters - frequency @ characters / frequency.sum()
        left = _mean_neighbour(rows[1:], ids[:-2], characters, size)
        right = _mean_neighbour(rows[:-1], ids[2:], characters, size)
        company, weight = torch.cat([left, right], dim=1), seen.sqrt()
        _, axes = torch.linalg.eigh((company * weight).T @ company)
        company = company @ axes[:, 2 - width :]
        company /= ((company.square() * weight).mean() / weight.mean()).sqrt().clamp(min=1e-6)
        by_chance = (frequency[ids[:-1]] * frequency[ids[1:]] / len(ids)).log()
        by_chance = torch.zeros(size).index_add_(0, rows, by_chance)[:, None] / seen.clamp(min=1)
        cohesion = (seen.log1p() - by_chance.exp().log1p()) * (seen > 0)
        described = torch.cat([company, cohesion, seen.log1p() / 2 - 2], dim=1)
        self.table.weight.copy_(_STARTING_SIZE * described)


def _mean_neighbour(rows: Tensor, neighbours: Tensor, characters: Tensor, size: int) -> Tensor:
    """[size, width]. Counts are damped, and a rare pair stays near zero."""
    cells, counts = (rows * len(characters) + neighbours).unique(return_counts=True)
    rows, weights = cells // len(characters), counts.sqrt()
    firsts = torch.searchsorted(rows, torch.arange(size))
    sums = nn.functional.embedding_bag(
        cells % len(characters),
        characters.contiguous(),
        firsts,
        mode="sum",
        per_sample_weights=weights,
    )
    return sums / (torch.zeros(size).index_add_(0, rows, weights)[:, None] + 4)
