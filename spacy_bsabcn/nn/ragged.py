"""Walking through sequences of different lengths, all at once."""

from collections.abc import Sequence

import numpy as np


class TimeMajor:
    """Reorders rows that lie sequence by sequence into steps, longest sequence first.

    Step t holds row t of every sequence that has one, so each step's sequences are a prefix of
    those of the step before. `packing` is [2, rows]: the rows in that order, counted from the start
    of each sequence and from its end. `unpacking` puts them back.
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        sizes = np.asarray(lengths)
        self.ends = sizes.cumsum()
        self.starts = self.ends - sizes
        step_sizes = len(sizes) - np.bincount(sizes).cumsum()[:-1]
        step_starts = step_sizes.cumsum() - step_sizes
        rows = np.arange(self.ends[-1])
        step = rows[: len(step_sizes)].repeat(step_sizes)
        sequence = (-sizes).argsort(kind="stable")[rows - step_starts[step]]
        self.packing = np.array([self.starts[sequence] + step, self.ends[sequence] - 1 - step])
        self.unpacking = np.empty_like(self.packing)
        self.unpacking[[[0], [1]], self.packing] = rows
        self.step_sizes: list[int] = step_sizes.tolist()
        self.step_starts: list[int] = step_starts.tolist()

    def moves(self) -> list[tuple[slice, slice]]:
        """For each step but the first: the packed rows that lead to it, and its own."""
        starts = self.step_starts
        return [
            (slice(before, before + size), slice(start, start + size))
            for before, start, size in zip(starts, starts[1:], self.step_sizes[1:], strict=False)
        ]
