"""The commands that users type, each in its own process."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from spacy.util import dot_to_dict, load_config
from support import ENTITIES, ROOT, TEXT, TINY, bsabcn, tiny_config

from spacy_bsabcn.errors import UserError


def run(python, *arguments, cwd):
    done = subprocess.run([python, *arguments], cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "项目 folder"
    shutil.copytree(ROOT / "assets/sample", folder / "assets/sample")
    for name in ("project.yml", "assets/sample.json", "assets/diabetes_split.json"):
        shutil.copy(ROOT / name, folder / name)
    (folder / "configs").mkdir()
    config = load_config(ROOT / "configs/bsabcn.cfg", TINY)
    config.to_disk(folder / "configs/bsabcn.cfg", interpolate=False)
    small = {"components.transformer.model.pairs": 999, "training.batcher.characters": 300}
    config = load_config(ROOT / "configs/compact.cfg")
    config.merge(dot_to_dict(small)).to_disk(folder / "configs/compact.cfg", interpolate=False)
    return folder


@pytest.fixture
def python(tmp_path):
    """An environment that sees our packages, and takes the installs."""
    venv.create(tmp_path / "venv")
    python = shutil.which("python", path=os.pathsep.join(map(str, (tmp_path / "venv").iterdir())))
    own = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", cwd=tmp_path)
    lines = [f"import site; site.addsitedir({path!r})" for path in site.getsitepackages()]
    Path(own.strip(), "outer.pth").write_text("\n".join(lines), "utf-8")
    return python


def test_the_whole_workflow(project, python, bert, tmp_path):
    encoder = shutil.copytree(bert, tmp_path / "tiny bert")
    variables = ["--vars.corpus", "sample", "--vars.encoder", encoder, "--vars.characters", "40000"]
    command = [python, "-m", "spacy", "project", "run", "all", ".", *variables]
    output = run(*command, cwd=project)
    assert "train: 50 texts" in output and "Budget: 40,000 characters" in output
    scores = json.loads((project / "metrics/sample/bsabcn.dev.json").read_text("utf-8"))
    assert set(scores["ents_per_type"]) == {"LOC", "ORG", "PER"}
    assert (scores["budget"]["characters"], scores["seed"]) == (40_000, 0)
    assert "| PER " in (project / "packages/sample/bsabcn/README.md").read_text("utf-8")

    shutil.rmtree(encoder)
    script = f"""
import spacy
nlp = spacy.load("zh_bsabcn_sample")
print(ascii([nlp.meta["version"], [(ent.text, ent.label_) for ent in nlp({TEXT!a}).ents]]))
"""
    version = distribution("spacy-bsabcn").version + "+full"
    assert run(python, "-c", script, cwd=tmp_path).strip() == ascii([version, ENTITIES])

    again = run(*command, cwd=project)
    assert all(
        f"Skipping '{step}'" in again for step in ("convert", "train", "evaluate", "package")
    )
    assert f"in place of {version}" in again

    run(*command[:5], "distill", ".", *variables[:2], "--vars.characters", "3000", cwd=project)
    card = (project / "packages/sample/compact/README.md").read_text("utf-8")
    assert "+compact" in card and "Distilled from a pipeline trained on 40," in card


def test_plain_spacy_train_and_evaluate(bert, corpus, tmp_path):
    tiny_config(bert, corpus).to_disk(tmp_path / "tiny.cfg", interpolate=False)
    train = ["train", "tiny.cfg", "--output", "out", "--training.optimizer.steps", "90"]
    run(sys.executable, "-m", "spacy", *train, cwd=tmp_path)
    evaluate = ["evaluate", "out/model-best", corpus / "train.spacy", "--output", "scores.json"]
    run(sys.executable, "-m", "spacy", *evaluate, cwd=tmp_path)
    assert json.loads((tmp_path / "scores.json").read_text("utf-8"))["ents_f"] > 0.8


def test_an_encoder_that_a_config_cannot_use_is_refused(corpus, tmp_path):
    config = ROOT / "configs/baseline.cfg"
    with pytest.raises(UserError, match="has no `encoder` under"):
        bsabcn("project", "train", config, corpus, tmp_path, "--encoder", "my_bert")


def test_a_mistake_gives_a_message_and_no_traceback(project):
    command = [sys.executable, "-m", "spacy_bsabcn", "project", "fetch", "mrsa"]
    done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    assert done.stderr == "Error: There is no corpus 'mrsa'. Choose one of: sample.\n"
