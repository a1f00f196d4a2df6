from django.urls import path

from annotation.views import dashboard
from annotation.views.batches import follow_ups, operations, sampling, splits
from annotation.views.batches import pages as batches

_BATCH = "batches/<int:batch_id>/"
pages = [
    path("batches/", batches.batches, name="batches"),
    path("batches/new/", sampling.new_batch, name="new_batch"),
    path("batches/draws/<int:draw_id>/", sampling.draw, name="draw"),
    path("batches/draws/<int:draw_id>/again/", sampling.new_batch, name="redraw"),
    path("batches/top-up/", follow_ups.top_up, name="top_up"),
    path("batches/second-look/", follow_ups.second_look, name="second_look"),
    path("batches/practice/", follow_ups.practice, name="practice"),
    path("batches/splits/", splits.splits, name="splits"),
    path(_BATCH, batches.batch, name="batch"),
    path(f"{_BATCH}reassign-stalled/", operations.reassign_stalled, name="reassign_stalled"),
    path(f"{_BATCH}reassign-skipped/", operations.reassign_skipped, name="reassign_skipped"),
    path(f"{_BATCH}reassign-open/", operations.reassign_open, name="reassign_open"),
    path(f"{_BATCH}add-annotator/", operations.add_annotator, name="add_annotator"),
    path(f"{_BATCH}remove-annotator/", operations.remove_annotator, name="remove_annotator"),
    path(f"{_BATCH}waive/", operations.waive_pass_mark, name="waive_pass_mark"),
    path(f"{_BATCH}drop-places/", operations.drop_unfillable_places, name="drop_places"),
    path(f"{_BATCH}close/", operations.close, name="close_batch"),
    path(f"{_BATCH}consensus/", operations.start_consensus, name="start_consensus"),
    path(f"{_BATCH}delete/", operations.delete, name="delete_batch"),
    path(f"{_BATCH}items.csv", batches.batch_items, name="batch_items"),
    path(f"{_BATCH}skips/", batches.batch_skips, name="batch_skips"),
    path("practice/<int:assignment_id>/", follow_ups.practice_feedback, name="practice_feedback"),
    path("progress/", dashboard.dashboard, name="dashboard"),
]
