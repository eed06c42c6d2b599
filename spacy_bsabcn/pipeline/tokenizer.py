"""One token for each character, in linear time."""

import re

from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

_SURROGATE = re.compile("[\ud800-\udfff]")


class CharTokenizer(DummyTokenizer):
    """Whitespace characters are tokens too, so a token's index is its offset."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        # spaCy stores UTF-8, which cannot hold a lone surrogate. Its stand-in keeps the offsets.
        characters = list(_SURROGATE.sub("\ufffd", text))
        return Doc(self.vocab, words=characters, spaces=[False] * len(characters))
