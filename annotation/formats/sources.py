"""Files to read, whether loose, in folders or in archives.

Nothing is ever unpacked to disk, so a path inside an archive is only a name.
"""

import gzip
import io
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from charset_normalizer import from_bytes

from annotation.errors import UserError
from annotation.formats import limits

# In order of preference: what is valid UTF-8 is hardly ever meant as anything else.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
DROPPED = "dropped-files.tar"
_BLOCK = 1 << 18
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
        except (
            zipfile.BadZipFile,
            gzip.BadGzipFile,
            tarfile.TarError,
            zlib.error,
            EOFError,
            NotImplementedError,
        ):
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

    def text(self, limit: int = limits.RECORD_BYTES, encoding: str = "") -> str:
        """All of the file, with its line ends and any UTF-8 byte-order mark as they are."""
        return decode(self.read(limit), self.name, encoding)

    def encoding(self, reach: int) -> str:
        """Judged on the first block that is not plain ASCII, which can be far into the file."""
        with self.open() as file:
            while reach > 0 and (block := file.read(_BLOCK) + file.readline(limits.RECORD_BYTES)):
                # Nothing after a line that is over the limit will be read.
                reach = 0 if len(block) > limits.RECORD_BYTES else reach - len(block)
                if not block.isascii():
                    # A line of UTF-16 is cut halfway through its line feed.
                    return _encoding_of(block + b" " * (len(block) % 2))
        return "utf_8"


def decode(content: bytes, name: str, encoding: str = "") -> str:
    try:
        return content.decode(encoding or ("ascii" if content.isascii() else _encoding_of(content)))
    except (UnicodeError, LookupError):
        raise UserError(f"{name} is not valid {encoding or 'text'}. Save it as UTF-8.") from None


def _encoding_of(content: bytes) -> str:
    # Warehouses cut text in mid-character. One such cut must not garble every other note's accents.
    lenient = content.decode("utf_8", "replace")
    if len(lenient) - len(lenient.encode("ascii", "ignore")) > 2 * lenient.count("\ufffd"):
        return "utf_8"
    found = from_bytes(content, cp_isolation=ENCODINGS, threshold=100, steps=1, chunk_size=64)
    return next((name for name in ENCODINGS if any(name in m.could_be_from_charset for m in found)), "utf_8")


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """Every file in these files, folders and archives."""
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


def _unpacked(source: Source, allowance: _Allowance, depth: int) -> Iterator[Source]:
    if source.suffix not in (".zip", ".gz", ".tar"):
        yield source
    elif depth >= limits.ARCHIVE_DEPTH:
        raise UserError(f"{source.name} is nested more than {limits.ARCHIVE_DEPTH} archives deep. Unpack it.")
    elif source.suffix == ".tar":
        # A folder that the browser sent in one piece is no archive to its owner.
        for member in _tar_members(source):
            yield from _unpacked(member, allowance, depth + (source.name != DROPPED))
    elif source.suffix == ".gz":
        yield Source(source.name[:-3], source.size, lambda: io.BufferedReader(_Gunzipped(source)))
    else:
        for member in _members(source, allowance, depth):
            yield from _unpacked(member, allowance, depth + 1)


def _members(source: Source, allowance: _Allowance, depth: int) -> Iterator[Source]:
    file = io.BytesIO(source.read(limits.WHOLE_FILE_BYTES)) if depth else source.opener()
    archive = open_zip(file, source.name, allowance.bytes)
    entries = [entry for entry in archive.infolist() if entry.filename[-1:] not in "/"]
    allowance.files -= len(entries)
    allowance.bytes -= sum(entry.file_size for entry in entries)
    if allowance.files < 0:
        raise UserError(f"{source.name} holds more than {limits.ARCHIVE_FILES:,} files. Split it.")
    if depth and limits.ARCHIVE_BYTES - allowance.bytes > limits.WORKBOOK_BYTES:
        raise UserError(
            f"The archives around {source.name} are too large to be nested. Unpack the outer one."
        )
    for entry in sorted(entries, key=lambda entry: entry.filename):
        name = inert_name(entry.filename)
        if not _CLUTTER.search(name):
            yield Source(f"{source.name}/{name}", entry.file_size, partial(archive.open, entry))


def _tar_members(source: Source) -> Iterator[Source]:
    file = source.opener()
    if not file.seekable():
        raise UserError(f"{source.name} is a compressed tar archive. Unpack it, or pack it as a ZIP.")
    entries: list[tarfile.TarInfo] = []
    try:
        archive = tarfile.TarFile(fileobj=file, encoding="utf-8", errors="replace")
        entries += islice(archive, limits.ARCHIVE_FILES + 1)
    except (tarfile.TarError, ValueError, OSError, RecursionError, OverflowError):
        raise UserError(f"{source.name} is damaged.") from None
    if len(entries) > limits.ARCHIVE_FILES:
        raise UserError(f"{source.name} holds more than {limits.ARCHIVE_FILES:,} files. Split it.")
    for entry in sorted(entries, key=lambda entry: entry.name):
        name = inert_name(entry.name)
        if entry.isreg() and not entry.issparse() and not _CLUTTER.search(name):
            opener: Any = partial(archive.extractfile, entry)
            yield Source(f"{source.name}/{name}".removeprefix(f"{DROPPED}/"), entry.size, opener)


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


class _Gunzipped(io.RawIOBase):
    """A gzip file declares no size that can be trusted, so it is measured as it is read."""

    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._packed = source.opener()
        self._unpacked = gzip.GzipFile(fileobj=self._packed, mode="rb")

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._packed.tell()

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        _check_expansion(self._name, self._packed.tell(), self._unpacked.tell(), limits.ARCHIVE_BYTES)
        return count

    def close(self) -> None:
        self._packed.close()
        super().close()
