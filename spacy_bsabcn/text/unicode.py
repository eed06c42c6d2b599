"""Characters that cannot be stored or shown as they are."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")
# Control characters, and those that change the direction of what follows.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def storable(text: str) -> str:
    """UTF-8 cannot hold a lone surrogate. Its stand-in keeps the offsets."""
    return _SURROGATE.sub("\ufffd", text)


def showable(text: str) -> str:
    """For a terminal, which would obey an escape sequence."""
    return _UNSHOWABLE.sub("\ufffd", storable(text).replace("\r\n", "\n"))
