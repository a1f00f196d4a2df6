"""A report as a file, in each format."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import msgspec
from django.conf import settings
from django.contrib.staticfiles import finders

from annotation.agreement.summary import summarise
from annotation.documents.blocks import Document
from annotation.documents.html import as_html
from annotation.reports.options import ReportOptions
from annotation.reports.records import as_csv, as_json, item_level, sheet_as_csv
from annotation.reports.report import Report
from annotation.reports.study import Study


def report_for_download(study: Study, options: ReportOptions) -> Report:
    return Report.of(study.pseudonymised(settings.SECRET_KEY) if options.pseudonyms else study, options)


def render(report: Report, format: str) -> bytes:
    match format:
        case "json":
            # The ratings are not indented: they are most of the file, and each cell would take a line.
            found = as_json(report)
            ratings = msgspec.json.encode(found.pop("item_level"))
            return (
                msgspec.json.format(msgspec.json.encode(found))[:-2]
                + b',\n  "item_level": '
                + ratings
                + b"\n}\n"
            )
        case "counts":
            site = "".join(report.study.sites[:1]) or report.study.title
            return msgspec.json.format(msgspec.json.encode(summarise(report.analysis, site))) + b"\n"
        case "csv":
            return as_csv(report)
        case "xlsx":
            from annotation.documents.workbook import as_workbook

            return as_workbook(report.document(), item_level(report))
        case "figures":
            return render_document(report.document(), format)
    files = {f"{name}.csv": sheet_as_csv(sheet) for name, sheet in item_level(report).items()}
    return render_document(report.document(), format, files)


def render_document(document: Document, format: str, files: Mapping[str, bytes] | None = None) -> bytes:
    match format:
        case "pdf":
            from annotation.documents.pdf import as_pdf

            return as_pdf(document, files)
        case "xlsx":
            from annotation.documents.workbook import as_workbook

            return as_workbook(document, {})
        case "figures":
            return _figures(document)
    sheets = (Path(str(finders.find(f"css/{name}.css"))).read_text("utf-8") for name in ("site", "reports"))
    return as_html(document, "\n".join(sheets), files)


def _figures(document: Document) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for figure in (figure for section in document.sections for figure in section.figures):
            archive.writestr(f"{figure.name}.svg", figure.draw("svg"))
            archive.writestr(f"{figure.name}.png", figure.draw("png"))
    return file.getvalue()
