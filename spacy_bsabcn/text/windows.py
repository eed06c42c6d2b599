"""Cutting a text into stretches short enough for the encoder."""

from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .folding import NO_GAP, PARAGRAPH_GAP, Pieces, code_points

_STOPS = code_points("。！？；")
_CLOSERS = code_points("」』）")


class Window(NamedTuple):
    """Pieces `start:end` are encoded together, and `own_start:own_end` take their result here."""

    start: int
    end: int
    own_start: int
    own_end: int

    @property
    def length(self) -> int:
        return self.end - self.start


def split_windows(pieces: Pieces, size: int) -> list[Window]:
    """Fill windows with whole sentences of one paragraph; overlap them within a longer sentence."""
    margin = size // 6
    paragraphs = np.flatnonzero(pieces.gaps == PARAGRAPH_GAP).tolist()
    sentence_ends = _sentence_ends(pieces) if len(pieces) > size else []
    windows = []
    for own_start, paragraph_end in pairwise([0, *paragraphs, len(pieces)]):
        start = own_start
        while own_start < paragraph_end:
            end = own_end = paragraph_end
            if paragraph_end - start > size:
                end = own_end = sentence_ends[bisect_right(sentence_ends, start + size) - 1]
                if end <= own_start:
                    end, own_end = start + size, start + size - margin
            windows.append(Window(start, end, own_start, own_end))
            start, own_start = own_end - (end - own_end), own_end
    return windows


def _sentence_ends(pieces: Pieces) -> list[int]:
    codes = pieces.codes
    stop = np.isin(codes, _STOPS)
    # A Latin full stop follows a letter and precedes a gap, unlike a decimal point.
    letter = (codes >= ord("a")) & (codes <= ord("z"))
    stop[1:-1] |= (codes[1:-1] == ord(".")) & letter[:-2] & (pieces.gaps[2:] != NO_GAP)
    stop[1:] |= stop[:-1] & np.isin(codes[1:], _CLOSERS)
    stop[:-1] &= ~stop[1:]
    return [0, *(np.flatnonzero(stop) + 1).tolist()]
