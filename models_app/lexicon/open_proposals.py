"""The proposals that wait for a researcher's decision."""

from django.db.models import QuerySet

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.models import GoldItem, Split
from annotation.text.matching import phrase_key
from models_app.models import Proposal


def _undecided(by: Actor) -> QuerySet[Proposal]:
    return Proposal.objects.filter(gold_set__project=by.project, state=Proposal.State.OPEN)


def are_withheld(by: Actor) -> bool:
    sources = GoldItem.objects.filter(gold_set__in=_undecided(by).values("gold_set"), split=Split.TRAIN)
    return blinding.is_withheld(by, sources)


def still_new(by: Actor) -> list[Proposal]:
    """The open proposals that nobody has typed into the lexicon since, the strongest first."""
    listed = {
        (terms.target, terms.answer, phrase_key(phrase))
        for terms in by.project.lexicon.terms
        for phrase in (*terms.phrases, *terms.exclusions)
    }
    fresh = [one for one in _undecided(by) if (one.target, one.answer, phrase_key(one.phrase)) not in listed]
    return sorted(fresh, key=lambda one: (-(one.similarity or one.helps - one.harms), one.pk))
