"""The kinds of question. Other code asks a question's `traits`, and never tests the name of its kind."""

from typing import Literal

from annotation.text.markup import Record

QuestionKind = Literal["yes_no", "one_of", "several_of", "ordinal"]


class QuestionTraits(Record, frozen=True):
    """How one kind of question is checked, compared, measured and exported. The browser gets this too."""

    title: str
    # The answers that every question of the kind has. Without them, each question lists its own.
    fixed_answers: tuple[str, ...] = ()
    # Any number of answers may be chosen. They are compared as a set, measured both as a set and one by
    # one, and exported as a list.
    several: bool = False
    # The answers form a scale, so kappa is also weighted, and an import cannot add an answer.
    ordered: bool = False
    # The question asks whether something is present, so its phrases in the lexicon stand for "yes".
    binary: bool = False
    # The type of one exported answer, as a Hugging Face dataset card names it.
    export_type: str = "string"


QUESTION_KINDS: dict[QuestionKind, QuestionTraits] = {
    "yes_no": QuestionTraits("Yes or no", fixed_answers=("yes", "no"), binary=True),
    "one_of": QuestionTraits("One of a list"),
    "several_of": QuestionTraits("Several of a list", several=True),
    "ordinal": QuestionTraits("A scale, from lowest to highest", ordered=True),
}


def kind_for(answers: tuple[str, ...], *, several: bool = False, ordered: bool = False) -> QuestionKind:
    """The first kind that fits, for a question from a file that does not state its kind."""
    return next(
        kind
        for kind, traits in QUESTION_KINDS.items()
        if (traits.several, traits.ordered) == (several, ordered) and traits.fixed_answers in ((), answers)
    )
