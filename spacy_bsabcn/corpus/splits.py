"""The train, dev and test splits of the project's corpora."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from ..files import read_json
from .brat import read_brat
from .columns import read_columns
from .fetch import Source
from .inline import read_inline
from .records import Record

SPLITS = ("train", "dev", "test")


@dataclass
class Split:
    records: list[Record] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)

    def summary(self) -> str:
        labels = Counter(entity.label for record in self.records for entity in record.entities)
        characters = sum(len(record.text) for record in self.records)
        lines = [
            f"{len(self.records):,} texts, {characters:,} characters, {labels.total():,} entities",
            ", ".join(f"{label} {count:,}" for label, count in sorted(labels.items())),
            *(f"{count:,} {note}" for note, count in self.notes.items()),
        ]
        return "\n  ".join(lines)


def read_splits(source: Source) -> dict[str, Split]:
    splits = {name: Split() for name in SPLITS}
    _READERS[source.name](source, splits)
    return splits


def _read_msra(source: Source, splits: dict[str, Split]) -> None:
    # Neighbouring sentences come from one article, so dev takes whole blocks of a hundred.
    records = read_columns(source.folder / "msra_train_bio.txt", splits["train"].notes)
    for number, record in enumerate(records):
        splits["dev" if number // 100 % 10 == 9 else "train"].records.append(record)
    splits["test"].records = read_columns(source.folder / "msra_test_bio.txt", splits["test"].notes)


def _read_diabetes(source: Source, splits: dict[str, Split]) -> None:
    held_out = read_json(source.assets / "diabetes_split.json")
    for path in sorted(source.folder.glob("[!.]*.ann"), key=lambda path: path.name):
        split = splits[next((name for name in held_out if path.stem in held_out[name]), "train")]
        split.records.append(read_brat(path, split.notes))


def _read_sample(source: Source, splits: dict[str, Split]) -> None:
    for name, split in splits.items():
        split.records = read_inline(source.folder / f"{name}.txt", split.notes)


_READERS: dict[str, Callable[[Source, dict[str, Split]], None]] = {
    "msra": _read_msra,
    "diabetes": _read_diabetes,
    "sample": _read_sample,
}
