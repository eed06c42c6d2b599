"""The layers of the systems that the paper compares itself with."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu
from torch.nn.utils.rnn import pad_sequence

from ..text.folding import PARAGRAPH_GAP
from .context import ContextLayer

_DILATIONS = (1, 1, 2)


class CharacterTable(nn.Module):
    """One vector a character, whatever its neighbours. It is called as `Bert` is."""

    def __init__(self, *, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(vocabulary_size, width)
        self.gap_before = nn.Embedding(PARAGRAPH_GAP, width)

    def forward(
        self, ids: Tensor, positions: Tensor, gaps: Tensor, lengths: Sequence[int]
    ) -> Tensor:
        return self.characters(ids) + self.gap_before(gaps)


class BiLSTM(ContextLayer):
    """With `filters`, a convolution's features stand beside each input vector."""

    def __init__(self, input_width: int, *, hidden_width: int, filters: int) -> None:
        super().__init__()
        self.width = 2 * hidden_width
        self.convolution = Convolution(input_width, filters, dilation=1) if filters else None
        # Two one-way layers, so that padding always comes last and changes nothing.
        self.ahead = nn.LSTM(input_width + filters, hidden_width)
        self.behind = nn.LSTM(input_width + filters, hidden_width)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        if self.convolution is not None:
            rows = torch.cat([rows, self.convolution(rows, lengths)], dim=1)
        behind = _run(self.behind, rows.flip(0), lengths[::-1]).flip(0)
        return torch.cat([_run(self.ahead, rows, lengths), behind], dim=1)


class IDCNN(ContextLayer):
    """One block of dilated convolutions, applied several times (Strubell et al. 2017)."""

    def __init__(self, input_width: int, *, width: int, iterations: int) -> None:
        super().__init__()
        self.width, self.iterations = width, iterations
        self.first = Convolution(input_width, width, dilation=1)
        self.block = nn.ModuleList(Convolution(width, width, dilation) for dilation in _DILATIONS)
        self.norm = nn.LayerNorm(width)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        rows = self.first(rows, lengths)
        for _ in range(self.iterations):
            mixed = rows
            for convolution in self.block:
                mixed = convolution(mixed, lengths)
            rows = self.norm(rows + mixed)
        return rows


class Convolution(nn.Module):
    """Three wide, with ReLU, over sequences that lie end to end."""

    def __init__(self, input_width: int, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.linear = nn.Linear(3 * input_width, width)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        positions = np.arange(len(rows)) - np.repeat(np.cumsum([0, *lengths[:-1]]), lengths)
        # Whether each row is linked to the one `dilation` before it.
        linked = torch.as_tensor(positions >= self.dilation, device=rows.device)[:, None]
        before = rows.roll(self.dilation, 0) * linked
        after = (rows * linked).roll(-self.dilation, 0)
        return relu(self.linear(torch.cat([before, rows, after], dim=1)))


def _run(lstm: nn.LSTM, rows: Tensor, lengths: Sequence[int]) -> Tensor:
    states, _ = lstm(pad_sequence(list(rows.split(list(lengths)))))  # [step, sequence, hidden]
    present = torch.arange(len(states)) < torch.tensor(lengths)[:, None]
    return states.transpose(0, 1)[present.to(rows.device)]
