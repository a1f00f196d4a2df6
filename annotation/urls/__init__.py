"""Addresses under /projects/<id>/ (`pages`) and /api/projects/<id>/ (`api`), a module for each area."""

from annotation.urls import agreement, editor, gold, jobs, study, team, transfer

_AREAS = (editor, study, transfer, agreement, gold, team, jobs)
pages = [pattern for area in _AREAS for pattern in area.pages]
api = [pattern for area in _AREAS for pattern in area.api]
