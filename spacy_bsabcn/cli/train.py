"""`bsabcn train`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..training.destination import check_destination, deliver
from . import options
from .options import Destination, Dev, Encoding, GpuId, Minutes, Offsets, Overwrite


def train(
    data: Annotated[Path, Argument(help="A labelled file or folder, from any annotation tool.")],
    output: Destination,
    dev: Dev = None,
    start: Annotated[
        str | None,
        Option("--from", help="One of our pipelines, or a BERT.", show_default="bert-base-chinese"),
    ] = None,
    keep_labels: Annotated[
        bool, Option("--keep-labels", help="Keep the labels of the pipeline in --from.")
    ] = False,
    minutes: Minutes = 0,
    encoding: Encoding = "utf-8",
    offsets: Offsets = None,
    gpu_id: GpuId = -1,
    overwrite: Overwrite = False,
) -> None:
    """Train a pipeline on your own labels. Run it again to resume."""
    check_destination(output, [Path(path) for path in (data, dev, start) if path], overwrite)
    corpus = options.read_labelled(data, encoding, offsets)
    corpus, held_out = options.split_for_training(corpus, dev, encoding, offsets)
    from ..training.transfer import train_own_labels

    def run(work: Path) -> Path:
        return train_own_labels(
            corpus,
            held_out,
            start,
            keep_labels=keep_labels,
            output=work,
            minutes=minutes,
            gpu_id=gpu_id,
        )

    deliver(output, overwrite, run)
    options.show_result(output, corpus, held_out)
