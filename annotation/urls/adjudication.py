from django.urls import path

from annotation.api import adjudication as calls
from annotation.views import adjudication

pages = [
    path("adjudication/", adjudication.queue_page, name="adjudication"),
    path("adjudication/<int:item_id>/", adjudication.adjudicate_page, name="adjudicate"),
]
_DISPUTE = "disputes/<int:item_id>/"
api = [
    path("disputes/", calls.QueueView.as_view(), name="api_disputes"),
    path(_DISPUTE, calls.DisputeView.as_view(), name="api_dispute"),
    path(f"{_DISPUTE}revision/", calls.DisputeRevisionView.as_view(), name="api_dispute_revision"),
    path(f"{_DISPUTE}next/", calls.NextDisputeView.as_view(), name="api_next_dispute"),
    path(f"{_DISPUTE}draft/", calls.DecisionsView.as_view(), name="api_decisions"),
    path(f"{_DISPUTE}finish/", calls.FinishView.as_view(), name="api_finish"),
    path(f"{_DISPUTE}reopen/", calls.ReopenView.as_view(), name="api_reopen"),
    path("guideline/rules/", calls.RuleView.as_view(), name="api_add_rule"),
]
