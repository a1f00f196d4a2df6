"""Which encoding a file's bytes are in."""

import codecs
import io
from typing import IO

import chardet

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.records import TransferReport

# What Windows, Excel and hospital systems write, by Python's name for each.
LEGACY = {
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "koi8-u": "Cyrillic (KOI8-U)",
    "iso8859-5": "Cyrillic (ISO 8859-5)",
    "cp866": "Cyrillic (DOS)",
    "cp1253": "Greek (Windows-1253)",
    "iso8859-7": "Greek (ISO 8859-7)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "iso8859-6": "Arabic (ISO 8859-6)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift-JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "cp949": "Korean (Windows-949)",
}
_SAMPLE_BYTES = 200_000
# A lone µ, ± or ï fits many encodings about equally, so a near tie goes to the commoner: Windows', and
# of those the Western one.
_LEADS = dict.fromkeys(("cp1250", "cp1251", "cp1253", "cp1256"), 0.005) | {"cp1252": 0.02}


def decode(content: bytes, name: str, encoding: str = "", report: TransferReport | None = None) -> str:
    used = encoding or encoding_of(io.BytesIO(content), len(content))
    try:
        text = content.decode(used)
    except (UnicodeError, LookupError):
        raise UserError(f"{name} is not valid {encoding or 'text'}. Save it as UTF-8.") from None
    if report and (legacy := legacy_name(used)):
        report.tally(f"Files that are not Unicode, and were read as {legacy}")
    return text


def encoding_of(file: IO[bytes], reach: int) -> str:
    """Detect the encoding from the first `reach` bytes. ASCII lines give no evidence and are skipped."""
    if (block := file.read(_SAMPLE_BYTES)).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    lines: list[bytes] = []
    while block and reach > 0 and sum(map(len, lines)) <= _SAMPLE_BYTES:
        block += file.readline(limits.RECORD_BYTES)
        if not block.isascii():
            lines += (line for line in block.replace(b"\x00", b"").splitlines() if not line.isascii())
        # Nothing after a line that is over the limit will be read.
        reach = 0 if len(block) > limits.RECORD_BYTES else reach - len(block)
        block = file.read(_SAMPLE_BYTES)
    # Other encodings hardly ever pass for UTF-8, so where many lines do, the rest are damaged.
    if sum(map(_is_mostly_utf_8, lines)) * 4 >= len(lines):
        return "utf-8"
    found = chardet.detect_all(
        b"\n".join(lines), ignore_threshold=True, compat_names=False, include_encodings=LEGACY
    )
    best = max(found, key=lambda one: one["confidence"] + _LEADS.get(one["encoding"] or "", 0))
    return best["encoding"] or "utf-8"


def legacy_name(encoding: str) -> str:
    """The encoding's everyday name, or "" for Unicode."""
    name = codecs.lookup(encoding or "utf-8").name
    return "" if name.startswith("utf") else LEGACY.get(name, name)


def _is_mostly_utf_8(line: bytes) -> bool:
    text = line.decode("utf-8", "replace")
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * text.count("\ufffd")
