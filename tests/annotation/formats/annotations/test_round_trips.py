"""Seeded property tests: whatever a two-way format can hold comes back from it."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from annotation.formats.annotations import label_tables
from annotation.formats.annotations.export import Export
from annotation.formats.annotations.import_options import LabelOptions
from annotation.formats.catalog import READERS, WRITERS, detect
from annotation.formats.files.sources import Source, find_sources
from annotation.formats.notes.reader import NoteOptions, read_notes
from annotation.formats.records import MarkedNote, NoteRecord, TransferReport
from annotation.text.markup import Equivalence, Event, Markup, Normalisation, Relation, Span
from annotation.text.names import GrowingScheme
from annotation.text.overlay import substance
from annotation.text.scheme import Question, Scheme

seeded = settings(
    derandomize=True, database=None, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
PIECES = [
    "a",
    "Zé",
    " ",
    "\t",
    "\n",
    "\r\n",
    "\r",
    "\f",
    "\x85",
    "\u2028",
    "😀",
    "<&>",
    '"',
    ";",
    ",",
    "\\n",
    "]]>",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
texts = st.tuples(st.sampled_from(["", "\ufeff"]), awkward).map(lambda pair: f"{pair[0]}x{pair[1]}y")
ids = st.text("aA01/.%=é", min_size=1, max_size=6)
attributes = st.dictionaries(
    st.sampled_from(["Negated", "type", "Grade"]), st.sampled_from(["yes", "2", "NA"])
)


@st.composite
def documents(draw):
    text = draw(texts)
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=4, unique=True).map(sorted)
    places = [tuple(zip(each[::2], each[1::2], strict=False)) for each in draw(st.lists(edges, max_size=5))]
    places = [ranges for ranges in places if any(text[start:end].strip() for start, end in ranges)]
    spans = tuple(
        Span(f"s{n}", f"L{n}", ranges, draw(attributes), draw(st.sampled_from(["", "why?\nsee 2"])))
        for n, ranges in enumerate(places)
    )
    markup = Markup(spans, answers=draw(st.sampled_from([{}, {"Q": ("a", "b; c")}, {"Q": ()}])))
    if len(spans) > 1:
        markup = replace(
            markup,
            events=(Event("e", "L0", "s0", (("Theme", "s1"),)[: draw(st.integers(0, 1))], draw(attributes)),),
            relations=(
                Relation("r", "link", draw(st.sampled_from(["e", "s0"])), "s1", attributes=draw(attributes)),
            ),
            normalisations=(Normalisation("n", "s1", "UMLS", "C:1", "a name"),),
            equivalences=(Equivalence("same", ("s0", "s1")),),
        )
    return MarkedNote(NoteRecord(draw(ids), draw(ids), text), markup, split="test")


def written(format, given, folder, scheme=None):
    growing = GrowingScheme(scheme or Scheme())
    by_ids = [replace(document, markup=growing.to_ids(document.markup)) for document in given]
    path = Path(folder) / f"out{WRITERS[format].suffix}"
    WRITERS[format].write(Export(by_ids, TransferReport(), growing.scheme), path)
    return path


def essence(document, answers):
    note, markup = document.note, document.markup
    held = substance(markup if answers else replace(markup, answers={}), note.text)
    return note.patient_id, note.text, document.split, held, [span.comment for span in markup.spans]


@pytest.mark.parametrize("format", ["brat", "jsonl", "jsonl-splits", "bioc"])
@seeded
@given(st.lists(documents(), min_size=1, max_size=3, unique_by=lambda document: document.note.note_id))
def test_notes_and_markup_come_back(format, given):
    report = TransferReport()
    with tempfile.TemporaryDirectory() as folder:
        sources = find_sources([written(format, given, folder)])
        read = list(READERS[detect(sources)].read(sources, report))
    assert not report.examples
    assert {each.note.note_id: essence(each, format != "brat") for each in read} == {
        each.note.note_id: essence(each, format != "brat") for each in given
    }


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@settings(seeded, max_examples=30)
@given(
    st.dictionaries(ids, st.tuples(awkward, st.sampled_from([None, (), ("-1",), ("=a", "None")])), min_size=1)
)
def test_a_spreadsheets_notes_and_answers_come_back(format, rows):
    question = Question("Q", "Q", "several_of", ("-1", "=a", "None"))
    given = [
        MarkedNote(NoteRecord(id, "p", f"x{text}"), Markup(answers={} if answer is None else {"Q": answer}))
        for id, (text, answer) in rows.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        source = Source.of(written(format, given, folder, Scheme(questions=(question,))))
        notes = list(read_notes([source], NoteOptions(), TransferReport()))
        labels = list(label_tables.read(source, question, LabelOptions("Q", gold="Q"), TransferReport()))
    assert [(note.note_id, note.text) for note in notes] == [
        (id, f"x{text}") for id, (text, _) in rows.items()
    ]
    assert {each.note.note_id: each.markup.answers["Q"] for each in labels} == {
        id: answer for id, (_, answer) in rows.items() if answer is not None
    }
