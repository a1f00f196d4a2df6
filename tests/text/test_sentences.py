import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.text.sentences import sentences_between, split_sentences


@pytest.mark.parametrize(
    "source",
    [
        "No fever.| Has a cough!| Why?| Unknown.",
        "Seen by Dr. Lee for a 1.5 cm. nodule, e.g. a granuloma.| Stable.",
        "pt. denies pain.| no cough.",
        "Takes 5 mg p.o. b.i.d. for pain.| Has hepatitis C.| No rash.",
        "Grew E. coli in urine.",
        "No fever.|Cough persists.",
        "Denies chest pain or\nshortness of breath.",
        "Denies chest pain,\r\nCOPD and fever.",
        "There is no evidence of lymphovascular\ninvasion.",
        "THERE IS NO EVIDENCE IN THE SECTIONS EXAMINED OF METASTATIC\nCARCINOMA.",
        "No fever|\nCough for a week",
        "no fever|\ncough",
        "Smoking: no|\nAlcohol: yes",
        "Problems:|\n- no fever|\n- cough",
        "1. No fever|\n2. Cough.| 3. Rash.",
        "Grade: 2.| Margins clear.",
        "No fever|\n\ncough",
        "Denies fever or\n\nchills.",
        "Opacity, ? pneumonia.",
        "See specimen no. 3 for margins.",
        "Page one|\fPage two",
    ],
)
def test_sentences_end_where_a_clinician_would_say(source):
    text = source.replace("|", "")
    assert [text[start:end] for start, end in split_sentences(text)] == [
        sentence.strip() for sentence in source.split("|")
    ]


@given(st.text(alphabet="aZ1 .?!:-,)\n\r\f\u2028😀", max_size=60))
def test_sentences_are_ordered_trimmed_and_lose_nothing(text):
    sentences = split_sentences(text)
    pieces = [text[start:end] for start, end in sentences]
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert sentences == sorted(sentences)


def test_a_stretch_is_split_as_the_whole_note_is():
    text = "No fever. Seen by Dr. Lee today.\nPlan: rest\nFluids. Review soon."
    whole = split_sentences(text)
    assert sentences_between(text, whole[1][0], whole[3][1]) == whole[1:4]
