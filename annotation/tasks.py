from celery import shared_task

from annotation.jobs.running import run_job


@shared_task(name="goldnote.run_job")
def run(job_id: int) -> None:
    run_job(job_id, may_isolate=True)
