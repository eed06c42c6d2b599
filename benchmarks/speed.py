"""Time a pipeline beside its peers, interleaved, on the same texts and threads: `make bench`."""

import argparse
import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from spacy_bsabcn.files import staged
from spacy_bsabcn.text.batching import batch_by_size

from . import peers, worker
from .texts import add_text_options, new_process, read_articles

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
COMPACT, SPACY_SMALL = "spacy-bsabcn, compact", "zh_core_web_sm, ner only"
_COMPACT_FACTOR = 8  # their workloads are longer, since they are so much faster


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default="training/msra/bsabcn/model-best")
    parser.add_argument("--many-tags", type=Path, default="training/diabetes/bsabcn/model-best")
    parser.add_argument("--compact", default="zh_bsabcn")
    parser.add_argument("--peers", type=Path, default="training/bench", help="where they are kept")
    parser.add_argument("--characters", type=int, default=6000, help="in each workload")
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--only", default="", help="a pattern for the systems to time")
    parser.add_argument("--skip", choices=["compact", "tagging", "training"], nargs="*", default=[])
    add_text_options(parser)
    options, _ = parser.parse_known_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    articles = read_articles(options)

    if "compact" not in options.skip:
        loaders = {COMPACT: partial(peers.load_spacy, options.compact)}
        if find_spec("zh_core_web_sm"):
            loaders[SPACY_SMALL] = peers.load_spacy_small
        else:
            print("zh_core_web_sm is absent: run `python -m spacy download zh_core_web_sm`.")
        workloads = _workloads(articles, _COMPACT_FACTOR * options.characters)
        print(_table(_time_tagging(loaders, workloads, options.rounds)), flush=True)
    if not options.model.exists():
        print(f"{options.model} is absent, so no full-size pipeline is timed.")
        return
    loaders = _full_size_loaders(options)
    if "tagging" not in options.skip:
        workloads = _workloads(articles, options.characters)
        print(_table(_time_tagging(loaders, workloads, options.rounds)), flush=True)
    if "training" not in options.skip:
        print(_table(_time_training(loaders, options)))


def _full_size_loaders(options: argparse.Namespace) -> dict[str, Callable]:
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
        if re.search(options.only, name) and not (options.peers / folder).exists():
            with staged(options.peers / folder) as scratch, new_process() as process:
                process.submit(prepare, scratch).result()
        loaders[name] = partial(load, options.peers / folder)
    return {name: load for name, load in loaders.items() if re.search(options.only, name)}


def _workloads(articles: list[str], characters: int) -> dict[str, list[str]]:
    sentences = [s for article in articles[:500] for s in re.findall("[^。！？]+[。！？]", article)]
    Random(0).shuffle(sentences)
    groups = batch_by_size(articles[500:] + articles[:500], characters, len)
    return {
        "sentences": next(batch_by_size(sentences, characters, len)),
        "articles": next(groups),
        "one document": ["\n".join(next(groups))],
    }


def _time_tagging(
    loaders: dict[str, Callable], workloads: dict[str, list[str]], rounds: int
) -> dict[str, Any]:
    figures: dict[str, Any] = {name: defaultdict(list) for name in loaders}
    processes = {name: new_process() for name in loaders}
    sentences = workloads["sentences"]
    for name, process in processes.items():
        load, first = process.submit(worker.load, loaders[name], sentences[0]).result()
        figures[name].update({"import and load, s": [load], "first call, s": [first]})
    jobs = {
        f"{kind}, characters/s": (worker.throughput, texts) for kind, texts in workloads.items()
    }
    for number in range(rounds):
        jobs["one sentence, ms"] = (
            worker.latency,
            sentences[number::rounds][: len(sentences) // 8],
        )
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
    processes = {name: new_process() for name in loaders}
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
