"""Addresses under /projects/<id>/ (`pages`) and /api/projects/<id>/ (`api`), a module for each feature."""

from annotation.urls import (
    adjudication,
    assignments,
    batches,
    corpus,
    gold,
    guideline,
    jobs,
    reports,
    scheme,
    team,
    transfer,
)

_WITH_API = (assignments, adjudication, transfer, reports, gold, jobs)
pages = [path for feature in (*_WITH_API, scheme, corpus, batches, guideline, team) for path in feature.pages]
api = [path for feature in _WITH_API for path in feature.api]
