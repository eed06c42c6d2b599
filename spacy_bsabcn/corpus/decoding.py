"""From a user's file to its text."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from ..errors import UserError

_LARGEST_FILE = 2**30  # bytes, for files that are read whole


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """A file's text with its line ends as they are, since offsets count them."""
    if path.stat().st_size > _LARGEST_FILE:
        raise UserError(f"{path} is over 1 GB. Split it into several files in a folder.")
    try:
        return path.read_bytes().decode(codec(encoding)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise wrong_encoding(f"{path}, line {line}", encoding) from None


def codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise UserError(f"There is no encoding '{encoding}'. Try gb18030 or big5.") from None


def wrong_encoding(place: str, encoding: str) -> UserError:
    return UserError(
        f"{place}: this is not {encoding.upper()}. Name the file's encoding, such as "
        "--encoding gb18030, --encoding big5 or --encoding utf-16."
    )


def files_in(path: Path) -> Iterator[Path]:
    """A file, or those in a folder and below it that are not hidden, in order of name."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        yield path
        return
    for file in sorted(path.rglob("*")):
        hidden = any(part.startswith((".", "__")) for part in file.relative_to(path).parts)
        if file.is_file() and not hidden:
            yield file


def sibling(path: Path, suffix: str) -> Path | None:
    """The file of the same name with another suffix, in either case."""
    return next(filter(Path.is_file, map(path.with_suffix, (suffix, suffix.upper()))), None)
