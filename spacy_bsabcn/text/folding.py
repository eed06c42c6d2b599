"""What the model sees of a text: one piece for each visible character, with its offsets."""

import sys
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from opencc import OpenCC

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# The whitespace between two pieces.
NO_GAP, SPACE_GAP, LINE_GAP, PARAGRAPH_GAP = range(4)

# Characters that make no piece fold to these, below every code point.
_INVISIBLE, _MARK, _SPACE, _RETURN, _FEED, _LINE, _PARAGRAPH = range(-1, -8, -1)
_WHITESPACE = {
    "\t": _SPACE,
    "\u2800": _SPACE,
    "\r": _RETURN,
    "\n": _FEED,
    **dict.fromkeys("\v\f\x85\u2028", _LINE),
    "\u2029": _PARAGRAPH,
}
# Unicode's default-ignorable characters outside the control and format categories.
_IGNORABLE = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u180b\u180c\u180d\u180f\u3164\uffa0") | {
    chr(code) for code in range(0xFE00, 0xFE10)
}
# Each kind of punctuation folds to the form that Chinese BERT met most often.
_PUNCTUATION = {
    **dict(zip(",;:!?()“”‘’", "，；：！？（）「」『』", strict=True)),
    **dict.fromkeys("•‧・∙⋅", "·"),
    **dict.fromkeys("‐‒–—―−─", "-"),
    "…": "⋯",
}
# Variants that OpenCC converts only within a phrase, or only for one region.
_VARIANTS = dict(zip("著妳牠裡麽祇衞痺", "着你它里么只卫痹", strict=True))

# Filled as characters are met; 0 is "not yet". Threads can only write the same value.
_folded = np.zeros(sys.maxunicode + 1, dtype=np.int32)


@dataclass(frozen=True)
class Pieces:
    """The visible characters of a text. Whitespace is a property of the piece after it."""

    codes: Ints  # folded code points
    starts: Ints  # offsets into the text
    ends: Ints  # past any combining marks
    gaps: Ints  # the whitespace before each piece

    def __len__(self) -> int:
        return len(self.codes)


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4").astype(np.int64)


def fold(text: str) -> Pieces:
    """Fold case, width, accents, Traditional forms and punctuation; skip what is invisible."""
    points = code_points(text)
    codes = _folded[points]
    if not codes.all():
        for point in np.unique(points[codes == 0]).tolist():
            _folded[point] = _fold_character(chr(point))
        codes = _folded[points]
    starts = np.flatnonzero(codes > 0)
    ends = starts + 1
    gaps = np.zeros_like(starts)
    if 0 < len(starts) < len(codes):
        gaps[1:] = _gaps_between(codes)
        unmarked = np.append(np.flatnonzero(codes != _MARK), len(codes))
        ends = unmarked[np.searchsorted(unmarked, ends)]
    return Pieces(codes[starts].astype(np.int64), starts, ends, gaps)


def _gaps_between(codes: NDArray[np.int32]) -> Ints:
    codes = codes[(codes != _INVISIBLE) & (codes != _MARK)]
    breaks = (codes <= _RETURN).astype(np.int64) + (codes == _PARAGRAPH)
    breaks[1:] -= (codes[1:] == _FEED) & (codes[:-1] == _RETURN)
    pieces = np.flatnonzero(codes > 0)
    breaks_between = np.diff(np.cumsum(breaks)[pieces])
    return np.minimum(breaks_between, 2) + (np.diff(pieces) > 1)


def _fold_character(character: str) -> int:
    category = unicodedata.category(character)
    if character in _WHITESPACE or category == "Zs":
        return _WHITESPACE.get(character, _SPACE)
    if category in ("Cc", "Cf") or character in _IGNORABLE:
        return _INVISIBLE
    if category in ("Mn", "Me"):
        return _MARK
    if category == "Cs":
        return ord("\ufffd")
    # Upper case first, so that letters with two lower-case forms meet.
    plain = _single(unicodedata.normalize("NFKD", character), character)
    plain = _single(plain.upper(), plain)
    plain = _single(plain.lower(), plain)
    plain = _PUNCTUATION.get(plain, plain)
    # One character at a time, so that no piece depends on its neighbours.
    for _ in range(2):  # a few Simplified forms are also the Traditional form of another
        plain = _single(_simplifier().convert(_VARIANTS.get(plain, plain)), plain)
    return ord(plain)


def _single(expansion: str, otherwise: str) -> str:
    bases = [character for character in expansion if unicodedata.category(character) != "Mn"]
    return bases[0] if len(bases) == 1 and not bases[0].isspace() else otherwise


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")
