"""Getting a corpus's files, and proving that they are the right ones."""

import hashlib
import shutil
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import UserError
from ..files import read_json, remove, staged


@dataclass(frozen=True)
class Source:
    """A corpus as `assets/<name>.json` describes it, and the folder that holds its files."""

    name: str
    manifest: dict[str, Any]
    assets: Path
    local: Path | None = None  # a user's own copy: nothing is downloaded or written there

    @classmethod
    def named(cls, name: str, assets: Path, local: Path | None = None) -> Source:
        known = sorted(path.stem for path in assets.glob("*.json") if "_split" not in path.stem)
        if name not in known:
            raise UserError(f"There is no corpus '{name}'. Choose one of: {', '.join(known)}.")
        manifest = read_json(assets / f"{name}.json")
        return cls(name, manifest, assets, None if manifest.get("bundled") else local)

    @property
    def folder(self) -> Path:
        return (self.local or self.assets) / self.name


def fetch(source: Source) -> None:
    """Leave verified files in `source.folder`, or raise."""
    if source.manifest.get("bundled"):
        return
    if "archive" in source.manifest:
        _fetch_archive(source)
        return
    for name, checksum in source.manifest["files"].items():
        path = source.folder / name
        if not path.exists() and source.local is None:
            if (source.assets / name).exists():
                _check(source.assets / name, _sha256(source.assets / name), checksum)
                with staged(path) as scratch:
                    shutil.copyfile(source.assets / name, scratch)
            else:
                _download(source.manifest["url"] + name, path, checksum, source)
        if not path.is_file():
            raise _missing(path, source)
        _check(path, _sha256(path), checksum)


def _fetch_archive(source: Source) -> None:
    """Zips are checked by what they hold: the hosts do not promise the same bytes twice."""
    archive, checksum = source.manifest["archive"], source.manifest["sha256"]
    if not _documents(source.folder) and source.local is None:
        supplied = [*source.folder.glob("*.zip"), *source.assets.glob(archive["official_name"])]
        download = source.assets / f"{source.name}.download.zip"
        try:
            if supplied:
                _unpack(supplied[0], source)
            else:
                _download(archive["url"], download, None, source)
                _unpack(download, source)
        finally:
            remove(download)
    if not _documents(source.folder):
        raise _missing(source.folder, source)
    _check(source.folder, _folder_sha256(_documents(source.folder)), checksum)


def _unpack(archive: Path, source: Source) -> None:
    unpacked = source.assets / f".{source.name}.unpacked"
    remove(unpacked)
    unpacked.mkdir()
    try:
        with zipfile.ZipFile(archive) as zipped:
            # The public copy has other documents too, and the official zip has no such folder.
            folder = source.manifest["archive"]["folder"]
            members = [name for name in zipped.namelist() if f"/{folder}/" in f"/{name}"]
            for member in members or zipped.namelist():
                path = PurePosixPath(member)
                wanted = path.with_suffix(".ann").as_posix() in zipped.NameToInfo
                if wanted and _is_document(path.name):
                    (unpacked / path.name).write_bytes(zipped.read(member))
        _check(archive, _folder_sha256(_documents(unpacked)), source.manifest["sha256"])
        source.folder.mkdir(exist_ok=True)
        for document in _documents(unpacked):
            document.replace(source.folder / document.name)
    except zipfile.BadZipFile as error:
        raise UserError(f"{archive} is not a whole zip file ({error}). Fetch it again.") from None
    finally:
        remove(unpacked)


def _download(url: str, path: Path, checksum: str | None, source: Source) -> None:
    import pooch

    try:
        with staged(path) as scratch:
            pooch.HTTPDownloader(timeout=20)(url, str(scratch), None)
            if checksum is not None:
                _check(url, _sha256(scratch), checksum)
    except OSError as error:
        raise UserError(
            f"Cannot download {url}: {error}\nDownload it another way and put it in "
            f"{source.folder}, or set BSABCN_ASSETS to a folder that holds '{source.name}/'."
        ) from None


def _missing(path: Path, source: Source) -> UserError:
    return UserError(
        f"The {source.name} corpus is missing from {path}. Put its files there, unzipped, or unset "
        "BSABCN_ASSETS and the `assets` variable to download them."
    )


def _check(origin: Path | str, actual: str, expected: str) -> None:
    if actual != expected:
        raise UserError(
            f"{origin} has SHA-256 {actual}, not {expected}. It is damaged, incomplete or another "
            "version. Delete or replace it, and run fetch again."
        )


def _is_document(name: str) -> bool:
    return name.endswith((".txt", ".ann")) and not name.startswith(".")


def _documents(folder: Path) -> list[Path]:
    paths = (path for path in folder.glob("*") if _is_document(path.name))
    return sorted(paths, key=lambda path: path.name)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _folder_sha256(paths: Iterable[Path]) -> str:
    """As `sha256sum * | sha256sum` gives in the C locale."""
    listing = "".join(f"{_sha256(path)}  {path.name}\n" for path in paths)
    return hashlib.sha256(listing.encode()).hexdigest()
