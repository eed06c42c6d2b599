"""Opening a pipeline that a user has named."""

from pathlib import Path

import spacy
from spacy.language import Language

from ..errors import UserError


def find_pipeline(name: str) -> Path | None:
    """The folder of a saved or installed pipeline."""
    if Path(name, "config.cfg").is_file():
        return Path(name)
    if name.isidentifier() and spacy.util.is_package(name):
        configs = spacy.util.get_package_path(name).glob("*/config.cfg")
        return next((config.parent for config in configs), None)
    return None


def locate_pipeline(name: str) -> Path:
    if folder := find_pipeline(name):
        return folder
    advice = "Give the folder that holds its config.cfg."
    if name == "zh_bsabcn":
        advice = "Run `pip install ./pretrained` in spacy-bsabcn's folder."
    raise UserError(f"There is no pipeline '{name}', installed or as a folder. {advice}")


def load_pipeline(name: str | Path, threshold: float | None = None) -> Language:
    folder = locate_pipeline(str(name))
    try:
        nlp = spacy.load(folder)
    except UserError:
        raise
    except Exception as error:  # spaCy, msgpack and safetensors each have their own
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot open the pipeline in {folder}: {cause}\nCopy or install it again."
        ) from error
    if threshold is not None:
        for pipe in our_components(nlp, "bsabcn_ner"):
            nlp.get_pipe(pipe).threshold = threshold  # type: ignore[attr-defined]
    return nlp


def our_components(nlp: Language, *factories: str) -> list[str]:
    return [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory in factories]
