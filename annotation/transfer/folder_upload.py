"""A folder that the browser sent as one stream, with a list of the paths and sizes in it.

As separate parts of a form, the files would lose their folders and each hold a file handle open.
"""

import tarfile
from typing import Annotated, Any

import msgspec
from django.core.files import File
from django.core.files.uploadedfile import TemporaryUploadedFile

from annotation.errors import UserError
from annotation.formats.files.sources import DROPPED, inert_name

_Listing = list[tuple[str, Annotated[int, msgspec.Meta(ge=0)]]]


def packed_folder(stream: "File[Any]", listing: str) -> TemporaryUploadedFile:
    """The files as one temporary archive, which the caller closes."""
    try:
        files = msgspec.json.decode(listing, type=_Listing)
    except msgspec.DecodeError:
        files = []
    if not files or sum(size for _, size in files) != stream.size:
        raise UserError("The upload does not match its list of files. Reload the page, and try again.")
    packed = TemporaryUploadedFile(DROPPED, None, stream.size, None)
    with tarfile.open(fileobj=packed, mode="w", encoding="utf-8") as archive:
        for path, size in files:
            entry = tarfile.TarInfo(inert_name(path))
            entry.size = size
            archive.addfile(entry, stream)
    packed.flush()
    return packed
