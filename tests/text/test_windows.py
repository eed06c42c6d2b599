from hypothesis import given
from hypothesis import strategies as st

from spacy_bsabcn.text.folding import PARAGRAPH_GAP, fold
from spacy_bsabcn.text.windows import split_windows


def window_texts(text, size):
    pieces = fold(text)
    return [
        text[pieces.starts[w.start] : pieces.ends[w.end - 1]] for w in split_windows(pieces, size)
    ]


def test_windows_hold_whole_sentences():
    assert window_texts("一二。三四。“五六七！”八九", 8) == ["一二。三四。", "“五六七！”八九"]


def test_a_decimal_point_ends_no_sentence():
    assert window_texts("it is. 9. 5 mg now", 9) == ["it is.", "9. 5 mg now"]


def test_a_long_sentence_overlaps():
    assert window_texts("abcdefghijkl", 6) == ["abcdef", "efghij", "ijkl"]


@given(st.text("字字字字。」 \n", max_size=200), st.integers(6, 40))
def test_each_piece_has_one_owner(text, size):
    pieces = fold(text)
    windows = split_windows(pieces, size)
    assert [at for w in windows for at in range(w.own_start, w.own_end)] == list(range(len(pieces)))
    for window in windows:
        assert window.start <= window.own_start < window.own_end <= window.end
        assert window.length <= size
        assert PARAGRAPH_GAP not in pieces.gaps[window.start + 1 : window.end]
