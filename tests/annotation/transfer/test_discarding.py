from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.formats.notes.columns import NoteOptions
from annotation.transfer.actions import open_transfer, start_transfer


def uploaded(cast):
    table = SimpleUploadedFile("notes.csv", b"id,text\n1,Fever.\n")
    return open_transfer(by=cast.researcher, kind="notes", files=[table])


def discard(cast, transfer):
    address = reverse("discard_import", args=[cast.project.pk, transfer.pk])
    response = cast.client(cast.researcher).post(address)
    transfer.refresh_from_db()
    return response.status_code


def test_discarding_an_upload_deletes_its_files(cast):
    transfer = uploaded(cast)
    assert (discard(cast, transfer), transfer.files) == (302, [])


def test_an_import_that_has_started_keeps_its_files(cast):
    transfer = uploaded(cast)
    start_transfer(by=cast.researcher, transfer=transfer, options=NoteOptions())
    assert discard(cast, transfer) == 400
    assert transfer.files
