from django.urls import path

from annotation.views.scheme import pages as scheme

pages = [
    path("scheme/", scheme.scheme, name="scheme"),
    path("scheme/labels/", scheme.scheme_labels, name="scheme_labels"),
    path("scheme/change/", scheme.scheme_change, name="scheme_change"),
    path("scheme/export/", scheme.scheme_export, name="scheme_export"),
    path("scheme/import/", scheme.scheme_import, name="scheme_import"),
    path("scheme/edit/<slug:kind>/", scheme.scheme_part, name="scheme_part"),
]
