from django.urls import path

from annotation.views import dashboard
from annotation.views.batches import follow_ups, sampling, splits
from annotation.views.batches import pages as batches

pages = [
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
    path("progress/", dashboard.dashboard, name="dashboard"),
]
