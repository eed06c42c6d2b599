"""`bsabcn evaluate`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import UserError
from ..files import check_output_file, staged
from .options import Encoding, GpuId, Offsets, Overwrite, read_labelled


def evaluate(
    model: Annotated[str, Argument(help="A pipeline, installed or in a folder.")],
    data: Annotated[Path, Argument(help="A labelled file or folder.")],
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with the errors in context.")
    ] = None,
    encoding: Encoding = "utf-8",
    offsets: Offsets = None,
    gpu_id: GpuId = -1,
    overwrite: Overwrite = False,
) -> None:
    """Score a pipeline on labelled text, by character offset."""
    if report:
        check_output_file(report, [data, Path(model)], overwrite)
    corpus = read_labelled(data, encoding, offsets, quiet=True)
    if not corpus.labels:
        raise UserError(f"{data} has no entities to score.")
    from ..pipeline.loading import load_pipeline
    from ..pipeline.scoring import score_entities
    from ..training.evaluation import predict, score_table, warn_of_other_labels
    from ..training.machine import use_device
    from ..training.report import write_report

    use_device(gpu_id)
    nlp = load_pipeline(model)
    warn_of_other_labels(nlp, corpus)
    examples = predict(nlp, corpus.records)
    kept = list(examples) if report else []
    scores = score_entities(kept or examples)
    print(json.dumps(scores) if as_json else score_table(scores))
    if report:
        with staged(report) as scratch:
            scratch.write_text(write_report(f"{model} on {data}", kept, scores), "utf-8", "replace")
