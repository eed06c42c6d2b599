"""Writing that a kill or a full disk cannot leave half done."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from .errors import UserError


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `target` once the block has filled it.

    A file replaces an existing file. A folder needs `target` to be absent.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.partial")
    remove(scratch)
    try:
        yield scratch
        for path in [scratch, *scratch.rglob("*")]:
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        remove(scratch)


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Make the folder, and be its only writer."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another run is working in {folder}. Wait for it.") from None
    with lock:
        yield


def check_output(output: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """An output never lies in or over an input, and replaces nothing unasked."""
    target = output.resolve()
    for path in inputs:
        source = path.resolve()
        if target.is_relative_to(source) or source.is_relative_to(target):
            raise UserError(f"The output {output} overlaps the input {path}. Choose another.")
    if output.exists() and not overwrite:
        raise UserError(f"{output} exists. Choose another name, or give --overwrite.")


def check_output_file(output: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    if output.exists() and not output.is_file():
        raise UserError(f"{output} is not an ordinary file. Give a file's name for the output.")
    check_output(output, inputs, overwrite)


def digest(files: Iterable[Path]) -> str:
    """Of the files' content, wherever they are."""
    total = sha256()
    for path in files:
        with path.open("rb") as file:
            total.update(file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with staged(path) as scratch:
        scratch.write_text(json.dumps(content, ensure_ascii=False, indent=2) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8-sig"))
