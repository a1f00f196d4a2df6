"""Phrases and exclusions that training gold suggests, each with its evidence.

A person accepts them into the project's lexicon one at a time. A model that is set to learn takes the
reliable ones into its own copy.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from annotation.text.lexicon import Lexicon
from annotation.text.matching import Hit, phrase_key
from annotation.text.tokens import words_of
from models_app.engines.protocol import Example, Progress, Training
from models_app.engines.rules.answers import Answerer, default_answer, yes_answer
from models_app.engines.rules.mentions import MentionFinder
from models_app.engines.rules.settings import RuleSettings

_LONGEST_PHRASE = 8
_CANDIDATES_AN_ANSWER = 60
# A learned phrase is never made of these words alone.
_STOP_WORDS = frozenset(
    ("the", "a", "an", "and", "or", "of", "is", "was", "are", "were", "he", "she", "his", "her", "it", "to")
)


class ExampleRange(NamedTuple):
    """A range in one of the examples."""

    example: int
    start: int
    end: int


@dataclass
class Suggestion:
    kind: Literal["phrase", "exclusion"]
    target: str
    answer: str
    phrase: str
    # The matches that it would correct, and those that it would make wrong.
    helps: list[ExampleRange] = field(default_factory=list)
    harms: list[ExampleRange] = field(default_factory=list)

    @property
    def is_reliable(self) -> bool:
        return len(self.helps) > 2 * len(self.harms)


def suggest(training: Training, settings: RuleSettings) -> list[Suggestion]:
    """What the lexicon lacks for one target, the most helpful first."""
    found = [*_phrases(training, settings), *_exclusions(training, settings)]
    return sorted(found, key=lambda one: (len(one.harms) - len(one.helps), one.phrase))


def learned_lexicon(training: Training, settings: RuleSettings, progress: Progress) -> Lexicon:
    progress(0.1, "Learning phrases")
    lexicon = _with(training.lexicon, (one for one in _phrases(training, settings) if one.is_reliable))
    progress(0.6, "Learning exclusions")
    return _with(lexicon, _exclusions(replace(training, lexicon=lexicon), settings))


def _with(lexicon: Lexicon, suggestions: Iterable[Suggestion]) -> Lexicon:
    grouped: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for one in suggestions:
        grouped[one.target, one.answer, one.kind].append(one.phrase)
    for (target, answer, kind), phrases in grouped.items():
        lexicon = lexicon.adding(target, answer, **{f"{kind}s": phrases})
    return lexicon


class _Gold:
    """Judges a match: by the gold spans where the target has any, or else by the item's answer."""

    def __init__(self, training: Training) -> None:
        self.examples = training.examples
        self.answerer = Answerer(training.target, "")
        labels = training.target.labels
        self.has_spans = any(label in labels for example in self.examples for label, _ in example.spans)

    def is_right(self, example: Example, hit: Hit) -> bool:
        if not self.has_spans:
            return self.answerer.answer_of(hit) in example.answers
        own = self.answerer.target.id
        return any(
            hit.target in (label, own) and start < hit.end and hit.start < end
            for label, (start, end) in example.spans
        )

    def counted(self, finder: MentionFinder) -> Iterator[tuple[int, Example, Hit]]:
        for index, example in enumerate(self.examples):
            for mention in finder.mentions(example.text, self.answerer.sources):
                if mention.counts:
                    yield index, example, mention.hit


def _phrases(training: Training, settings: RuleSettings) -> list[Suggestion]:
    gold = _Gold(training)
    found_already: dict[int, list[Hit]] = defaultdict(list)
    for index, _, hit in gold.counted(MentionFinder(training.lexicon, settings)):
        found_already[index].append(hit)
    proposed = _missed_phrases(training, found_already) if gold.has_spans else _predictive_phrases(training)
    listed = {
        (terms.target, terms.answer, phrase_key(phrase))
        for terms in training.lexicon.terms
        for phrase in (*terms.phrases, *terms.exclusions)
    }
    candidates = {
        (target, answer, phrase_key(phrase)): Suggestion("phrase", target, answer, phrase)
        for target, answer, phrase in proposed
        if (target, answer, phrase_key(phrase)) not in listed
    }
    by_phrase = {(one.target, one.answer, one.phrase): one for one in candidates.values()}
    # All are tried in one pass, as they would work together: the longest match gets the credit.
    finder = MentionFinder(_with(training.lexicon, by_phrase.values()), settings)
    for index, example, hit in gold.counted(finder):
        if one := by_phrase.get((hit.target, hit.answer, hit.phrase)):
            places = one.helps if gold.is_right(example, hit) else one.harms
            if gold.has_spans or not places or places[-1].example != index:
                places.append(ExampleRange(index, hit.start, hit.end))
    helpful = [one for one in by_phrase.values() if one.helps]
    return helpful if gold.has_spans else _covering(helpful, found_already, gold.answerer)


def _missed_phrases(
    training: Training, found_already: dict[int, list[Hit]]
) -> Iterator[tuple[str, str, str]]:
    """The words of each gold span that the rules miss."""
    for index, example in enumerate(training.examples):
        for label, (start, end) in example.spans:
            missed = not any(
                hit.target == label and hit.start < end and start < hit.end for hit in found_already[index]
            )
            phrase = " ".join(example.text[start:end].lower().split()).strip(".,;: ")
            words = words_of(phrase)
            usable = len(words) <= _LONGEST_PHRASE and not _STOP_WORDS.issuperset(words)
            if missed and usable and label in training.target.labels:
                yield label, "", phrase


def _predictive_phrases(training: Training) -> Iterator[tuple[str, str, str]]:
    """For gold without spans: the words and word pairs that best predict each answer."""
    target = training.target
    overall: Counter[str] = Counter()
    by_answer: dict[str, Counter[str]] = defaultdict(Counter)
    for example in training.examples:
        words = words_of(example.text)
        grams = {word for word in words if len(word) > 1 and not word.isdigit()} - _STOP_WORDS
        grams |= {
            f"{first} {second}" for first, second in pairwise(words) if first in grams and second in grams
        }
        overall.update(grams)
        for answer in example.answers:
            by_answer[answer].update(grams)
    default = default_answer(target, training.examples)
    for answer, counts in by_answer.items():
        if answer != default or len(target.answers) > 2 or target.several:
            # The bar is low, because other items may contain the same words negated.
            score = {gram: count**2 / overall[gram] for gram, count in counts.items() if count >= 3}
            share = sum(answer in example.answers for example in training.examples) / len(training.examples)
            likely = (gram for gram in score if counts[gram] / overall[gram] > share + (1 - share) / 3)
            for gram in sorted(likely, key=lambda gram: (-score[gram], gram))[:_CANDIDATES_AN_ANSWER]:
                yield target.id, "" if answer == yes_answer(target) else answer, gram


def _covering(
    candidates: list[Suggestion], found_already: dict[int, list[Hit]], answerer: Answerer
) -> list[Suggestion]:
    """Greedy set cover: keep each precise phrase that finds enough items that earlier ones missed."""
    covered = {(index, answerer.answer_of(hit)) for index, hits in found_already.items() for hit in hits}
    kept = []
    for one in sorted(candidates, key=lambda one: (4 * len(one.harms) - len(one.helps), one.phrase)):
        answer = answerer.answer_of(Hit(0, 0, one.target, one.answer, one.phrase))
        one.helps = [place for place in one.helps if (place.example, answer) not in covered]
        if len(one.helps) >= max(3, 4 * len(one.harms)):
            covered.update((place.example, answer) for place in one.helps)
            kept.append(one)
    return kept


def _exclusions(training: Training, settings: RuleSettings) -> list[Suggestion]:
    """A phrase and its neighbouring word, if that pair is wrong for several patients and never right."""
    gold = _Gold(training)
    candidates: dict[tuple[str, str, str], Suggestion] = {}
    for index, example, hit in gold.counted(MentionFinder(training.lexicon, settings)):
        right = gold.is_right(example, hit)
        for phrase in _with_a_neighbour(example.text, hit):
            key = (hit.target, hit.answer, phrase)
            one = candidates.setdefault(key, Suggestion("exclusion", *key))
            (one.harms if right else one.helps).append(ExampleRange(index, hit.start, hit.end))
    kept = []
    covered: set[ExampleRange] = set()
    for one in sorted(candidates.values(), key=lambda one: (-len(one.helps), one.phrase)):
        patients = {training.examples[place.example].patient for place in set(one.helps) - covered}
        if not one.harms and len(patients) >= 2:
            covered.update(one.helps)
            kept.append(one)
    return kept


def _with_a_neighbour(text: str, hit: Hit) -> Iterator[str]:
    quote = " ".join(text[hit.start : hit.end].lower().split())
    before = text[max(hit.start - 40, 0) : hit.start].lower().split()[-1:]
    after = [word.rstrip(".,;:") for word in text[hit.end : hit.end + 40].lower().split()[:1]]
    for neighbour, words in ((before, [*before, quote]), (after, [quote, *after])):
        if neighbour and neighbour[0].isalpha() and neighbour[0] not in _STOP_WORDS:
            yield " ".join(words)
