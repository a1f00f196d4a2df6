"""A study with gold to try a lexicon on."""

from annotation.gold.actions import freeze_gold_set
from annotation.gold.selection import FreezeOptions
from annotation.models import Patient, Project
from annotation.projects.versions import save_lexicon
from annotation.text.lexicon import Lexicon, Terms
from tests.annotated import annotate_many

GOLD = {
    "train": [
        "Has a [fever](Symptom) today.",
        "Reports [nausea](Symptom) at night.",
        "Denies fever.",
        "Sent to the fever clinic. <b>bold</b>",
        "Works in a fever clinic.",
        "Nausea leaflet given.",
    ],
    "validation": ["Valerie has [fever](Symptom).", "Valerie has [nausea](Symptom) and [vertigo](Symptom)."],
    "test": ["Tess has [fever](Symptom).", "Tess has [tinnitus](Symptom) and [nausea](Symptom)."],
}


def freeze_study(cast):
    save_lexicon(by=cast.researcher, lexicon=Lexicon((Terms("Symptom", phrases=("fever",)),)))
    notes = {}
    for split, sources in GOLD.items():
        notes[split] = annotate_many(cast, [(source, source) for source in sources])
        Patient.objects.filter(notes__in=notes[split]).update(split=split)
    freeze_gold_set(by=cast.researcher, options=FreezeOptions("First"))
    return notes


def lexicon_of(cast):
    return Project.objects.get(pk=cast.project.pk).lexicon
