"""What the encoder leaves in `doc._.trf_data`."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import srsly
import torch
from torch import Tensor

from ..text.folding import Ints, Pieces
from ..text.windows import Window

Encode = Callable[[Sequence["Stretch"]], Tensor]


class CharVectors:
    """A text's pieces and windows, and a vector for each piece of each window.

    In prediction the vectors are computed when they are read. The head reads a few thousand at a
    time, so a batch of books needs no more memory for them than a batch of sentences.
    """

    def __init__(self, pieces: Pieces, windows: list[Window], source: Tensor | Encode) -> None:
        self.pieces = pieces
        self.windows = windows
        self.source = source

    @property
    def n_rows(self) -> int:
        return sum(window.length for window in self.windows)

    @property
    def vectors(self) -> Tensor:
        """[rows, width]: the windows end to end. Once read, they are kept."""
        if not isinstance(self.source, Tensor):
            stretches = stretches_of([self])
            self.source = self.source(stretches) if stretches else torch.zeros(0, 0)
        return self.source

    @property
    def offsets(self) -> Ints:
        """[rows]: where in the text each vector's character is."""
        starts = self.pieces.starts
        return np.concatenate([starts[:0], *(starts[w.start : w.end] for w in self.windows)])

    @property
    def tensors(self) -> tuple[Tensor]:
        return (self.vectors,)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_message, (_to_message(self),)


class Stretch(NamedTuple):
    """A window, and where it belongs in a batch."""

    text: CharVectors
    window: Window
    text_row: int  # its first row among its text's vectors
    text_piece: int  # its text's first piece among the batch's


@dataclass
class CharBatch:
    """The part of `FullTransformerBatch` that the `transformer` pipe uses."""

    doc_data: list[CharVectors]

    def unsplit_by_doc(self, gradients: list[list[Tensor]]) -> Tensor:
        return gradients[0][0]


class BatchGradient(NamedTuple):
    """One for all Docs, since the `transformer` pipe waits for the GPU at each that it is sent."""

    tensors: list[Any]


def share_vectors(texts: Sequence[CharVectors], vectors: Tensor) -> list[CharVectors]:
    """The same texts, each with its own rows of `vectors`."""
    parts = vectors.split([text.n_rows for text in texts])
    return [CharVectors(t.pieces, t.windows, part) for t, part in zip(texts, parts, strict=True)]


def stretches_of(texts: Sequence[CharVectors]) -> list[Stretch]:
    stretches = []
    first_piece = 0
    for text in texts:
        first_rows = accumulate((window.length for window in text.windows), initial=0)
        for window, first_row in zip(text.windows, first_rows, strict=False):
            stretches.append(Stretch(text, window, first_row, first_piece))
        first_piece += len(text.pieces)
    return stretches


def read_batches(texts: Sequence[CharVectors], rows: int) -> Iterator[tuple[list[Stretch], Tensor]]:
    """Every window with its vectors, sorted by length, about `rows` at a time."""
    by_encoder: dict[Encode | None, list[Stretch]] = {}
    for stretch in sorted(stretches_of(texts), key=lambda stretch: -stretch.window.length):
        source = stretch.text.source
        by_encoder.setdefault(None if isinstance(source, Tensor) else source, []).append(stretch)
    for encode, stretches in by_encoder.items():
        for batch in even_batches(stretches, rows):
            yield batch, (encode or _stored)(batch)


def even_batches(stretches: Sequence[Stretch], rows: int, multiple: int = 1) -> list[list[Stretch]]:
    """A `multiple` of batches, of about equal size: a small remainder would cost as many calls."""
    ends = list(accumulate(stretch.window.length for stretch in stretches))
    count = multiple * math.ceil(ends[-1] / multiple / rows)
    cuts = (bisect_right(ends, ends[-1] * number / count) for number in range(count + 1))
    return [list(stretches[start:end]) for start, end in pairwise(cuts) if start < end]


def _stored(stretches: Sequence[Stretch]) -> Tensor:
    return torch.cat([s.text.vectors.narrow(0, s.text_row, s.window.length) for s in stretches])


def _to_message(value: Any, chain: Callable[[Any], Any] | None = None) -> Any:
    if not isinstance(value, CharVectors):
        return value if chain is None else chain(value)
    return {
        "__char_vectors__": value.vectors.cpu().numpy(),
        "pieces": asdict(value.pieces),
        "windows": [list(window) for window in value.windows],
    }


def _from_message(message: Any, chain: Callable[[Any], Any] | None = None) -> Any:
    if "__char_vectors__" not in message:
        return message if chain is None else chain(message)
    windows = [Window(*window) for window in message["windows"]]
    vectors = torch.tensor(message["__char_vectors__"])
    return CharVectors(Pieces(**message["pieces"]), windows, vectors)


# Lets a Doc that keeps its vectors cross processes and enter a DocBin.
srsly.msgpack_encoders.register("bsabcn_char_vectors", func=_to_message)
srsly.msgpack_decoders.register("bsabcn_char_vectors", func=_from_message)
