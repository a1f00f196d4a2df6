"""What the workbench shows for a draft lexicon."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from annotation.access.actor import Actor
from annotation.models import GoldSet, Split
from annotation.text.lexicon import Lexicon, Terms
from annotation.text.markup import Range
from annotation.text.matching import phrase_key
from models_app.engines.protocol import Target
from models_app.engines.rules.answers import yes_answer
from models_app.engines.rules.excerpts import excerpt, list_name, reasons
from models_app.engines.rules.reader import Reader
from models_app.engines.rules.settings import PRESETS, RuleSettings
from models_app.engines.rules.trial import Case, Mistake, Outcome, Result, changes, try_lexicon
from models_app.lexicon.excerpts import Excerpt, record_showing
from models_app.lexicon.queries import gold_cases, newest_gold, sample, showable_notes
from models_app.training.training_data import target_in

# About a thousand notes keep pace with typing; the wider search takes a few seconds.
QUICK_CHARACTERS, WIDE_CHARACTERS = 3_000_000, 60_000_000
MOST_SHOWN = 15


class ScoreRow(NamedTuple):
    name: str
    result: Result
    # Under the saved lexicon, if the draft differs from it.
    saved: Result | None

    @property
    def change(self) -> float | None:
        now, before = self.result.validation.f1, self.saved.validation.f1 if self.saved else None
        return None if now is None or before is None or abs(now - before) < 0.005 else now - before


class Mean(NamedTuple):
    """Macro F1 over one level of labels."""

    level: str
    labels: int
    f1: float
    # Those whose F1 is undefined.
    left_out: list[str]


class Listing(NamedTuple):
    title: str
    total: int
    excerpts: list[Excerpt]


@dataclass
class Matches:
    """One list's matches in the corpus."""

    searched: int = 0
    in_all: int = 0
    notes: int = 0
    counted: int = 0
    ruled_out: int = 0
    by_phrase: list[tuple[str, int]] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)


@dataclass
class Trial:
    gold_set: GoldSet | None
    is_edited: bool
    # Gold items that the member has still to annotate blind.
    withheld: int = 0
    scores: list[ScoreRow] = field(default_factory=list)
    means: list[Mean] = field(default_factory=list)
    changes: list[Listing] = field(default_factory=list)
    mistakes: list[Listing] = field(default_factory=list)
    matches: Matches | None = None
    own_text: list[Excerpt] = field(default_factory=list)


class Workbench:
    def __init__(self, by: Actor, draft: Lexicon, preset: str = "default") -> None:
        by.require("researcher")
        self._by = by
        self._scheme = by.project.scheme
        self._settings = RuleSettings.of(PRESETS[preset])
        self._reader = Reader(draft, self._settings)

    def trial(self, focus: Terms | None = None, *, own_text: str = "", wide: bool = False) -> Trial:
        """Scores and changes for every label; with a focus, that list's mistakes and matches too."""
        trial = Trial(newest_gold(self._by), self._reader.lexicon != self._by.project.lexicon)
        if trial.gold_set:
            self._against_gold(trial, trial.gold_set, focus)
        if focus:
            trial.matches = self._matches(focus, WIDE_CHARACTERS if wide else QUICK_CHARACTERS)
        trial.own_text = explained(self._reader, own_text, self._by)[:MOST_SHOWN]
        shown = [one for listing in (*trial.changes, *trial.mistakes) for one in listing.excerpts]
        record_showing(
            self._by, [*shown, *(trial.matches.excerpts if trial.matches else ())], "tried lexicon"
        )
        return trial

    def _against_gold(self, trial: Trial, gold_set: GoldSet, focus: Terms | None) -> None:
        cases = gold_cases(self._by, gold_set, validation=True)
        trial.withheld = gold_set.items.exclude(split=Split.TEST).count() - len(cases)
        targets = self._targets(focus)
        results = try_lexicon(self._reader, targets, cases)
        saved: dict[Outcome, Result] = {}
        if trial.is_edited:
            saved = try_lexicon(Reader(self._by.project.lexicon, self._settings), targets, cases)
        fixed: list[tuple[str, Mistake]] = []
        broken: list[tuple[str, Mistake]] = []
        by_id = {target.id: target for target in targets}
        for (target_id, answer), result in results.items():
            target, before = by_id[target_id], saved.get((target_id, answer))
            name = list_name(self._scheme, target_id, "" if answer == yes_answer(target) else answer)
            newly_right, newly_wrong = changes(before, result) if before else ([], [])
            fixed += [(name, one) for one in newly_right]
            broken += [(name, one) for one in newly_wrong]
            is_changed = before and (newly_right or newly_wrong or before.validation != result.validation)
            if not focus or focus.target in (target_id, *target.labels) or is_changed:
                trial.scores.append(ScoreRow(name, result, before))
            if focus and (focus.target, focus.answer or yes_answer(target)) == (target_id, answer):
                trial.mistakes = [
                    _listing("Misses", [("", one) for one in result.misses]),
                    _listing("False alarms", [("", one) for one in result.false_alarms]),
                ]
        if trial.is_edited:
            trial.changes = [_listing("Fixes", fixed), _listing("Breaks", broken)]
        if not focus:
            trial.means = list(self._means(cases))

    def _means(self, cases: Sequence[Case]) -> Iterator[Mean]:
        """A label with no phrases counts too, or leaving out the hard ones would raise the mean."""
        labels = [label for label in self._scheme.labels if not (label.retired or label.merged_into)]
        targets = [target_in(self._scheme, label.id) for label in labels]
        results = try_lexicon(self._reader, targets, [case for case in cases if not case.is_training])
        scores = {target_id: result.validation.f1 for (target_id, _), result in results.items()}
        listed = {target.id for target in self._targets(None)}
        for level, coarse in (("coarse", True), ("fine", False)):
            own = [label for label in labels if label.coarse == coarse]
            found = {label.name: scores.get(label.id) for label in own}
            defined = [f1 for f1 in found.values() if f1 is not None]
            if len(defined) > 1 and any(label.id in listed for label in own):
                undefined = [name for name, f1 in found.items() if f1 is None]
                yield Mean(level, len(defined), fmean(defined), undefined)

    def _targets(self, focus: Terms | None) -> list[Target]:
        """The labels and questions that have phrases, in either lexicon."""
        lists = (*self._reader.lexicon.terms, *self._by.project.lexicon.terms, *filter(None, [focus]))
        listed = {terms.target for terms in lists}
        ids = [label.id for label in self._scheme.labels if not (label.retired or label.merged_into)]
        ids += [question.id for question in self._scheme.open_questions()]
        targets = (target_in(self._scheme, target_id) for target_id in ids)
        return [target for target in targets if not listed.isdisjoint((target.id, *target.labels))]

    def _matches(self, focus: Terms, most_characters: int) -> Matches:
        notes = showable_notes(self._by)
        matches = Matches(in_all=notes.count())
        saved = self._by.project.lexicon.terms_for(focus.target, focus.answer)
        known = {phrase_key(phrase) for phrase in saved.phrases}
        new = {phrase for phrase in focus.phrases if phrase_key(phrase) not in known}
        new |= set(focus.patterns) - set(saved.patterns)
        counts = Counter(dict.fromkeys((*focus.phrases, *focus.patterns), 0))
        # Each phrase's first match comes before any phrase's second, and new phrases before all.
        ranked: list[tuple[tuple[bool, int], Excerpt]] = []
        for note_id, key, text in sample(notes, most_characters) if counts else ():
            mentions = self._reader.mentions(text, (focus.target,))
            mentions = [mention for mention in mentions if mention.hit.answer == focus.answer]
            matches.searched += 1
            matches.notes += bool(mentions)
            for mention in mentions:
                hit = mention.hit
                counts[hit.phrase] += 1
                matches.counted += mention.counts
                matches.ruled_out += not mention.counts
                if counts[hit.phrase] <= MOST_SHOWN:
                    pieces = excerpt(text, (hit.start, hit.end), mention)
                    shown = Excerpt(pieces, reasons(text, mention), note_id, key, shows_gold=False)
                    ranked.append(((hit.phrase not in new, counts[hit.phrase]), shown))
        matches.excerpts = [shown for _, shown in sorted(ranked, key=lambda entry: entry[0])[:MOST_SHOWN]]
        matches.by_phrase = sorted(counts.items(), key=lambda entry: (entry[0] not in new, -entry[1]))[:200]
        return matches


def explained(reader: Reader, text: str, by: Actor) -> list[Excerpt]:
    """Every decision in a text, in order, with those that an exclusion, template or longer phrase made."""
    decisions = [(mention.hit, mention, reasons(text, mention)) for mention in reader.mentions(text)]
    overruled = [(dropped.hit, None, dropped.verdict()) for dropped in reader.matcher.trace(text)[1]]
    return [
        Excerpt(
            excerpt(text, (hit.start, hit.end), mention),
            why,
            name=list_name(by.project.scheme, hit.target, hit.answer),
        )
        for hit, mention, why in sorted((*decisions, *overruled), key=lambda decision: decision[0])
    ]


def _listing(title: str, mistakes: Iterable[tuple[str, Mistake]]) -> Listing:
    # One match often changes a label and its parent alike.
    names: dict[tuple[Case, Range | None], tuple[list[str], Mistake]] = {}
    for name, mistake in mistakes:
        names.setdefault((mistake.case, mistake.place), ([], mistake))[0].append(name)
    grouped = ((", ".join(filter(None, shared)), mistake) for shared, mistake in names.values())
    ordered = sorted(grouped, key=lambda named: not named[1].decides)
    excerpts = []
    for name, (case, place, mention, decides) in ordered[:MOST_SHOWN]:
        why = reasons(case.text, mention) if mention else "No phrase matches"
        why += "" if decides else ". The item's answer is right all the same"
        excerpts.append(Excerpt(excerpt(case.text, place, mention), why, case.note_id, case.note_key, name))
    return Listing(title, len(ordered), excerpts)
