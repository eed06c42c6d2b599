"""Unlabelled text in compressed files."""

from compression import bz2, gzip, lzma, zstd

import pytest

from spacy_bsabcn.corpus.texts import texts_by_file
from spacy_bsabcn.errors import UserError

LINES = [f"李明远在第{number}天到了北京" for number in range(200)]
FORMATS = {"gz": gzip, "xz": lzma, "bz2": bz2, "zst": zstd}


def read(folder, suffix, change=bytes):
    (folder / f"a.txt.{suffix}").write_bytes(
        change(FORMATS[suffix].compress("\n".join(LINES).encode()))
    )
    (texts,) = texts_by_file(folder)
    return list(texts)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_compressed_file_reads_as_a_plain_one(suffix, tmp_path):
    assert read(tmp_path, suffix) == LINES


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("change", [lambda data: data[:-30], lambda data: data[30:]])
def test_a_damaged_file_is_named(suffix, change, tmp_path):
    with pytest.raises(UserError, match=f"a.txt.{suffix} is damaged"):
        read(tmp_path, suffix, change)
