"""One token for each character, in linear time."""

from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from ..text.unicode import storable


class CharTokenizer(DummyTokenizer):
    """Whitespace characters are tokens too, so a token's index is its offset."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        characters = list(storable(text))
        return Doc(self.vocab, words=characters, spaces=[False] * len(characters))
