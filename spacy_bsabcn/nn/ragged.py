"""Walking through sequences of different lengths, all at once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class TimeMajor:
    """Reorders rows that lie sequence by sequence into steps, longest sequence first.

    Step t holds row t of every sequence that has one, so each step's sequences are a prefix of
    those of the step before. `reverse` counts rows from the end of each sequence.
    """

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        sizes = np.asarray(lengths)
        ends = np.cumsum(sizes)
        step_sizes = len(sizes) - np.cumsum(np.bincount(sizes))[:-1]
        step = np.repeat(np.arange(len(step_sizes)), step_sizes)
        rank = np.arange(len(step)) - (np.cumsum(step_sizes) - step_sizes)[step]
        sequence = np.argsort(-sizes, kind="stable")[rank]
        order = np.stack([(ends - sizes)[sequence] + step, ends[sequence] - 1 - step])
        inverse = np.empty_like(order)
        np.put_along_axis(inverse, order, np.arange(len(step))[None], axis=1)
        self.step_sizes: list[int] = step_sizes.tolist()
        self.last_rows = torch.as_tensor(ends - 1, device=device)
        self._order = torch.as_tensor(order, device=device)
        self._inverse = torch.as_tensor(inverse, device=device)

    def pack(self, rows: Tensor, *, reverse: bool = False) -> Tensor:
        return rows.index_select(0, self._order[int(reverse)])

    def unpack(self, packed: Tensor, *, reverse: bool = False) -> Tensor:
        return packed.index_select(0, self._inverse[int(reverse)])

    def steps(self, rows: Tensor, *, reverse: bool = False) -> tuple[Tensor, ...]:
        return self.pack(rows, reverse=reverse).split_with_sizes(self.step_sizes)
