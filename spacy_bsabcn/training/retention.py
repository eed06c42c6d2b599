"""Keeping a pipeline's labels while it learns from data that never uses them."""

from collections.abc import Iterator, Sequence
from importlib import resources
from random import Random
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example
from torch import Tensor

from ..corpus.records import UNKNOWN, Mention, Record
from ..pipeline.loading import our_components
from ..text.folding import Bools
from ..text.tags import tags_of
from .teacher import add_labels

_PULL = 0.03  # on each emission, for each unit that it has moved
_FEWEST_REHEARSED, _MOST_REHEARSED = 5000, 50_000  # characters
_SCRAMBLED_LENGTH = 30


def anchor(tagger: Any, original: Language, kept: set[str]) -> None:
    """Outside the user's entities, let the original's emissions decide among O and `kept`.

    Training on its guesses as if they were gold would bend the labels to the user's kind of text.
    """
    (name,) = our_components(original, "bsabcn_ner")
    others = set(original.pipe_names) - set(our_components(original, "transformer"))
    theirs: Any = original.get_pipe(name)
    tags = tags_of(theirs.labels, kept)  # the same in both, as new labels go last

    def hold(examples: Sequence[Example], scores: Tensor, allowed: Bools) -> tuple[Bools, Tensor]:
        docs = list(original.pipe((example.text for example in examples), disable=others))
        free = np.zeros_like(allowed)
        free[:, tags] = allowed[:, tags].any(1, keepdims=True)
        wanted = theirs.model.predict(docs).scores
        moved = scores.new_zeros(scores.shape)
        moved[:, tags] = scores[:, tags] - wanted[:, tags]
        return allowed | free, _PULL * moved * scores.new_tensor(free)

    tagger.model.attrs["anchor"] = hold


def rehearsal(nlp: Language, kept: set[str], characters: int) -> Iterator[Record]:
    """General text, on which the user's labels learn to leave the kept entities alone.

    All else in it is unknown, since it may hold the user's labels.
    """
    lines = resources.files(__package__).joinpath("rehearsal.txt").read_text("utf-8").splitlines()
    count = min(max(characters, _FEWEST_REHEARSED), _MOST_REHEARSED) // _SCRAMBLED_LENGTH
    texts = [*lines, *_scramble("".join(lines), count)]
    for record in add_labels(nlp, (Record(text, []) for text in texts), kept):
        edges = [0, *(at for entity in record.entities for at in entity[:2]), len(record.text)]
        between = zip(edges[::2], edges[1::2], strict=True)
        unknown = [Mention(start, end, UNKNOWN) for start, end in between if start < end]
        yield Record(record.text, sorted(record.entities + unknown))


def _scramble(source: str, count: int) -> Iterator[str]:
    """Spliced phrases and stray characters. They need no sense, only variety."""
    random = Random(0)
    # The first level of GB 2312 has the commonest characters.
    common = [
        bytes([row, at]).decode("gb2312") for row in range(0xB0, 0xD7) for at in range(0xA1, 0xFF)
    ]
    for _ in range(count):
        text = ""
        while len(text) < _SCRAMBLED_LENGTH:
            start = random.randrange(len(source))
            text += source[start : start + random.randint(3, 12)]
            if random.random() < 0.3:
                text += "".join(random.choices(common, k=random.randint(1, 3)))
        yield text
