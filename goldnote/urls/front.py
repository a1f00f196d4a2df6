from django.urls import path
from django.views.generic import TemplateView

patterns = [
    path("", TemplateView.as_view(template_name="base.html"), name="home"),
    path("projects/<int:project_id>/", TemplateView.as_view(template_name="base.html"), name="project"),
]
