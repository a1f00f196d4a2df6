from random import Random

import pytest

from annotation.text.lexicon import ProjectCue
from models_app.engines.rules.cue_finder import END, START, CueFinder
from models_app.engines.rules.cue_tokens import tokenise
from models_app.engines.rules.cues import built_in_cues, spellings

SHAPES = {"word": "zebra", "past": "zoomed", "number": "3 12.5", "year": "1987 2020", "mark": "% ,"}
GAPS = (" ", " ", " ", "\n", "  ", "-", "\t", "")


def cues_with(*phrases):
    return built_in_cues().extended(ProjectCue(phrase=p, axis="negated", action="forward") for p in phrases)


@pytest.mark.slow
@pytest.mark.parametrize("own", [(), ("nil of", "grade 0", "<>", "négatif"), ("0",)])
def test_every_spelling_of_a_cue_passes(own):
    cues, chance = cues_with(*own), Random(0)
    finder, classes = CueFinder(cues), {**SHAPES, **cues.classes}
    with_cues = []
    for rule in cues.rules:
        for pieces, _, _ in spellings(rule):
            words = [chance.choice(classes.get(p[1:-1], p).split()) if p[0] == "<" else p for p in pieces]
            text = "".join(word + chance.choice(GAPS) for word in words if word not in (START, END))
            if finder.find([START, *tokenise(text), END]):
                with_cues.append(chance.choice((text, text.upper())))
    assert len(with_cues) > 1000
    assert [text for text in with_cues if not finder.screen.passes(text)] == []


def test_a_sentence_without_a_cue_is_screened_out():
    assert not CueFinder(built_in_cues()).screen.passes("The tumor measures 2 cm.")
