import pytest

from annotation.formats.annotations.brat import StandoffWriter
from annotation.formats.files.file_ids import FileNames, id_of_file
from annotation.formats.files.sources import Source
from annotation.formats.records import TransferReport
from annotation.formats.schemes.brat_conf import read_conf, write_conf
from annotation.text.markup import Markup, Span
from annotation.text.scheme import Scheme
from tests.annotation.formats.annotations.brat_samples import CONF, EVERY_LINE, TEXT
from tests.annotation.formats.reading import causes, documents_in, quoted


def brat(text, standoff):
    (document,), report = documents_in({"a.txt": text, "a.ann": standoff})
    return document, report


def test_every_line_type_is_written_back_as_it_was_read():
    document, report = brat(TEXT, EVERY_LINE)
    assert "".join(StandoffWriter(Scheme()).lines(document.markup, TEXT)) == EVERY_LINE
    assert not report.examples


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("a\r\nb\r\nfever", "6 11"),
        ("a\r\nb\r\nfever", "4 9"),
        ("a\nb\nfever", "6 11"),
        ("😀😀 fever!!", "3 8"),
        ("😀😀 fever!!", "5 10"),
        ("\ufeffa fever!", "3 8"),
        ("\ufeffa fever!", "2 7"),
    ],
)
def test_the_quote_tells_how_offsets_were_counted(text, place):
    assert quoted(brat(text, f"T1\tFinding {place}\tfever")[0]) == [("Finding", "fever")]


def test_a_span_on_other_words_is_reported_by_line_and_takes_its_links_with_it():
    document, report = brat(TEXT, EVERY_LINE.replace("24 34", "23 33"))
    assert "Finding" not in dict(quoted(document))
    assert [line for line, _ in causes(report)] == [4, 5, 6, 9, 10, 11]
    assert document.markup.events[0].arguments == (("Cause", "T1"),)
    assert not any("chest" in cause for _, cause in causes(report))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\f", "\x85", "\u2028"])
def test_a_span_is_split_wherever_brats_reader_would_end_a_line(line_end):
    text = f"chest{line_end}pain"
    (line,) = StandoffWriter(Scheme()).lines(Markup((Span("T1", "A b", ((0, len(text)),)),)), text)
    assert line == f"T1\tA_b 0 5;{len(text) - 4} {len(text)}\tchest pain\n"


def test_the_three_configuration_files_come_in_and_go_out_again():
    scheme, guideline = read_conf(CONF, TransferReport())
    clinical, drug, finding, easing = scheme.labels
    assert (clinical.coarse, drug.parent, drug.key, drug.colour, finding.colour) == (
        True,
        "Clinical",
        "d",
        "#90ee90",
        "#ff00aa",
    )
    assert easing.event_roles == (("Cause", ("Drug", "Finding")), ("Theme", ("Finding",)))
    assert [(a.meaning, a.values) for a in scheme.attributes] == [("negated", ()), (None, ("mild", "severe"))]
    assert [(r.between, r.transitive) for r in scheme.relations] == [
        (((("Drug",), ("Finding",)),), False),
        ((), True),
    ]
    assert "Medication" in guideline.passages["Drug"]
    assert read_conf(write_conf(scheme, guideline), TransferReport()) == (scheme, guideline)


def test_any_id_is_a_safe_and_distinct_file_name():
    ids, names = ["../x", "a", "A", "CON", "50%41", ".hidden", "a:b\\c"], FileNames()
    written = [names.of(id) for id in ids]
    assert len({name.lower() for name in written}) == len(ids)
    assert not any(set(name) & set("/\\:") or name.startswith(".") or name == "CON" for name in written)
    assert [id_of_file(Source.of_bytes(f"{name}.txt", b"")) for name in written] == ids
