"""A run's folder: one writer at a time, and a finished model is never lost."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from spacy.language import Language

from ..errors import UserError
from ..files import read_json, remove, staged


@dataclass(frozen=True)
class RunFolder:
    path: Path
    fingerprint: str  # of config, data and budget

    @property
    def best(self) -> Path:
        return self.path / "model-best"

    @property
    def checkpoint(self) -> Path:
        """Named by fingerprint, so that a run with other settings leaves it alone."""
        return self.path / f"checkpoint-{self.fingerprint}.safetensors"

    @property
    def is_done(self) -> bool:
        meta = self.best / "meta.json"
        recorded = read_json(meta).get("training", {}) if meta.exists() else {}
        return bool(recorded.get("fingerprint") == self.fingerprint)

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"Another run is training in {self.path}. Wait for it.") from None
        with lock:
            self._promote()  # in case the last run was killed between its renames
            yield

    def publish(self, nlp: Language) -> None:
        with staged(self.path / "model-next") as scratch:
            nlp.to_disk(scratch)
        self._promote()
        remove(self.checkpoint)

    def _promote(self) -> None:
        finished, previous = self.path / "model-next", self.path / "model-previous"
        if finished.exists():
            if self.best.exists():
                remove(previous)
                self.best.replace(previous)
            finished.replace(self.best)
