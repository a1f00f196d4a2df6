from django.urls import path

from annotation.api import assignments as calls
from annotation.views import assignments, inquiries, items

pages = [
    path("annotate/", assignments.annotate_page, name="annotate"),
    path("annotate/<int:assignment_id>/", assignments.annotate_page, name="assignment"),
    path("my-items/", assignments.my_items_page, name="my_items"),
    path("my-items/<int:assignment_id>/result/", assignments.result_page, name="my_result"),
    path("items/<int:item_id>/", items.item_page, name="item"),
    path("questions/", inquiries.inquiries, name="inquiries"),
    path("questions/<int:inquiry_id>/", inquiries.inquiry, name="inquiry"),
]
_ASSIGNMENT = "assignments/<int:assignment_id>/"
api = [
    path("setup/", calls.SetupView.as_view(), name="api_setup"),
    path("assignments/next/", calls.NextView.as_view(), name="api_next_item"),
    path(_ASSIGNMENT, calls.AssignmentView.as_view(), name="api_assignment"),
    path(f"{_ASSIGNMENT}revision/", calls.RevisionView.as_view(), name="api_revision"),
    path(f"{_ASSIGNMENT}aids/", calls.AidsView.as_view(), name="api_aids"),
    path(f"{_ASSIGNMENT}upcoming/", calls.UpcomingView.as_view(), name="api_upcoming"),
    path(f"{_ASSIGNMENT}draft/", calls.DraftView.as_view(), name="api_draft"),
    path(f"{_ASSIGNMENT}submit/", calls.SubmitView.as_view(), name="api_submit"),
    path(f"{_ASSIGNMENT}skip/", calls.SkipView.as_view(), name="api_skip"),
    path(f"{_ASSIGNMENT}resume/", calls.ResumeView.as_view(), name="api_resume"),
    path(f"{_ASSIGNMENT}inquiries/", calls.InquiryView.as_view(), name="api_ask"),
]
