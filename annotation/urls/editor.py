from django.urls import URLPattern, path

from annotation.api import adjudicating as deciding
from annotation.api import annotating as editing
from annotation.views import adjudicating, annotating, items

pages: list[URLPattern] = [
    path("annotate/", annotating.annotate_page, name="annotate"),
    path("annotate/<int:assignment_id>/", annotating.annotate_page, name="assignment"),
    path("my-items/", annotating.my_items_page, name="my_items"),
    path("my-items/<int:assignment_id>/result/", annotating.result_page, name="my_result"),
    path("adjudication/", adjudicating.queue_page, name="adjudication"),
    path("adjudication/<int:item_id>/", adjudicating.adjudicate_page, name="adjudicate"),
    path("items/<int:item_id>/", items.item_page, name="item"),
]

_ASSIGNMENT = "assignments/<int:assignment_id>/"
_DISPUTE = "disputes/<int:item_id>/"
api: list[URLPattern] = [
    path("setup/", editing.SetupView.as_view(), name="api_setup"),
    path("assignments/next/", editing.NextView.as_view(), name="api_next_item"),
    path(_ASSIGNMENT, editing.AssignmentView.as_view(), name="api_assignment"),
    path(f"{_ASSIGNMENT}revision/", editing.RevisionView.as_view(), name="api_revision"),
    path(f"{_ASSIGNMENT}aids/", editing.AidsView.as_view(), name="api_aids"),
    path(f"{_ASSIGNMENT}upcoming/", editing.UpcomingView.as_view(), name="api_upcoming"),
    path(f"{_ASSIGNMENT}draft/", editing.DraftView.as_view(), name="api_draft"),
    path(f"{_ASSIGNMENT}submit/", editing.SubmitView.as_view(), name="api_submit"),
    path(f"{_ASSIGNMENT}skip/", editing.SkipView.as_view(), name="api_skip"),
    path(f"{_ASSIGNMENT}resume/", editing.ResumeView.as_view(), name="api_resume"),
    path(f"{_ASSIGNMENT}inquiries/", editing.InquiryView.as_view(), name="api_ask"),
    path("disputes/", deciding.QueueView.as_view(), name="api_disputes"),
    path(_DISPUTE, deciding.DisputeView.as_view(), name="api_dispute"),
    path(f"{_DISPUTE}revision/", deciding.DisputeRevisionView.as_view(), name="api_dispute_revision"),
    path(f"{_DISPUTE}next/", deciding.NextDisputeView.as_view(), name="api_next_dispute"),
    path(f"{_DISPUTE}draft/", deciding.DecisionsView.as_view(), name="api_decisions"),
    path(f"{_DISPUTE}finish/", deciding.FinishView.as_view(), name="api_finish"),
    path(f"{_DISPUTE}reopen/", deciding.ReopenView.as_view(), name="api_reopen"),
    path("guideline/rules/", deciding.RuleView.as_view(), name="api_add_rule"),
]
