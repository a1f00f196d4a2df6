"""Small files of notes."""

import io
import zipfile


def texts(notes):
    return {note.note_id: note.text for note in notes}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, inside in files.items():
            archive.writestr(name, inside)
    return content.getvalue()


def reference(id, status="current", **attachment):
    subject = {"reference": "Patient/p1/_history/2"}
    return {"resourceType": "DocumentReference", "id": id, "status": status, "subject": subject} | {
        "content": [{"attachment": attachment}]
    }
