from django.urls import URLPattern, path

from models_app.views import lexicon, proposals

pages: list[URLPattern] = [
    path("lexicon/", lexicon.lexicon, name="lexicon"),
    path("lexicon/phrases/", lexicon.terms, name="lexicon_terms"),
    path("lexicon/cues/", lexicon.templates_and_cues, name="lexicon_cues"),
    path("lexicon/notes/<int:note_id>/", lexicon.note, name="lexicon_note"),
    path("lexicon/versions/", lexicon.versions, name="lexicon_versions"),
    path("lexicon/versions/<int:version_id>/restore/", lexicon.restore, name="restore_lexicon"),
    path("lexicon/proposals/", proposals.proposals, name="lexicon_proposals"),
    path("lexicon/proposals/<int:proposal_id>/", proposals.decide, name="decide_proposal"),
]
api: list[URLPattern] = []
