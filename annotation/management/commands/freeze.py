from typing import Any

from django.core.management import CommandParser

from annotation.access import visibility
from annotation.gold.selection import FreezeOptions
from annotation.gold.splits import DEFAULT_SPLIT
from annotation.management.base import GoldnoteCommand


class Command(GoldnoteCommand):
    help = "Freeze resolved, unanimous and lone work as a gold set, split by patient."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project")
        parser.add_argument("name", help="the gold set's name")
        parser.add_argument(
            "--split",
            default=DEFAULT_SPLIT,
            help="train/validation/test shares of the patients who have no split yet (default: %(default)s)",
        )
        parser.add_argument(
            "--without-single-annotated",
            action="store_true",
            help="leave out items that one person annotated",
        )
        parser.add_argument(
            "--without-batch",
            dest="without_batches",
            action="append",
            default=[],
            metavar="NAME",
            help="leave out this batch's items; repeat it for several",
        )

    def handle(self, *args: Any, project: str, **options: Any) -> None:
        by = visibility.operator_for(project)
        result = self.run_job(by=by, **FreezeOptions.from_fields(options).job())
        for reason, count in result["left_out"].items():
            self.say(f"Left out {count:,}: {reason[0].lower()}{reason[1:]}.")
        if by.project.patients.filter(is_assumed=True).exclude(split="").exists():
            self.say("Some notes came without a patient, so each was split as a patient of its own.")
        self.stdout.write(f"{result['message']}\nContent hash: {result['content_hash']}")
