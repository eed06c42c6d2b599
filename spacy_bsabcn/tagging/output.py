"""A job's output file: it appears only when whole, and a stopped job can go on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic
from typing import IO, Any

from ..errors import FORMAT_VERSION, UserError, check_format
from ..files import exclusive, read_json, remove, staged, write_json

_SAVE_SECONDS = 2


@dataclass
class Place:
    """How far a job has come. The counts include bad records."""

    identity: dict[str, str]  # of all that decides the output
    records: int = 0
    bad_records: int = 0
    read_digest: str = ""  # of the records so far, since a pipe cannot be checked beforehand
    result_bytes: int = 0
    bad_bytes: int = 0
    format_state: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT_VERSION


def bad_records_file(output: Path) -> Path:
    return output.with_name(f"{output.name}.bad.jsonl")


def work_folder(output: Path) -> Path:
    return output.with_name(f".{output.name}.tagging")


class OutputFile:
    def __init__(self, output: Path, place: Place, results: IO[bytes], bad: IO[bytes]) -> None:
        self.output, self.place, self.results, self.bad = output, place, results, bad
        self._saved_at = monotonic()

    def save(self) -> None:
        """The results reach the disk before the place that counts them."""
        if monotonic() - self._saved_at >= _SAVE_SECONDS:
            self.sync()
            self.place.result_bytes, self.place.bad_bytes = self.results.tell(), self.bad.tell()
            write_json(work_folder(self.output) / "place.json", asdict(self.place))
            self._saved_at = monotonic()

    def sync(self) -> None:
        for file in (self.results, self.bad):
            file.flush()
            os.fsync(file.fileno())

    def close(self) -> Path:
        self.sync()
        self.results.close()
        self.bad.close()
        return Path(self.results.name)

    def publish(self, finished: Path) -> None:
        if self.place.bad_records:
            # A copy, so that a kill between these two steps can still be resumed.
            with staged(bad_records_file(self.output)) as scratch:
                shutil.copyfile(self.bad.name, scratch)
        else:
            remove(bad_records_file(self.output))
        finished.replace(self.output)


@contextmanager
def open_output(
    output: Path, identity: dict[str, str], *, resume: bool, overwrite: bool
) -> Iterator[OutputFile]:
    work = work_folder(output)
    with exclusive(work):
        place = _saved_place(output, identity, resume, overwrite) or Place(identity)
        try:
            with (
                _cut_back(work / "results", place.result_bytes) as results,
                _cut_back(work / "bad", place.bad_bytes) as bad,
            ):
                yield OutputFile(output, place, results, bad)
        except BaseException:
            if not (work / "place.json").exists():  # there is nothing to resume
                shutil.rmtree(work, ignore_errors=True)
            raise
    remove(work)


def _saved_place(
    output: Path, identity: dict[str, str], resume: bool, overwrite: bool
) -> Place | None:
    path = work_folder(output) / "place.json"
    if not path.exists():
        return None
    if not resume:
        if not overwrite:
            raise UserError(
                f"A run that writes {output} was stopped. Give --resume to go on with it, or "
                "--overwrite to start again."
            )
        path.unlink()
        return None
    saved = read_json(path)
    check_format(saved["format"], "stopped run")
    if changed := [name for name in identity if identity[name] != saved["identity"].get(name)]:
        raise cannot_resume(" and ".join(changed))
    return Place(**saved)


def cannot_resume(changed: str) -> UserError:
    return UserError(
        f"The {changed} changed since the run was stopped, so it cannot go on. Give --overwrite in "
        "place of --resume to start again."
    )


def _cut_back(path: Path, size: int) -> IO[bytes]:
    path.touch()
    if path.stat().st_size < size:
        raise cannot_resume("unfinished output")
    file = path.open("r+b")
    file.truncate(size)
    file.seek(size)
    return file
