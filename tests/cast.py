"""One small study that tests share: a researcher, two annotators, an adjudicator and an outsider."""

from django.contrib.auth.models import User
from django.test import Client
from msgspec.structs import replace

from annotation.access.actor import Actor
from annotation.assignments.resolution import update_resolutions
from annotation.jobs.running import run_job
from annotation.models import Assignment, Batch, Entry, Item, Job, Member, Note, Patient, Submission
from annotation.models.note import text_hash
from annotation.projects.actions import create_project
from annotation.text.scheme import Attribute, Label, Question, RelationType, Scheme

PASSWORD = "a long test password"
SCHEME = Scheme(
    labels=(
        Label("Finding", "Finding", coarse=True),
        Label("Symptom", "Symptom", parent="Finding", key="1"),
        Label("Sign", "Sign", parent="Finding", key="2"),
        Label("Drug", "Drug", key="3"),
    ),
    attributes=(Attribute("negated", "negated", key="n", meaning="negated"),),
    relations=(RelationType("treats", "treats", between=((("Drug",), ("Symptom", "Sign")),)),),
    questions=(Question("urgent", "urgent", required=False),),
)


class Cast:
    def __init__(self, name="Study", scheme=SCHEME):
        self.researcher = create_project(user=self._user("researcher"), name=name, scheme=scheme)
        self.project = self.researcher.project
        self.operator = Actor(self.project)
        self.first = self.member("first", is_annotator=True)
        self.second = self.member("second", is_annotator=True)
        self.adjudicator = self.member("adjudicator", is_adjudicator=True)
        self.outsider = self._user("outsider")

    def _user(self, name):
        return User.objects.filter(username=name).first() or User.objects.create_user(name, password=PASSWORD)

    def member(self, name, **roles):
        member = Member.objects.create(project=self.project, user=self._user(name), name=name, **roles)
        return Actor(self.project, member)

    def client(self, who):
        client = Client()
        client.force_login(who if isinstance(who, User) else who.member.user)
        return client

    def note(self, text, patient=None, **fields):
        key = fields.pop("key", f"n{self.project.notes.count() + 1}")
        owner, _ = Patient.objects.get_or_create(project=self.project, key=patient or f"p-{key}")
        return Note.objects.create(
            project=self.project,
            patient=owner,
            key=key,
            text=text,
            text_hash=text_hash(text),
            length=len(text),
            **fields,
        )

    def batch(self, notes, annotators=None, **fields):
        """A batch that gives every note to every annotator, as open assignments."""
        annotators = annotators or (self.first, self.second)
        fields.setdefault("name", f"Batch {self.project.batches.count() + 1}")
        batch = Batch.objects.create(project=self.project, **fields)
        batch.annotators.set(actor.member for actor in annotators)
        for note in notes:
            item, _ = Item.objects.get_or_create(project=self.project, note=note, start=0, end=note.length)
            entry = Entry.objects.create(batch=batch, item=item, wanted=len(annotators))
            for actor in annotators:
                Assignment.objects.create(entry=entry, item=item, member=actor.member, purpose=batch.purpose)
        return batch

    def assignment(self, who, note):
        return Assignment.objects.filter(member=who.member, item__note=note).latest("pk")

    def hand_in(self, who, note, markup):
        """Store submitted work directly, for tests that are not about submitting."""
        assignment = self.assignment(who, note)
        markup = replace(markup, reviewed=markup.reviewed or self.project.scheme.reviewable_ids())
        assignment.latest = assignment.independent = Submission.objects.create(
            assignment=assignment,
            body=markup.to_json(),
            scheme_version=self.project.scheme_version,
            guideline_version=self.project.guideline_version,
        )
        assignment.draft, assignment.state = markup.to_json(), Assignment.State.SUBMITTED
        assignment.save()
        update_resolutions(by=who, item_ids=[assignment.item_id])
        return assignment


def run_waiting_jobs():
    """Do a worker's part, here and now."""
    while job := Job.objects.filter(state=Job.State.WAITING).order_by("pk").first():
        run_job(job.pk)
