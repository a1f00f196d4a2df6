import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_normalised_search"),
    ]

    operations = [
        migrations.AddField(
            model_name="ruling",
            name="place",
            field=models.JSONField(null=True),
        ),
        migrations.CreateModel(
            name="Reveal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reveal",
                        to="annotation.entry",
                    ),
                ),
            ],
        ),
    ]
