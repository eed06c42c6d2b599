"""A compact student of a trained pipeline."""

import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from spacy.language import Language
from spacy.util import load_config
from thinc.api import Config

from ..corpus.records import Corpus
from ..corpus.splits import hold_out
from ..encoder.compact import start_pairs
from ..errors import UserError
from ..files import read_json
from ..pipeline.loading import load_pipeline
from .budget import Budget
from .checkpoint import named_shims
from .loop import default_config, own_budget, train_on
from .machine import use_device
from .teacher import add_labels, label_passages, mix_passages

# Labelling gets this share of a budget in minutes, or reads this share of one in characters.
_LABELLING_MINUTES, _LABELLING_CHARACTERS = 1 / 4, 1 / 8
_MOST_PASSES = 30  # over the text, where no budget is given
# Gold is repeated until it is this share of the model-labelled text, which would drown it.
_GOLD_SHARE, _MOST_REPEATS = 0.4, 3


def distill(
    config: Config | None,
    teacher: Path,
    gold: Corpus,
    dev: Corpus,
    unlabelled: list[Iterable[str]],
    *,
    output: Path,
    cache: Path,
    budget: Budget,
    gpu_id: int = -1,
) -> Path:
    """Train on `gold` and on what the teacher labels: `unlabelled`, or else gold's own text.

    With no `dev`, a share of the teacher's labels is held out in its place.
    """
    config = config or default_config("compact")
    components = load_config(teacher / "config.cfg", interpolate=True)["components"]
    if not (encoder := components.get("transformer", {}).get("model", {}).get("name")):
        raise UserError(f"The teacher {teacher} has no 'transformer' component to shrink.")
    use_device(gpu_id)
    meta = read_json(teacher / "meta.json")
    gold = _with_all_labels(gold, teacher, set(chain(*meta["labels"].values())))
    sources = unlabelled or [(record.text for record in gold.records)]
    passages = mix_passages(sources, dev.records)
    if not passages:
        raise UserError("There is no text for the teacher to label.")
    if not budget:
        most = _MOST_PASSES * (gold.characters + sum(map(len, passages)))
        budget = Budget(characters=min(own_budget(config).characters, most))
    share = 1 if gpu_id >= 0 else _LABELLING_CHARACTERS
    labelling = Budget(budget.minutes * _LABELLING_MINUTES, math.ceil(budget.characters * share))
    print(
        f"Teacher: {teacher}\nIt labels text for up to {labelling}, cached in {cache}", flush=True
    )
    labelled = Corpus(label_passages(teacher, passages, cache, labelling))
    if not dev.records:
        labelled, dev = hold_out(labelled)
        print("There is no labelled dev data, so scores show agreement with the teacher.")
    print(f"Model-labelled: {labelled.summary()}", flush=True)

    def prepare(student: Language) -> None:
        text = "".join([*(record.text for record in gold.records), *passages])
        start_pairs(dict(named_shims(student))["transformer.0"], text)
        student.meta["distillation"] = {
            "teacher": meta.get("training", {}),
            "encoder": encoder,
            "labelled_characters": gold.characters,
            "model_labelled_characters": labelled.characters,
            "counted_characters": len(text),
        }

    config = config.merge({"paths": {"encoder": str(teacher)}})
    budget = Budget(budget.minutes - labelling.minutes, budget.characters)
    repeats = round(_GOLD_SHARE * labelled.characters / max(1, gold.characters))
    records = gold.records * min(max(repeats, 1), _MOST_REPEATS) + labelled.records
    return train_on(config, records, dev.records, output, budget, gpu_id, prepare)


def _with_all_labels(gold: Corpus, teacher: Path, labels: set[str]) -> Corpus:
    """A label that only one kind of text had would be learnt as O from the other."""
    if unknown := sorted(set(gold.labels) - labels):
        raise UserError(
            f"The data has {', '.join(unknown)}, which the teacher cannot label. Train a teacher "
            "on this data first, with `bsabcn train`."
        )
    if gold.records and (unused := labels - set(gold.labels)):
        return Corpus(list(add_labels(load_pipeline(teacher, 0.0), gold.records, unused)))
    return gold
