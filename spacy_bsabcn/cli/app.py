"""The `bsabcn` command."""

import io
import sys

import typer

from ..errors import UserError
from ..text.unicode import showable
from . import convert, distill, evaluate, project, tag, train

app = typer.Typer(
    help="Chinese named-entity recognition for spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (tag.tag, train.train, evaluate.evaluate, convert.convert, distill.distill):
    app.command()(command)
app.add_typer(project.app, name="project")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:]
    if sys.platform == "win32" and arguments[:1] == ["project"]:
        # There, `spacy project run` passes on the quotes in project.yml.
        arguments = [argument.strip('"') for argument in arguments]
    try:
        app(arguments, prog_name="bsabcn")
    except (UserError, OSError) as error:
        sys.exit(showable(f"Error: {error}"))
