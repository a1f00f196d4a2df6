"""Reads made-up files, given as {name: content}, without a database."""

from annotation.formats.catalog import READERS, detect
from annotation.formats.files.sources import Source, unpacked
from annotation.formats.notes.reader import NoteOptions, read_notes
from annotation.formats.records import TransferReport


def sources(files):
    return unpacked(
        Source.of_bytes(name, content if isinstance(content, bytes) else content.encode())
        for name, content in files.items()
    )


def notes_in(files, **options):
    report = TransferReport()
    return list(read_notes(sources(files), NoteOptions(**options), report)), report


def documents_in(files):
    report, found = TransferReport(), sources(files)
    return list(READERS[detect(found)].read(found, report)), report


def quoted(document):
    return [(span.label, span.quote(document.note.text)) for span in document.markup.spans]


def causes(report):
    return [(entry.line, entry.cause) for entry in report.examples]
