"""Choosing notes by their date, type, site, patient or an imported column."""

import re
from datetime import date, datetime
from typing import Any, Literal

from dateutil import parser
from django.db.models import Case, Expression, F, FloatField, Func, Max, Min, Q, TextField, Value, When
from django.db.models.functions import Cast, Coalesce, Trim
from django.db.models.lookups import GreaterThanOrEqual, IContains, IExact, LessThanOrEqual, Regex

from annotation.errors import UserError
from annotation.models import Note, Project
from annotation.text.markup import Record

_OWN_COLUMNS = {"date": "date", "type": "type", "site": "site", "patient": "patient__key", "note id": "key"}
# The columns that hold ids, and what each one identifies.
ID_COLUMNS = {"patient": "patient", "note id": "note"}
_NUMBER = r"^-?[0-9]{1,18}(\.[0-9]{1,18})?$"
_MOST_CHOICES = 200
# The audit action of a change to one of a note's columns.
DETAILS_CHANGED = "changed note details"

Comparison = Literal["is", "is not", "contains", "is at least", "is at most"]


class Condition(Record, frozen=True):
    """A test of a note's date, type, site, patient or imported column."""

    column: str
    comparison: Comparison = "is"
    value: str = ""

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} “{self.value}”"


class _Imported(Func):
    """An imported column's value. Django's own lookup would take a column named "2020" for a list index."""

    output_field = TextField()

    def __init__(self, name: str) -> None:
        super().__init__(F("columns"), Value(name))

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "(SELECT CAST(value AS TEXT) FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s::text)", arg_joiner=" ->> ")


def column_names(project: Project) -> list[str]:
    """Imported columns are found by probing notes from first to last, so a small import's may be missed."""
    notes = Note.objects.filter(project=project)
    first, last = (notes.aggregate(id=end("pk"))["id"] or 0 for end in (Min, Max))
    probes = {first + (last - first) * step // 200 for step in range(201)}
    imported = {name for row in notes.filter(pk__in=probes).values_list("columns", flat=True) for name in row}
    return [*_OWN_COLUMNS, *sorted(imported.difference(_OWN_COLUMNS), key=str.casefold)]


def known_column(project: Project, typed: str) -> str:
    """The column's name as it is stored."""
    names = column_names(project)
    for name in names:
        if name.casefold() == typed.strip().casefold():
            return name
    if Note.objects.filter(project=project, columns__has_key=typed).exists():
        return typed
    raise UserError(f"The notes have no column “{typed}”. They have: {', '.join(names)}.")


def values_of(project: Project, field: str) -> list[str]:
    """The distinct types or sites. It seeks from one value to the next, to avoid reading the whole index."""
    values = [""]
    rows = Note.objects.filter(project=project).order_by(field).values_list(field, flat=True)
    while len(values) <= _MOST_CHOICES and (value := rows.filter(**{f"{field}__gt": values[-1]}).first()):
        values.append(value)
    return values[1:]


def meeting(condition: Condition) -> Q:
    """Letter case does not matter. After "is" and "is not", semicolons separate several values."""
    if condition.column == "date":
        return _dated(condition)
    own = _OWN_COLUMNS.get(condition.column)
    value: Expression = Trim(
        Coalesce(F(own) if own else _Imported(condition.column), Value(""), output_field=TextField())
    )
    wanted = condition.value.strip()
    if condition.comparison == "contains":
        return Q(IContains(value, wanted))
    if condition.comparison in ("is", "is not"):
        choices = {wanted, *filter(None, map(str.strip, wanted.split(";")))}
        is_one = Q(*(IExact(value, choice) for choice in sorted(choices)), _connector=Q.OR)
        return is_one if condition.comparison == "is" else ~is_one
    compare = GreaterThanOrEqual if condition.comparison == "is at least" else LessThanOrEqual
    if re.match(_NUMBER, wanted):
        number = Case(When(Regex(value, _NUMBER), then=Cast(value, FloatField())))
        return Q(compare(number, float(wanted)))
    return Q(compare(value, wanted)) & ~Q(IExact(value, ""))


def _dated(condition: Condition) -> Q:
    if condition.comparison == "contains":
        raise UserError("A date can be compared with “is”, “is at least” or “is at most”.")
    first, last = _period(condition.value)
    return {
        "is": Q(date__range=(first, last)),
        "is not": ~Q(date__range=(first, last)),
        "is at least": Q(date__gte=first),
        "is at most": Q(date__lte=last),
    }[condition.comparison]


def _period(typed: str) -> tuple[date, date]:
    """The first and last days of a year, a month or a day."""
    defaults = (datetime(2000, 1, 1), datetime(2004, 12, 31))
    starts_with_year = bool(re.match(r"\s*\d{4}", typed))
    try:
        readings = {
            tuple(parser.parse(typed, default=default, dayfirst=day_first).date() for default in defaults)
            for day_first in (False, not starts_with_year)
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) == 1:
        first, last = readings.pop()
        if first.year == last.year:
            return first, last
    raise UserError("That date is unclear. Write it with the year first, as 2024-03-31, 2024-03 or 2024.")
