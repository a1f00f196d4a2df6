import pytest

from models_app.engines.tfidf.analyzers import Characters, Joined, Words

TEXT = "😀 (No)  chest-\r\nPain, é."


@pytest.mark.parametrize(
    ("analyzer", "ngram", "quoted"),
    [
        (Characters(2, 5), " no ", "No"),
        (Characters(2, 5), "t pa", "t-\r\nPa"),
        (Characters(2, 5), " é ", "é"),
        (Joined(2, 4), "stPa", "st-\r\nPa"),
        (Words(2, "standard"), " chest pain ", "chest-\r\nPain"),
    ],
)
def test_an_ngram_leads_back_to_its_place_in_the_text(analyzer, ngram, quoted):
    rewritten = analyzer.rewritten(TEXT)
    assert ngram in analyzer.ngrams_at(rewritten, range(len(analyzer.hashes(rewritten))))
    start, end = analyzer.locator(TEXT)(rewritten.index(ngram), rewritten.index(ngram) + len(ngram))
    assert TEXT[start:end] == quoted
