"""The steps of project.yml. Paths are relative to the project's folder."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..corpus.fetch import Source
from ..corpus.fetch import fetch as fetch_source
from ..errors import UserError
from ..files import read_json, write_json

app = typer.Typer(help="The steps that `spacy project run` calls.", no_args_is_help=True)

Assets = Annotated[str, typer.Option(help="A folder with the corpora; or set BSABCN_ASSETS.")]


@app.command()
def fetch(corpus: str, assets: Assets = "") -> None:
    """Download or find a corpus, and verify it."""
    source = _source(corpus, assets)
    fetch_source(source)
    print(f"Verified {source.folder}: {source.manifest['title']}\n{source.manifest['terms']}")


@app.command()
def convert(corpus: str, output: Path, assets: Assets = "") -> None:
    """Write a corpus's train, dev and test splits as DocBin files."""
    from ..corpus.docbin import write_docbin
    from ..corpus.splits import read_splits

    source = _source(corpus, assets)
    fetch_source(source)
    for name, split in read_splits(source).items():
        write_docbin(split.records, output / f"{name}.spacy")
        print(f"{name}: {split.summary()}")


@app.command()
def train(
    config: Path,
    corpus: Path,
    output: Path,
    encoder: str = "",
    unlabelled: str = "",
    seed: int | None = None,
    minutes: float = 0,
    characters: int = 0,
    gpu_id: int = -1,
) -> None:
    """Train, or resume training."""
    print(f"Corpus: {corpus}\nConfig: {config}", flush=True)
    from spacy.cli._util import show_validation_error
    from spacy.util import load_config

    from ..training import loop
    from ..training.budget import Budget

    paths = {split: str(corpus / f"{split}.spacy") for split in ("train", "dev")}
    with show_validation_error(config, hint_fill=False):
        settings = load_config(config)
        for name, path in (paths | {"encoder": encoder, "unlabelled": unlabelled}).items():
            if path and name in settings["paths"]:
                settings["paths"][name] = path
            elif path and name != "unlabelled":  # which `distill` may be meant for
                raise UserError(
                    f"{config} has no `{name}` under [paths], so {path} would not be used. Add "
                    f"it there, and refer to it as ${{paths.{name}}}, or leave it out."
                )
        if seed is not None:
            settings["system"]["seed"] = seed
        print(f"Saved {loop.train(settings, output, Budget(minutes, characters), gpu_id)}")


@app.command()
def distill(
    config: Path,
    corpus: Path,
    output: Path,
    teacher: str = "",
    trained: str = "",
    unlabelled: str = "",
    minutes: float = 0,
    characters: int = 0,
    gpu_id: int = -1,
) -> None:
    """Train a compact student of the teacher, or else of the trained pipeline."""
    print(f"Corpus: {corpus}\nConfig: {config}", flush=True)
    from spacy.util import load_config

    from ..corpus.reading import read_corpus
    from ..corpus.texts import texts_by_file
    from ..pipeline.loading import locate_pipeline
    from ..training import distillation
    from ..training.budget import Budget

    student = distillation.distill(
        load_config(config),
        locate_pipeline(teacher or trained),
        read_corpus(corpus / "train.spacy"),
        read_corpus(corpus / "dev.spacy"),
        texts_by_file(Path(unlabelled)) if unlabelled else [],
        output=output,
        cache=output.parent / "labels",
        budget=Budget(minutes, characters),
        gpu_id=gpu_id,
    )
    print(f"Saved {student}")


@app.command()
def evaluate(model: Path, data: Path, output: Path, gpu_id: int = -1) -> None:
    """Score a pipeline by character offset, and save the scores."""
    from ..corpus.reading import read_corpus
    from ..pipeline.loading import load_pipeline
    from ..pipeline.scoring import score_entities
    from ..training import evaluation
    from ..training.machine import use_device
    from ..training.uncertainty import add_intervals

    use_device(gpu_id)
    nlp = load_pipeline(model)
    examples = list(evaluation.predict(nlp, read_corpus(data).records))
    scores = score_entities(examples)
    if scores["ents_f"] is None:
        raise UserError(f"{data} has no entities to score.")
    run = nlp.meta.get("training", {})
    write_json(output, {**add_intervals(scores, examples), "split": data.stem, **run})
    print(f"{model} on {data}\n\n{evaluation.score_table(scores)}")


@app.command()
def package(model: Path, corpus: str, config: str, metrics: Path, output: Path) -> None:
    """Build a wheel, with a model card."""
    from ..training.packaging import build_wheel, pipeline_name

    name, manifest = pipeline_name(corpus, config), _source(corpus, "").manifest
    print(f"Built {build_wheel(model, name, manifest, read_json(metrics), output)}")


@app.command()
def install(packages: Path) -> None:
    """Install the wheel in a folder, in place of any other of its name."""
    from ..training.packaging import install_wheel

    install_wheel(packages)


@app.command()
def show(packages: Path, texts: list[str]) -> None:
    """Tag texts with the wheel in a folder, without installing it."""
    from ..training.packaging import load_wheel

    for doc in load_wheel(packages).pipe(texts):
        print(doc.text)
        for ent in doc.ents:
            print(f"  {ent.label_}  {ent.start_char}-{ent.end_char}  {ent._.confidence:.2f}  {ent}")


def _source(corpus: str, assets: str) -> Source:
    local = assets or os.environ.get("BSABCN_ASSETS")
    return Source.named(corpus, Path("assets"), Path(local).expanduser() if local else None)
