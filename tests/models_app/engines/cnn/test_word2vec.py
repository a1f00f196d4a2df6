import random

import pytest

from annotation.errors import UserError
from models_app.engines.cnn.word2vec import Neighbours


def test_words_that_are_used_alike_are_neighbours():
    rng = random.Random(0)
    frames = {
        "she feels {} since moving house": ("lonely", "isolated", "alone"),
        "take {} twice daily after meals": ("aspirin", "metformin", "lithium"),
        "scan of left {} shows no fracture": ("wrist", "ankle", "femur"),
    }
    corpus = [frame.format(rng.choice(words)) for frame, words in list(frames.items()) * 200]
    neighbours = Neighbours.learn(corpus)
    found = neighbours.of(["Lonely", "never seen"], count=2)
    assert {(each.phrase, each.like) for each in found} == {("isolated", "Lonely"), ("alone", "Lonely")}
    assert found[0].count == sum(found[0].phrase in text for text in corpus)
    assert neighbours.of(["unheard"]) == []


@pytest.mark.parametrize("corpus", [[], ["one short note"]])
def test_too_little_text_is_refused(corpus):
    with pytest.raises(UserError, match="too little text"):
        Neighbours.learn(corpus)
