"""These need a GPU. Each uses it in another process, since thinc's switch to it is global."""

import subprocess

import pytest
import spacy
import torch
from support import ENTITIES, ROOT, TEXT, command, named

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEV = ROOT / "assets/sample/dev.txt"


def run(*arguments):
    subprocess.run(command(*arguments, "--gpu-id", 0), check=True, cwd=ROOT)


def test_a_pipeline_trained_on_a_gpu_tags_on_a_cpu(trained_path, tmp_path):
    data = ROOT / "assets/sample/train.txt"
    run("train", data, "--dev", DEV, "--from", trained_path, "--output", tmp_path / "model")
    assert named(spacy.load(tmp_path / "model")(TEXT)) == ENTITIES


def test_a_student_learns_on_a_gpu(trained_path, tmp_path):
    data, output = ROOT / "assets/sample/train.txt", tmp_path / "student"
    run("distill", trained_path, data, "--dev", DEV, "--characters", 600_000, "--output", output)
    assert named(spacy.load(output)(TEXT)) == ENTITIES


def test_a_gpu_finds_what_a_cpu_does(trained_path, tmp_path):
    text = (TEXT + "\n") * 40
    run("tag", "--model", trained_path, "--text", text, "--output", tmp_path / "found.spacy")
    nlp = spacy.load(trained_path)
    (found,) = spacy.tokens.DocBin().from_disk(tmp_path / "found.spacy").get_docs(nlp.vocab)
    assert named(found) == named(nlp(text)) != []
