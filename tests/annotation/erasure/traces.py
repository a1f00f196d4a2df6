"""A patient to erase, and the files that still hold a trace of them."""

import io
import subprocess
import sys
import zipfile

from tests.installation import ROOT, Installation

WORD, PATIENT, NOTE = "zymurgist", "MRN-70413", "DOC-55120"
STUDY = f"""
from annotation.projects.actions import create_project
project = create_project(user=None, name="Study").project
for key, patient, text in (("{NOTE}", "{PATIENT}", "Works as a {WORD}."), ("n2", "p2", "Has a cough.")):
    project.notes.create(key=key, patient=project.patients.create(key=patient), text=text, length=len(text))
"""
ERASE = f"""
from annotation.access.visibility import operator_for
from annotation.erasure.actions import erase_patient
from annotation.jobs.running import run_job
run_job(erase_patient(by=operator_for("Study"), patient=Patient.objects.get(key="{PATIENT}")).pk)
"""
# Runs a command as far as the first call of a function, and waits there.
PAUSED = """
import django, importlib, os
from goldnote.cli import main
os.environ["DJANGO_SETTINGS_MODULE"] = "goldnote.settings"
django.setup()
module = importlib.import_module({module!r})
original = getattr(module, {function!r})
def pause(*arguments):
    setattr(module, {function!r}, original)
    print("paused", flush=True)
    input()
    return original(*arguments)
setattr(module, {function!r}, pause)
main()
"""


def traces(content):
    if content.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            return {trace for name in packed.namelist() for trace in traces(packed.read(name))}
    return {trace for trace in (WORD[1:], PATIENT, NOTE) if trace.lower().encode() in content.lower()}


def files_with_traces(folder):
    return [path for path in folder.rglob("*") if path.is_file() and traces(path.read_bytes())]


def study_at(tmp_path, **variables):
    site = Installation(tmp_path / "home", **variables).migrated()
    site.python(STUDY)
    return site


def paused(site, module, function, *command):
    code = PAUSED.format(module=module, function=function)
    process = subprocess.Popen(
        [sys.executable, "-c", code, *command],
        cwd=ROOT,
        env=site.environment,
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert process.stdout.readline() == "paused\n"
    return process
