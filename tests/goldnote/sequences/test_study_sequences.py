"""Several people take a study through random steps, and the promises hold after each one.

GOLDNOTE_SEQUENCES=SEED:STUDIES tries other sequences, and more of them.
"""

import os
import re
from collections import Counter
from contextlib import ExitStack
from random import Random
from uuid import uuid4

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from annotation.access.actor import Actor
from annotation.formats.notes.columns import NoteOptions
from annotation.jobs.running import run_job
from annotation.models import Assignment, GoldItem, Inquiry
from annotation.projects.versions import save_guideline
from annotation.reports import recent
from annotation.reports.selection import Selection, load_study
from annotation.text.guideline import Guideline
from annotation.text.markup import Markup
from annotation.transfer import actions as transfers
from tests.annotation.assignments.calls import Caller
from tests.annotation.batches.working import batch_of, reloaded, url
from tests.goldnote.posting import undone
from tests.goldnote.sequences.expected import TEXT, WORDS, Expected, Work

pytestmark = pytest.mark.slow

SEED, STUDIES = map(int, os.environ.get("GOLDNOTE_SEQUENCES", "1:5").split(":"))
ROLES = {
    "researcher": {"researcher"},
    "first": {"annotator"},
    "second": {"annotator"},
    "adjudicator": {"adjudicator"},
    "third": {"annotator"},
    "everything": {"researcher", "annotator", "adjudicator"},
}
PATIENT_OF = {f"note{number}x": f"patient{number % 5}x" for number in range(7)}
# Hypothesis draws its integers partly from constants in the source, so any edit would change the sequences.
NUMBERS = st.sampled_from(range(10_000))
LABELS = ["Symptom", "Sign", "Drug"]
# How often each step is taken. Most of a study is annotation, and the other steps need some to be done.
WEIGHTS = {
    **{"annotate": 30, "take": 3, "go_back": 6, "save": 2, "save_in_a_stale_tab": 1, "skip": 2, "resume": 4},
    **{"ask": 3, "answer": 6, "adjudicate": 16, "reopen": 2, "look": 1, "merge": 1, "leave": 1, "freeze": 3},
    **{"start_batch": 3, "close_batch": 1, "second_look": 2, "erase": 1, "import_again": 1},
}


def as_json(markup, who):
    spans = [{"id": f"T{WORDS[w][0]}", "label": label, "ranges": [WORDS[w]]} for w, label in markup.items()]
    return {"spans": spans, "comment": f"by-{who}"}


def as_words(markup):
    markup = markup if isinstance(markup, Markup) else Markup.from_json(markup)
    words = {span.quote(TEXT): span.label for span in markup.spans}
    assert len(words) == len(markup.spans)
    return words


class Study(RuleBasedStateMachine):
    def __init__(self, cast, callers, happened):
        super().__init__()
        self.cast, self.callers, self.happened = cast, callers, happened
        self.held = ExitStack()
        self.held.enter_context(undone())
        self.expected = Expected(dict(PATIENT_OF), dict(ROLES))
        self.notes = {note.key: note for note in reloaded(cast).notes.all()}

    def teardown(self):
        self.held.close()
        recent._recent.clear()

    @initialize(number=NUMBERS)
    def begin(self, number):
        self.chance = Random(number)
        note(f"start_batch: {self.start_batch(self.chance)}")

    @rule(number=NUMBERS)
    def step(self, number):
        """A step that has nothing to work on gives way to another."""
        chance = Random(number + self.chance.random())
        while True:
            (name,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            if outcome := getattr(self, name)(chance):
                note(f"{name}: {outcome}")
                self.happened[name] += 1
                return

    # The annotators' steps.

    def markup(self, chance, unlike=None):
        usual = {"fever": "Symptom"}
        other = {word: chance.choice(LABELS) for word in WORDS if chance.random() < 0.7}
        markup = self.expected.today(chance.choice([usual, other]))
        return (
            self.markup(chance, unlike)
            if unlike is not None and markup == self.expected.today(unlike)
            else markup
        )

    def send(self, chance, work, method, route, markup, *, is_accepted=True, **more):
        """Sometimes twice, as after a lost answer."""
        edit = {"request": uuid4().hex, "revision": work.revision, "markup": as_json(markup, work.who)}
        for _ in range(chance.choice([1, 2])):
            reply = self.callers[work.who].call(method, route, work.id, **edit, **more)
            assert reply.status_code == (200 if is_accepted else 400), (work, reply.json())
        if is_accepted:
            work.revision, work.draft = work.revision + 1, markup
            assert reply.json()["revision"] == work.revision

    def own_work(self, chance, *states):
        there = [work for work in self.expected.work_in(*states) if work.who in self.expected.roles]
        return chance.choice(there) if there else None

    def take(self, chance):
        expected, who = self.expected, chance.choice(self.expected.people("annotator"))
        caller = self.callers[who]
        step = caller.call("post", "api_next_item").json()
        if step["page"]:
            caller.client.post(step["page"], {"based_on": reloaded(self.cast).guideline_version.number})
            step = caller.call("post", "api_next_item").json()
        if not (given := step["assignment"]):
            assert not expected.work_in("open", who=who)
            return None
        key, is_blind = given["note_id"], given["purpose"] == "blind"
        work = expected.work.setdefault(given["id"], Work(given["id"], who, key, given["batch"], is_blind))
        work.state = "open"
        if is_blind:
            assert (who, key) not in expected.seen | expected.told
            assert not expected.work_in("submitted", who=who, note=key)
            assert len(expected.work_in("open", "submitted", note=key, batch=work.batch)) <= 2
            assert set(re.findall(r"by-(\w+)", str(given))) <= {who}
            assert as_words(given["markup"]) == work.draft
        else:
            expected.seen.add((who, key))
            work.draft = as_words(given["markup"])
        return work

    def submit(self, chance, work, markup):
        is_accepted = self.expected.may_submit(work)
        self.send(chance, work, "post", "api_submit", markup, is_accepted=is_accepted)
        if is_accepted:
            self.expected.submit(work, markup)
        return work

    def annotate(self, chance):
        return (work := self.take(chance)) and self.submit(chance, work, self.markup(chance))

    def go_back(self, chance):
        return (work := self.own_work(chance, "submitted")) and self.submit(chance, work, self.markup(chance))

    def save(self, chance):
        if work := self.own_work(chance, "open", "submitted"):
            self.send(chance, work, "put", "api_draft", self.markup(chance))
        return work

    def save_in_a_stale_tab(self, chance):
        if (work := self.own_work(chance, "open", "submitted")) and work.revision:
            edit = {"request": uuid4().hex, "revision": work.revision - 1, "markup": {}}
            assert self.callers[work.who].call("put", "api_draft", work.id, **edit).status_code == 409
            return work
        return None

    def skip(self, chance):
        if work := self.own_work(chance, "open") or self.take(chance):
            self.send(chance, work, "post", "api_skip", work.draft, reason="Unreadable.")
            work.state = "skipped"
        return work

    def resume(self, chance):
        work, expected = self.own_work(chance, "skipped"), self.expected
        if work and self.callers[work.who].call("post", "api_resume", work.id).status_code == 200:
            assert not work.is_blind or (work.who, work.note) not in expected.seen | expected.told
            work.state = "open"
            assert len(expected.work_in("open", "submitted", note=work.note, batch=work.batch)) <= 2
        return work

    def ask(self, chance):
        if work := self.own_work(chance, "open", "submitted"):
            question = f"Is {work.note} one, {chance.random()}?"
            for _ in range(chance.choice([1, 2])):
                assert (
                    self.callers[work.who].call("post", "api_ask", work.id, question=question).status_code
                    == 200
                )
            self.expected.questions[Inquiry.objects.get(question=question).pk] = work
        return work

    # The adjudicators' steps.

    def post(self, page, *ids, who="researcher", **entries):
        return self.callers[who].client.post(url(self.cast, page, *ids), entries, follow=True)

    def answer(self, chance):
        if self.expected.questions:
            id = chance.choice(list(self.expected.questions))
            work, who = self.expected.questions.pop(id), chance.choice(self.expected.people("adjudicator"))
            page = self.post("inquiry", id, who=who, answer="It is.")
            may_answer = who != work.who and not self.expected.is_blind(who, work.note)
            assert ("Your answer is sent" in page.text) == may_answer
            assert Inquiry.objects.get(pk=id).answer == "It is." * may_answer
            self.expected.told |= {(who, work.note)} if may_answer else set()
            return who, work
        return None

    def settled(self, chance, state):
        rows = self.cast.project.resolutions.filter(state=state).order_by("item_id")
        found = list(rows.values_list("item_id", "item__note__key"))
        return chance.choice(found) if found else (None, None)

    def adjudicate(self, chance):
        (item_id, key), who = (
            self.settled(chance, "disputed"),
            chance.choice(self.expected.people("adjudicator")),
        )
        if not item_id:
            return None
        reply = self.callers[who].call("get", "api_dispute", item_id)
        assert reply.status_code == (200 if self.expected.may_adjudicate(who, key) else 403), (who, key)
        if reply.status_code == 200:
            self.expected.seen.add((who, key))
            self.finish(chance, who, key, reply.json())
        return who, key, self.expected.decisions.get(key)

    def finish(self, chance, who, key, dispute):
        corrected = self.correct_meanwhile(chance, key) if chance.random() < 0.25 else None
        markup = self.markup(chance)
        edit = {"request": uuid4().hex, "revision": dispute["revision"], "markup": as_json(markup, who)}
        edit["decisions"] = {difference["id"]: {"choice": "edited"} for difference in dispute["differences"]}
        for _ in range(chance.choice([1, 2])):
            reply = self.callers[who].call("post", "api_finish", dispute["item_id"], **edit)
            assert reply.status_code in ((200, 409) if corrected else (200,)), reply.json()
        if reply.status_code == 200:
            self.expected.decide(who, key, markup, unseen=corrected)

    def correct_meanwhile(self, chance, key):
        """An annotator changes their work while the adjudicator has it on screen."""
        for work in self.expected.work_in("submitted", note=key):
            if work.who in self.expected.roles and self.expected.may_submit(work):
                return self.submit(chance, work, self.markup(chance, unlike=work.latest))
        return None

    def reopen(self, chance):
        item_id, key = self.settled(chance, "resolved")
        if item_id:
            assert self.callers["adjudicator"].call("post", "api_reopen", item_id).status_code == 200
            self.expected.seen.add(("adjudicator", key))
            self.expected.reopened.add(key)
        return key

    # The researchers' steps.

    def look(self, chance):
        if work := self.own_work(chance, "submitted"):
            who = chance.choice(self.expected.people("researcher"))
            page = self.callers[who].call("get", "item", self.notes[work.note].items.get().pk)
            assert page.status_code == (403 if self.expected.is_blind(who, work.note) else 200)
            self.expected.seen |= {(who, work.note)} if page.status_code == 200 else set()
            return who, work.note
        return None

    def start_batch(self, chance):
        expected = self.expected
        fresh = [
            key for key in expected.patient_of if not any(key in its for its in expected.batches.values())
        ]
        if keys := fresh[: chance.randint(2, 4)]:
            annotators = expected.people("annotator")
            team = [
                self.callers[who].who for who in chance.sample(annotators, chance.randint(2, len(annotators)))
            ]
            reloaded(self.cast)
            batch = batch_of(
                self.cast, [self.notes[key] for key in keys], team, balanced=chance.random() < 0.5
            )
            expected.batches[batch.name] = set(keys)
            return batch.name, keys, [each.member.name for each in team]
        return None

    def close_batch(self, chance):
        if names := sorted(self.expected.batches.keys() - self.expected.closed):
            name, change = chance.choice(names), chance.choice(["close_batch", "start_consensus"])
            page = self.post(change, self.cast.project.batches.get(name=name).pk)
            assert f"{name} is closed" in page.text
            self.expected.closed.add(name)
            self.expected.consensus |= {name} if change == "start_consensus" else set()
            self.expected.withdraw(batch=name)
            return name, change
        return None

    def second_look(self, chance):
        project = reloaded(self.cast)
        if not project.resolutions.exclude(state="waiting").exists():
            return None
        save_guideline(by=self.cast.researcher, guideline=Guideline(body=f"{project.guideline.body} More."))
        team = [self.callers[who].who.member.pk for who in self.expected.people("annotator")]
        version = reloaded(self.cast).guideline_version.number
        page = self.post("second_look", version=version, annotators=team, reason="Look again.", send="")
        made = project.batches.exclude(name__in=self.expected.batches).first()
        assert ("has started" in page.text) == bool(made)
        if made:
            self.expected.batches[made.name] = set(made.entries.values_list("item__note__key", flat=True))
        return [made and self.expected.batches[made.name]]

    def merge(self, chance):
        live = [label for label in LABELS if label not in self.expected.merged_into]
        if len(live) > 1:
            label, into = chance.sample(live, 2)
            page = self.post("merge_label", id=label, into=into)
            assert f"Merged {label} into {into}" in page.text
            self.expected.merged_into[label] = into
            return label, into
        return None

    def leave(self, chance):
        if len(annotators := self.expected.people("annotator")) > 2:
            who = chance.choice(annotators)
            assert "has left the team" in self.post("remove_member", self.callers[who].who.member.pk).text
            del self.expected.roles[who]
            self.expected.withdraw(who=who)
            assert self.callers[who].call("post", "api_next_item").status_code == 404
            return who
        return None

    def freeze(self, chance):
        resolved = {key: result for key, result in self.outcomes().items() if isinstance(result, dict)}
        name = f"Gold {len(self.expected.gold_sets)}"
        if resolved:
            assert f"Froze “{name}”" in self.post("freeze", name=name, split="40/30/30").text
            # Later merges must not reach it, so from here on it is held to the labels that it stored.
            self.expected.gold_sets[name] = {}
            stored = self.gold_sets()[name]
            assert {key: self.expected.today(markup) for key, markup in stored.items()} == resolved
            self.expected.gold_sets[name] = stored
        return resolved

    def erase(self, chance):
        if len(set(self.expected.patient_of.values())) > 3:
            key = chance.choice(list(self.expected.patient_of))
            page = self.post("erase_patient", self.notes[key].patient_id, understood="on")
            assert "The patient is erased" in page.text
            self.expected.erase(PATIENT_OF[key])
            self.assert_no_trace()
            return PATIENT_OF[key]
        return None

    def import_again(self, chance):
        if self.expected.erased:
            rows = "".join(f"{key},{patient},{TEXT} {key}\n" for key, patient in PATIENT_OF.items())
            table = ContentFile(f"note_id,patient_id,text\n{rows}".encode(), name="notes.csv")
            by = self.cast.researcher
            upload = transfers.open_transfer(by=by, kind="notes", files=[table])
            run_job(transfers.start_transfer(by=by, transfer=upload, options=NoteOptions()).pk)
            return True
        return None

    def assert_no_trace(self):
        words = [*self.expected.erased, *self.expected.erased.values()]
        for model in apps.get_models():
            stored = str(list(model._base_manager.values_list()))
            assert not [word for word in words if word in stored], model

    # What must hold after every step.

    def outcomes(self):
        return {
            row.item.note.key: self.expected.today(as_words(row.body))
            if row.state == "resolved"
            else row.state
            for row in self.cast.project.resolutions.select_related("item__note")
        }

    def gold_sets(self):
        found = {name: {} for name in self.expected.gold_sets}
        for name, key, body in GoldItem.objects.values_list("gold_set__name", "item__note__key", "body"):
            found[name][key] = as_words(body)
        return found

    @invariant()
    def the_blind_are_shown_nothing(self):
        for work in self.expected.work_in("open", who="everything", is_blind=True):
            caller, item_id = self.callers[work.who], self.notes[work.note].items.get().pk
            assert {caller.call("get", name, item_id).status_code for name in ("item", "api_dispute")} == {
                403
            }
            assert work.note not in {item.note for item in load_study(caller.who, Selection()).items}

    @invariant()
    def the_adjudicator_is_a_third_person(self):
        decided = self.cast.project.resolutions.filter(how="adjudicated")
        for key, who in decided.values_list("item__note__key", "adjudicator__name"):
            assert not self.expected.work_in("submitted", who=who, note=key, is_decided=True)

    @invariant()
    def agreement_counts_independent_work_alone(self):
        items = load_study(Actor(reloaded(self.cast)), Selection()).items
        today, counted = self.expected.today, self.expected.work_in("submitted", is_blind=True)
        measured = {
            (item.note, who): today(as_words(its)) for item in items for who, its in item.work.items()
        }
        assert measured == {(work.note, work.who): today(work.counted) for work in counted}

    @invariant()
    def each_item_comes_to_what_its_people_made_of_it(self):
        expected, outcomes = self.expected, self.outcomes()
        assert outcomes.keys() == {work.note for work in expected.work_in("submitted")}
        for key, outcome in outcomes.items():
            if outcome == "waiting":
                assert expected.may_wait(key), key
            else:
                assert outcome == expected.result(key), (key, expected.work_in("submitted", note=key))
                undecided = expected.work_in("submitted", note=key, is_decided=False)
                assert not (undecided and expected.work_in("open", note=key)), key

    @invariant()
    def gold_and_splits_never_change(self):
        assert self.gold_sets() == self.expected.gold_sets
        splits = set(GoldItem.objects.values_list("item__note__patient__key", "split"))
        splits |= set(self.cast.project.patients.exclude(split="").values_list("key", "split"))
        self.expected.splits = dict(splits) | self.expected.splits
        assert splits == set(self.expected.splits.items())

    @invariant()
    def no_work_is_lost(self):
        stored = {row.pk: (row.state, row.revision, as_words(row.draft)) for row in Assignment.objects.all()}
        assert stored == {
            id: (each.state, each.revision, each.draft) for id, each in self.expected.work.items()
        }

    @invariant()
    def the_erased_stay_erased(self):
        assert dict(self.cast.project.notes.values_list("key", "patient__key")) == self.expected.patient_of
        assert set(self.cast.project.patients.values_list("key", flat=True)) == {
            *self.expected.patient_of.values()
        }

    @invariant()
    def the_overview_tells_the_truth(self):
        page = self.callers["researcher"].call("get", "project").text
        submitted, left = re.search(r"(\d+) submissions? in, (?:and none|(\d+)) to go", page).groups("0")
        assert int(submitted) == len(self.expected.work_in("submitted"))
        assert int(left) >= len(self.expected.work_in("open"))
        assert int(left) or "waiting" not in self.outcomes().values()


def test_the_promises_hold_after_every_step_of_a_study(cast):
    people = {
        who: getattr(cast, who, None) or cast.member(who, **{f"is_{r}": True for r in ROLES[who]})
        for who in ROLES
    }
    callers, happened = {who: Caller(cast, actor) for who, actor in people.items()}, Counter()
    for key, patient in PATIENT_OF.items():
        cast.note(f"{TEXT} {key}", patient, key=key)
    run_state_machine_as_test(
        seed(SEED)(lambda: Study(cast, callers, happened)),
        settings=settings(
            max_examples=STUDIES,
            stateful_step_count=60,
            deadline=None,
            database=None,
            # Each step is one random number, which shrinking would only change for another step.
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    main_steps = {"annotate", "go_back", "answer", "adjudicate", "merge", "leave", "freeze", "erase"}
    assert happened.keys() >= main_steps
