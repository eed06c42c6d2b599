"""From emissions to entities with probabilities, with few steps however long the text."""

from typing import NamedTuple

import numpy as np

from ..text.batching import batch_by_size
from ..text.folding import Bools, Ints
from ..text.tags import (
    BEGIN,
    END,
    INSIDE,
    OUTSIDE,
    SINGLE,
    continues,
    read_spans,
    stays_open,
    tag_of,
)
from .crf import CRF, Scores, as_scores, restrict
from .ragged import TimeMajor

SETTLED_MARGIN = 6.0  # nats
_FORBIDDEN = -1e4  # more than an entity can gain, yet small enough to leave running sums exact
_CHUNK_VALUES = 1 << 19  # bounds memory: characters × tags in one pass


class Entities(NamedTuple):
    starts: Ints
    ends: Ints
    labels: Ints
    probabilities: Scores


def find_entities(crf: CRF, emissions: Scores, allowed: Bools, lengths: list[int]) -> Entities:
    """Decode texts that lie end to end. Results count rows of `emissions`.

    Most characters are plainly O. Only the runs between them go through the CRF, side by side.
    """
    first = np.zeros(len(emissions) + 1, dtype=bool)
    first[np.cumsum([0, *lengths])] = True
    rows = np.flatnonzero(~_settled(crf, emissions, allowed))
    run_starts = np.flatnonzero(first[rows] | (np.diff(rows, prepend=-2) > 1))
    run_lengths = np.diff(run_starts, append=len(rows)).tolist()
    none = rows[:0]
    found = [Entities(none, none, none, np.zeros(0))]
    for runs in batch_by_size(run_lengths, _CHUNK_VALUES // emissions.shape[1], int):
        chunk, rows = np.split(rows, [sum(runs)])
        scores, order = restrict(emissions[chunk], allowed[chunk]), TimeMajor(runs)
        tags = crf.decode(scores, order)
        starts, ends, labels = read_spans(tags)
        if len(starts):
            probabilities = crf.span_probabilities(scores, order, tags, starts, ends)
            found.append(Entities(chunk[starts], chunk[ends - 1] + 1, labels, probabilities))
    return Entities(*map(np.concatenate, zip(*found, strict=True)))


def _settled(crf: CRF, emissions: Scores, allowed: Bools) -> Bools:
    """Where every entity that could cover a character loses clearly to O in its place.

    An entity's gain is a sum along it, so the best one over each character comes from running
    sums and maxima, with no step in Python.
    """
    moves = as_scores(crf.weight)  # [from, to]
    n_tags, stay = len(moves), moves[OUTSIDE, OUTSIDE]
    b, i, e, s = (slice(tag_of(0, role), None, 4) for role in (BEGIN, INSIDE, END, SINGLE))
    # Whatever tags lie on each side, entering and leaving gain no more than this.
    enter = (moves - moves[:, [OUTSIDE]])[~stays_open(n_tags)].max(0)
    leave = (moves - moves[OUTSIDE])[:, ~continues(n_tags)].max(1)
    go_on = moves[i, i].diagonal()
    joints = np.maximum(moves[b, e].diagonal(), (moves[b, i] + moves[i, e]).diagonal() - go_on)

    gain = np.where(allowed, emissions - emissions[:, [OUTSIDE]], _FORBIDDEN)  # [characters, tags]
    step = gain[:, i] + (go_on - stay)  # [characters, labels]
    along = step.cumsum(0)
    opened = np.maximum.accumulate(gain[:, b] - along)
    closed = np.maximum.accumulate((gain[:, e] + along - step)[::-1])[::-1]
    across = opened[:-1] + closed[1:] + (enter[b] + joints - stay + leave[e])
    linked = across.max(1) > -SETTLED_MARGIN  # a character and the next
    doubtful = (gain[:, s] + (enter[s] + leave[s])).max(1) > -SETTLED_MARGIN
    doubtful[:-1] |= linked
    doubtful[1:] |= linked
    return ~doubtful
