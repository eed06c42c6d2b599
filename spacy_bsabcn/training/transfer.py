"""Training on a user's own labels, from BERT or from a trained pipeline."""

from pathlib import Path
from typing import Any

from spacy.util import load_config
from thinc.api import Config

from ..corpus.records import Corpus, case_warnings
from ..errors import UserError
from ..pipeline.loading import find_pipeline, load_pipeline, locate_pipeline, our_components
from ..text.unicode import showable
from .budget import Budget
from .loop import default_config, is_compact, train_on
from .retention import anchor, rehearsal

_FEWEST_STEPS = 200  # a small budget gets small batches
_SMALLEST_BATCH = 200
# A compact pipeline starts out knowing less, and a step costs a tenth as much.
_COMPACT_FACTOR = 4
# A user's texts need not be neighbours, and those without entities were labelled on purpose.
_PASSAGES = {"join": 0.2, "keep_empty": 1.0, "whitespace": 0.15}


def train_own_labels(
    train: Corpus,
    dev: Corpus,
    start: str | None,
    *,
    keep_labels: bool,
    output: Path,
    minutes: float,
    gpu_id: int = -1,
) -> Path:
    if not train.labels:
        raise UserError("The training texts have no entities. Label more texts, or give --dev.")
    _warn_of_mistakes(train, dev)
    config, compact, own = default_config("bsabcn"), False, set(train.labels)
    kept: set[str] = set()
    if start and (start == "zh_bsabcn" or find_pipeline(start)):
        folder = locate_pipeline(start)
        if compact := is_compact(load_config(folder / "config.cfg")):
            config = default_config("compact")
        train, kept = _start_from_pipeline(config, folder, train, keep_labels)
    elif keep_labels:
        raise UserError("--keep-labels needs a trained pipeline, as in --from zh_bsabcn.")
    elif start:
        config["paths"]["encoder"] = start
    labels = sorted(own | kept)
    # Little data needs many passes, and much data few: 10 for 50 sentences, 2 for 200,000.
    characters = max(20_000, round(40 * train.characters**0.8)) * (
        _COMPACT_FACTOR if compact else 1
    )
    batcher = config["training"]["batcher"]
    batch = min(batcher["characters"], max(_SMALLEST_BATCH, characters // _FEWEST_STEPS))
    batcher["characters"] = batch
    config["training"]["optimizer"]["steps"] = characters // batch
    config["corpora"]["train"].update(_PASSAGES)
    config["initialize"]["components"]["ner"]["labels"] = labels  # part of the run's fingerprint

    def prepare(nlp: Any) -> None:
        nlp.get_pipe("ner").set_labels(labels)
        if kept:
            anchor(nlp.get_pipe("ner"), load_pipeline(folder), kept)

    return train_on(config, train.records, dev.records, output, Budget(minutes), gpu_id, prepare)


def _start_from_pipeline(
    config: Config, folder: Path, train: Corpus, keep_labels: bool
) -> tuple[Corpus, set[str]]:
    """Point the config at the pipeline, and give the data and the labels to keep."""
    nlp = load_pipeline(folder, threshold=0.0)
    taggers = our_components(nlp, "bsabcn_ner")
    if len(taggers) != 1:
        raise UserError(f"{folder} needs one bsabcn_ner component to start from.")
    names = dict.fromkeys(our_components(nlp, "transformer")[:1], "transformer")
    names[taggers[0]] = "ner"
    config["paths"]["encoder"] = str(folder)
    config["nlp"]["pipeline"] = list(names.values())
    config["components"] = {
        ours: {"source": "${paths.encoder}", "component": theirs} for theirs, ours in names.items()
    }
    known = nlp.pipe_labels[taggers[0]]
    unused = set(known) - set(train.labels)
    for warning in case_warnings([*known, *train.labels]):
        print(showable(warning))
    listed = showable(", ".join(sorted(unused)))
    if unused and keep_labels:
        print(f"Labels kept: {listed}", flush=True)
        return Corpus([*train.records, *rehearsal(nlp, unused, train.characters)]), unused
    if unused:
        print(f"Labels left behind: {listed}. Give --keep-labels to keep them.")
    return train, set()


def _warn_of_mistakes(train: Corpus, dev: Corpus) -> None:
    seen = {"".join(record.text.split()) for record in train.records}
    if shared := sum("".join(record.text.split()) in seen for record in dev.records):
        print(f"Warning: {shared:,} dev texts are also in train, so the scores will be too high.")
    if unseen := sorted(set(dev.labels) - set(train.labels)):
        print(showable(f"Warning: only dev has {', '.join(unseen)}, so it cannot be learnt."))
