from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.formats.annotations.import_options import AnnotationOptions
from annotation.formats.annotations.staging import Whose
from annotation.formats.catalog import READERS
from annotation.management.importing import ImportCommand
from annotation.models import Transfer


class Command(ImportCommand):
    help = "Import annotations, with their notes, from a file, folder or ZIP."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("path", type=Path)
        whose = parser.add_mutually_exclusive_group(required=True)
        whose.add_argument("--annotator", metavar="NAME", help="it is this person's submitted work")
        whose.add_argument("--gold", action="store_true", help="it is resolved markup")
        whose.add_argument(
            "--team", action="store_true", help="one folder or file a person, or as the files say"
        )
        parser.add_argument(
            "--format", default="", metavar="F", help=f"found by itself; or {', '.join(READERS)}"
        )
        parser.add_argument("--replace", action="store_true", help="replace imported work that differs")

    def handle(self, *args: Any, **options: Any) -> None:
        whose = Whose.chosen(options["annotator"] or "", gold=options["gold"], team=options["team"])
        chosen = AnnotationOptions(whose, options["format"], options["replace"])
        self.run_import(options["project"], Transfer.Kind.ANNOTATIONS, [options["path"]], chosen)
