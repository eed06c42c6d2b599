import pytest

from spacy_bsabcn.errors import UserError
from spacy_bsabcn.tagging.dictionary import read_dictionary


@pytest.mark.parametrize(
    "content",
    [
        "星河一号\tPRODUCT\n\n",
        "# products\r\n星河一号 , PRODUCT,\r\n",
        "Label\tTerm\nPRODUCT\t星河一号\n",
        "产品表;;\n;;\n备注;名称;类别\n;星河一号;PRODUCT\n",
    ],
)
def test_a_table_gives_the_same_terms_however_it_was_saved(content, tmp_path):
    (tmp_path / "terms").write_bytes(content.encode())
    expected = [{"pattern": "星河一号", "label": "PRODUCT"}]
    assert read_dictionary(tmp_path / "terms", "utf-8") == expected


@pytest.mark.parametrize(
    "content", ["北京\tLOC\n上海\tLOC\t市\n", "term\tlabel\tnote\n上海\t\t市\n"]
)
def test_a_row_that_could_be_misread_is_refused(content, tmp_path):
    (tmp_path / "terms").write_bytes(content.encode())
    with pytest.raises(UserError, match="line 2"):
        read_dictionary(tmp_path / "terms", "utf-8")
