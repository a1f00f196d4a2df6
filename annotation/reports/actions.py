"""The audited download of an agreement report."""

from annotation.access import blinding
from annotation.access.actor import Actor
from annotation.erasure.attempts import until_no_erasure
from annotation.errors import UserError
from annotation.reports.options import FORMATS, ReportOptions
from annotation.reports.selection import Selection, load_study


def download_report(*, by: Actor, selection: Selection, options: ReportOptions, format: str) -> bytes:
    for _ in until_no_erasure(by.project.erasures.all()):
        content = _rendered_report(by, selection, options, format)
    return content


def _rendered_report(by: Actor, selection: Selection, options: ReportOptions, format: str) -> bytes:
    from annotation.reports.downloads import render, report_for_download
    from annotation.reports.recent import report_for

    by.require("researcher")
    if options.with_text or options.with_ids:
        by.require_text_export()
    if format not in FORMATS:
        raise UserError(f"The formats are {', '.join(FORMATS)}.")
    if options.pseudonyms or by.member is None:
        report = report_for_download(load_study(by, selection), options)
    else:
        report = report_for(by, selection, options)
    shared = report.study.shared
    if format == "counts" and len(report.study.sites) > 1:
        raise UserError(
            "This work comes from several sites, whose tables must not be summed. "
            "Choose one site, and download each site's counts in turn."
        )
    blinding.show(
        by,
        by.project.items.all(),
        "downloaded agreement report",
        # The other formats list ratings item by item, numbered in the order of the notes.
        chosen=[] if format in ("counts", "figures") else [item.key for item in shared],
        format=format,
        items=len(shared),
        text=options.with_text,
        ids=options.with_ids,
    )
    return render(report, format)
