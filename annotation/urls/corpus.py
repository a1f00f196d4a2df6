from django.urls import path

from annotation.views import corpus

pages = [
    path("notes/", corpus.notes, name="notes"),
    path("notes/<int:note_id>/", corpus.note, name="note"),
    path("notes/<int:note_id>/erase/", corpus.erase, name="erase_note"),
    path("notes/patients/<int:patient_id>/", corpus.patient, name="patient"),
    path("notes/patients/<int:patient_id>/erase/", corpus.erase, name="erase_patient"),
]
