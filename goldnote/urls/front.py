from django.conf import settings
from django.urls import path

from goldnote.demo.entrance import entrance
from goldnote.views import projects
from goldnote.views.invitation import invitation

patterns = [
    path("", projects.home, name="home"),
    path("projects/new/", projects.new_project, name="new_project"),
    path("projects/<int:project_id>/", projects.overview, name="project"),
    path("projects/<int:project_id>/join/", projects.join_project, name="join_project"),
    path("projects/<int:project_id>/settings/", projects.project_settings, name="project_settings"),
    path("projects/<int:project_id>/settings/delete/", projects.delete_project, name="delete_project"),
    path("join/<str:token>/", invitation, name="invitation"),
]
if settings.IS_DEMO:
    patterns.append(path("demo/", entrance, name="demo"))
