"""`bsabcn convert`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..errors import UserError
from ..files import check_output_file
from .options import Encoding, Offsets, Overwrite, read_labelled


def convert(
    data: Annotated[Path, Argument(metavar="INPUT", help="A labelled file or folder.")],
    output: Annotated[Path, Argument(metavar="OUTPUT.spacy")],
    encoding: Encoding = "utf-8",
    offsets: Offsets = None,
    overwrite: Overwrite = False,
) -> None:
    """Check labelled text from any annotation tool, and save it as a DocBin."""
    check_output_file(output, [data], overwrite)
    if output.suffix != ".spacy":
        raise UserError(f"The output is a DocBin, so its name ends in .spacy, unlike {output}.")
    corpus = read_labelled(data, encoding, offsets)
    from ..corpus.docbin import write_docbin

    write_docbin(corpus.records, output)
    print(f"Saved {output}")
