from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from support import TEXT, spans

from spacy_bsabcn.encoder.lanes import map_in_lanes


@pytest.fixture
def set_threads():
    original = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(original)


def test_lanes_share_the_threads_and_leave_the_users_setting(set_threads):
    set_threads(6)
    assert map_in_lanes(lambda n: (n, torch.get_num_threads()), range(5)) == [
        (n, 2) for n in range(5)
    ]
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 6


def test_vectors_do_not_depend_on_the_threads(nlp, set_threads):
    def vectors(threads):
        set_threads(threads)
        nlp.get_pipe("transformer").model.shims[0].weights_changed()
        return nlp(TEXT * 60, disable=["ner"])._.trf_data.vectors

    assert torch.equal(vectors(1), vectors(2))


def test_entities_do_not_depend_on_the_threads(nlp, set_threads):
    def entities(threads):
        set_threads(threads)
        return [spans(doc) for doc in nlp.pipe(TEXT * n for n in range(1, 30))]

    assert entities(1) == entities(2) == [spans(nlp(TEXT * n)) for n in range(1, 30)]
