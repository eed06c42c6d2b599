"""Time a pipeline beside its peers, interleaved, on the same texts and threads: `make bench`."""

import argparse
import json
import lzma
import multiprocessing
import os
import re
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from spacy_bsabcn.files import staged
from spacy_bsabcn.text.batching import batch_by_size

from . import peers, worker

OURS, MANY_TAGS, FLOAT32 = (
    "spacy-bsabcn",
    "spacy-bsabcn, Diabetes (61 tags)",
    "spacy-bsabcn, float32",
)
STOCK, HUGGING_FACE, ONNX = (
    "spacy-transformers + ner",
    "Hugging Face pipeline",
    "bare BERT, int8 ONNX Runtime",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a pipeline trained on MSRA")
    parser.add_argument("--many-tags", type=Path, default="training/diabetes/bsabcn/model-best")
    parser.add_argument("--corpora", type=Path, default="corpus")
    parser.add_argument(
        "--articles", type=Path, help="one a line, plain or .xz; else MSRA's test text"
    )
    parser.add_argument("--peers", type=Path, default="training/bench", help="where they are kept")
    parser.add_argument("--characters", type=int, default=6000, help="in each workload")
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--seed", type=int, default=0, help="picks the texts")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--only", default="", help="a pattern for the systems to time")
    parser.add_argument("--skip", choices=["tagging", "training"])
    parser.add_argument("--output", type=Path, help="a JSON file for every round's figures")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)

    loaders = {OURS: partial(peers.load_spacy, options.model)}
    if options.many_tags.exists():
        loaders[MANY_TAGS] = partial(peers.load_spacy, options.many_tags)
    else:
        print(f"{options.many_tags} is absent, so no model with 61 tags is timed.")
    for name, folder, prepare, load in [
        (STOCK, "stock", peers.prepare_stock, peers.load_spacy),
        (HUGGING_FACE, "hugging_face", peers.prepare_hugging_face, peers.load_hugging_face),
        (ONNX, "onnx", peers.prepare_onnx, peers.load_onnx),
    ]:
        if re.search(options.only, name):
            if not (options.peers / folder).exists():
                with staged(options.peers / folder) as scratch, _process() as process:
                    process.submit(prepare, scratch).result()
            loaders[name] = partial(load, options.peers / folder)
    loaders = {name: load for name, load in loaders.items() if re.search(options.only, name)}

    results = {}
    if options.skip != "tagging":
        results["tagging"] = _time_tagging(loaders, _workloads(options), options.rounds)
        print(_table(results["tagging"]), flush=True)
    if options.skip != "training":
        results["training"] = _time_training(loaders, options)
        print(_table(results["training"]))
    if options.output:
        options.output.write_text(json.dumps(results, indent=1) + "\n", "utf-8")


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _workloads(options: argparse.Namespace) -> dict[str, list[str]]:
    if options.articles:
        opener = lzma.open if options.articles.suffix == ".xz" else open
        with opener(options.articles, "rt", encoding="utf-8") as lines:
            articles = [line.strip() for line in lines if line.strip()]
    else:
        with _process() as process:  # children inherit this process's peak memory
            articles = process.submit(_msra_articles, options.corpora).result()
    Random(options.seed).shuffle(articles)
    sentences = [s for article in articles[:500] for s in re.findall("[^。！？]+[。！？]", article)]
    Random(options.seed).shuffle(sentences)
    groups = batch_by_size(articles[500:] + articles[:500], options.characters, len)
    return {
        "sentences": next(batch_by_size(sentences, options.characters, len)),
        "articles": next(groups),
        "one document": ["\n".join(next(groups))],
    }


def _msra_articles(corpora: Path) -> list[str]:
    from spacy_bsabcn.training.passages import read_records

    texts = (record.text for record in read_records(corpora / "msra/test.spacy"))
    return ["".join(group) for group in batch_by_size(texts, 700, len)]


def _time_tagging(
    loaders: dict[str, Callable], workloads: dict[str, list[str]], rounds: int
) -> dict[str, Any]:
    figures: dict[str, Any] = {name: defaultdict(list) for name in loaders}
    processes = {name: _process() for name in loaders}
    sentences = workloads["sentences"]
    for name, process in processes.items():
        load, first = process.submit(worker.load, loaders[name], sentences[0]).result()
        figures[name].update({"import and load, s": [load], "first call, s": [first]})
    jobs = {
        f"{kind}, characters/s": (worker.throughput, texts) for kind, texts in workloads.items()
    }
    for number in range(rounds):
        jobs["one sentence, ms"] = (worker.latency, sentences[number::rounds][:15])
        for measure, job in jobs.items():
            # The quick systems take two more turns, since a short timing is a noisy one.
            quick = [name for name in processes if name not in (STOCK, HUGGING_FACE)]
            for name in [*processes, *quick, *quick]:
                figures[name][measure].append(processes[name].submit(*job).result())
    for name, process in processes.items():
        figures[name]["peak memory, MB"] = [process.submit(worker.peak_megabytes).result()]
        process.shutdown()
    return figures


def _time_training(loaders: dict[str, Callable], options: argparse.Namespace) -> dict[str, Any]:
    loaders = {name: loaders[name] for name in (OURS, MANY_TAGS, STOCK) if name in loaders}
    if re.search(options.only, FLOAT32):
        exact = {"components.transformer.model.bfloat16": False}
        loaders[FLOAT32] = partial(peers.load_spacy, options.model, **exact)
    figures: dict[str, Any] = {name: defaultdict(list) for name in loaders}
    processes = {name: _process() for name in loaders}
    for name, process in processes.items():
        corpus = options.corpora / ("diabetes" if name == MANY_TAGS else "msra") / "train.spacy"
        process.submit(worker.load, loaders[name], "开始").result()
        process.submit(worker.start_training, corpus).result()
    for _ in range(options.rounds):
        for name, process in processes.items():
            speed = process.submit(worker.training_throughput).result()
            figures[name]["training, characters/s"].append(speed)
    for name, process in processes.items():
        figures[name]["peak memory, MB"] = [process.submit(worker.peak_megabytes).result()]
        process.shutdown()
    return figures


def _table(figures: dict[str, Any]) -> str:
    measures = list(next(iter(figures.values())))
    rows = [["System", *measures], ["---", *["--:"] * len(measures)]]
    for name, by_measure in figures.items():
        medians = (median(by_measure[measure]) for measure in measures)
        rows.append([name, *(f"{x:,.0f}" if x >= 100 else f"{x:.1f}" for x in medians)])
    return "\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    main()
