"""The job that writes an export: to storage for a download, or to the path that a command gave."""

import re
import shutil
import tempfile
from pathlib import Path

from django.urls import reverse

from annotation.actions.exports import ExportOptions, check_export, gather_export
from annotation.actions.transfers import store
from annotation.erasure.attempts import removals, until_no_erasure
from annotation.errors import UserError
from annotation.formats.records import Report
from annotation.jobs.registry import Result, Run, job_kind


@job_kind("export")
def run_export(run: Run) -> Result:
    options = ExportOptions.from_json(run.parameters["options"])
    writer = check_export(run.by, options)
    transfer = run.by.project.transfers.get(pk=run.parameters["transfer"])
    target = Path(run.parameters["path"]) if "path" in run.parameters else None
    zipped = not writer.suffix and (target is None or target.suffix.lower() == ".zip")
    if target:
        _check_target(target, is_folder=not (writer.suffix or zipped))
    title = f"{run.by.project.name} {options.gold or options.annotator or 'notes'} {options.format}"
    name = re.sub(r"\W+", "-", title).strip("-")[-60:]
    with tempfile.TemporaryDirectory() as scratch:
        for _ in until_no_erasure(removals(project_id=run.by.project.pk)):
            transfer.delete_files()
            report = Report(on_progress=lambda share: run.progress(share, "Writing"))
            export, count = gather_export(run.by, options, report)
            made = Path(tempfile.mkdtemp(dir=scratch)) / f"{name}{'.zip' if zipped else writer.suffix}"
            (writer.write_zip if zipped else writer.write)(export, made)
            if not target:
                transfer.files = [[made.name, made.stat().st_size]]
                transfer.save(update_fields=["files"])
                with made.open("rb") as content:
                    store(transfer.stored(0), content)
        if target:
            _deliver(made, target)
    ids = (run.by.project.pk, transfer.pk)
    links = {"url": reverse("export_file", args=ids), "file_url": reverse("api_export_file", args=ids)}
    return {
        "message": f"Exported {count:,} item{'s' * (count != 1)}.",
        "notices": report.notices,
        "has_patient_data": run.by.may_export_text,
        **({} if target else {**links, "link_text": "Download"}),
    }


def _check_target(target: Path, *, is_folder: bool) -> None:
    if is_folder and target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} exists, and this format needs a new or empty folder.")
    if not is_folder and target.is_dir():
        raise UserError(f"{target} is a folder, and this format is one file.")


def _deliver(made: Path, target: Path) -> None:
    try:
        (target if made.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
        if made.is_dir():
            for file in list(made.iterdir()):
                shutil.move(file, target / file.name)
        else:
            with made.open("rb") as content, target.open("wb") as written:
                shutil.copyfileobj(content, written)
    except OSError as error:
        raise UserError(f"{target} cannot be written: {error.strerror}.") from None
