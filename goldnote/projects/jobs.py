from annotation.database.transactions import write
from annotation.erasure.jobs import scrub
from annotation.jobs.registry import Result, Run, job_kind
from annotation.models import Project
from goldnote.projects.deletion import delete_contents


@job_kind("delete_project")
def run_project_deletion(run: Run) -> Result:
    delete_contents(by=run.by, job_id=run.job_id, progress=run.progress)
    scrub(run)
    # This job's row goes with the project's, so it comes last: until then a crash starts the job again.
    with write():
        Project.objects.filter(pk=run.by.project.pk).delete()
    return {}
