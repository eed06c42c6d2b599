"""Train and score every system in the paper: `spacy project run paper`."""

import argparse
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from spacy_bsabcn.files import read_json, write_json
from spacy_bsabcn.text.batching import batch_by_size

from . import peers, worker
from .paper_tables import EXTRA_SEEDS, PAPER_F1, RESULTS, WORD2VEC, seeded, write_page
from .texts import new_process

_BERT_CHARACTERS = 700_000  # about 12 minutes on two cores
_TIMED_CHARACTERS = 30_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=0, help="for every system")
    parser.add_argument("--only", default="", help="a pattern for corpus/config")
    parser.add_argument("--assets", default="")
    parser.add_argument("--encoder", default="")
    parser.add_argument("--gpu-id", default="-1")
    options = parser.parse_args()
    for corpus, systems in PAPER_F1.items():
        runs = [(config, 0) for config in systems]
        runs += [("bsabcn", seed) for seed in EXTRA_SEEDS if corpus == "msra"]
        for config, seed in runs:
            name = seeded(config, seed)
            done = _results().get(corpus, {}).get(name, {}).get("schedule") == options.characters
            if not done and re.search(options.only, f"{corpus}/{name}"):
                cell = _measure(corpus, config, seed, options)
                results = _results()
                results.setdefault(corpus, {})[name] = cell
                write_json(RESULTS, results)
                write_page(results)


def _results():
    return read_json(RESULTS) if RESULTS.exists() else {}


def _measure(corpus, config, seed, options):
    data, run = Path("corpus", corpus), Path("training/paper", corpus, seeded(config, seed))
    if not (data / "test.spacy").exists():
        _step("convert", corpus, data, assets=options.assets)
    settings = {"characters": options.characters, "seed": seed, "gpu_id": options.gpu_id}
    if config not in WORD2VEC:
        settings.update(characters=options.characters or _BERT_CHARACTERS, encoder=options.encoder)
    _step("train", f"configs/{config}.cfg", data, run, **settings)
    model, scores = run / "model-best", run / "test.json"
    _step("evaluate", model, data / "test.spacy", scores, gpu_id=options.gpu_id)
    with new_process() as process:
        speed = process.submit(_tagging_speed, model, data / "dev.spacy").result()
    return {**read_json(scores), "schedule": options.characters, "speed": round(speed)}


def _step(name, *arguments, **options):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    command = [sys.executable, "-m", "spacy_bsabcn", "project", name, *arguments, *flags]
    if code := subprocess.run(command).returncode:
        sys.exit(code)


def _tagging_speed(model, data):
    from spacy_bsabcn.training.passages import read_records

    texts = (record.text for record in read_records(data))
    worker.load(partial(peers.load_spacy, model), "开始")
    return worker.throughput(next(batch_by_size(texts, _TIMED_CHARACTERS, len)))


if __name__ == "__main__":
    main()
