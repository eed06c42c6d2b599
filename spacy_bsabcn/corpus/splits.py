"""The train, dev and test splits of the project's corpora, and of a user's."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from ..files import read_json
from .fetch import Source
from .reading import read_corpus, read_files
from .records import Corpus

SPLITS = ("train", "dev", "test")


def read_splits(source: Source) -> dict[str, Corpus]:
    return _READERS[source.name](source)


def hold_out(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Train and dev. A text's side depends on that text alone, so more data never moves it."""
    train, dev = Corpus(), Corpus()
    for record in corpus.records:
        digest = sha256("".join(record.text.split()).encode()).digest()
        (dev if int.from_bytes(digest[:8]) % 10 == 0 else train).records.append(record)
    return train, dev


def _read_msra(source: Source) -> dict[str, Corpus]:
    whole = read_corpus(source.folder / "msra_train_bio.txt")
    train, dev = Corpus(notes=whole.notes), Corpus()
    # Neighbouring sentences come from one article, so dev takes whole blocks of a hundred.
    for number, record in enumerate(whole.records):
        (dev if number // 100 % 10 == 9 else train).records.append(record)
    return {"train": train, "dev": dev, "test": read_corpus(source.folder / "msra_test_bio.txt")}


def _read_diabetes(source: Source) -> dict[str, Corpus]:
    held_out = read_json(source.assets / "diabetes_split.json")
    files: dict[str, list[Path]] = {name: [] for name in SPLITS}
    for path in sorted(source.folder.glob("[!.]*.ann"), key=lambda path: path.name):
        files[next((name for name in held_out if path.stem in held_out[name]), "train")] += [path]
    return {name: read_files(paths) for name, paths in files.items()}


def _read_sample(source: Source) -> dict[str, Corpus]:
    return {name: read_corpus(source.folder / f"{name}.txt") for name in SPLITS}


_READERS: dict[str, Callable[[Source], dict[str, Corpus]]] = {
    "msra": _read_msra,
    "diabetes": _read_diabetes,
    "sample": _read_sample,
}
