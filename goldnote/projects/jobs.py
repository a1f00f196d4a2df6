from annotation.erasure.jobs import scrub
from annotation.jobs.registry import Result, Run, job_kind
from goldnote.projects.deletion import delete_contents, delete_last_rows


@job_kind("delete_project")
def run_project_deletion(run: Run) -> Result:
    delete_contents(by=run.by, job_id=run.job_id, progress=run.progress)
    scrub(run)
    # This job's row goes with the project's, so it comes last: until then a crash starts the job again.
    delete_last_rows(by=run.by)
    return {}
