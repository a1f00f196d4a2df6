import pytest

from models_app.engines import words
from models_app.engines.words import Memo, Splitter

TEXT = "No NM bone-scans were seen,\r\nif h/o 4.5cm pT2a?"


@pytest.mark.parametrize(
    ("preprocessing", "expected"),
    [
        ("standard", "no nm bone scans were seen if h o 4 .5 cm p t 2 a ?"),
        ("senders", "no nm bone scan seen h o 4 5cm pt2a"),
        ("coquet", "no nm bone scans were seen"),
    ],
)
def test_each_preprocessing_keeps_its_own_words_and_knows_where_they_are(preprocessing, expected):
    splitter = Splitter(preprocessing)
    assert splitter.words(TEXT) == expected.split()
    quoted = [TEXT[start:end].lower() for start, end in splitter.ranges(TEXT)]
    assert all(quote.startswith(word) for quote, word in zip(quoted, expected.split(), strict=True))


def test_remembered_words_do_not_grow_with_the_corpus(monkeypatch):
    monkeypatch.setattr(words, "_MOST_REMEMBERED", 10)
    memo = Memo(int)
    assert [memo[str(number)] for number in range(95)] == list(range(95))
    assert len(memo) <= 10
