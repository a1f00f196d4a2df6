"""The choices that a reader has about a report."""

from dataclasses import dataclass

from annotation.errors import UserError

# Each format's media type, file ending and description.
FORMATS = {
    "pdf": ("application/pdf", "pdf", "PDF, to attach to a paper"),
    "html": ("text/html; charset=utf-8", "html", "HTML, one file with everything in it"),
    "xlsx": ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx", "Excel workbook"),
    "csv": ("text/csv; charset=utf-8", "csv", "Tidy CSV, for R or Python"),
    "json": ("application/json", "json", "JSON"),
    "figures": ("application/zip", "zip", "Figures, as SVG and PNG"),
    "counts": ("application/json", "counts.json", "Counts alone, for another site"),
}
HALF_WIDTH = 0.1
NARROWEST, WIDEST = 0.01, 0.5


@dataclass(frozen=True)
class ReportOptions:
    # Quote the phrases that were most disagreed on.
    with_text: bool = False
    # Give notes' and patients' own ids, in place of running numbers.
    with_ids: bool = False
    pseudonyms: bool = False
    # The precision wanted of each interval.
    half_width: float = HALF_WIDTH

    def __post_init__(self) -> None:
        if not NARROWEST <= self.half_width <= WIDEST:
            raise UserError(f"The wanted half-width must be from {NARROWEST} to {WIDEST}.")
