"""`bsabcn tag`"""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import UserError
from ..files import check_output_file
from ..text.unicode import showable
from .options import Encoding, GpuId, Overwrite


def tag(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Files or folders. By default, standard input."),
    ] = None,
    text: Annotated[list[str] | None, Option(help="A text to tag.")] = None,
    lines: Annotated[bool, Option("--lines", help="In plain text, each line is a text.")] = False,
    text_field: Annotated[
        str | None, Option(help="The text's field in JSON Lines or CSV.", show_default="text")
    ] = None,
    encoding: Encoding = "utf-8",
    model: Annotated[str, Option(help="A pipeline, installed or in a folder.")] = "zh_bsabcn",
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="Leave out entities of lower confidence.")
    ] = None,
    dictionary: Annotated[
        Path | None, Option(help="Terms to tag as given: a term, a tab and a label on each line.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Its extension chooses the format.")
    ] = None,
    form: Annotated[
        str | None,
        Option("--format", help="jsonl, csv, html, doccano, label-studio, docbin or text."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False,
    skip_bad: Annotated[bool, Option("--skip-bad", help="List bad records, and go on.")] = False,
    threads: Annotated[int | None, Option(min=1, max=1024, show_default="every core")] = None,
    gpu_id: GpuId = -1,
    overwrite: Overwrite = False,
) -> None:
    """Find the entities in a sentence, in files or in a stream."""
    from ..corpus.decoding import codec
    from ..corpus.texts import STANDARD_INPUT, TextReader, text_files
    from ..tagging.formats import choose_format
    from ..tagging.output import bad_records_file

    form = choose_format(form, output, sys.stdout.isatty())
    paths = files or ([] if text else [STANDARD_INPUT])
    readable = []
    for path in paths:
        found, others = text_files(path)
        readable += found
        if others:
            _say(f"Left out {len(others):,} files of other kinds in {path}, such as {others[0]}.")
    if output:
        inputs = [*paths, Path(model), *([dictionary] if dictionary else [])]
        check_output_file(output, inputs, overwrite)
        check_output_file(bad_records_file(output), inputs, overwrite or resume)
    elif resume:
        raise UserError("--resume needs the --output of the run that was stopped.")
    if threads:
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)
    from ..tagging.job import Job
    from ..training.machine import use_device

    use_device(gpu_id)
    reader = TextReader(lines, text_field, codec(encoding))
    job = Job(readable, text or [], reader, model, threshold, dictionary, form, skip_bad)
    if output:
        place = job.to_file(output, resume=resume, overwrite=overwrite)
        _say(f"Tagged {place.records - place.bad_records:,} text(s) into {output}")
    else:
        place = job.to_stream(sys.stdout.buffer, sys.stderr.buffer)
    if place.bad_records:
        where = f"in {bad_records_file(output)}" if output else "above"
        _say(f"Skipped {place.bad_records:,} bad records, listed {where}")


def _say(message: str) -> None:
    print(showable(message), file=sys.stderr)
