"""The values in a JSON array or in JSON Lines, each with its line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import UserError

_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*(?=[\[\]{])")
_BETWEEN = re.compile(r"[\s\ufeff]*,?\s*")  # files joined by `cat` keep their BOMs


def json_values(content: str, file: str) -> Iterator[tuple[int, Any]]:
    content = re.sub("\r(?!\n)", "\n", content)
    array = _ARRAY_OF_RECORDS.match(content)
    decoder = json.JSONDecoder()
    at, line, counted = array.end() if array else 0, 1, 0
    while True:
        at = _BETWEEN.match(content, at).end()  # type: ignore[union-attr]
        line += content.count("\n", counted, at)
        counted = at
        if content[at : at + 1] == ("]" if array else ""):
            break
        try:
            value, at = decoder.raw_decode(content, at)
        except (ValueError, RecursionError) as error:
            raise broken_json(f"{file}, line {line}", error) from None
        yield line, value
    if content[at + 1 :].strip():
        raise UserError(f"{file}, line {line}: there is more after the end of the JSON array.")


def broken_json(place: str, error: Exception) -> UserError:
    cause = getattr(error, "msg", "too deep or too long").removesuffix(" at")
    return UserError(f"{place}: this is not whole JSON ({cause}). Was the file cut short?")
