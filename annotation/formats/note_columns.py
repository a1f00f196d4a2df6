"""Which column of a table is the note's id, patient, text and so on."""

from typing import Literal

from annotation.errors import UserError
from annotation.formats.dates import DateOrder
from annotation.formats.tables import Table
from annotation.text.markup import Record

# Best first. They cover OMOP's NOTE, Epic Clarity, i2b2 and MIMIC.
_NAMES = {
    "id": "note_id report_id document_id doc_id note_csn_id note_key note_number note_no "
    "report_number accession_number accession pmid id row_id record_id text_id file_name",
    "patient": "patient_id person_id pat_id mrn subject_id pat_mrn_id patient_mrn patient_num "
    "patient_number patient_no patient_key medical_record_number nhs_number hospital_number "
    "pt_id empi participant_id patient",
    "text": "text note_text report_text document_text note_body note_content full_text observation_blob "
    "narrative body content note report notes sentence abstract",
    "date": "note_date date report_date document_date service_date date_of_service contact_date "
    "chart_date note_datetime chart_time encounter_date visit_date note_dttm start_date",
    "type": "note_type type document_type doc_type report_type note_title category",
    "site": "site site_id hospital facility institution centre center",
    "line": "line line_number line_num line_no line_nbr note_line line_id segment chunk part seq seq_num "
    "seq_no seq_nbr sequence_number sequence_num sequence_no line_seq blob_seq_num note_line_number "
    "note_line_num segment_number part_number part_no chunk_number chunk_index",
}
USUAL_NAMES = {role: names.split() for role, names in _NAMES.items()}
# How databases and R write a missing value. In the text column these are text.
MISSING = frozenset({"", "NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "NaT", "None", "\\N"})


class NoteOptions(Record, frozen=True):
    """A column is named, or None to look for the usual names, or "" for none."""

    id: str | None = None
    # For text files, "folder" makes each folder a patient.
    patient: str | None = None
    text: str | None = None
    date: str | None = None
    type: str | None = None
    site: str | None = None
    # It numbers the rows over which a note is split.
    line: str | None = None
    join: Literal["nothing", "space", "newline"] = "nothing"
    date_order: DateOrder | None = None
    encoding: str = ""
    sheet: str = ""

    def expected(self) -> list[str]:
        return [name for role, usual in USUAL_NAMES.items() for name in (*usual, getattr(self, role) or "")]


def guess_columns(table: Table, options: NoteOptions) -> dict[str, int]:
    """Each role's column, for the roles that have one."""
    chosen = {role: table.column(name) for role in USUAL_NAMES if (name := getattr(options, role))}
    for role, usual in USUAL_NAMES.items():
        if getattr(options, role) is None:
            found = (table.find(name) for name in usual)
            index = next((i for i in found if i is not None and i not in chosen.values()), None)
            if index is not None:
                chosen[role] = index
    if "id" not in chosen and options.line is None:
        chosen.pop("line", None)
    return chosen


def note_columns(table: Table, options: NoteOptions) -> dict[str, int]:
    chosen = guess_columns(table, options)
    if "text" not in chosen:
        raise UserError(
            f"{table.name} has no column of note text. Say which column holds it. {table.columns_sentence()}"
        )
    if list(chosen.values()).count(chosen["text"]) > 1:
        raise UserError("The column of note text cannot also be the id, the patient or another detail.")
    if "line" in chosen and "id" not in chosen:
        raise UserError("Rows can only be joined into notes if a column holds the note's id.")
    return chosen
