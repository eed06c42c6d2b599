"""The texts that are timed."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

from spacy_bsabcn.corpus.texts import texts_by_file
from spacy_bsabcn.text.batching import batch_by_size


def add_text_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpora", type=Path, default="corpus")
    parser.add_argument("--articles", type=Path, help="one a line; else MSRA's test text")
    parser.add_argument("--seed", type=int, default=0, help="picks the texts")


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def read_articles(options: argparse.Namespace) -> list[str]:
    if options.articles:
        articles = [text.strip() for texts in texts_by_file(options.articles) for text in texts]
    else:
        with new_process() as process:  # children inherit this process's peak memory
            articles = process.submit(_msra_articles, options.corpora).result()
    Random(options.seed).shuffle(articles)
    return articles


def _msra_articles(corpora: Path) -> list[str]:
    from spacy_bsabcn.training.passages import read_records

    texts = (record.text for record in read_records(corpora / "msra/test.spacy"))
    return ["".join(group) for group in batch_by_size(texts, 700, len)]
