"""A run's folder: one writer at a time, and a finished model is never lost."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from spacy.language import Language
from thinc.api import Config

from ..corpus.decoding import files_in
from ..files import digest, exclusive, read_json, remove, staged
from .budget import Budget

CORPUS_PATHS = ("train", "dev", "unlabelled")


def fingerprint(settings: Config, budget: Budget) -> str:
    """Corpora and a local encoder count by their content, not by where they are."""
    paths = settings["paths"]
    inputs = [paths[name] for name in CORPUS_PATHS if paths.get(name)]
    if (encoder := paths.get("encoder")) and Path(encoder).is_dir():
        inputs.append(encoder)
    described = json.dumps([settings, str(budget)], sort_keys=True)
    for path in inputs:
        described = described.replace(json.dumps(path), digest(files_in(Path(path))))
    return sha256(described.encode()).hexdigest()[:16]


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
        with exclusive(self.path):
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
