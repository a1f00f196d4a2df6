from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.formats.notes.columns import NoteOptions
from annotation.management.importing import ImportCommand
from annotation.models import Transfer

_COLUMNS = {
    "id": "the note's id",
    "patient": "the patient's id; for text files, 'folder' makes each folder a patient",
    "text": "the note's text",
    "date": "its date",
    "type": "its type",
    "site": "its site",
    "line": "the numbers of the rows over which a note is split",
}


class Command(ImportCommand):
    help = "Import notes from tables, text files, PDF, DOCX, folders, archives or FHIR."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        columns = parser.add_argument_group(
            "columns", "Each defaults to the usual header names; '' means none."
        )
        for role, meaning in _COLUMNS.items():
            columns.add_argument(f"--{role}", metavar="COL", help=meaning)
        parser.add_argument(
            "--join", choices=["nothing", "space", "newline"], help="what goes between split rows"
        )
        parser.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates such as 03/04/2024")
        parser.add_argument("--encoding", help="such as cp1251, if the one that is found is wrong")
        parser.add_argument("--sheet", help="which sheet of a workbook")
        parser.add_argument(
            "--header-row", type=int, metavar="N", help="the row that holds the column names, or 0 for none"
        )
        parser.add_argument(
            "--replace",
            action="store_true",
            help="take the file's date, site or other details where they differ",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        given = {name: options[name] for name in NoteOptions.__struct_fields__ if options[name] is not None}
        self.run_import(
            options["project"],
            Transfer.Kind.NOTES,
            options["paths"],
            NoteOptions(**given),
            replace=options["replace"],
        )
