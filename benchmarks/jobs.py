"""Time `bsabcn tag` and Spark beside `nlp.pipe`, on the same texts and cores."""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from spacy_bsabcn.text.batching import batch_by_size

from .texts import add_text_options, read_articles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compact", default="zh_bsabcn")
    parser.add_argument("--job-characters", type=int, default=500_000)
    parser.add_argument("--job-rounds", type=int, default=2)
    add_text_options(parser)
    options, _ = parser.parse_known_args()
    texts = next(batch_by_size(read_articles(options), options.job_characters, len))
    characters = sum(map(len, texts))

    from pyspark.sql import SparkSession

    from spacy_bsabcn.pipeline.loading import load_pipeline

    nlp = load_pipeline(options.compact)
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    systems = {
        "nlp.pipe": partial(_pipe, nlp),
        "bsabcn tag": partial(_command, options.compact),
        "Spark": partial(_spark, spark, options.compact),
    }
    for name in ("nlp.pipe", "Spark"):
        systems[name](texts[:20])
    speeds, found = defaultdict(list), {}
    for _ in range(options.job_rounds):
        for name, run in systems.items():
            seconds, found[name] = run(texts)
            speeds[name].append(characters / seconds)
    print("\n| System | characters/s | texts whose entities differ |\n| --- | --: | --: |")
    for name in systems:
        differing = sum(a != b for a, b in zip(found[name], found["nlp.pipe"], strict=True))
        print(f"| {name} | {median(speeds[name]):,.0f} | {differing} |")


def _pipe(nlp, texts):
    started = perf_counter()
    found = [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in nlp.pipe(texts)]
    return perf_counter() - started, found


def _command(model, texts):
    """Timed from its first result, since start-up is the same for any amount of text."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "texts.jsonl")
        lead = "。" * 16_000  # a batch of its own
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in [lead, *texts]))
        command = [sys.executable, "-m", "spacy_bsabcn", "tag", path, "--model", model]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
            run.stdout.readline()
            started = perf_counter()
            lines = [run.stdout.readline() for _ in texts]
            seconds = perf_counter() - started
    results = (json.loads(line)["ents"] for line in lines)
    return seconds, [[(e["start"], e["end"], e["label"]) for e in ents] for ents in results]


def _spark(spark, model, texts):
    from spacy_bsabcn.spark import with_entities

    frame = spark.createDataFrame(list(enumerate(texts)), "id int, text string")
    started = perf_counter()
    rows = with_entities(frame, model=model).select("id", "ents").collect()
    return perf_counter() - started, [[ent[:3] for ent in row.ents] for row in sorted(rows)]


if __name__ == "__main__":
    main()
