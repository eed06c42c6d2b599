import zipfile
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from spacy_bsabcn.corpus.fetch import Source, fetch
from spacy_bsabcn.errors import UserError

DOCUMENTS = {"1.ann": b"T1\tX 0 1\ta\n", "1.txt": b"abc"}
LISTING = "".join(f"{sha256(data).hexdigest()}  {name}\n" for name, data in DOCUMENTS.items())


@pytest.fixture
def served(tmp_path):
    (tmp_path / "served").mkdir()
    (tmp_path / "assets").mkdir()
    return tmp_path / "served"


@pytest.fixture
def url(served):
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def files(url, tmp_path):
    manifest = {"url": url, "files": {"a.txt": sha256(b"good").hexdigest()}}
    return Source("plain", manifest, tmp_path / "assets")


@pytest.fixture
def archive(url, tmp_path):
    where = {"url": url + "copy.zip", "folder": "data/train", "official_name": "official.zip"}
    manifest = {"archive": where, "sha256": sha256(LISTING.encode()).hexdigest()}
    return Source("zipped", manifest, tmp_path / "assets")


def write_zip(path, members):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as zipped:
        for name, data in members.items():
            zipped.writestr(name, data)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_good_download_is_kept_and_not_repeated(files, served):
    (served / "a.txt").write_bytes(b"good")
    fetch(files)
    (served / "a.txt").unlink()
    fetch(files)
    assert contents(files.assets) == {"a.txt": b"good"}


@pytest.mark.parametrize(("content", "message"), [(b"bad", "SHA-256"), (None, "BSABCN_ASSETS")])
def test_a_corrupt_or_failed_download_leaves_nothing(files, served, content, message):
    if content:
        (served / "a.txt").write_bytes(content)
    with pytest.raises(UserError, match=message):
        fetch(files)
    assert contents(files.assets) == {}


@pytest.mark.parametrize("place", ["a.txt", "plain/a.txt"])
def test_a_users_copy_is_checked_and_never_replaced(files, served, place):
    (served / "a.txt").write_bytes(b"good")
    files.folder.mkdir()
    (files.assets / place).write_bytes(b"mine")
    with pytest.raises(UserError, match="SHA-256"):
        fetch(files)
    assert contents(files.assets) == {"a.txt": b"mine"}
    (served / "a.txt").unlink()
    (files.assets / place).write_bytes(b"good")
    fetch(files)
    assert contents(files.folder) == {"a.txt": b"good"}


def test_a_local_folder_means_no_download(files, served, tmp_path):
    (served / "a.txt").write_bytes(b"good")
    with pytest.raises(UserError, match="missing from"):
        fetch(Source(files.name, files.manifest, files.assets, tmp_path / "local"))


def test_an_archive_gives_only_its_training_documents(archive, served):
    members = {f"repository/data/train/{name}": data for name, data in DOCUMENTS.items()}
    write_zip(served / "copy.zip", {**members, "repository/data/test/2.ann": b"", "a.txt": b""})
    fetch(archive)
    assert contents(archive.assets) == DOCUMENTS


@pytest.mark.parametrize("place", ["official.zip", "zipped/any name.zip"])
def test_the_official_zip(archive, place):
    members = {f"train2/{name}": data for name, data in DOCUMENTS.items()}
    write_zip(
        archive.assets / place, {**members, "__MACOSX/train2/._1.ann": b"", "readme.txt": b""}
    )
    fetch(archive)
    assert DOCUMENTS.items() <= contents(archive.folder).items()
    assert (archive.assets / place).exists()


def test_corrupt_archives_leave_nothing(archive, served):
    write_zip(served / "copy.zip", {"data/train/1.ann": b"", "data/train/1.txt": b"abc"})
    with pytest.raises(UserError, match="SHA-256"):
        fetch(archive)
    (served / "copy.zip").write_bytes(b"<html>")
    with pytest.raises(UserError, match="not a whole zip"):
        fetch(archive)
    assert contents(archive.assets) == {}
