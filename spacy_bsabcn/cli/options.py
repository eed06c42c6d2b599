"""Options that several commands share."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..text.unicode import showable

if TYPE_CHECKING:
    from ..corpus.records import Corpus


class Unit(StrEnum):
    utf16 = "utf16"
    codepoints = "codepoints"


Encoding = Annotated[str, Option(help="Of the input files, such as gb18030, big5 or utf-16.")]
Offsets = Annotated[
    Unit | None,
    Option(help="What offsets count, where the file leaves it open.", case_sensitive=False),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier output.")]
Destination = Annotated[Path, Option("--output", "-o", help="The folder for the pipeline.")]
Dev = Annotated[
    Path | None, Option(help="Labelled text to score on. By default a tenth is held out.")
]
Minutes = Annotated[float, Option(min=0, help="A budget, into which the schedule is fitted.")]
GpuId = Annotated[int, Option(help="A CUDA device, or -1 for the CPU.")]


def read_labelled(path: Path, encoding: str, offsets: Unit | None, quiet: bool = False) -> Corpus:
    """Read labelled text and show its summary, on standard error if `quiet`."""
    from ..corpus.reading import ReadOptions, read_corpus

    corpus = read_corpus(path, ReadOptions(encoding, offsets))
    stream = sys.stderr if quiet else sys.stdout
    print(showable(f"{path}: {corpus.summary()}"), file=stream, flush=True)
    return corpus


def split_for_training(
    corpus: Corpus, dev: Path | None, encoding: str, offsets: Unit | None
) -> tuple[Corpus, Corpus]:
    from ..corpus.splits import hold_out

    if dev:
        return corpus, read_labelled(dev, encoding, offsets)
    train, held_out = hold_out(corpus)
    print(f"Held out as dev: {len(held_out.records):,} of {len(corpus.records):,} texts")
    return train, held_out


def show_result(output: Path, train: Corpus, dev: Corpus) -> None:
    """Only the labels of the data are scored, though the pipeline may have kept others."""
    from ..pipeline.loading import load_pipeline
    from ..training.evaluation import evaluate, score_table

    if dev.labels:
        scores = evaluate(load_pipeline(output), dev.records, train.labels + dev.labels)
        print(f"\nOn dev:\n\n{score_table(scores)}\n")
    elif train.labels:
        print(
            "Dev has no entities, so there are no scores or calibration. Add texts, or give --dev."
        )
    print(f"Saved {output}. Open it with spacy.load, or with `bsabcn tag --model`.")
