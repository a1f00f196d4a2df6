"""Rule models: a lexicon and ConText. They need no examples, but can be set to learn from them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np

from annotation.errors import UserError
from annotation.text.lexicon import AXIS_WORDS, Lexicon
from annotation.text.markup import Markup, Range, Record
from annotation.text.scheme import Scheme
from annotation.text.sentences import split_sentences
from models_app.engines.protocol import Evidence, Example, Probabilities, Progress, Settings, Target, Training
from models_app.engines.rules.answers import Answerer, default_answer, yes_answer
from models_app.engines.rules.cues import Cues, built_in_cues
from models_app.engines.rules.mentions import Mention, MentionFinder, as_markup
from models_app.engines.rules.phrase_learning import learned_lexicon
from models_app.engines.rules.settings import PRESETS, RuleSettings
from models_app.engines.rules.tally import SpanScores

__all__ = ["PRESETS", "RulePredictor", "fit", "load"]

_FILE = "rules.json"


class Recipe(Record, frozen=True):
    """All that a version needs. It has its own copy of the cues, so new cues never change its answers."""

    target: Target
    lexicon: Lexicon
    settings: RuleSettings
    cues: Cues
    # The answer when nothing is found.
    default: str


class RulePredictor:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._reader = MentionFinder(recipe.lexicon, recipe.settings, recipe.cues)
        self._answerer = Answerer(recipe.target, recipe.default)

    @property
    def target(self) -> Target:
        return self.recipe.target

    def mentions(self, text: str) -> list[Mention]:
        return self._reader.mentions(text, self._answerer.sources)

    def predict(self, texts: Sequence[str]) -> Probabilities:
        rows = [self._answerer.shares(self.mentions(text)) for text in texts]
        return np.array(rows, dtype=np.float64).reshape(len(texts), len(self.target.answers))

    def by_sentence(self, text: str) -> list[tuple[Range, list[float]]]:
        """Each sentence's probabilities. Sections and lists still reach across sentences."""
        waiting = self.mentions(text)[::-1]
        rows = []
        for start, end in split_sentences(text):
            inside = []
            while waiting and waiting[-1].hit.start < end:
                inside.append(waiting.pop())
            rows.append(((start, end), self._answerer.shares(inside)))
        return rows

    def markup(self, text: str, scheme: Scheme | None = None) -> Markup:
        return as_markup(self.mentions(text), scheme)

    def span_scores(self, examples: Sequence[Example], current: Callable[[str], str] = str) -> SpanScores:
        """Mentions that count, against the examples' gold spans. `current` reads a label through merges."""
        scores, labels = SpanScores(), {current(label) for label in self.target.labels}
        for example in examples:
            scores.add(example, self.mentions(example.text), labels, current)
        return scores

    def explain(self, text: str) -> list[Evidence]:
        """Each term, then its cues with their scopes. A term that does not count weighs nothing."""
        evidence = []
        for mention in self.mentions(text):
            hit, answer = mention.hit, self._answerer.answer_of(mention.hit)
            reason = f"{mention.verdict()}. Lexicon entry: {hit.phrase}"
            evidence.append(Evidence(hit.start, hit.end, answer, float(mention.counts), "term", reason))
            for modifier in mention.modifiers:
                weight = -1.0 if modifier in mention.blockers else float(modifier.axis == "affirmed")
                reason = f"{AXIS_WORDS[modifier.axis].capitalize()}. Rule: {modifier.rule}"
                evidence.append(Evidence(*modifier.cue, answer, weight, "cue", reason))
                evidence.append(Evidence(*modifier.scope, answer, 0.0, "scope", reason))
        for dropped in self._reader.matcher.trace(text)[1]:
            if (hit := dropped.hit).target in self._answerer.sources and dropped.cause != "longer phrase":
                reason = f"{dropped.verdict()}. Lexicon entry: {hit.phrase}"
                evidence.append(
                    Evidence(hit.start, hit.end, self._answerer.answer_of(hit), 0.0, "term", reason)
                )
        return list(dict.fromkeys(evidence))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(self.recipe))


def fit(training: Training, settings: Settings, progress: Progress) -> RulePredictor:
    chosen = RuleSettings.of(settings)
    target, lexicon = training.target, training.lexicon
    if chosen.learns_phrases:
        lexicon = learned_lexicon(training, chosen, progress)
    own = [terms for terms in lexicon.terms if terms.target in (target.id, *target.labels)]
    if not any(terms.phrases or terms.patterns for terms in own):
        raise UserError(
            "The training gold yielded no reliable phrase for this target. Add phrases on the Lexicon page."
            if chosen.learns_phrases
            else "The lexicon has no phrases for this target. Add some on the Lexicon page or with "
            '--lexicon, or let the model learn them from gold (the preset "learning").'
        )
    if not yes_answer(target) and not any(terms.answer for terms in own):
        raise UserError(
            "This question has no answer “yes”. Give each answer its phrases on the Lexicon page."
        )
    progress(1.0, "Rules are ready")
    default = default_answer(target, training.examples)
    return RulePredictor(Recipe(target, lexicon, chosen, built_in_cues(), default))


def load(folder: Path) -> RulePredictor:
    return RulePredictor(msgspec.json.decode((folder / _FILE).read_bytes(), type=Recipe))
