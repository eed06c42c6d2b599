import errno
import shutil
import subprocess
import sys
import time

import pytest
import spacy
import torch
from support import tiny_config, weights

from spacy_bsabcn.errors import UserError
from spacy_bsabcn.training import checkpoint, loop
from spacy_bsabcn.training.budget import Budget
from spacy_bsabcn.training.loop import train
from spacy_bsabcn.training.optimizer import AdamW
from spacy_bsabcn.training.run_folder import RunFolder, fingerprint

SHORT = Budget(characters=1500)


@pytest.fixture
def config(bert, corpus):
    return tiny_config(bert, corpus)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_killed_run_resumes_to_the_same_weights(config, corpus, tmp_path, capsys):
    config.to_disk(tmp_path / "tiny.cfg", interpolate=False)
    steps = ["project", "train", tmp_path / "tiny.cfg", corpus, tmp_path / "killed"]
    with subprocess.Popen(
        [sys.executable, "-m", "spacy_bsabcn", *steps, "--characters=15000"]
    ) as run:
        while not list(tmp_path.glob("killed/checkpoint-*")):
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()
    assert not (tmp_path / "killed/model-best").exists()
    resumed = spacy.load(train(config, tmp_path / "killed", Budget(characters=15_000)))
    assert "Resuming at step" in capsys.readouterr().out
    whole = spacy.load(train(config, tmp_path / "whole", Budget(characters=15_000)))
    assert resumed.meta["training"]["steps"] == whole.meta["training"]["steps"]
    torch.testing.assert_close(weights(resumed), weights(whole), atol=0, rtol=0)


def test_dev_is_scored_five_times_however_many_checkpoints(config, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "evaluate", lambda *_: {"ents_f": 0.5})
    train(config, tmp_path, Budget(characters=6000))
    saves = [line for line in capsys.readouterr().out.splitlines() if "checkpoint at" in line]
    assert len(saves) > 5
    assert sum("F1 50.0" in line for line in saves) == 5
    assert "F1 50.0" in saves[-1]


def test_a_finished_run_is_left_alone_and_another_keeps_it_as_previous(config, tmp_path):
    first = snapshot(train(config, tmp_path, SHORT))
    assert snapshot(train(config, tmp_path, SHORT)) == first
    assert not (tmp_path / "model-previous").exists()
    train(config, tmp_path, Budget(minutes=0.01))
    assert sorted(snapshot(tmp_path / "model-previous").values()) == sorted(first.values())
    assert spacy.load(tmp_path / "model-best").meta["training"]["seconds"] >= 0.6


def test_a_full_disk_costs_neither_checkpoint_nor_model(config, tmp_path, monkeypatch, capsys):
    finished = snapshot(train(config, tmp_path, Budget(characters=300)))
    save = checkpoint.save_file

    def fill_up_after_one(tensors, path, metadata):
        if list(tmp_path.glob("checkpoint-*")):
            path.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(tensors, path, metadata)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(checkpoint, "save_file", fill_up_after_one)
        train(config, tmp_path, SHORT)
    assert snapshot(tmp_path / "model-best") == finished
    assert not list(tmp_path.glob(".*partial"))
    train(config, tmp_path, SHORT)
    assert "Resuming at step" in capsys.readouterr().out


def test_a_nan_loss_stops_the_run_and_keeps_the_checkpoint(config, tmp_path, monkeypatch):
    step = AdamW.step_module

    def poison(self, shim):
        if self.progress > 0.6:
            list(shim.module.parameters())[-1].grad[0] = float("nan")
        step(self, shim)

    with monkeypatch.context() as patch, pytest.raises(UserError, match="not a number"):
        patch.setattr(AdamW, "step_module", poison)
        train(config, tmp_path, SHORT)
    assert list(tmp_path.glob("checkpoint-*"))
    resumed = spacy.load(train(config, tmp_path, SHORT))
    assert all(weight.isfinite().all() for weight in weights(resumed).values())


def test_the_fingerprint_follows_the_encoders_content(bert, corpus, tmp_path):
    def of(encoder):
        return fingerprint(tiny_config(encoder, corpus).interpolate(), SHORT)

    moved = shutil.copytree(bert, tmp_path / "moved")
    assert of(moved) == of(bert)
    (moved / "vocab.txt").write_bytes(b"other")
    assert of(moved) != of(bert)


def test_a_sourced_frozen_encoder_stays_as_it_is(config, trained_path, tmp_path):
    config["components"]["transformer"] = {"source": str(trained_path)}
    config["training"].update(
        frozen_components=["transformer"], annotating_components=["transformer"]
    )
    before, after = (weights(spacy.load(p)) for p in (trained_path, train(config, tmp_path, SHORT)))
    assert {name[:3] for name in before if not after[name].equal(before[name])} == {"ner"}


def test_a_config_with_no_length_asks_for_a_budget(bert, corpus, tmp_path):
    with pytest.raises(UserError, match="Give `minutes` or `characters`"):
        train(tiny_config(bert, corpus, **{"training.optimizer.steps": 0}), tmp_path, Budget())


def test_a_second_run_in_the_folder_is_refused(config, tmp_path):
    with RunFolder(tmp_path, "other").locked(), pytest.raises(UserError, match="Another run"):
        train(config, tmp_path, SHORT)


def test_a_kill_between_the_renames_loses_no_model(config, tmp_path, capsys):
    train(config, tmp_path, SHORT).rename(tmp_path / "model-next")
    assert (train(config, tmp_path, SHORT) / "meta.json").exists()
    assert "already trained" in capsys.readouterr().out


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_an_absent_gpu_is_named(config, tmp_path):
    with pytest.raises(UserError, match="GPU 0 cannot be used"):
        train(config, tmp_path, SHORT, gpu_id=0)


@pytest.mark.parametrize("budget", [{"minutes": -1}, {"minutes": 1, "characters": 1}])
def test_bad_budgets(budget):
    with pytest.raises(UserError, match="minutes"):
        Budget(**budget)


def test_rates_warm_up_and_decay():
    optimizer = AdamW(10, 1e-3, 1e-4, 0.9, warmup=0.2, weight_decay=0.0, grad_clip=1.0)
    factors = []
    for _ in range(11):
        optimizer.step_schedules()
        factors.append(optimizer.rate_factor)
    assert factors == pytest.approx([0.5, *(n / 8 for n in range(8, -1, -1)), 0])
