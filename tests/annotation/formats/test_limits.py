"""Past a limit the refusal is quick and clear. Each case runs with capped memory and CPU time."""

import gzip
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from annotation.formats import limits
from tests.annotation.formats.notes.samples import zipped
from tests.annotation.formats.reading import causes, notes_in

CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (600 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from annotation.errors import UserError
from annotation.formats import catalog, records
from annotation.formats.files import sources
from annotation.formats.notes import reader as notes
report = records.TransferReport(print)
try:
    found = sources.find_sources([Path(sys.argv[1])])
    if sys.argv[1].endswith((".xml", "brat")):
        list(catalog.READERS[catalog.detect(found)].read(found, report))
    else:
        list(notes.read_notes(found, notes.NoteOptions(), report))
except UserError as error:
    print(error)
"""


def endless(start):
    def write(path):
        with path.open("wb") as file:
            file.write(start + b"x" * (limits.RECORD_BYTES + limits.MB))
            # A hole takes no room on disk.
            file.truncate(2 * limits.GB)

    return write


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", bytes(limits.WHOLE_FILE_BYTES + 1))


def stray_cell(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_row(0, 0, ["id", "text"])
        book.worksheets()[0].write(1_048_575, 16_383, "stray")


def whole_note_spans(path):
    path.mkdir()
    (path / "a.txt").write_text("x" * 1_000_000)
    (path / "a.ann").write_text("".join(f"T{n}\tA {n} 1000000\n" for n in range(50_000)))


def holding(content):
    return lambda path: path.write_bytes(content())


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
CASES = {
    "row.csv": (endless(b'id,text\n1,"'), "row of over 32 MB"),
    "note.txt": (endless(b""), "over 32 MB"),
    "record.json": (endless(b'[{"text": "'), "record of over 32 MB"),
    "line.jsonl": (endless(b'{"text": "'), "record of over 32 MB"),
    "document.xml": (endless(b"<TASK><TEXT>"), "over 100 MB"),
    "bomb.zip": (zip_bomb, "300 times its size"),
    "bomb.csv.gz": (holding(lambda: gzip.compress(b"id,text\n" + bytes(limits.MB * 8)) * 2000), "limit"),
    "nested.zip": (
        holding(lambda: zipped({"b.zip": zipped({"c.zip": zipped({"d.txt": "x"})})})),
        "2 archives deep",
    ),
    "deep.json": (holding(lambda: b"[" * 5_000_000), "100 levels deep"),
    "deep.xml": (holding(lambda: b"<TASK><TEXT/>" + b"<a>" * 1_000_000), "nested too deeply"),
    "laughs.xml": (
        holding(lambda: f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><a>&e11;</a>'.encode()),
        "entities",
    ),
    "wide.csv": (holding(lambda: b"text," * 1_000_000), "2,000 columns"),
    "quotes.csv": (holding(lambda: b"id,text\n" + b'a","\n' * 200_000), "stray quotation marks"),
    "stray.xlsx": (stray_cell, "XFD1048576"),
    "spans-in-brat": (whole_note_spans, "20,000,000 characters"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_within_the_caps(name, tmp_path):
    write, cause = CASES[name]
    write(tmp_path / name)
    command = [sys.executable, "-c", CAPPED, tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3], check=False)
    assert done.returncode == 0, done.stderr[-600:]
    assert cause in done.stdout[-400:]


def test_a_note_at_the_limit_comes_in_and_a_longer_one_is_listed():
    longest = "word " * (limits.NOTE_CHARACTERS // 5)
    notes, report = notes_in({"a.csv": f"id,text\n1,{longest}\n2,{longest}x\n"})
    assert [len(note.text) for note in notes] == [limits.NOTE_CHARACTERS]
    assert causes(report) == [(3, "The note is longer than 2,000,000 characters, which is the limit.")]
