from django.urls import path

from annotation.views import guideline

pages = [
    path("guideline/", guideline.guideline, name="guideline"),
    path("guideline/<int:number>/", guideline.guideline, name="guideline_version"),
    path("guideline/edit/", guideline.edit_guideline, name="edit_guideline"),
    path("guideline/changes/", guideline.guideline_changes, name="guideline_changes"),
]
