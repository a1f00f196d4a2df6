"""How much an import takes. docs/formats.md gives the reasons."""

from annotation.errors import UserError

MB = 1024**2
GB = 1024**3

UPLOAD_BYTES = 10 * GB
NOTE_CHARACTERS = 2_000_000
LONG_NOTE = f"The note is longer than {NOTE_CHARACTERS:,} characters, which is the limit."
ID_CHARACTERS = 200
# One row, JSON record or text file. It is well above a note, as an RTF body can hold pictures.
RECORD_BYTES = 32 * MB
COLUMNS = 2_000
# On one note.
ANNOTATIONS = 200_000
COVERED_CHARACTERS = 20_000_000

ARCHIVE_BYTES = 20 * GB
ARCHIVE_FILES = 1_000_000
# Notes deflate about fivefold and templated ones a hundredfold; a bomb needs a thousandfold.
ARCHIVE_RATIO = 300
ARCHIVE_DEPTH = 2
# What has to be held whole: a ZIP inside a ZIP, an XML document, a workbook's sheet.
WHOLE_FILE_BYTES = 100 * MB
WORKBOOK_BYTES = 1 * GB
WORKBOOK_CELLS = 30_000_000
# A sheet that spreads over more cells than this must have one in a hundred of them filled.
SPARSE_CELLS = 1_000_000

SCHEME_FILE_BYTES = 5 * MB
ANSWERS = 500


def size(count: int) -> str:
    return f"{count / GB:.3g} GB" if count >= GB else f"{count / MB:.3g} MB"


def exceeded(what: str, limit: int, advice: str = "") -> UserError:
    return UserError(f"{what} over {size(limit)}, which is the limit. {advice}".rstrip())
