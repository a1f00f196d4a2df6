from django.urls import path

from annotation.api import transfer
from annotation.views.transfer import exports, imports

pages = [
    path("import/", imports.imports, name="imports"),
    path("import/<int:transfer_id>/", imports.one_import, name="import"),
    path("import/<int:transfer_id>/left-out.csv", imports.import_report, name="import_report"),
    path("import/<int:transfer_id>/correct/", imports.take_corrections, name="take_corrections"),
    path("import/<int:transfer_id>/discard/", imports.discard_import, name="discard_import"),
    path("import/<int:transfer_id>/undo/", imports.undo_import, name="undo_import"),
    path("import/erased/", imports.allow_erased, name="allow_erased"),
    path("export/", exports.exports, name="exports"),
    path("export/<int:transfer_id>/file", exports.export_file, name="export_file"),
]
api = [
    path("imports/notes/", transfer.NoteImport.as_view(), name="api_import_notes"),
    path("imports/labels/", transfer.LabelImport.as_view(), name="api_import_labels"),
    path("imports/annotations/", transfer.AnnotationImport.as_view(), name="api_import_annotations"),
    path("imports/<int:transfer_id>/report/", transfer.ImportReport.as_view(), name="api_import_report"),
    path("exports/", transfer.Exports.as_view(), name="api_exports"),
    path("exports/<int:transfer_id>/file/", transfer.ExportFile.as_view(), name="api_export_file"),
]
