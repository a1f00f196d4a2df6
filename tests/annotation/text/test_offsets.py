from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.text.offsets import Offsets, canonical

texts = st.text(alphabet="a é😀\r\nא́", max_size=12)


@settings(derandomize=True)
@given(texts)
def test_other_units_agree_with_encoding_the_text(text):
    for unit, encoding, size in [("utf-16", "utf-16-le", 2), ("utf-8", "utf-8", 1)]:
        offsets = Offsets(text, unit)
        for ours in range(len(text) + 1):
            theirs = len(text[:ours].encode(encoding)) // size
            assert (offsets.from_code_points(ours), offsets.to_code_points(theirs)) == (theirs, ours)


def test_crlf_counted_once_lands_on_the_same_word():
    text = "One.\r\nTwo.\r\ncough"
    offsets = Offsets(text, "crlf once")
    assert text[offsets.to_code_points(10) : offsets.to_code_points(15)] == "cough"


def test_a_line_wrap_and_edge_white_space_do_not_make_another_span():
    text = " chest\r\npain "
    assert canonical([(1, 6), (8, 12)], text) == canonical([(0, 13)], text) == ((1, 12),)


def test_fragments_with_words_between_stay_apart():
    assert canonical([(15, 18), (0, 4)], "left and right arm") == ((0, 4), (15, 18))
