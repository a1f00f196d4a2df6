"""The rows of a JSON file, in each layout that pandas, R and annotation tools write."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from annotation.formats.files.json_records import Json, JsonRecords

# Where doccano, Prodigy and LangChain keep a text's id and other details.
_DETAILS = ("meta", "metadata")


def json_rows(records: JsonRecords) -> Iterator[tuple[int, Json | None]]:
    remaining = iter(records)
    start = list(islice(remaining, 2))
    whole = start[0][1] if len(start) == 1 else None
    if whole and (rows := _rows_within(whole)):
        remaining, start = enumerate(rows, 1), []
    for number, record in chain(start, remaining):
        yield number, record and _with_details(record)


def _rows_within(whole: Json) -> Iterator[Json] | None:
    """The rows of one object that holds a whole table: by column, by row, or as pandas' "split"."""
    values = list(whole.values())
    names, data = whole.get("columns"), whole.get("data")
    if isinstance(names, list) and isinstance(data, list) and _lists_alike([names, *data]):
        return (dict(zip(map(str, names), row, strict=True)) for row in data)
    if _lists_alike(values):
        return (dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True))
    if not all(isinstance(value, dict) for value in values):
        return None
    if _are_numbers(values[0]) and all(value.keys() == values[0].keys() for value in values):
        return ({name: column[key] for name, column in whole.items()} for key in values[0])
    return ({"id": key} | row for key, row in whole.items())


def _lists_alike(values: list[Any]) -> bool:
    return all(isinstance(value, list) and len(value) == len(values[0]) for value in values)


def _are_numbers(keys: Collection[str]) -> bool:
    return all(any(map(str.isdigit, key)) for key in keys)


def _with_details(record: Json) -> Json:
    for name in _DETAILS:
        if isinstance(details := record.get(name), dict):
            record = details | {key: value for key, value in record.items() if key != name}
    return record
