"""BIOES tags as integers: 0 is O, then B, I, E and S for each label in turn."""

from collections.abc import Iterable, Sequence

import numpy as np

from .folding import Bools, Ints

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(4)


def count_tags(n_labels: int) -> int:
    return 1 + 4 * n_labels


def tag_of(label: int, role: int) -> int:
    return 1 + 4 * label + role


def tags_of(labels: Sequence[str], chosen: Iterable[str]) -> list[int]:
    """O, and the tags of each chosen label."""
    return [OUTSIDE, *(tag_of(labels.index(label), role) for label in chosen for role in range(4))]


def continues(n_tags: int) -> Bools:
    """Which tags need an entity to be open before them."""
    return _has_role(n_tags, INSIDE, END)


def stays_open(n_tags: int) -> Bools:
    """Which tags leave an entity open after them."""
    return _has_role(n_tags, BEGIN, INSIDE)


def legal_transitions(n_tags: int) -> Bools:
    """[from, to]"""
    label = (np.arange(n_tags) - 1) // 4
    within = continues(n_tags) & (label[:, None] == label)
    return np.where(stays_open(n_tags)[:, None], within, ~continues(n_tags))


def write_span(tags: Ints, start: int, end: int, label: int) -> None:
    tags[start:end] = tag_of(label, INSIDE)
    tags[start] = tag_of(label, BEGIN)
    tags[end - 1] = tag_of(label, END if end - start > 1 else SINGLE)


def read_spans(tags: Ints) -> tuple[Ints, Ints, Ints]:
    """The starts, exclusive ends and labels of the entities in a legal sequence."""
    label, role = np.divmod(tags - 1, 4)
    inside = tags != OUTSIDE
    starts = np.flatnonzero(inside & ((role == BEGIN) | (role == SINGLE)))
    ends = np.flatnonzero(inside & (role >= END)) + 1
    return starts, ends, label[starts]


def _has_role(n_tags: int, one: int, other: int) -> Bools:
    mask = np.zeros(n_tags, dtype=bool)
    mask[1 + one :: 4] = mask[1 + other :: 4] = True
    return mask
