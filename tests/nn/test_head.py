from functools import partial

import pytest
import torch
from torch import nn

from spacy_bsabcn.nn.attention import SelfAttention, attend_each, attend_padded
from spacy_bsabcn.nn.baselines import IDCNN, BiLSTM
from spacy_bsabcn.nn.capsules import Capsules
from spacy_bsabcn.nn.context import BiGRU
from spacy_bsabcn.nn.head import Head
from spacy_bsabcn.nn.ragged import TimeMajor

LENGTHS = [3, 7, 7, 1, 5]
VARIANTS = [
    {},
    {"attention_heads": 0},
    {"primary_capsules": 0},
    {"residual": False, "scale_couplings": False, "emission_scale": None},
    {"context": partial(BiLSTM, hidden_width=4, filters=3)},
    {"context": partial(IDCNN, width=8, iterations=2)},
]


@pytest.fixture
def rows():
    torch.manual_seed(0)
    return torch.randn(sum(LENGTHS), 8)


def make_head(n_tags=9, **settings):
    settings = {"context": partial(BiGRU, hidden_width=4), **settings}
    return Head(width=8, n_tags=n_tags, rival_tags=9, **settings)


def squash(vector):
    return vector.norm() ** 2 / (1 + vector.norm() ** 2) * vector / vector.norm()


@pytest.mark.parametrize(("iterations", "gain"), [(1, 1), (3, 1), (3, 5)])
@torch.no_grad()
def test_routing_is_algorithm_1(rows, iterations, gain, monkeypatch):
    monkeypatch.setattr("spacy_bsabcn.nn.capsules._CHUNK_VALUES", 1)  # several chunks
    rows = torch.cat([rows, -rows])
    sizes = {
        "primary_capsules": 4,
        "primary_width": 3,
        "digit_width": 6,
        "scale_couplings": gain > 1,
    }
    capsules = Capsules(width=8, n_tags=5, rival_tags=5, iterations=iterations, **sizes)
    capsules.weight *= 16
    transforms = capsules.weight.view(5, 6, 3, 4)
    for row, lengths in zip(rows, capsules(rows), strict=True):
        u = [squash(capsule) for capsule in capsules.primary(row).view(3, 4).T]
        predictions = [[transforms[j, :, :, i] @ u[i] for j in range(5)] for i in range(4)]
        b = torch.zeros(4, 5)
        for _ in range(iterations):
            c = b.softmax(1)
            v = [
                squash(gain * sum(c[i, j] * predictions[i][j] for i in range(4))) for j in range(5)
            ]
            for i in range(4):
                for j in range(5):
                    b[i, j] += predictions[i][j] @ v[j]
        torch.testing.assert_close(lengths, torch.stack(v).norm(dim=1))


@torch.no_grad()
def test_bigru_equals_torch(rows):
    ours, theirs = BiGRU(8, hidden_width=4), nn.GRU(8, 4, bidirectional=True)
    nn.init.normal_(ours.recurrent_bias)
    for side, suffix in enumerate(["l0", "l0_reverse"]):
        getattr(theirs, f"weight_ih_{suffix}").copy_(ours.input.weight.chunk(2)[side])
        getattr(theirs, f"bias_ih_{suffix}").copy_(ours.input.bias.chunk(2)[side])
        getattr(theirs, f"weight_hh_{suffix}").copy_(ours.recurrent[side].T)
        getattr(theirs, f"bias_hh_{suffix}").copy_(ours.recurrent_bias[side, 0])
    expected = torch.cat([theirs(sequence)[0] for sequence in rows.split(LENGTHS)])
    torch.testing.assert_close(ours(rows, LENGTHS), expected)


@pytest.mark.parametrize("settings", VARIANTS)
def test_a_batch_equals_its_sequences_run_singly(rows, settings):
    head = make_head(**settings)
    singly = torch.cat([head(sequence, [len(sequence)]) for sequence in rows.split(LENGTHS)])
    torch.testing.assert_close(head(rows, LENGTHS), singly)


@pytest.mark.parametrize("settings", VARIANTS)
def test_added_tags_leave_the_old_emissions_alone(rows, settings):
    old, grown = make_head(**settings), make_head(13, **settings)
    grown.inherit(old, range(len(old.crf.weight)))
    torch.testing.assert_close(grown(rows, LENGTHS)[:, :9], old(rows, LENGTHS))


def test_a_large_batch_predicts_what_training_computes():
    head, rows = make_head(), torch.randn(600, 8)
    expected = head(rows, [100] * 6)
    with torch.inference_mode():
        torch.testing.assert_close(head(rows, [100] * 6), expected)


def test_heads_must_divide_the_width():
    with pytest.raises(ValueError, match="3 attention heads"):
        SelfAttention(width=8, heads=3)


def assert_same_with_gradients(one, other, weights):
    torch.testing.assert_close(one, other)
    gradients = (torch.autograd.grad(output.square().sum(), weights) for output in (one, other))
    torch.testing.assert_close(*gradients)


def test_the_gpus_attention_equals_the_cpus():
    projected = torch.randn(sum(LENGTHS), 3, 2, 4, requires_grad=True)
    with torch.inference_mode():  # what prediction caches must serve training too
        attend_padded(projected, LENGTHS)
    outputs = attend_padded(projected, LENGTHS), attend_each(projected, LENGTHS)
    assert_same_with_gradients(*outputs, [projected])


def test_the_gpus_gru_equals_the_cpus(rows):
    gru, order = BiGRU(8, hidden_width=4), TimeMajor(LENGTHS)
    nn.init.normal_(gru.recurrent_bias)
    outputs = gru.run_fused(rows, order), gru.run_steps(rows, order)
    assert_same_with_gradients(*outputs, list(gru.parameters()))
