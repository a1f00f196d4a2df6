"""Clearing what erased notes left in the database's files."""

import time

from django.db import connection
from django.urls import reverse

from annotation.erasure.mentions import forget_searches
from annotation.erasure.scratch import delete_leftovers
from annotation.jobs.registry import Result, Run, job_kind
from annotation.models import Project
from annotation.signals import scrubbing


@job_kind("scrub")
def scrub(run: Run) -> Result:
    """A deleted row lingers in free pages, the index and the write-ahead log until they are rewritten."""
    forget_searches(run.by.project.pk)
    delete_leftovers()
    scrubbing.send(Project, project=run.by.project)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            run.progress(0, "Rewriting the search index")
            cursor.execute("INSERT INTO note_search(note_search) VALUES ('optimize')")
            run.progress(0.3, "Rewriting the database")
            cursor.execute("VACUUM")
            # The log cannot be emptied while anyone is reading from it.
            while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                run.progress(0.9, "Waiting for other work to finish reading")
                time.sleep(1)
        else:
            tables = connection.introspection.django_table_names(only_existing=True, include_views=False)
            for done, table in enumerate(tables):
                run.progress(done / len(tables), "Rewriting the database")
                cursor.execute(f"VACUUM (FULL, ANALYZE) {connection.ops.quote_name(table)}")
    return {
        "message": "The text is gone from the database's files. Earlier backups and downloads still hold it.",
        "url": reverse("notes", args=[run.by.project.pk]),
    }
