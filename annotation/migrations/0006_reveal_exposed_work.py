from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def reveal_exposed_work(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Version 0.1 did not record what an exposure showed, so it is taken to have shown all the work."""
    Entry, Reveal = apps.get_model("annotation", "Entry"), apps.get_model("annotation", "Reveal")
    database = schema_editor.connection.alias
    shown = Entry.objects.using(database).filter(
        batch__closed_at=None, assignments__latest__isnull=False, item__note__exposures__isnull=False
    )
    ids = shown.values_list("pk", flat=True).distinct()
    Reveal.objects.using(database).bulk_create([Reveal(entry_id=id) for id in ids], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_reveals_and_ruling_places"),
    ]

    operations = [
        migrations.RunPython(reveal_exposed_work, migrations.RunPython.noop),
    ]
