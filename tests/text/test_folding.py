import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_bsabcn.text.folding import LINE_GAP, NO_GAP, PARAGRAPH_GAP, SPACE_GAP, fold


def folded(text):
    return "".join(map(chr, fold(text).codes))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("臺灣大學的陳志華看著裡面", "台湾大学的陈志华看着里面"),
        ("ＩＢＭ１９９８", "ibm1998"),
        ("ΟΔΟΣ", "οδος"),
        ("你好,世界!(甲)", "你好，世界！（甲）"),
        ("“甲”", "「甲」"),
        ("甲•乙・丙‧丁", "甲·乙·丙·丁"),
        ("café", unicodedata.normalize("NFD", "CAFÉ")),
        ("⼈⼤", "人大"),  # the radicals that PDFs give for characters
        ("张\u200b伟\ufeff\x00\u00ad\ufe0f民", "张伟民"),
    ],
)
def test_forms_of_one_text_fold_alike(one, other):
    assert folded(one) == folded(other)


def test_characters_that_expand_stay_one_piece():
    assert fold("㎡…Ⅷ㈱ﬁİß").starts.tolist() == list(range(7))


@pytest.mark.parametrize(
    ("between", "gap"),
    [
        ("", NO_GAP),
        ("\u200b", NO_GAP),
        (" \t\u3000\u00a0", SPACE_GAP),
        ("\n", LINE_GAP),
        (" \r\n ", LINE_GAP),
        ("\r\u200b\n", LINE_GAP),
        ("\r", LINE_GAP),
        ("\u2028", LINE_GAP),
        ("\n\n", PARAGRAPH_GAP),
        ("\r\n \r\n", PARAGRAPH_GAP),
        ("\r\r", PARAGRAPH_GAP),
        ("\u2029", PARAGRAPH_GAP),
    ],
)
def test_gap_kinds(between, gap):
    assert fold(f"\n甲{between}乙 ").gaps.tolist() == [NO_GAP, gap]


def test_a_piece_includes_its_combining_marks():
    pieces = fold("e\u0301\u0302x")
    assert (pieces.starts.tolist(), pieces.ends.tolist()) == ([0, 3], [3, 4])


@given(st.text(st.characters(exclude_categories=())))
def test_pieces_are_ordered_and_visible(text):
    pieces = fold(text)
    assert (pieces.starts < pieces.ends).all()
    assert (pieces.ends[:-1] <= pieces.starts[1:]).all()
    assert not any(text[start].isspace() for start in pieces.starts)
    letters = {at for at, character in enumerate(text) if character.isalnum()}
    assert {text[at] for at in letters - set(pieces.starts.tolist())} <= set(
        "\u115f\u1160\u3164\uffa0"
    )
