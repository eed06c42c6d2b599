"""`bsabcn distill`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..training.destination import check_destination, deliver
from . import options
from .options import Destination, Dev, Encoding, GpuId, Minutes, Offsets, Overwrite


def distill(
    teacher: Annotated[str, Argument(help="One of our pipelines, installed or in a folder.")],
    data: Annotated[Path, Argument(help="Labelled text, or plain text with a passage a line.")],
    output: Destination,
    unlabelled: Annotated[
        Path | None, Option(help="More plain text, a file or folder, for the teacher to label.")
    ] = None,
    dev: Dev = None,
    minutes: Minutes = 0,
    characters: Annotated[int, Option(min=0, help="A budget in characters of training.")] = 0,
    cache: Annotated[
        Path | None,
        Option(
            help="Where the teacher's labels are kept.", show_default="bsabcn-labels, by the output"
        ),
    ] = None,
    encoding: Encoding = "utf-8",
    offsets: Offsets = None,
    gpu_id: GpuId = -1,
    overwrite: Overwrite = False,
) -> None:
    """Train a small, fast student of a pipeline. Run it again to resume."""
    inputs = [Path(path) for path in (teacher, data, unlabelled, dev, cache) if path]
    check_destination(output, inputs, overwrite)
    from ..corpus.reading import NotLabelledError
    from ..corpus.records import Corpus
    from ..corpus.texts import texts_by_file
    from ..pipeline.loading import locate_pipeline
    from ..training import distillation
    from ..training.budget import Budget

    folder, budget = locate_pipeline(teacher), Budget(minutes, characters)
    texts = texts_by_file(unlabelled, encoding) if unlabelled else []
    try:
        gold = options.read_labelled(data, encoding, offsets)
    except NotLabelledError:
        print(f"{data} has no labels, so it is read as plain text.")
        gold = Corpus()
        texts += texts_by_file(data, encoding)
    gold, held_out = options.split_for_training(gold, dev, encoding, offsets)

    def run(work: Path) -> Path:
        return distillation.distill(
            None,
            folder,
            gold,
            held_out,
            texts,
            output=work,
            cache=cache or output.resolve().with_name("bsabcn-labels"),
            budget=budget,
            gpu_id=gpu_id,
        )

    deliver(output, overwrite, run)
    options.show_result(output, gold, held_out)
