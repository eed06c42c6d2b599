import torch

from spacy_bsabcn.nn.pairs import PairVectors


def test_no_pair_crosses_a_window():
    pairs = PairVectors(size=101, pair_width=4, width=6)
    torch.nn.init.normal_(pairs.table.weight)
    ids, positions = torch.tensor([1, 5, 6, 2, 1, 7, 2]), torch.tensor([0, 1, 2, 3, 0, 1, 2])
    apart = [pairs(*window, False) for window in zip(ids.split(4), positions.split(4), strict=True)]
    torch.testing.assert_close(pairs(ids, positions, False), torch.cat(apart))


def test_pairs_that_keep_the_same_company_start_alike():
    torch.manual_seed(0)
    pairs = PairVectors(size=9973, pair_width=8, width=6)
    ids = torch.tensor([1, 10, 11, 2, 1, 12, 13, 2, 3, 14, 15, 4] * 20)
    pairs.start_from_text(ids, torch.randn(16, 12))
    one, alike, other = pairs.table(
        pairs._rows(torch.tensor([10, 12, 14]), torch.tensor([11, 13, 15]))
    )
    torch.testing.assert_close(one, alike)
    assert (one - other).norm() > 0.5
