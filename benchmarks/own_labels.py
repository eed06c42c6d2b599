"""What a few hundred labelled sentences give: a learning curve, and the cost of a new label."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from spacy_bsabcn.corpus.docbin import write_docbin
from spacy_bsabcn.corpus.reading import read_corpus
from spacy_bsabcn.corpus.records import Record

_NEW_LABEL_SENTENCES = 300


def run(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def save(records, path):
    write_docbin(records, path)
    return path


def draw(records, count):
    """A smaller draw is the start of a larger one."""
    return sorted(records, key=lambda record: Random(record.text).random())[:count]


def f1(model, data, options, labels=None):
    """With `labels`, the entities of other labels are not counted."""
    from spacy_bsabcn.pipeline.loading import load_pipeline
    from spacy_bsabcn.training.evaluation import evaluate
    from spacy_bsabcn.training.machine import use_device

    use_device(options.gpu_id)
    return round(100 * evaluate(load_pipeline(model), data, labels)["ents_f"], 2)


def train(data, output, options, *flags):
    start = ["--from", options.start, "--gpu-id", options.gpu_id]
    run("spacy_bsabcn", "train", data, "--output", output, *start, *flags)
    return output


def train_spacy(data, dev, output):
    """spaCy's own CPU recipe, which keeps the step that is best on dev."""
    config = output.with_suffix(".cfg")
    run("spacy", "init", "config", config, "--lang=zh", "--pipeline=ner", "--optimize=efficiency")
    run("spacy", "train", config, "--paths.train", data, "--paths.dev", dev, "--output", output)
    return output / "model-best"


def curve(options, work):
    records = read_corpus(options.train).records
    dev = save(read_corpus(options.dev).records, work / "dev.spacy")
    for size in options.sizes:
        data, output = save(draw(records, size), work / f"{size}.spacy"), work / f"model{size}"
        if options.start == "spacy":
            model = train_spacy(data, dev, output)
        else:
            model = train(data, output, options, "--dev", dev)
        yield f"{size} sentences", f1(model, read_corpus(options.test).records, options)


def new_label(options, work):
    def only_label(path):
        for record in read_corpus(path).records:
            if entities := [entity for entity in record.entities if entity.label == options.label]:
                yield Record(record.text, entities)

    data = save(draw(only_label(options.train), _NEW_LABEL_SENTENCES), work / "train.spacy")
    dev, old = list(only_label(options.dev)), read_corpus(options.old)
    kept = train(data, work / "kept", options, "--keep-labels")
    yield "old labels, after", f1(kept, old.records, options, old.labels)
    yield "new label, added", f1(kept, dev, options, [options.label])
    yield "old labels, before", f1(options.start, old.records, options)
    yield "new label, alone", f1(train(data, work / "alone", options), dev, options)


def main():
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("start", help="a pipeline or a BERT; for the curve, also `spacy`")
    shared.add_argument("--train", type=Path, required=True)
    shared.add_argument("--dev", type=Path, required=True)
    shared.add_argument("--gpu-id", type=int, default=-1)
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("curve", parents=[shared])
    command.add_argument("--test", type=Path, required=True)
    command.add_argument("--sizes", type=int, nargs="+", default=[50, 200, 1000])
    command.set_defaults(measure=curve)
    command = commands.add_parser("new-label", parents=[shared])
    command.add_argument("--label", required=True)
    command.add_argument("--old", type=Path, default="corpus/msra/dev.spacy")
    command.set_defaults(measure=new_label)
    options = parser.parse_args()
    with TemporaryDirectory() as work:
        for name, figure in options.measure(options, Path(work)):
            print(json.dumps({name: figure}), flush=True)


if __name__ == "__main__":
    main()
