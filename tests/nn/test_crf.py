"""The oracle is every path, enumerated."""

import re
from itertools import pairwise, product

import numpy as np
import pytest
import torch

from spacy_bsabcn.nn import decoding
from spacy_bsabcn.nn.crf import CRF, as_scores
from spacy_bsabcn.nn.ragged import TimeMajor
from spacy_bsabcn.text.tags import read_spans

LETTERS = "OBIESbies"  # two labels
LEGAL = re.compile("(O|S|s|BI*E|bi*e)*")
LENGTHS = [3, 1, 4, 2, 4]


@pytest.fixture(params=range(3))
def case(request):
    torch.manual_seed(request.param)
    crf = CRF(len(LETTERS))
    torch.nn.init.normal_(crf.weight)
    return crf, 2 * torch.randn(sum(LENGTHS), len(LETTERS), requires_grad=True)


def all_paths(crf, emissions):
    paths = [
        path
        for path in product(range(len(LETTERS)), repeat=len(emissions))
        if LEGAL.fullmatch("".join(LETTERS[tag] for tag in path))
    ]
    scores = [
        emissions[range(len(path)), path].sum()
        + sum(crf.weight[step] for step in pairwise((0, *path, 0)))
        for path in paths
    ]
    return paths, torch.stack(scores).double().log_softmax(0)


def test_likelihood_and_its_gradient_with_partial_labels(case):
    crf, emissions = case
    allowed = torch.rand(emissions.shape) < 0.6
    allowed[:, 0] = True
    expected = []
    for rows, mask in zip(emissions.split(LENGTHS), allowed.split(LENGTHS), strict=True):
        paths, scores = all_paths(crf, rows)
        fits = [bool(mask[range(len(path)), path].all()) for path in paths]
        expected.append(scores[fits].logsumexp(0))
    loss, *gradients = crf.loss(as_scores(emissions), allowed.numpy(), LENGTHS)
    assert loss == pytest.approx(-sum(expected).item(), abs=1e-5)
    torch.testing.assert_close(
        [emissions.new_tensor(gradient) for gradient in gradients],
        torch.autograd.grad(-sum(expected), [emissions, crf.weight]),
    )


def test_a_hopeless_prediction_still_has_a_finite_gradient():
    emissions = np.zeros((3, len(LETTERS)))
    emissions[[0, 1, 2], [LETTERS.index(letter) for letter in "EiB"]] = 1000.0
    only_outside = np.tile(np.arange(len(LETTERS)) == 0, (3, 1))
    loss, d_emissions, d_transitions = CRF(len(LETTERS)).loss(emissions, only_outside, [3])
    assert loss >= 1000 and np.isfinite(d_transitions).all()
    np.testing.assert_allclose(d_emissions[:, 0], -1, atol=0.5)


@torch.no_grad()
def test_decoding_and_span_probabilities(case):
    crf, emissions = case
    best, probabilities = [], []
    for rows in emissions.split(LENGTHS):
        paths, scores = all_paths(crf, rows)
        path = paths[scores.argmax()]
        best += path
        for start, end, _ in zip(*read_spans(np.array(path)), strict=True):
            agrees = [other[start:end] == path[start:end] for other in paths]
            probabilities.append(scores[agrees].exp().sum().item())
    emissions, order = as_scores(emissions), TimeMajor(LENGTHS)
    tags = crf.decode(emissions, order)
    assert tags.tolist() == best
    actual = crf.span_probabilities(emissions, order, tags, *read_spans(tags)[:2])
    assert probabilities
    assert actual.tolist() == pytest.approx(probabilities, abs=1e-5)


@torch.no_grad()
def test_only_legal_paths_come_out_of_illegal_emissions():
    emissions = torch.zeros(3, len(LETTERS))
    emissions[[0, 1, 2], [LETTERS.index(letter) for letter in "EiB"]] = 1000.0
    tags = CRF(len(LETTERS)).decode(as_scores(emissions), TimeMajor([3]))
    assert LEGAL.fullmatch("".join(LETTERS[tag] for tag in tags))


@torch.no_grad()
def test_skipping_plain_text_agrees_with_decoding_it_all(case, monkeypatch):
    crf, _ = case
    crf.weight *= 0.3
    emissions = 2 * torch.randn(600, len(LETTERS))
    emissions[:, 0] += 14 * (torch.rand(100) < 0.7).repeat_interleave(6)
    arguments = (crf, as_scores(emissions), np.ones(emissions.shape, dtype=bool), [250, 0, 1, 349])
    decoded = []
    monkeypatch.setattr(crf, "decode", lambda e, n: decoded.append(len(e)) or CRF.decode(crf, e, n))
    monkeypatch.setattr(decoding, "_CHUNK_VALUES", 500)
    quick = decoding.find_entities(*arguments)
    assert len(decoded) > 1 and sum(decoded) < 450
    monkeypatch.setattr(decoding, "SETTLED_MARGIN", float("inf"))
    whole = decoding.find_entities(*arguments)
    np.testing.assert_array_equal(quick[:3], whole[:3])
    np.testing.assert_allclose(quick.probabilities, whole.probabilities, atol=1e-3)


@torch.no_grad()
@pytest.mark.parametrize("seed", range(20))
def test_no_character_of_the_best_path_is_skipped(seed, monkeypatch):
    """With no margin at all, the bound must still be a bound, whatever the transitions."""
    torch.manual_seed(seed)
    crf = CRF(len(LETTERS))
    crf.weight.normal_(std=1.5)
    emissions = 3 * torch.randn(200, len(LETTERS))
    emissions[:, 0] += 9
    arguments = (crf, as_scores(emissions), np.ones(emissions.shape, dtype=bool), [200])
    monkeypatch.setattr(decoding, "SETTLED_MARGIN", 1e-9)
    quick = decoding.find_entities(*arguments)
    whole = read_spans(crf.decode(as_scores(emissions), TimeMajor([200])))
    np.testing.assert_array_equal(quick[:3], whole)
