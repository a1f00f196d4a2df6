import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0009_former_exposures_and_patient_changes")]

    operations = [
        migrations.AddField("job", "awaits_chunks", models.BooleanField(default=False)),
        migrations.AddField("job", "interruptions", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField(
            "job",
            "parent",
            models.ForeignKey(
                "annotation.job", django.db.models.deletion.CASCADE, null=True, related_name="+"
            ),
        ),
    ]
