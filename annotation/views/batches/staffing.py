"""The fields that say who annotates a batch, for every page that makes one."""

from typing import Any

from django import forms

from annotation.access.actor import Actor
from annotation.batches.queries import annotators_of
from annotation.batches.staffing import Staffing
from annotation.errors import UserError
from annotation.models import Member


def annotators_field(label: str, **options: Any) -> "forms.ModelMultipleChoiceField[Member]":
    return forms.ModelMultipleChoiceField(
        Member.objects.none(),
        label=label,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "ticks"}),
        error_messages={"required": "Choose at least one annotator."},
        **options,
    )


class AnnotatorsForm(forms.Form):
    annotators = annotators_field("Annotators")

    def __init__(self, by: Actor, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.by = by
        for field in self.fields.values():
            if isinstance(field, forms.ModelMultipleChoiceField):
                field.queryset = annotators_of(by)
        self.fields["annotators"].initial = annotators_of(by)


class StaffingForm(AnnotatorsForm):
    per_item = forms.IntegerField(label="Annotators per item", min_value=1, max_value=50, initial=2)

    def staffing(self) -> Staffing:
        chosen = self.cleaned_data
        return Staffing(
            annotators=tuple(member.pk for member in chosen["annotators"]),
            per_item=chosen["per_item"],
            balanced=chosen.get("sharing", "balanced") == "balanced",
            overlap=chosen.get("overlap") or 0,
            rest_by=tuple(member.pk for member in chosen.get("rest_by", ())) if chosen.get("overlap") else (),
        )

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                self.staffing().check()
            except UserError as error:
                self.add_error("per_item", str(error))
        return self.cleaned_data


class DesignedStaffingForm(StaffingForm):
    """With the choice of how work is shared, and the overlap design."""

    sharing = forms.ChoiceField(
        label="With more annotators than an item needs",
        choices=[
            ("balanced", "Balance the pairs, so that everyone shares as many items with everyone else"),
            ("pool", "Give each item to whoever is free first"),
        ],
        initial="balanced",
        widget=forms.RadioSelect,
    )
    overlap = forms.IntegerField(
        label="Items that all of them label",
        help_text="They are chosen at random and go first. “Annotators per item” then applies to the rest.",
        min_value=0,
        required=False,
    )
    rest_by = annotators_field(
        "Who labels the rest", help_text="With nobody ticked, they all share it.", required=False
    )
