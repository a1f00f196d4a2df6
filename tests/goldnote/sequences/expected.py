"""What a study should hold after the steps taken so far. It knows the manual, and none of Goldnote's code."""

from dataclasses import dataclass, field

# Markup, here, is a dict from one of these words to its label.
TEXT = "Has fever and rash."
WORDS = {"fever": [4, 9], "rash": [14, 18]}


@dataclass
class Work:
    id: int
    who: str
    note: str
    batch: str
    is_blind: bool
    state: str = "open"
    revision: int = 0
    draft: dict = field(default_factory=dict)
    # What gold is made from, and what agreement counts.
    latest: dict | None = None
    counted: dict | None = None
    is_decided: bool = False
    submitted_at: int = 0
    merges_known: int = 0


@dataclass
class Expected:
    patient_of: dict
    roles: dict
    work: dict = field(default_factory=dict)
    # Each batch's notes, and the batches that have ended.
    batches: dict = field(default_factory=dict)
    closed: set = field(default_factory=set)
    consensus: set = field(default_factory=set)
    merged_into: dict = field(default_factory=dict)
    # (who, note) for others' markup that was shown, and for a question that was read.
    seen: set = field(default_factory=set)
    told: set = field(default_factory=set)
    questions: dict = field(default_factory=dict)
    decisions: dict = field(default_factory=dict)
    # The notes that a third person has decided.
    ruled: set = field(default_factory=set)
    reopened: set = field(default_factory=set)
    gold_sets: dict = field(default_factory=dict)
    splits: dict = field(default_factory=dict)
    erased: dict = field(default_factory=dict)

    def people(self, role):
        return [who for who, roles in self.roles.items() if role in roles]

    def work_in(self, *states, **wanted):
        return [
            each
            for each in self.work.values()
            if each.state in states and all(getattr(each, name) == value for name, value in wanted.items())
        ]

    def today(self, markup):
        """The markup in today's labels."""
        while any(label in self.merged_into for label in markup.values()):
            markup = {word: self.merged_into.get(label, label) for word, label in markup.items()}
        return markup

    def is_blind(self, who, note):
        return bool(self.work_in("open", who=who, note=note, is_blind=True))

    def is_in_review(self, note):
        return any(note in self.batches[name] for name in self.consensus)

    def is_third_person(self, who, note):
        return not self.work_in("submitted", who=who, note=note)

    def may_adjudicate(self, who, note):
        is_for_the_team = self.is_in_review(note) and note not in self.ruled
        return not self.is_blind(who, note) and (self.is_third_person(who, note) or is_for_the_team)

    def may_submit(self, work):
        return work.state != "skipped" and work.batch not in self.closed and not work.is_decided

    def correction_counts(self, work):
        is_shown = any(note == work.note for _, note in self.seen) or (work.who, work.note) in self.told
        # A researcher can tell from the figures whether their answer differed from someone else's.
        can_tell = "researcher" in self.roles[work.who] and len(self.work_in("submitted", note=work.note)) > 1
        return not (is_shown or can_tell)

    def submit(self, work, markup):
        if (markup, len(self.merged_into)) == (work.latest, work.merges_known):
            return
        if work.is_blind and (work.latest is None or self.correction_counts(work)):
            work.counted = markup
        work.latest, work.state, work.merges_known = markup, "submitted", len(self.merged_into)
        work.submitted_at = 1 + max(each.submitted_at for each in self.work.values())

    def decide(self, who, note, markup, unseen):
        self.decisions[note] = markup
        self.ruled |= {note} if self.is_third_person(who, note) else set()
        self.reopened.discard(note)
        for work in self.work_in("submitted", note=note):
            work.is_decided = work is not unseen

    def withdraw(self, **wanted):
        for work in self.work_in("open", **wanted):
            work.state = "withdrawn"

    def erase(self, patient):
        notes = {note for note, owner in self.patient_of.items() if owner == patient}
        self.erased |= dict.fromkeys(notes, patient)
        self.splits.pop(patient, None)
        self.work = {id: work for id, work in self.work.items() if work.note not in notes}
        self.questions = {id: work for id, work in self.questions.items() if work.note not in notes}
        for by_note in (self.patient_of, self.decisions, *self.gold_sets.values()):
            for note in notes:
                by_note.pop(note, None)

    def may_wait(self, note):
        """Whether some open batch has fewer submissions of the note than the two that it wants."""
        return any(
            note in notes
            and name not in self.closed
            and len(self.work_in("submitted", note=note, batch=name)) < 2
            for name, notes in self.batches.items()
        )

    def result(self, note):
        """What the item comes to once nobody has it to do: markup, or "disputed"."""
        submitted = sorted(self.work_in("submitted", note=note), key=lambda work: work.submitted_at)
        looks = [work for work in submitted if not work.is_blind]
        # A second look by two people or more speaks for all who came before it.
        joint = [[work for work in looks if work.batch == name] for name in self.batches]
        since = max((look[0].submitted_at for look in joint if len(look) > 1), default=0)
        views = {
            work.who: work.latest for work in submitted if not work.is_decided and work.submitted_at >= since
        }
        parties = [self.today(markup) for markup in views.values()]
        # One person cannot overrule a decision, and two who agree can.
        if note in self.decisions and len(parties) < 2:
            parties.append(self.today(self.decisions[note]))
        is_agreed = note not in self.reopened and all(each == parties[0] for each in parties)
        return parties[0] if is_agreed else "disputed"
