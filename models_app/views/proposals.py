"""Proposals for the lexicon, each with its evidence."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.text.lexicon import list_name
from annotation.views.base import page, project_view
from models_app import access
from models_app.lexicon.actions import PROPOSING, ask_for_proposals, decide_proposal
from models_app.lexicon.excerpts import Excerpt, excerpt, record_showing
from models_app.lexicon.open_proposals import are_withheld, still_new
from models_app.models import Proposal, ProposalEvidence

MOST_SHOWN = 20
KINDS = {"phrase": "Missing phrases", "exclusion": "Exclusions", "neighbour": "Words used alike"}


@project_view("researcher")
def proposals(request: HttpRequest, by: Actor) -> HttpResponse:
    if request.method == "POST":
        ask_for_proposals(by=by)
        return redirect("lexicon_proposals", by.project.pk)
    waiting = [] if (is_withheld := are_withheld(by)) else still_new(by)
    counts = {kind: sum(proposal.kind == kind for proposal in waiting) for kind in KINDS}
    kind = request.GET.get("kind", "")
    if not counts.get(kind):
        kind = next((kind for kind in KINDS if counts[kind]), "phrase")
    shown = [proposal for proposal in waiting if proposal.kind == kind][:MOST_SHOWN]
    evidence: dict[int, list[Excerpt]] = {proposal.pk: [] for proposal in shown}
    places = blinding.for_figures(by, ProposalEvidence.objects.filter(proposal__in=shown))
    for place in places.select_related("note").order_by("pk"):
        segments = excerpt(place.note.text, (place.start, place.end))
        why = "Against: gold does not have it here" if place.is_against else ""
        evidence[place.proposal_id].append(Excerpt(segments, why, place.note_id, place.note.key))
    record_showing(by, [one for some in evidence.values() for one in some], "read proposals")
    context = {
        "kinds": [(name, KINDS[name], count) for name, count in counts.items()],
        "kind": kind,
        "more": counts[kind] - len(shown),
        "proposals": [
            (one, list_name(by.project.scheme, one.target, one.answer), evidence[one.pk]) for one in shown
        ],
        "is_withheld": is_withheld,
        "has_gold": by.project.gold_sets.exists(),
        "job": access.jobs_of(by, PROPOSING).first(),
    }
    return page(request, by, "lexicon/proposals.html", context)


@require_POST
@project_view("researcher")
def decide(request: HttpRequest, by: Actor, proposal_id: int, accept: bool) -> HttpResponse:
    proposal = Proposal.objects.filter(gold_set__project=by.project, pk=proposal_id).first()
    if proposal is None:
        problem = {
            "heading": "That proposal is out of date",
            "advice": "The proposals were renewed or deleted after you opened them, so nothing was changed. "
            "Go back, and reload the page.",
        }
        return render(request, "problem.html", problem, status=404)
    decide_proposal(by=by, proposal=proposal, accept=accept)
    messages.success(request, "Added to the lexicon." if accept else "Dismissed for good.")
    return redirect(f"{reverse('lexicon_proposals', args=[by.project.pk])}?kind={proposal.kind}")
