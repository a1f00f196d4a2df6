"""The one check of a report's filters."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import msgspec

from annotation.access.actor import Actor
from annotation.errors import UserError
from annotation.reports.options import HALF_WIDTH
from annotation.reports.selection import Selection
from annotation.text.markup import Record

# PostgreSQL cannot compare text that holds a NUL.
_Name = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]


class ReportFilters(Record, frozen=True):
    """What a page, the API or a command narrows a report to. As JSON it is the query of a page's address."""

    batch: int | None = None
    site: _Name = ""
    stratum: _Name = ""
    guideline: int | None = None
    half_width: float = HALF_WIDTH

    @classmethod
    def checked(cls, by: Actor, given: Mapping[str, Any]) -> Self:
        """A filter that names something which the project lacks is refused."""
        typed = {name: given[name] for name in cls.__struct_fields__ if given.get(name) not in (None, "")}
        try:
            filters = msgspec.convert(typed, cls, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"That is not a valid {str(error).rpartition('$.')[2].strip('`')}.") from None
        project = by.project
        matching = {
            "batch": project.batches.filter(pk=filters.batch or 0),
            "site": project.notes.filter(site=filters.site),
            "stratum": project.batches.filter(entries__stratum=filters.stratum),
            "guideline": project.guideline_versions.filter(number=filters.guideline or 0),
        }
        for name, rows in matching.items():
            if name in typed and not rows.exists():
                raise UserError(f"{project.name} has no {name} “{typed[name]}”.")
        return filters

    @property
    def selection(self) -> Selection:
        return Selection(self.batch, self.site, self.stratum, self.guideline)


def batch_id_named(by: Actor, name: str) -> int:
    batch = by.project.batches.filter(name__iexact=name.strip()).first()
    if batch is None:
        raise UserError(f"{by.project.name} has no batch “{name}”.")
    return batch.pk
