"""Tokens with a tag each, in BIO, IOB1, BIOES, BMES or BILOU."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..errors import UserError
from .records import UNKNOWN, Mention, Notes, Record, check_length, make_record

_ROLE_FIRST = re.compile(r"(?P<role>[BIMELSU])[-_](?P<label>\w[^\s,;\"]*(?: \w+)*)", re.IGNORECASE)
_ROLE_LAST = re.compile(r"(?P<label>\w[^\s,;\"]*)[-_](?P<role>[BIMELSU])")
_OUTSIDE, _MISSING = "O", "-"


class Token(NamedTuple):
    text: str
    tag: str
    line: int


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """The role and the label."""
    if tag.upper() in (_OUTSIDE, _MISSING):
        return tag.upper(), UNKNOWN
    if not tag.isprintable():
        return None
    match = _ROLE_FIRST.fullmatch(tag) or _ROLE_LAST.fullmatch(tag)
    return (match["role"].upper(), match["label"]) if match else None


def record_from_tags(tokens: list[Token], file: str, notes: Notes, text: str = "") -> Record:
    """Tokens are joined with nothing between them, unless `text` shows where spaces were."""
    text = text or "".join(token.text for token in tokens)
    check_length(text, f"{file}, line {tokens[0].line}")
    spans: list[Mention] = []
    end, open_label = 0, None
    for word, tag, line in tokens:
        start = end
        while not text.startswith(word, start):
            if not text[start : start + 1].isspace():
                raise UserError(f"{file}, line {line}: {word!r} does not come next in the text.")
            start += 1
        end = start + len(word)
        if (parsed := parse_tag(tag)) is None:
            raise UserError(
                f"{file}, line {line}: expected a tag like B-PER or O, not {tag!r:.40}."
            )
        role, label = parsed
        if role in "IMEL-" and label == open_label:
            spans[-1] = spans[-1]._replace(end=end)
        elif role != _OUTSIDE:
            spans.append(Mention(start, end, label))
            if role in "IMEL":
                notes.add("entities that begin with an inside or end tag")
        open_label = label if role in "BIM-" else None
    return make_record(text, spans, notes)
