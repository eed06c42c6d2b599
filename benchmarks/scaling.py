"""Time and memory as a text or a stream grows: `python -m benchmarks.scaling MODEL`."""

import argparse
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

import spacy

from spacy_bsabcn.training.passages import read_records

from .worker import peak_megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--corpus", type=Path, default="corpus/msra/dev.spacy")
    parser.add_argument("--lengths", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument(
        "--stream", type=int, default=0, help="texts; memory is shown at each fifth"
    )
    options = parser.parse_args()
    sentences = [record.text for record in read_records(options.corpus)]
    nlp = spacy.load(options.model)
    list(nlp.pipe(sentences[:100]))

    texts = (f"{number} {text}" for number, text in enumerate(cycle(sentences)))
    for done, _ in enumerate(nlp.pipe(islice(texts, options.stream)), start=1):
        if done % max(1, options.stream // 5) == 0:
            print(f"{done:,} texts: peak {peak_megabytes():,.0f} MB", flush=True)
    for length in options.lengths:
        text = "".join(islice(cycle("".join(sentences)), length))
        started = perf_counter()
        entities = len(nlp(text).ents)
        print(
            f"{length:,} characters: {perf_counter() - started:.1f} s, {entities:,} entities, "
            f"peak {peak_megabytes():,.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
