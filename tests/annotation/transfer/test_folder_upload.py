import json

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse

from annotation.formats.files.sources import Source, unpacked
from annotation.models import Transfer


def upload(cast, content, listing):
    data = {"files": ContentFile(content, "folder"), "listing": listing}
    return cast.client(cast.researcher).post(reverse("imports", args=[cast.project.pk]), data)


def test_a_folder_can_hold_more_files_than_a_form_can(cast, settings):
    count = settings.DATA_UPLOAD_MAX_NUMBER_FILES + 1
    files = {f"study/{n % 2}/{n}.txt": f"Note {n}. ".encode() * 30 for n in range(count)}
    files |= {f"study/{'é' * 120}.ann": b""}
    upload(cast, b"".join(files.values()), json.dumps([[path, len(each)] for path, each in files.items()]))
    transfer = Transfer.objects.get()
    with default_storage.open(transfer.stored(0)) as stored:
        sources = unpacked([Source.of_bytes(transfer.files[0][0], stored.read())])
    assert {source.name: source.read() for source in sources} == files


@pytest.mark.parametrize("listing", ['[["a.txt", 4]]', '[["a.txt", 9], ["b.txt", -4]]', "[]", "{"])
def test_a_folder_that_does_not_match_its_list_is_refused(cast, listing):
    assert upload(cast, b"Fever", listing).status_code < 500
    assert not Transfer.objects.exists()
