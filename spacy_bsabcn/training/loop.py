"""The training loop. To `spacy train` it adds budgets, resuming and safe saving."""

from collections.abc import Callable
from copy import copy
from dataclasses import asdict
from functools import partial
from importlib import resources
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

import torch
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training.initialize import init_nlp
from spacy.util import load_config_from_str, registry, resolve_dot_names
from thinc.api import Config

from ..corpus.records import Corpus, Record
from ..encoder.pretrained import is_local
from ..encoder.shim import has_bfloat16
from ..errors import UserError
from ..files import exclusive
from ..pipeline.ner import EntityTagger
from .budget import Budget
from .checkpoint import Position, load_checkpoint, save_checkpoint
from .evaluation import evaluate, sample
from .machine import describe_hardware, keep_freed_memory, use_device
from .optimizer import AdamW
from .passages import Passages, read_labels, read_records, save_records, to_example
from .progress import Display
from .run_folder import CORPUS_PATHS, RunFolder, fingerprint

_CHECKPOINT_SECONDS = 180
_STAGES = 5  # each ends in a checkpoint and a score, which is too slow for every checkpoint
_DEV_SAMPLE_CHARACTERS = 15_000
# Characters a second for BERT-base on two cores, for a first guess at a run's length.
_TYPICAL_SPEED = {True: 750, False: 350}


def train(
    config: Config,
    output: Path,
    budget: Budget,
    gpu_id: int = -1,
    prepare: Callable[[Language], None] | None = None,
) -> Path:
    """Train to the end of `budget`, resuming if possible, and return the model's folder.

    `prepare` may change the pipeline between its initialisation and its first step.
    """
    settings = config.interpolate()
    budget = budget or own_budget(config)
    print(f"Budget: {budget}\nExpected time: {_expected_time(config, budget, gpu_id)}", flush=True)
    folder = RunFolder(output, fingerprint(settings, budget))
    with folder.locked():
        if folder.is_done:
            print(f"{folder.best} is already trained with this config, data and budget.")
            return folder.best
        use_device(gpu_id)
        if encoder := settings["paths"].get("encoder"):
            is_local(encoder)  # fails before the corpus is read
        keep_freed_memory()
        nlp = init_nlp(config, use_gpu=gpu_id)
        if prepare:
            prepare(nlp)
        settings = nlp.config.interpolate()
        training = registry.resolve(settings["training"], schema=ConfigSchemaTraining)
        position = _fit(nlp, training, folder, budget)
        if training["before_to_disk"]:
            nlp = training["before_to_disk"](nlp)
        nlp.meta["training"] = {
            "fingerprint": folder.fingerprint,
            "budget": asdict(budget),
            "seed": training["seed"],
            "hardware": describe_hardware(gpu_id),
            **asdict(position),
        }
        nlp.meta["size"] = "compact" if is_compact(nlp.config) else "full"
        for name in nlp.config["paths"].keys() & CORPUS_PATHS:
            nlp.config["paths"][name] = None  # it means nothing on another machine
        folder.publish(nlp)
    print(f"Trained on {position.characters:,} characters in {position.steps:,} steps.")
    return folder.best


def train_on(
    config: Config,
    records: list[Record],
    dev: list[Record],
    output: Path,
    budget: Budget,
    gpu_id: int = -1,
    prepare: Callable[[Language], None] | None = None,
) -> Path:
    """`train`, for records that are not yet files."""
    with exclusive(output / "data"):
        paths = {split: output / "data" / f"{split}.records" for split in ("train", "dev")}
        save_records(records, paths["train"])
        save_records(dev, paths["dev"])
        config = config.merge({"paths": {split: str(path) for split, path in paths.items()}})
        return train(config, output, budget, gpu_id, prepare)


def _fit(nlp: Language, training: dict[str, Any], folder: RunFolder, budget: Budget) -> Position:
    settings = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(settings, [training["train_corpus"]])
    optimizer = training["optimizer"]
    plain = training["accumulate_gradient"] == 1 and not training["before_update"]
    if not (plain and isinstance(corpus, Passages) and isinstance(optimizer, AdamW)):
        raise UserError(
            "This command needs a config with spacy_bsabcn.Passages.v1 and spacy_bsabcn.AdamW.v1, "
            "and without accumulate_gradient or before_update. Use `spacy train` for others."
        )
    frozen = training["frozen_components"]
    update = partial(
        nlp.update,
        drop=training["dropout"],
        sgd=optimizer,
        exclude=frozen,
        annotates=training["annotating_components"],
    )
    for name, pipe in nlp.pipeline:  # a sourced head takes its final shape before any checkpoint
        if isinstance(pipe, EntityTagger) and name not in frozen:
            for label in read_labels(settings["paths"]["train"]):
                pipe.add_label(label)
    dev = sample(Path(settings["paths"]["dev"]), _DEV_SAMPLE_CHARACTERS)
    position = Position()
    if folder.checkpoint.exists():
        position = load_checkpoint(folder.checkpoint, nlp, optimizer)
        print(f"Resuming at step {position.steps:,} ({budget.spent(position):.0%}).", flush=True)
    records = islice(corpus.stream(), position.passages, None)
    batches = training["batcher"](to_example(record, nlp) for record in records)
    batch = next(batches)  # finding the place in the stream is not training time
    started = perf_counter() - position.seconds
    saved, losses = copy(position), {"ner": 0.0}
    with Display() as display:
        while budget.spent(position) < 1:
            position.steps += 1
            position.passages += len(batch)
            characters = sum(len(example.reference) for example in batch)
            # Rates are those of the middle of the step, so that neither end is at zero.
            before = budget.spent(position)
            position.characters += characters
            position.seconds = perf_counter() - started
            optimizer.progress = (before + budget.spent(position)) / 2
            torch.manual_seed(training["seed"] + position.steps)  # the same dropout if resumed
            update(batch, losses=losses)
            spent = budget.spent(position)
            display.update(position, spent)
            overdue = position.seconds - saved.seconds >= _CHECKPOINT_SECONDS
            ends_stage = int(_STAGES * spent) > int(_STAGES * budget.spent(saved))
            if overdue or ends_stage:
                save_checkpoint(folder.checkpoint, nlp, optimizer, position)
                loss = 1000 * losses["ner"] / (position.characters - saved.characters)
                f1 = evaluate(nlp, dev, Corpus(dev).labels)["ents_f"] if ends_stage else None
                display.say(
                    f"{spent:4.0%}  checkpoint at step {position.steps:,}: loss {loss:.1f} per "
                    "1,000 characters" + (f", F1 {100 * f1:.1f} on a sample of dev" if f1 else "")
                )
                saved, losses = copy(position), {"ner": 0.0}
            batch = next(batches)
    return position


def default_config(name: str) -> Config:
    content = resources.files("spacy_bsabcn.configs").joinpath(f"{name}.cfg").read_text("utf-8")
    return load_config_from_str(content)


def own_budget(config: Config) -> Budget:
    settings = config.interpolate()
    training = settings["training"]
    characters = training.get("max_steps", 0) * training.get("batcher", {}).get("characters", 0)
    if (epochs := training.get("max_epochs", 0)) > 0:
        characters = epochs * Corpus(read_records(settings["paths"]["train"])).characters
    if not characters:
        raise UserError("This config has no length of its own. Give `minutes` or `characters`.")
    return Budget(characters=characters)


def is_compact(config: Config) -> bool:
    return "CompactEncoder" in _encoder_name(config)


def _encoder_name(config: Config) -> str:
    return config["components"].get("transformer", {}).get("model", {}).get("@architectures", "")


def _expected_time(config: Config, budget: Budget, gpu_id: int) -> str:
    if budget.minutes:
        return f"{budget}, and about a minute to start and finish"
    if gpu_id >= 0 or "BertEncoder" not in _encoder_name(config):
        return "shown after the first steps"
    minutes = budget.characters / _TYPICAL_SPEED[has_bfloat16(torch.device("cpu"))] / 60
    return f"about {max(1, round(minutes))} min for BERT-base on two cores; measured as it runs"
