from django.urls import include, path

import annotation.urls
import models_app.urls
from goldnote.urls import front, site

urlpatterns = [
    path("api/projects/<int:project_id>/", include([*annotation.urls.api, *models_app.urls.api])),
    path("projects/<int:project_id>/", include([*annotation.urls.pages, *models_app.urls.pages])),
    *front.patterns,
    *site.patterns,
]

handler400 = "goldnote.views.problems.bad_request"
handler403 = "goldnote.views.problems.forbidden"
handler404 = "goldnote.views.problems.not_found"
handler500 = "goldnote.views.problems.server_error"
