from django.urls import path

from annotation.views.scheme import pages as scheme

pages = [
    path("scheme/", scheme.scheme, name="scheme"),
    path("scheme/labels/", scheme.scheme_labels, name="scheme_labels"),
    path("scheme/retire/", scheme.retire_part, name="retire_part"),
    path("scheme/restore/", scheme.restore_part, name="restore_part"),
    path("scheme/delete/", scheme.delete_part, name="delete_part"),
    path("scheme/move/", scheme.move_part, name="move_part"),
    path("scheme/split/", scheme.split_label, name="split_label"),
    path("scheme/merge/", scheme.merge_label, name="merge_label"),
    path("scheme/export/", scheme.scheme_export, name="scheme_export"),
    path("scheme/import/", scheme.scheme_import, name="scheme_import"),
    path("scheme/edit/<slug:kind>/", scheme.scheme_part, name="scheme_part"),
]
