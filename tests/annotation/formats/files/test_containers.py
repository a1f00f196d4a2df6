"""Archives, compressed files and documents."""

import bz2
import gzip
import io
import lzma
import tarfile

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from annotation.errors import UserError
from tests.annotation.formats.files.samples import parquet
from tests.annotation.formats.notes.samples import texts, zipped
from tests.annotation.formats.reading import notes_in

FILES = {"b.csv": b"id,text\n2,No rash.\n", "a.csv": b"id,text\n1,Has cough.\n"}


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, inside in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(inside)
            archive.addfile(entry, io.BytesIO(inside))
    return content.getvalue()


PACKED = {
    "a.tar.gz": gzip.compress(tarred(FILES)),
    "a.TGZ": gzip.compress(tarred(FILES)),
    "a.tar.bz2": bz2.compress(tarred(FILES)),
    "a.tar.xz": lzma.compress(tarred(FILES)),
    "a.tar (1).gz": gzip.compress(tarred(FILES)),
    "decompressed-by-the-browser.tar.gz": tarred(FILES),
    "a.zip.gz": gzip.compress(zipped(FILES)),
    "tar-inside.zip": zipped({"a.tgz": gzip.compress(tarred(FILES))}),
    "each-compressed.zip": zipped(
        {"a.csv.gz": gzip.compress(FILES["a.csv"]), "b.csv.xz": lzma.compress(FILES["b.csv"])}
    ),
}


@pytest.mark.parametrize("name", PACKED)
def test_an_archive_gives_the_notes_of_its_files(name):
    notes, report = notes_in({name: PACKED[name]})
    assert (texts(notes), report.examples) == ({"1": "Has cough.", "2": "No rash."}, [])


def test_a_compressed_parquet_file_is_read():
    assert len(notes_in({"a.parquet.gz": gzip.compress(parquet())})[0]) == 2


@pytest.mark.parametrize("name", ["a.tar.gz", "a.tar.bz2", "a.tar.xz"])
def test_an_archive_that_was_cut_short_is_refused(name):
    with pytest.raises(UserError, match="damaged"):
        notes_in({name: PACKED[name][:-20]})


@pytest.mark.parametrize(
    "content", [PACKED["a.tar.gz"], tarred(FILES), b"7z\xbc\xaf\x27\x1c,text\n"], ids=len
)
def test_an_archive_under_another_name_is_never_read_as_a_table(content):
    with pytest.raises(UserError, match="is an archive"):
        notes_in({"a.csv": content})


def pdf(*pages):
    """A page of None is a scan."""
    canvas = Canvas(file := io.BytesIO())
    for lines in pages:
        if lines is None:
            canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0)
        for number, line in enumerate(lines or ()):
            canvas.drawString(72, 700 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def test_a_pdf_is_one_note_with_all_its_pages():
    notes, report = notes_in({"n1.pdf": pdf(["Temp 38°C, non-", "productive cough."], [], ["No rash."])})
    assert (texts(notes), report.examples) == ({"n1": "Temp 38°C, non-\nproductive cough.\n\nNo rash."}, [])


def test_scans_and_scanned_pages_are_listed_as_such():
    notes, report = notes_in({"a.pdf": pdf(None), "b.pdf": pdf(["Well."], None)})
    assert texts(notes) == {"b": "Well."}
    assert [entry.file for entry in report.examples if "no text layer" in entry.cause] == ["a.pdf", "b.pdf"]


def docx(body):
    schemas = "http://schemas.openxmlformats.org"
    links = f'<Relationships xmlns="{schemas}/package/2006/relationships">%s</Relationships>'
    link = f'<Relationship Id="r1" Type="{schemas}/officeDocument/2006/relationships/%s" Target="%s"/>'
    spaces = f'xmlns:w="{schemas}/wordprocessingml/2006/main" '
    spaces += f'xmlns:r="{schemas}/officeDocument/2006/relationships"'
    return zipped(
        {
            "_rels/.rels": links % (link % ("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": links % (link % ("hyperlink", "https://records.invalid")),
            "word/document.xml": f"<w:document {spaces}><w:body>{body}</w:body></w:document>",
        }
    )


def test_a_word_document_has_its_tables_and_its_changes_accepted():
    body = (
        "<w:p><w:del><w:r><w:delText>No </w:delText></w:r></w:del><w:ins><w:r><w:t>Cough</w:t></w:r></w:ins>"
        '<w:r><w:br/><w:t>BP &lt;120</w:t></w:r></w:p><w:tbl><w:tr><w:tc><w:p><w:hyperlink r:id="r1">'
        "<w:r><w:t>Aspirin</w:t></w:r></w:hyperlink></w:p></w:tc></w:tr></w:tbl>"
    )
    assert texts(notes_in({"n1.docx": docx(body)})[0]) == {"n1": "Cough\nBP <120\nAspirin"}


@pytest.mark.parametrize("content", [b"words", zipped({"a": "b"}), docx("<w:p>")], ids=len)
@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
def test_a_damaged_document_is_refused(name, content):
    with pytest.raises(UserError, match="damaged"):
        notes_in({name: content})
