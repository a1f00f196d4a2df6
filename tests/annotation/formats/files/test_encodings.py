import pytest

from annotation.formats.annotations import label_tables
from annotation.formats.annotations.import_options import LabelOptions
from annotation.formats.records import TransferReport
from annotation.reports.rating_table import read_rating_table
from annotation.text.scheme import Question
from tests.annotation.formats.reading import causes, documents_in, notes_in, quoted, sources


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize(
    ("text", "encoding", "known_as"),
    [
        ("Жалоб нет.", "cp1251", "Windows-1251"),
        ("咳があります。", "cp932", "Shift-JIS"),
        ("患者咳嗽三天。", "gbk", "GB18030"),
        ("患者咳嗽三天，發燒。", "big5", "Big5"),
        ("기침이 있습니다.", "euc_kr", "Windows-949"),
        ("Pacjent skarży się na ból głowy", "cp1250", "Windows-1250"),
        ("Ο ασθενής έχει βήχα", "cp1253", "Windows-1253"),
        ("Treatment naïve. On 50 µg. K 4.1 ± 0.2", "cp1252", "Windows-1252"),
        ("On 50 µg daily", "cp1252", "Windows-1252"),
        ("Na 140 ± 2", "cp1252", "Windows-1252"),
        ("La niña tiene fiebre y tos.", "cp1252", "Windows-1252"),
    ],
)
def test_an_older_encoding_is_found_and_named(name, text, encoding, known_as):
    content = f"id,text\n1,{text}\n" if name == "a.csv" else text
    (note,), report = notes_in({name: content.encode(encoding)})
    assert note.text == text
    assert known_as in report.notices[0]


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "Жалоб нет.", "a.ann": "T1\tSign 0 5\tЖалоб"},
        {"a.pubtator": "1|t|Жалоб нет.\n1\t0\t5\tЖалоб\tSign"},
    ],
)
@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_an_annotation_import_names_an_older_encoding(files, encoding):
    (document,), report = documents_in({name: text.encode(encoding) for name, text in files.items()})
    assert quoted(document) == [("Sign", "Жалоб")]
    assert ("Windows-1251" in "".join(report.notices)) == (encoding == "cp1251")


def test_tables_of_labels_and_ratings_name_an_older_encoding(tmp_path):
    content = "id,first,second\n1,кашель,кашель\n2,жалоб нет,кашель\n".encode("cp1251")
    (source,), report = sources({"a.csv": content}), TransferReport()
    question, options = Question("q", "q", "one_of", ()), LabelOptions("q", annotators=("first",))
    assert next(label_tables.read(source, question, options, report)).markup.answers == {"q": ("кашель",)}
    assert "Windows-1251" in report.notices[0]
    (tmp_path / "a.csv").write_bytes(content)
    assert "Windows-1251" in "".join(read_rating_table(tmp_path / "a.csv").notices)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_needs_no_remark(encoding):
    (note,), report = notes_in({"a.csv": "id,text\n1,Жалоб нет.\n".encode(encoding)})
    assert (note.text, report.notices) == ("Жалоб нет.", [])


def test_a_whole_row_in_another_encoding_is_listed_though_the_rest_has_few_accents():
    notes, report = notes_in({"a.csv": "id,text\n1,38°C\n".encode() + "2,Жалоб нет.\n".encode("cp1251")})
    assert [note.text for note in notes] == ["38°C"]
    assert [line for line, _ in causes(report)] == [3]
