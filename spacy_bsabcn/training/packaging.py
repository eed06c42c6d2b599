"""A trained pipeline as an installable wheel."""

import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.cli.package import package
from spacy.language import Language

from .. import __version__
from ..errors import UserError
from ..files import read_json, remove, staged, write_json
from .model_card import write_model_card

_SPACY_SCORES = ("ents_p", "ents_r", "ents_f", "ents_overlap_f", "ents_per_type")
_UNLABELLED_TERMS = (
    "These weights were also learnt from model-labelled text with no stated terms. MIT covers only "
    "the code of spacy-bsabcn. If you need clear terms, train on your own data."
)


def pipeline_name(corpus: str, config: str) -> str:
    """Without the `zh_` that spaCy puts before it."""
    if (corpus, config) == ("msra", "compact"):  # the other size of the same pipeline
        return "bsabcn"
    if config != "bsabcn":
        return f"bsabcn_{corpus}_{config}".replace("-", "_")
    return "bsabcn" if corpus == "msra" else f"bsabcn_{corpus}"


def build_wheel(
    model: Path, name: str, manifest: dict[str, Any], scores: dict[str, Any], output: Path
) -> Path:
    """Leave the wheel and its model card in `output`, in place of any earlier wheel."""
    meta = read_json(model / "meta.json")
    size, terms = meta.get("size", "full"), manifest["terms"]
    if "distillation" in meta:
        terms += " " + _UNLABELLED_TERMS
    meta |= {
        "name": name,
        "version": f"{__version__}+{size}",
        "size": size,
        "description": f"Chinese named-entity recognition, trained on {manifest['title']}",
        "license": terms,
        "sources": [{"name": manifest["title"], "license": manifest["terms"]}],
        "requirements": [f"spacy-bsabcn>={__version__}"],
        "performance": {key: value for key, value in scores.items() if key in _SPACY_SCORES},
    }
    card = write_model_card(meta, spacy.util.load_config(model / "config.cfg"), scores)
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output.parent) as temporary:
        work = Path(temporary)
        write_json(work / "meta.json", meta)
        package(model, work, work / "meta.json", create_sdist=False)
        (source,) = work.glob("zh_*")
        for readme in source.rglob("README.md"):
            readme.write_text(card, "utf-8")
        # Without isolation, so that packaging needs no network.
        _run_module("build", "--wheel", "--no-isolation", "--outdir", work, source)
        (built,) = work.glob("*.whl")
        wheel = built.replace(output / built.name)
    for earlier in set(output.glob("*.whl")) - {wheel}:
        remove(earlier)
    with staged(output / "README.md") as scratch:
        scratch.write_text(card, "utf-8")
    return wheel


def install_wheel(folder: Path) -> None:
    wheel = _wheel_in(folder)
    name, version = wheel.name.split("-")[:2]
    replaced = next((f", in place of {d.version}" for d in metadata.distributions(name=name)), "")
    # Forced, since pip would keep an installed pipeline of the same version.
    _run_module("pip", "install", "--force-reinstall", "--no-deps", "--no-index", wheel)
    print(f'Installed {name} {version}{replaced}. Load it with spacy.load("{name}").')


def load_wheel(folder: Path) -> Language:
    with TemporaryDirectory(dir=folder) as unpacked, zipfile.ZipFile(_wheel_in(folder)) as wheel:
        wheel.extractall(unpacked)
        (config,) = Path(unpacked).rglob("config.cfg")
        return spacy.load(config.parent)


def _wheel_in(folder: Path) -> Path:
    wheels = list(folder.glob("*.whl"))
    if len(wheels) != 1:
        raise UserError(f"{folder} should hold one wheel. Run the `package` step.")
    return wheels[0]


def _run_module(module: str, *arguments: str | Path) -> None:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise UserError(f"`{' '.join(command)}` failed:\n{(done.stdout + done.stderr)[-2000:]}")
