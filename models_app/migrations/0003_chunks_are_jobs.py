from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def delete_unfinished_helpers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The job that one was helping finds what is left to do when it runs again."""
    jobs = apps.get_model("annotation", "Job").objects.using(editor.connection.alias)
    jobs.filter(kind__in=["help", "help_between_imports"], state__in=["waiting", "running"]).delete()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0010_job_chunks"), ("models_app", "0002_basis_of_figures")]

    operations = [migrations.DeleteModel("Piece"), migrations.RunPython(delete_unfinished_helpers)]
