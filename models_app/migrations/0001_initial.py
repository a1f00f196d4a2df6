import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotation', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Curve',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('target', models.CharField(max_length=255)),
                ('lines', models.JSONField()),
                ('sizes', models.JSONField()),
                ('repeats', models.PositiveIntegerField()),
                ('goals', models.JSONField()),
                ('trials', models.PositiveIntegerField(default=0)),
                ('on_test', models.BooleanField(default=False)),
                ('available', models.PositiveIntegerField(default=0)),
                ('scored_on', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('gold_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.goldset')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='curves', to='annotation.project')),
            ],
        ),
        migrations.CreateModel(
            name='FreezeSchedule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('every', models.PositiveIntegerField()),
                ('split', models.CharField(max_length=30)),
                ('asked_at', models.DateTimeField(null=True)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='freeze_schedule', to='annotation.project')),
            ],
        ),
        migrations.CreateModel(
            name='LookAtTest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('target', models.CharField(max_length=255)),
                ('what', models.CharField(max_length=300)),
                ('who', models.CharField(max_length=150)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='looks_at_test', to='annotation.project')),
            ],
        ),
        migrations.CreateModel(
            name='Model',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('body', models.JSONField()),
                ('follows_gold', models.BooleanField(default=True)),
                ('follows_imports', models.BooleanField(default=True)),
                ('days_before', models.PositiveIntegerField(null=True)),
                ('days_after', models.PositiveIntegerField(null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('parts', models.ManyToManyField(related_name='combinations', to='models_app.model')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='models', to='annotation.project')),
            ],
        ),
        migrations.CreateModel(
            name='ModelVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('body', models.JSONField()),
                ('file', models.FileField(blank=True, max_length=255, upload_to='')),
                ('thresholds', models.JSONField(null=True)),
                ('examples', models.JSONField(default=list)),
                ('remarks', models.JSONField(default=list)),
                ('verdict', models.CharField(blank=True, max_length=300)),
                ('seconds', models.FloatField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('applied_at', models.DateTimeField(null=True)),
                ('retired_at', models.DateTimeField(null=True)),
                ('gold_set', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.goldset')),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.job')),
                ('lexicon_version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.lexiconversion')),
                ('model', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='models_app.model')),
                ('parts', models.ManyToManyField(related_name='combinations', to='models_app.modelversion')),
                ('scheme_version', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.schemeversion')),
            ],
        ),
        migrations.AddField(
            model_name='model',
            name='live',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='models_app.modelversion'),
        ),
        migrations.CreateModel(
            name='LearnedNote',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('with_labels', models.BooleanField()),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='lessons', to='annotation.note')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='learned', to='models_app.modelversion')),
            ],
        ),
        migrations.CreateModel(
            name='Evaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('on', models.CharField(choices=[('validation', 'Validation'), ('test', 'Test'), ('folds', 'Cross-validation')], max_length=10)),
                ('unit', models.CharField(max_length=10)),
                ('scores', models.JSONField()),
                ('remarks', models.JSONField(default=list)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('gold_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.goldset')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='evaluations', to='models_app.modelversion')),
            ],
        ),
        migrations.CreateModel(
            name='Outcome',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('gold', models.JSONField()),
                ('predicted', models.JSONField()),
                ('probabilities', models.JSONField()),
                ('error', models.FloatField(null=True)),
                ('evaluation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='outcomes', to='models_app.evaluation')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.item')),
            ],
        ),
        migrations.CreateModel(
            name='PatientPrediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.TextField()),
                ('probabilities', models.JSONField()),
                ('notes', models.PositiveIntegerField()),
                ('patient', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='annotation.patient')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='patients', to='models_app.modelversion')),
            ],
        ),
        migrations.CreateModel(
            name='Piece',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('body', models.JSONField()),
                ('holder', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.job')),
                ('job', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pieces', to='annotation.job')),
            ],
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.TextField()),
                ('probabilities', models.JSONField()),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='annotation.note')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='models_app.modelversion')),
            ],
        ),
        migrations.CreateModel(
            name='Proposal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('phrase', 'Phrase'), ('exclusion', 'Exclusion'), ('neighbour', 'Neighbour')], max_length=10)),
                ('target', models.TextField()),
                ('answer', models.TextField(blank=True)),
                ('phrase', models.TextField()),
                ('helps', models.PositiveIntegerField()),
                ('harms', models.PositiveIntegerField(default=0)),
                ('like', models.TextField(blank=True)),
                ('similarity', models.FloatField(null=True)),
                ('state', models.CharField(choices=[('open', 'Open'), ('accepted', 'Accepted'), ('dismissed', 'Dismissed')], default='open', max_length=10)),
                ('gold_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='proposals', to='annotation.goldset')),
            ],
        ),
        migrations.CreateModel(
            name='ProposalEvidence',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.PositiveIntegerField()),
                ('end', models.PositiveIntegerField()),
                ('is_against', models.BooleanField(default=False)),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.note')),
                ('proposal', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='evidence', to='models_app.proposal')),
            ],
        ),
        migrations.CreateModel(
            name='Tuning',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('body', models.JSONField()),
                ('strategy', models.CharField(max_length=20)),
                ('most_trials', models.PositiveIntegerField()),
                ('most_minutes', models.PositiveIntegerField()),
                ('scored_on', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('gold_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.goldset')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.job')),
                ('model', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tunings', to='models_app.model')),
            ],
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('body', models.JSONField()),
                ('tuning', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='models_app.tuning')),
            ],
        ),
        migrations.CreateModel(
            name='Draw',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('line', models.PositiveSmallIntegerField()),
                ('size', models.PositiveIntegerField()),
                ('repeat', models.PositiveIntegerField()),
                ('body', models.JSONField()),
                ('curve', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='draws', to='models_app.curve')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('curve', 'line', 'size', 'repeat'), name='one_draw')],
            },
        ),
        migrations.AddConstraint(
            model_name='modelversion',
            constraint=models.UniqueConstraint(fields=('model', 'number'), name='one_version_a_number'),
        ),
        migrations.AddConstraint(
            model_name='model',
            constraint=models.UniqueConstraint(models.F('project'), django.db.models.functions.text.Lower('name'), name='one_model_a_name'),
        ),
        migrations.AddConstraint(
            model_name='learnednote',
            constraint=models.UniqueConstraint(fields=('version', 'note'), name='note_is_learned_once'),
        ),
        migrations.AddConstraint(
            model_name='evaluation',
            constraint=models.UniqueConstraint(fields=('version', 'gold_set', 'on'), name='one_evaluation'),
        ),
        migrations.AddConstraint(
            model_name='patientprediction',
            constraint=models.UniqueConstraint(fields=('version', 'patient'), name='one_prediction_a_patient'),
        ),
        migrations.AddConstraint(
            model_name='prediction',
            constraint=models.UniqueConstraint(fields=('version', 'note'), name='one_prediction_a_note'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(fields=('tuning', 'number'), name='one_trial_a_number'),
        ),
    ]
