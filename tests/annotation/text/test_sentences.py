import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.text.sentences import sentence_around, split_sentences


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


@given(
    st.lists(
        st.sampled_from(["No", "fever", "Dr", "1", ". ", ".", "\r\n", "\n", " ", ": ", "- ", "or"]),
        max_size=50,
    )
)
def test_the_sentence_around_a_word_is_the_one_that_splitting_gives(pieces):
    text = "".join(pieces)
    for start, end in split_sentences(text):
        for at in range(start, end):
            if text[at].isalpha():
                assert sentence_around(text, (at, at + 1), (0, len(text))) == (start, end)
