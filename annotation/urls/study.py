from django.urls import URLPattern, path

from annotation.views import dashboard, guideline, inquiries, notes
from annotation.views.batches import follow_ups, sampling, splits
from annotation.views.batches import pages as batches
from annotation.views.scheme import pages as scheme

pages: list[URLPattern] = [
    path("scheme/", scheme.scheme, name="scheme"),
    path("scheme/labels/", scheme.scheme_labels, name="scheme_labels"),
    path("scheme/change/", scheme.scheme_change, name="scheme_change"),
    path("scheme/export/", scheme.scheme_export, name="scheme_export"),
    path("scheme/import/", scheme.scheme_import, name="scheme_import"),
    path("scheme/edit/<slug:kind>/", scheme.scheme_part, name="scheme_part"),
    path("notes/", notes.notes, name="notes"),
    path("notes/<int:note_id>/", notes.note, name="note"),
    path("notes/<int:note_id>/erase/", notes.erase, name="erase_note"),
    path("notes/patients/<int:patient_id>/", notes.patient, name="patient"),
    path("notes/patients/<int:patient_id>/erase/", notes.erase, name="erase_patient"),
    path("batches/", batches.batches, name="batches"),
    path("batches/new/", sampling.new_batch, name="new_batch"),
    path("batches/draws/<int:draw_id>/", sampling.draw, name="draw"),
    path("batches/draws/<int:draw_id>/again/", sampling.new_batch, name="redraw"),
    path("batches/top-up/", follow_ups.top_up, name="top_up"),
    path("batches/second-look/", follow_ups.second_look, name="second_look"),
    path("batches/practice/", follow_ups.practice, name="practice"),
    path("batches/splits/", splits.splits, name="splits"),
    path("batches/<int:batch_id>/", batches.batch, name="batch"),
    path("batches/<int:batch_id>/change/", batches.batch_change, name="batch_change"),
    path("batches/<int:batch_id>/items.csv", batches.batch_items, name="batch_items"),
    path("batches/<int:batch_id>/skips/", batches.batch_skips, name="batch_skips"),
    path("practice/<int:assignment_id>/", follow_ups.practice_feedback, name="practice_feedback"),
    path("guideline/", guideline.guideline, name="guideline"),
    path("guideline/<int:number>/", guideline.guideline, name="guideline_version"),
    path("guideline/edit/", guideline.edit_guideline, name="edit_guideline"),
    path("guideline/changes/", guideline.guideline_changes, name="guideline_changes"),
    path("questions/", inquiries.inquiries, name="inquiries"),
    path("questions/<int:inquiry_id>/", inquiries.inquiry, name="inquiry"),
    path("progress/", dashboard.dashboard, name="dashboard"),
]
api: list[URLPattern] = []
