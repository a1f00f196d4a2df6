import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.errors import UserError
from annotation.scheme.actions import edit_scheme, merge_labels
from annotation.text.scheme import Label
from annotation.text.scheme_editing import with_part
from tests.annotated import annotate
from tests.annotation.batches.working import batch_of, do_all, notes_of
from tests.cast import SCHEME
from tests.marked import marked


@pytest.fixture
def added_midway(cast):
    """One item was annotated before the label Chills existed, and one after."""
    annotate(cast, "Chills.", "Chills.")
    edit_scheme(by=cast.researcher, scheme=with_part(SCHEME, Label("", "Chills")), summary="")
    batch_of(cast, notes_of(cast, 1))
    for who in (cast.first, cast.second):
        do_all(cast, who, marked("[Cough](Chills)")[1])


@pytest.mark.parametrize("ids", [("Chills", "Symptom"), ("Symptom", "Chills")])
def test_a_merge_never_turns_an_unreviewed_label_into_an_absent_one(cast, added_midway, ids):
    label, into = map(cast.project.scheme.label, ids)
    with pytest.raises(UserError, match="looked for in 1 of the items"):
        merge_labels(by=cast.researcher, label=label, into=into)


def test_two_names_for_the_same_thing_merge_without_a_top_up(cast, added_midway):
    data = {"id": "Chills", "into": "Symptom", "synonyms": "on"}
    cast.client(cast.researcher).post(reverse("merge_label", args=[cast.project.pk]), data)
    cast.project.refresh_from_db()
    assert cast.project.scheme.label("Chills").merged_into == "Symptom"


@pytest.mark.parametrize(
    "labels",
    [
        "[{name: Symptom}, {name: Chills, merged_into: Symptom}]",
        "[{name: Either}, {name: Symptom, merged_into: Either}, {name: Chills, merged_into: Either}]",
    ],
)
def test_a_merge_in_a_scheme_file_is_checked_like_any_other(cast, added_midway, labels):
    data = {"file": SimpleUploadedFile("scheme.yaml", f"labels: {labels}".encode())}
    address = reverse("scheme_import", args=[cast.project.pk])
    response = cast.client(cast.researcher).post(address, data, follow=True)
    cast.project.refresh_from_db()
    assert not cast.project.scheme.label("Chills").merged_into
    assert "looked for in 1 of the items" in response.text
