"""Which tags each piece may take: what a Doc permits in prediction, and gold in training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH, SENT_START
from spacy.tokens import Doc

from ..encoder.bert import text_of
from ..errors import UserError
from ..text.folding import PARAGRAPH_GAP, Bools, Pieces, fold
from ..text.tags import OUTSIDE, continues, count_tags, stays_open, write_span

# Values of Token.ent_iob. A blocked token is a B with no label.
MISSING, IOB_INSIDE, IOB_OUTSIDE, IOB_BEGIN = range(4)


class Layout(NamedTuple):
    """For each piece, what an entity may do there."""

    free: Bools
    may_start: Bools
    may_end: Bools
    may_join_previous: Bools


def read_layout(doc: Doc, pieces: Pieces) -> Layout:
    start, length, iob, sentence = doc.to_array([IDX, LENGTH, ENT_IOB, SENT_START]).view(np.int64).T
    # A piece's combining marks may lie in later tokens than its character.
    first = np.searchsorted(start, pieces.starts, side="right") - 1
    last = np.searchsorted(start, pieces.ends) - 1
    taken = (iob == IOB_BEGIN) | (iob == IOB_INSIDE)

    # Whitespace tokens have no piece, but can be taken or start a sentence too.
    walls = np.cumsum(taken | (sentence == 1))
    free = ~taken[first] & (walls[first] == walls[last])
    may_join_previous = pieces.gaps != PARAGRAPH_GAP
    may_join_previous[1:] &= walls[first[1:]] == walls[last[:-1]]
    may_join_previous[:1] = False

    may_start, may_end = np.ones((2, len(pieces)), dtype=bool)
    may_start[1:] = may_end[:-1] = first[1:] != last[:-1]
    # An entity covers whole tokens, and a token that a user made may hold whitespace.
    for piece in np.flatnonzero(may_start & (start[first] < pieces.starts)).tolist():
        token = doc[first[piece]]
        may_start[piece] = not _has_whitespace(token.text[: pieces.starts[piece] - token.idx])
    for piece in np.flatnonzero(may_end & ((start + length)[last] > pieces.ends)).tolist():
        token = doc[last[piece]]
        may_end[piece] = not _has_whitespace(token.text[pieces.ends[piece] - token.idx :])
    return Layout(free, may_start, may_end, may_join_previous)


def _has_whitespace(text: str) -> bool:
    return any(map(str.isspace, text))


def permitted_tags(layouts: Sequence[Layout], n_tags: int) -> Bools:
    """[pieces of all Docs, tags]. O is always permitted, so some path always exists."""
    free, may_start, may_end, may_join = map(np.concatenate, zip(*layouts, strict=True))
    allowed = np.where(continues(n_tags), may_join[:, None], may_start[:, None])
    allowed &= np.where(stays_open(n_tags), np.roll(may_join, -1)[:, None], may_end[:, None])
    allowed &= free[:, None]
    allowed[:, OUTSIDE] = True
    return allowed


def gold_tags(reference: Doc, n_pieces: int, labels: Sequence[str]) -> Bools:
    """[pieces, tags]: the gold tag, or every tag where gold is missing."""
    pieces = fold(text_of(reference))
    if len(pieces) != n_pieces:
        raise UserError(f"An Example's two Docs differ in their text: {reference.text[:40]!r}")
    tags = np.full(n_pieces, OUTSIDE)
    for entity in reference.ents:
        start, end = pieces.starts.searchsorted([entity.start_char, entity.end_char]).tolist()
        if start < end:
            write_span(tags, start, end, labels.index(entity.label_))
    allowed = tags[:, None] == np.arange(count_tags(len(labels)))
    token_start, iob = reference.to_array([IDX, ENT_IOB]).view(np.int64).T
    allowed[iob[np.searchsorted(token_start, pieces.starts, side="right") - 1] == MISSING] = True
    return allowed
