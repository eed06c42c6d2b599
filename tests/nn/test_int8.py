import os
import subprocess
import sys

import pytest
import torch

from spacy_bsabcn.encoder.shim import has_bfloat16
from spacy_bsabcn.nn.bert import BertLayer
from spacy_bsabcn.nn.int8 import ChannelScaledLinear, _weight_limit, quantize
from spacy_bsabcn.nn.linear import has_onednn

pytestmark = pytest.mark.skipif(not has_onednn(), reason="this processor runs float32")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@torch.inference_mode()
def test_int8_is_close_to_float32_and_the_same_in_any_batch(dtype):
    if dtype == torch.bfloat16 and not has_bfloat16(torch.device("cpu")):
        pytest.skip("this processor never uses bfloat16")
    torch.manual_seed(0)
    layer = BertLayer(width=768, heads=12, inner_width=3072, epsilon=1e-12)
    lengths = [37, 37, 130, 3, 61]
    rows, probe = torch.randn(2, sum(lengths), 768)
    rows[40] *= 50  # would coarsen its batch mates under a scale taken from the batch
    fast = quantize(layer, lambda copy: copy(probe, lengths), dtype)
    together = fast(rows, lengths)
    assert 0 < (together - layer(rows, lengths))[:37].abs().mean() < 0.01
    singly = [fast(part, [len(part)]) for part in rows.split(lengths)]
    assert torch.equal(together, torch.cat(singly))


@torch.inference_mode()
def test_outlier_channels_do_not_drown_the_rest():
    torch.manual_seed(0)
    linear = torch.nn.Linear(256, 512)
    linear.weight[:, 7] *= 0.05
    rows = torch.randn(80, 256)
    rows[:, 7] *= 60
    error = ChannelScaledLinear(linear, _weight_limit(), torch.float32)(rows) - linear(rows)
    assert error.norm() / linear(rows).norm() < 0.02


def test_products_do_not_saturate_without_vnni():
    script = """
import torch
from spacy_bsabcn.nn.bert import BertLayer
from spacy_bsabcn.nn.int8 import quantize
layer = BertLayer(width=768, heads=12, inner_width=768, epsilon=1e-12).requires_grad_(False)
layer.contract.weight.fill_(1)
fast = quantize(layer, lambda copy: None, torch.float32)
torch.testing.assert_close(fast.contract(torch.ones(50, 768)), layer.contract(torch.ones(50, 768)))
"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
