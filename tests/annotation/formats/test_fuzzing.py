"""Damaged files get a report or a clear refusal, and never a crash. GOLDNOTE_FUZZ_ROUNDS makes it longer."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

from annotation.errors import UserError
from annotation.formats.annotations.bundled_schemes import schemes_among
from annotation.formats.annotations.export import Export
from annotation.formats.catalog import READERS, WRITERS
from annotation.formats.records import TransferReport
from annotation.text.markup import without_orphans
from annotation.text.names import GrowingScheme
from annotation.text.scheme import Scheme
from tests.annotation.formats.annotations.brat_samples import CONF, EVERY_LINE, TEXT
from tests.annotation.formats.annotations.samples import SAMPLES
from tests.annotation.formats.files.samples import HEADER, ROWS, SAVED, workbook
from tests.annotation.formats.notes.samples import reference, zipped
from tests.annotation.formats.reading import documents_in, notes_in, sources
from tests.annotation.formats.scheme_samples import TYPED

ROUNDS = int(os.environ.get("GOLDNOTE_FUZZ_ROUNDS", 120))
SPLINTERS = [
    *(
        b"",
        b"\x00",
        b"\xff",
        b"\t",
        b"\n",
        b"\r",
        b" ",
        b'"',
        b",",
        b";",
        b":",
        b"|",
        b"-1",
        b"0",
        b"9" * 30,
        b"1e999",
    ),
    *(
        b"null",
        b"[]",
        b"{}",
        b'""',
        b"true",
        b"<",
        b"&",
        b"!",
        b"\\",
        b"T1",
        b"E1",
        b"R1",
        "²😀".encode(),
        b"\\ud800",
    ),
]


def damaged(files, rng):
    name = rng.choice(sorted(files))
    content = files[name] if isinstance(files[name], bytes) else files[name].encode()
    # Swapping whole values keeps the syntax, and so reaches the code behind the parser.
    tokens = re.findall(rb'(?s)"[^"\n]{0,20}"|\w+|.', content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        alike = [
            token
            for token in tokens
            if (token[:1] == b'"', token.isdigit()) == (tokens[at][:1] == b'"', tokens[at].isdigit())
        ]
        tokens[at] = rng.choice(rng.choice([SPLINTERS, alike]))
    return {**files, name: b"".join(tokens[: rng.randrange(len(tokens))] if rng.random() < 0.05 else tokens)}


def brat_files():
    return {"a.txt": TEXT, "a.ann": EVERY_LINE}


def exported(format, tmp_path):
    growing, (document,) = GrowingScheme(Scheme()), documents_in(brat_files())[0]
    document.markup = growing.to_ids(document.markup)
    path = tmp_path / f"a{WRITERS[format].suffix}"
    WRITERS[format].write(Export([document], TransferReport(), growing.scheme), path)
    return {path.name: path.read_bytes()}


@pytest.mark.parametrize("format", READERS)
def test_damaged_annotations_give_sound_markup_or_none(format, tmp_path):
    sound = SAMPLES.get(format) or (brat_files() if format == "brat" else exported(format, tmp_path))
    rng, read = random.Random(format), 0
    for _ in range(ROUNDS):
        with suppress(UserError):
            for document in READERS[format].read(sources(damaged(sound, rng)), TransferReport()):
                markup, length = document.markup, len(document.note.text)
                assert all(0 <= start < end <= length for span in markup.spans for start, end in span.ranges)
                assert without_orphans(markup) == (markup, 0)
                GrowingScheme(Scheme()).to_ids(markup)
                read += 1
    assert read


NOTE_FILES = {
    **{name: SAVED[name] for name in ("titled.csv", "unicode-text.txt", "wrapped.json", "table.parquet")},
    "split.csv": "id,line,date,text\n1,2,13/04/2024,b\n1,1,3 Apr 2024,<p>a</p>\n"
    "2,1,45366,{\\rtf1 \\u233?\\'b0}\n",
    "book.xlsx": workbook(Notes=[HEADER, *ROWS]),
    "notes.zip": zipped({"a.txt": "one", "b.csv": "id,text\n1,two"}),
    "fhir.ndjson": json.dumps(reference("a", contentType="text/html; charset=utf-8", data="b25l")),
}


@pytest.mark.parametrize("name", NOTE_FILES)
def test_damaged_note_files_give_storable_notes_or_none(name):
    rng, read = random.Random(name), 0
    for _ in range(ROUNDS):
        with suppress(UserError):
            for note in notes_in(damaged({name: NOTE_FILES[name]}, rng))[0]:
                assert (
                    b"\x00"
                    not in "".join([note.note_id, note.text, *note.columns, *note.columns.values()]).encode()
                )
                read += 1
    assert read


@pytest.mark.parametrize("files", [CONF, {"scheme.yaml": TYPED}], ids=["brat", "yaml"])
def test_damaged_schemes_give_distinct_ids_or_none(files):
    rng = random.Random(1)
    read = [
        file for _ in range(ROUNDS) for file in schemes_among(sources(damaged(files, rng)), TransferReport())
    ]
    assert read
    for file in read:
        assert len({part.id for part in file.scheme.parts()}) == len(list(file.scheme.parts()))
