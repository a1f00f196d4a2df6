"""How proposals follow what happens in `annotation`."""

from typing import Any

from django.dispatch import receiver

from annotation import signals
from annotation.access.actor import Actor
from models_app.lexicon.actions import ask_for_proposals, renew_proposals
from models_app.models import Proposal


@receiver(signals.gold_frozen)
def propose(by: Actor, **_: Any) -> None:
    ask_for_proposals(by=by)


@receiver(signals.merges_changed)
def propose_again(by: Actor, **_: Any) -> None:
    renew_proposals(by=by)


@receiver(signals.notes_erased)
def forget_proposals(by: Actor, **_: Any) -> None:
    """Any of them may quote an erased note."""
    Proposal.objects.filter(gold_set__project=by.project).delete()
