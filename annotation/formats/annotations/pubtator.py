"""PubTator: a title line and an abstract line for each document, then a line for each mention."""

import re
from collections.abc import Iterator, Sequence

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.annotations.builder import MarkupBuilder, readings
from annotation.formats.files.sources import Source
from annotation.formats.files.xml_files import whole_number
from annotation.formats.records import MarkedNote, NoteRecord, TransferReport
from annotation.text.markup import Normalisation, Span

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)")
_START = re.compile(rb"(?m)^[^|\t\r\n]{1,200}\|[ta]\|")
_NO_CODE = {"", "-", "-1", "none", "null"}
_MESH = re.compile(r"[CD]\d{6}(\d{3})?")
# A variant's code has bars of its own, as in "c|SUB|C|677|T".
_VARIANT = re.compile(r"\|(SUB|DEL|INS|INDEL|DELINS|DUP|FS|Allele)\|")

Lines = list[tuple[int, str]]


def is_pubtator(source: Source) -> bool:
    return bool(_START.search(source.head().replace(b"\x00", b"")))


def read(sources: Sequence[Source], report: TransferReport) -> Iterator[MarkedNote]:
    for done, source in enumerate(sources):
        with report.reading(source.name):
            if not is_pubtator(source):
                raise UserError(f"{source.name} is not PubTator, which starts with a line like 12|t|Title.")
            lines = re.split(r"\r*\n|\r", source.text(limits.WHOLE_FILE_BYTES, report).rstrip("\x1a"))
            for id, texts, others in _by_document(lines, source, report):
                report.progress((done + texts[0][0] / len(lines)) / len(sources))
                yield _document(id, texts, others, source, report)


def _by_document(lines: list[str], source: Source, report: TransferReport) -> list[tuple[str, Lines, Lines]]:
    """Each document's id, its lines of text, and its other lines."""
    documents: list[tuple[str, Lines, Lines]] = []
    latest: dict[str, tuple[Lines, Lines]] = {}
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff")
        if found := _TEXT.fullmatch(line):
            id = found[1].strip()
            if found[2] == "t" or id not in latest:
                latest[id] = ([], [])
                documents.append((id, *latest[id]))
            latest[id][0].append((number, found[3]))
        elif (id := line.partition("\t")[0].strip()) in latest:
            latest[id][1].append((number, line))
        elif line.strip():
            report.left_out(source.name, number, "This line does not start with the id of a document above.")
    return documents


def _document(id: str, texts: Lines, others: Lines, source: Source, report: TransferReport) -> MarkedNote:
    # Offsets count one character between the title and the abstract.
    text = " ".join(text for _, text in texts) if texts[-1][1] else texts[0][1]
    note = NoteRecord(id, "", text, file=source.name, line=texts[0][0])
    builder = MarkupBuilder(note, report)
    for number, line in others:
        match line.split("\t")[1:]:
            case [start, end, quote, label, *rest] if whole_number(start) >= 0:
                span = f"line {number}"
                ranges = ((whole_number(start), whole_number(end)),)
                comment = " ".join(rest[1:]).strip()
                builder.add(Span(span, label.strip(), ranges, comment=comment), number, quote or None)
                for resource, entry in dict.fromkeys(_codes(rest[0] if rest else "")):
                    builder.add(Normalisation(f"{span} {resource}:{entry}", span, resource, entry), number)
            case [kind, first, second, *rest] if whole_number(kind) < 0:
                builder.comments.append(" ".join([f"{kind}:", first, second, *rest]).strip())
                report.tally("Relations between codes, which name no spans and are kept as comments")
            case _:
                builder.reject(number, "A mention needs a start, an end, its words and a type, between tabs.")
    markup = builder.build(readings(text, "code points", "utf-8", "utf-16"))
    return MarkedNote(note, markup, all_labels=True)


def _codes(cell: str) -> Iterator[tuple[str, str]]:
    """Each (terminology, code) in a cell such as "MESH:D003371|OMIM:215600"."""
    resource = ""
    for group in cell.split(";"):
        for code in [group] if _VARIANT.search(group) or "HGVS:" in group else re.split(r"[|+,]", group):
            prefix, colon, entry = (part.strip() for part in code.partition(":"))
            resource, entry = (prefix, entry) if colon else (resource, prefix)
            if entry.casefold() not in _NO_CODE:
                is_mesh = not colon and resource in ("", "OMIM") and _MESH.fullmatch(entry)
                yield "MESH" if is_mesh else resource or "identifier", entry
