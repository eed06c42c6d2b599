import pytest

from spacy_bsabcn.corpus.texts import TextReader


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"去北京,开会"\n2,回家\n',
        'id, text\n1, "去北京,开会"\n2, 回家\n',
        'id,text\n1,"去北京,开会"\n   \n,\n2,回家\n',
    ],
)
def test_a_table_gives_the_same_texts_however_it_was_typed(content, tmp_path):
    (tmp_path / "rows.csv").write_text(content, "utf-8")
    texts = [item.text for item in TextReader().read(tmp_path / "rows.csv")]
    assert texts == ["去北京,开会", "回家"]
