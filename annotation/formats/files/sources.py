"""Files to read, whether loose, in folders or in archives.

No file is ever unpacked under its own name, so a path inside an archive is only a name.
"""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.files.encodings import decode
from annotation.formats.records import TransferReport

# The archive in which the server keeps a folder that a browser uploaded.
DROPPED = "dropped-files.tar"
_TAR_SUFFIXES = (".tar", ".tgz", ".tbz", ".tbz2", ".txz")
# By suffix, what the name ends in once the file is decompressed.
_COMPRESSED = dict.fromkeys((".gz", ".bz2", ".xz"), "") | dict.fromkeys(_TAR_SUFFIXES, ".tar")
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_CLUTTER = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")


@dataclass(frozen=True, slots=True)
class Source:
    # As the user knows it, with forward slashes: "export.zip/notes/001.txt".
    name: str
    size: int
    opener: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, path: Path, name: str = "") -> "Source":
        if not path.is_file():
            raise UserError(f"There is no file {name or path}.")
        return cls(name or path.name, path.stat().st_size, lambda: path.open("rb"))

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, len(content), partial(io.BytesIO, content))

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.file_name.rpartition(".")[0] or self.file_name

    @property
    def suffix(self) -> str:
        return self.file_name[len(self.stem) :].lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, NotImplementedError):
            raise UserError(f"{self.name} is damaged, or packed in an unusual way. Pack it again.") from None
        except PermissionError:
            raise UserError(f"{self.name} cannot be opened: permission is denied.") from None

    def head(self, count: int = 4096) -> bytes:
        with self.open() as file:
            return file.read(count)

    def read(self, limit: int = limits.RECORD_BYTES) -> bytes:
        content = self.head(limit + 1) if self.size <= limit else None
        if content is None or len(content) > limit:
            raise UserError(f"{self.name} is over {limits.size(limit)}, the limit for this kind of file.")
        return content

    def text(self, limit: int = limits.RECORD_BYTES, report: TransferReport | None = None) -> str:
        """All of the file, with its line ends and any UTF-8 byte-order mark as they are."""
        return decode(self.read(limit), self.name, report=report)


def find_sources(paths: Iterable[Path]) -> list[Source]:
    found: list[Source] = []
    given = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    namesakes = len({path.name for path in given}) < len(given)
    for path in given:
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
        top = inert_name(path.as_posix()) if namesakes else path.name
        if not path.is_dir():
            found.append(Source.of(path, top))
        for file in sorted(path.rglob("*")):
            name = file.relative_to(path).as_posix()
            if file.is_file() and not _CLUTTER.search(name):
                found.append(Source.of(file, f"{top}/{name}".encode(errors="replace").decode()))
    return unpacked(found)


def unpacked(sources: Iterable[Source]) -> list[Source]:
    allowance = _Allowance()
    found = [member for source in sources for member in _unpacked(source, allowance, depth=0)]
    if not found:
        raise UserError("There are no files to read: the folder or archive is empty.")
    return found


@dataclass
class _Allowance:
    files: int = limits.ARCHIVE_FILES
    bytes: int = limits.ARCHIVE_BYTES

    def take(self, name: str, sizes: list[int], depth: int) -> None:
        self.files -= len(sizes)
        self.bytes -= sum(sizes)
        if self.files < 0:
            raise UserError(f"{name} holds more than {limits.ARCHIVE_FILES:,} files. Split it.")
        if depth and limits.ARCHIVE_BYTES - self.bytes > limits.WORKBOOK_BYTES:
            raise UserError(f"The archives around {name} are too large to be nested. Unpack the outer one.")


def _unpacked(source: Source, allowance: _Allowance, depth: int) -> Iterator[Source]:
    name = source.name
    if source.suffix in _COMPRESSED:
        source = _decompressed(source)
    if source.suffix not in (".zip", ".tar"):
        yield source
    elif depth >= limits.ARCHIVE_DEPTH:
        raise UserError(f"{name} is nested more than {limits.ARCHIVE_DEPTH} archives deep. Unpack it.")
    else:
        members = _tar_members if source.suffix == ".tar" else _zip_members
        for member in members(replace(source, name=name), allowance, depth):
            # The user did not pack an uploaded folder, so it does not count as a level of nesting.
            yield from _unpacked(member, allowance, depth + (name != DROPPED))


def _decompressed(source: Source) -> Source:
    name = source.name[: -len(source.suffix)] + _COMPRESSED[source.suffix]
    start = source.head(512)
    reader = next((reader for magic, reader in _DECOMPRESSORS.items() if start.startswith(magic)), None)
    # A browser can decompress a download and leave its name, and `tar -czf` compresses whatever the name.
    if reader is None or _is_tar(start):
        return replace(source, name=name)
    inner = Source(name, source.size, lambda: io.BufferedReader(_Decompressed(source, reader)))
    # Any damage is reported later, when the file is read.
    with suppress(UserError):
        if inner.suffix != ".tar" and _is_tar(inner.head(512)):
            return replace(inner, name=f"{name}.tar")
    return inner


def is_archive(start: bytes) -> bool:
    """Whether these first bytes are an archive's. ZIP does not count, because a workbook is a ZIP."""
    return start.startswith((*_DECOMPRESSORS, b"7z\xbc\xaf", b"Rar!\x1a", b"(\xb5/\xfd")) or _is_tar(start)


def _is_tar(start: bytes) -> bool:
    return start.startswith((b"ustar\x00", b"ustar  \x00"), 257)


def seekable(source: Source) -> IO[bytes]:
    """A compressed file can only be read forwards, so it is copied to a temporary file with no name."""
    file = source.opener()
    if file.seekable():
        return file
    copy = tempfile.SpooledTemporaryFile(limits.RECORD_BYTES)  # noqa: SIM115
    with file:
        shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def _zip_members(source: Source, allowance: _Allowance, depth: int) -> Iterator[Source]:
    file = io.BytesIO(source.read(limits.WHOLE_FILE_BYTES)) if depth else seekable(source)
    archive = open_zip(file, source.name, allowance.bytes)
    entries = [entry for entry in archive.infolist() if entry.filename[-1:] not in "/"]
    allowance.take(source.name, [entry.file_size for entry in entries], depth)
    for entry in sorted(entries, key=lambda entry: entry.filename):
        name = inert_name(entry.filename)
        if not _CLUTTER.search(name):
            yield Source(f"{source.name}/{name}", entry.file_size, partial(archive.open, entry))


def _tar_members(source: Source, allowance: _Allowance, depth: int) -> Iterator[Source]:
    file = seekable(source)
    try:
        archive = tarfile.TarFile(fileobj=file, encoding="utf-8", errors="replace")
        entries = list(islice(archive, limits.ARCHIVE_FILES + 1))
    except (tarfile.TarError, ValueError, OSError, RecursionError, OverflowError):
        raise UserError(f"{source.name} is damaged.") from None
    allowance.take(source.name, [0 if source.name == DROPPED else entry.size for entry in entries], depth)
    files = {entry.name: entry for entry in entries if entry.isreg()}
    for entry in sorted(entries, key=lambda entry: entry.name):
        name = inert_name(entry.name)
        # tar stores a file's second name as a hard link to its first.
        content = files.get(entry.linkname, entry) if entry.islnk() else entry
        if content.isreg() and not content.issparse() and not _CLUTTER.search(name):
            opener: Any = partial(archive.extractfile, content)
            yield Source(f"{source.name}/{name}".removeprefix(f"{DROPPED}/"), content.size, opener)


def inert_name(path: str) -> str:
    parts = PurePosixPath(re.sub(r"[\x00-\x1f]", " ", path).replace("\\", "/")).parts
    return "/".join(part for part in parts if part.strip("./"))


def open_zip(file: IO[bytes], name: str, limit: int) -> zipfile.ZipFile:
    """The declared sizes can be trusted, as zipfile never yields more than an entry declares."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise UserError(f"{name} is damaged, or protected by a password.") from None
    packed = file.seek(0, io.SEEK_END)
    if not all(0 <= entry.header_offset < packed for entry in archive.infolist()):
        raise UserError(f"{name} is damaged.")
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise UserError(f"{name} is protected by a password. Unpack it first.")
    if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in archive.infolist()):
        raise UserError(f"{name} is packed with a method other than Deflate. Unpack it first.")
    _check_expansion(name, packed, sum(e.file_size for e in archive.infolist()), limit)
    return archive


def _check_expansion(name: str, packed: int, unpacked: int, limit: int) -> None:
    if unpacked > limit:
        raise UserError(f"{name} unpacks to more than the limit of {limits.size(limit)}. Split it.")
    if unpacked > max(packed * limits.ARCHIVE_RATIO, limits.WHOLE_FILE_BYTES):
        raise UserError(f"{name} unpacks to over {limits.ARCHIVE_RATIO} times its size, which is the limit.")


class _Decompressed(io.RawIOBase):
    """A compressed file declares no size that can be trusted, so it is measured as it is read."""

    def __init__(self, source: Source, reader: Callable[[IO[bytes]], Any]) -> None:
        self._name = source.name
        self._packed = source.opener()
        self._unpacked = reader(self._packed)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._packed.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._unpacked.readinto(buffer)
        except (OSError, EOFError, zlib.error, lzma.LZMAError):
            raise UserError(f"{self._name} is damaged or incomplete. Pack it again.") from None
        _check_expansion(self._name, self._packed.tell(), self._unpacked.tell(), limits.ARCHIVE_BYTES)
        return count

    def close(self) -> None:
        self._packed.close()
        super().close()
