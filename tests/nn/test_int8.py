import os
import subprocess
import sys

import pytest
import torch

from spacy_bsabcn.nn.bert import BertLayer
from spacy_bsabcn.nn.int8 import has_int8, quantize

pytestmark = pytest.mark.skipif(not has_int8(), reason="this processor runs float32")


@torch.inference_mode()
def test_int8_is_close_to_float32_and_the_same_in_any_batch():
    torch.manual_seed(0)
    layer = BertLayer(width=768, heads=12, inner_width=3072, epsilon=1e-12)
    lengths = [37, 37, 130, 3, 61]
    rows = torch.randn(sum(lengths), 768)
    rows[40] *= 50  # would coarsen its batch mates under one scale for the tensor
    fast = quantize(layer, lambda copy: copy(rows[:37], [37]))
    together = fast(rows, lengths)
    assert 0 < (together - layer(rows, lengths))[:37].abs().max() < 0.05
    assert torch.equal(
        together, torch.cat([fast(part, [len(part)]) for part in rows.split(lengths)])
    )


@torch.inference_mode()
def test_outlier_channels_do_not_drown_the_rest():
    torch.manual_seed(0)
    linear = torch.nn.Linear(256, 512)
    linear.weight[:, 7] *= 0.05
    probe, rows = torch.randn(2, 80, 256) * torch.ones(256).index_fill(0, torch.tensor(7), 60)
    error = quantize(linear, lambda copy: copy(probe))(rows) - linear(rows)
    assert error.norm() / linear(rows).norm() < 0.015


def test_products_do_not_saturate_without_vnni():
    script = """
import torch
from spacy_bsabcn.nn.int8 import quantize
linear = torch.nn.Linear(768, 768).requires_grad_(False)
linear.weight.fill_(1)
rows = torch.ones(50, 768)
torch.testing.assert_close(quantize(linear, lambda copy: copy(rows))(rows), linear(rows))
"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
