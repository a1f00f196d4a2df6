import pytest

from tests.annotation.formats.reading import causes, notes_in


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
        ("La niña tiene fiebre y tos.", "cp1252", "Windows-1252"),
    ],
)
def test_an_older_encoding_is_found_and_named(name, text, encoding, known_as):
    content = f"id,text\n1,{text}\n" if name == "a.csv" else text
    (note,), report = notes_in({name: content.encode(encoding)})
    assert note.text == text
    assert known_as in report.notices[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_needs_no_remark(encoding):
    (note,), report = notes_in({"a.csv": "id,text\n1,Жалоб нет.\n".encode(encoding)})
    assert (note.text, report.notices) == ("Жалоб нет.", [])


def test_a_whole_row_in_another_encoding_is_listed_though_the_rest_has_few_accents():
    notes, report = notes_in({"a.csv": "id,text\n1,38°C\n".encode() + "2,Жалоб нет.\n".encode("cp1251")})
    assert [note.text for note in notes] == ["38°C"]
    assert [line for line, _ in causes(report)] == [3]
