"""The text of a PDF or Word document."""

import io
import re
import threading
import zlib
from zipfile import BadZipFile

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.files.sources import Source, open_zip
from annotation.formats.records import TransferReport

SUFFIXES = (".pdf", ".docx")
# PDFium crashes if two threads call it at once.
_PDFIUM = threading.Lock()
# What docx2python writes for a picture and around a link.
_MARKUP = re.compile(r'----(media/[^\n]*?|Image alt text---->.*?)(----|<)|<a href="[^"]*">|</a>')
_FOOTNOTE = re.compile(r"----(?:foot|end)note(\d+)----")


def document_text(source: Source, report: TransferReport) -> str:
    content = source.read(limits.WHOLE_FILE_BYTES)
    return _pdf(source.name, content, report) if source.suffix == ".pdf" else _docx(source.name, content)


def _pdf(name: str, content: bytes, report: TransferReport) -> str:
    import pypdfium2

    pages, scanned, length = [], [], 0
    try:
        with _PDFIUM, pypdfium2.PdfDocument(content) as document:
            for number, page in enumerate(document, 1):
                text = page.get_textpage().get_text_bounded().strip()
                if text:
                    pages.append(text)
                elif any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(str(number))
                page.close()
                if (length := length + len(text)) > limits.RECORD_BYTES:
                    break
    except pypdfium2.PdfiumError:
        raise UserError(f"{name} is not a PDF, is damaged, or has a password.") from None
    if not pages:
        raise UserError(f"{name} has no text layer: it is a scan, or blank. Run text recognition (OCR).")
    if scanned:
        cause = f"The note comes in without the pages that are scans with no text layer: {', '.join(scanned)}"
        report.left_out(name, 0, f"{cause}.")
    # PDFium ends lines with CRLF, and writes U+0002 for a hyphen that ends one.
    return "\n\n".join(pages).replace("\r\n", "\n").replace("\x02", "-\n")


def _docx(name: str, content: bytes) -> str:
    from docx2python import docx2python
    from docx2python.iterators import iter_at_depth
    from lxml import etree

    damaged = UserError(f"{name} is not a Word document, or is damaged.")
    parts = open_zip(io.BytesIO(content), name, limits.WHOLE_FILE_BYTES).namelist()
    if not any(part.startswith("word/document") for part in parts):
        raise damaged
    try:
        with docx2python(io.BytesIO(content), duplicate_merged_cells=False) as document:
            text = "\n".join(iter_at_depth(document.document, 4))
    except (etree.LxmlError, BadZipFile, zlib.error, LookupError, ValueError, StopIteration, RecursionError):
        raise damaged from None
    return _FOOTNOTE.sub(r"[\1]", _MARKUP.sub("", text)).strip()
