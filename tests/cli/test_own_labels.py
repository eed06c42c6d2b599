"""`bsabcn convert`, `train`, `evaluate` and `distill`."""

import json
import shutil

import pytest
import spacy
import torch
from support import CASES, ENTITIES, ROOT, SAMPLE, TEXT, bsabcn, module, named

from spacy_bsabcn.corpus.reading import read_corpus
from spacy_bsabcn.errors import UserError
from spacy_bsabcn.training import teacher

TRAIN = ROOT / "assets/sample/train.txt"


@pytest.fixture
def jobs(tmp_path):
    """The sample with a new label alone."""
    path = tmp_path / "jobs.jsonl"
    lines = [
        {"text": record.text, "label": [[at, at + 2, "JOB"]] * (at >= 0)}
        for record in SAMPLE
        for at in [record.text.find("教书")]
    ]
    path.write_text("\n".join(map(json.dumps, lines)), "utf-8")
    return path


def test_convert_replaces_nothing_unasked(tmp_path, capsys):
    data, output = CASES / "formats/cluener.json", tmp_path / "a.spacy"
    with pytest.raises(UserError, match="line 2"):
        bsabcn("convert", CASES / "awkward/cut_short.jsonl", output)
    assert not list(tmp_path.iterdir())
    bsabcn("convert", data, output)
    assert "LOC 4, ORG 2, PER 3" in capsys.readouterr().out
    assert read_corpus(output).records == read_corpus(data).records
    with pytest.raises(UserError, match="--overwrite"):
        bsabcn("convert", data, output)
    with pytest.raises(UserError, match="overlaps the input"):
        bsabcn("convert", output, output, "--overwrite")


def test_train_from_a_bert(bert, tmp_path, capsys):
    output = tmp_path / "我的 model"
    arguments = ["train", TRAIN, "--from", bert, "--output", output, "--minutes", 0.01]
    bsabcn(*arguments)
    assert spacy.load(output).get_pipe("ner").labels == ("LOC", "ORG", "PER")
    assert "Overlap F1" in capsys.readouterr().out
    assert list(tmp_path.iterdir()) == [output]
    with pytest.raises(UserError, match="--overwrite"):
        bsabcn(*arguments)
    bsabcn(*arguments, "--overwrite", "--dev", TRAIN)
    assert "50 dev texts are also in train" in capsys.readouterr().out
    (output / "notes.txt").touch()
    with pytest.raises(UserError, match="never replaced"):
        bsabcn(*arguments, "--overwrite")


def test_a_run_that_cannot_start_leaves_no_copy_of_the_texts(tmp_path):
    with pytest.raises(UserError, match="Cannot load the encoder"):
        bsabcn("train", TRAIN, "--from", "no-such-bert", "--output", tmp_path / "model")
    assert not any(path.is_file() and path.stat().st_size for path in tmp_path.rglob("*"))


def test_old_labels_are_left_behind_or_kept(trained_path, jobs, tmp_path, capsys):
    arguments = ["train", jobs, "--dev", jobs, "--from", trained_path, "--output"]
    bsabcn(*arguments, tmp_path / "alone")
    assert "Labels left behind: LOC, ORG, PER" in capsys.readouterr().out
    assert spacy.load(tmp_path / "alone").get_pipe("ner").labels == ("JOB",)
    bsabcn(*arguments, tmp_path / "kept", "--keep-labels")
    kept = spacy.load(tmp_path / "kept")
    assert kept.get_pipe("ner").labels == ("LOC", "ORG", "PER", "JOB")
    assert named(kept(TEXT))[:3] == ENTITIES


def test_a_kept_label_keeps_its_weights(nlp):
    before = module(nlp, "ner").output.weight.detach().clone()
    nlp.get_pipe("ner").set_labels(["JOB", "PER"])
    assert nlp.get_pipe("ner").labels == ("PER", "JOB")
    torch.testing.assert_close(module(nlp, "ner").output.weight[:5], before[[0, 9, 10, 11, 12]])


def test_the_report_sorts_errors_by_kind_and_escapes_text(trained_path, tmp_path, capsys):
    gold = [[0, 3, "<i>"], [6, 8, "ORG"], [10, 12, "LOC"]]
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": TEXT + "<script>", "label": gold}))
    bsabcn(
        "evaluate", trained_path, tmp_path / "a.jsonl", "--json", "--report", tmp_path / "r.html"
    )
    assert json.loads(capsys.readouterr().out)["ents_f"] == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(f"{kind}: 1<" in page for kind in ("Missed", "Spurious", "Boundary", "Label"))
    assert "<script>" not in page and "<i>" not in page and "http" not in page


def test_a_model_cut_short_is_named(trained_path, tmp_path):
    model = shutil.copytree(trained_path, tmp_path / "model")
    (model / "transformer/model").write_bytes((model / "transformer/model").read_bytes()[:999])
    with pytest.raises(UserError, match="Copy or install it again"):
        bsabcn("evaluate", model, TRAIN)


def test_a_student_learns_from_plain_text_and_labels_are_cached(
    trained_path, tmp_path, monkeypatch
):
    (tmp_path / "plain.txt").write_text("\n".join(record.text for record in SAMPLE), "utf-8")
    arguments = ["distill", trained_path, tmp_path / "plain.txt", "--output"]
    bsabcn(*arguments, tmp_path / "student", "--characters", 80_000)
    student = spacy.load(tmp_path / "student")
    assert student.meta["size"] == "compact"
    right = [
        [(e.start, e.end, e.label_) for e in student(r.text).ents] == r.entities for r in SAMPLE
    ]
    assert sum(right) > len(SAMPLE) / 2
    weights = sum(weight.numel() for weight in module(student, "transformer").parameters())
    assert (tmp_path / "student/transformer/model").stat().st_size < 2.1 * weights

    monkeypatch.setattr(teacher, "_label_shard", None)
    bsabcn(*arguments, tmp_path / "second", "--characters", 3000)
    assert spacy.load(tmp_path / "second").meta["distillation"]["model_labelled_characters"] > 0


def test_a_teacher_must_know_the_labels_of_the_data(trained_path, jobs, tmp_path):
    with pytest.raises(UserError, match="has JOB, which the teacher cannot label"):
        bsabcn("distill", trained_path, jobs, "--dev", TRAIN, "--output", tmp_path / "student")
