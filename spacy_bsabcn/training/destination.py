"""The folder in which a user gets a trained pipeline."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import UserError
from ..files import check_output, exclusive, read_json, remove

_SAVED_PARTS = {"config.cfg", "meta.json", "tokenizer", "vocab", "transformer", "ner"}


def check_destination(output: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    is_empty = output.is_dir() and not any(output.iterdir())
    if output.exists() and not is_empty and not _is_ours(output):
        raise UserError(
            f"{output} holds something other than a pipeline that bsabcn trained, so it is never "
            "replaced. Choose another folder."
        )
    check_output(output, inputs, overwrite or is_empty)


def deliver(output: Path, overwrite: bool, run: Callable[[Path], Path]) -> None:
    """`run` trains in a work folder beside `output`, and its model then takes that place."""
    target = output.resolve()
    work = target.with_name(f".{target.name}.training")
    with exclusive(work):
        try:
            model = run(work / "run")
        except UserError:
            # With nothing to resume, the folder would only hide a copy of the user's texts.
            if not [*work.glob("run/checkpoint-*"), *work.glob("run/model-*")]:
                remove(work / "run")
            raise
        check_destination(output, [], overwrite)  # it may have changed in the meantime
        if target.exists():
            remove(work / "replaced")
            target.replace(work / "replaced")
        model.replace(target)
    remove(work)


def _is_ours(folder: Path) -> bool:
    if not (folder / "meta.json").is_file():
        return False
    parts = {path.name for path in folder.iterdir()} - {".DS_Store"}
    try:
        return (
            parts <= _SAVED_PARTS and "fingerprint" in read_json(folder / "meta.json")["training"]
        )
    except ValueError, KeyError, TypeError:
        return False
