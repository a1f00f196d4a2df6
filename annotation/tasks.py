from celery import current_task, shared_task

from annotation.jobs.running import handle_message


@shared_task(name="goldnote.run_job")
def run(job_id: int) -> None:
    handle_message(job_id, str((current_task.request.delivery_info or {})["routing_key"]))
