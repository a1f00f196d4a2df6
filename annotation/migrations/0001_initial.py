import django.db.models.deletion
import django.db.models.functions.text
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('purpose', models.CharField(choices=[('blind', 'Blind'), ('practice', 'Practice'), ('second_look', 'Second Look'), ('assisted', 'Assisted'), ('imported', 'Imported')], default='blind', max_length=12)),
                ('use', models.CharField(blank=True, choices=[('pilot', 'Pilot'), ('training', 'Training'), ('test', 'Test')], max_length=10)),
                ('drawn', models.CharField(choices=[('all', 'Every note'), ('sample', 'Random sample'), ('picked', 'Picked by hand'), ('doubt', 'Doubted by the models'), ('imported', 'Imported')], default='picked', max_length=10)),
                ('recipe', models.JSONField(default=dict)),
                ('description', models.TextField(blank=True)),
                ('asks_about', models.JSONField(default=list)),
                ('pass_mark', models.FloatField(null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('closed_at', models.DateTimeField(null=True)),
                ('is_consensus', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Item',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.PositiveIntegerField()),
                ('end', models.PositiveIntegerField()),
                ('is_sentence', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Note',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255)),
                ('date', models.DateField(null=True)),
                ('type', models.CharField(blank=True, max_length=255)),
                ('site', models.CharField(blank=True, max_length=255)),
                ('columns', models.JSONField(default=dict)),
                ('text_hash', models.CharField(max_length=32)),
                ('length', models.PositiveIntegerField()),
                ('text', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='Patient',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255)),
                ('is_assumed', models.BooleanField(default=False)),
                ('split', models.CharField(blank=True, choices=[('train', 'Training'), ('validation', 'Validation'), ('test', 'Test')], max_length=10)),
                ('index_date', models.DateField(null=True)),
                ('answers', models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(auto_now_add=True)),
                ('project_id', models.BigIntegerField(null=True)),
                ('user_id', models.BigIntegerField(null=True)),
                ('who', models.CharField(max_length=150)),
                ('action', models.CharField(max_length=50)),
                ('note_id', models.BigIntegerField(null=True)),
                ('details', models.JSONField(default=dict)),
            ],
            options={
                'indexes': [models.Index(fields=['project_id', 'id'], name='annotation__project_eda3c9_idx')],
            },
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stratum', models.CharField(blank=True, max_length=200)),
                ('inclusion_probability', models.FloatField(null=True)),
                ('wanted', models.PositiveSmallIntegerField(default=2)),
                ('vacancies', models.PositiveSmallIntegerField(default=0)),
                ('suggestions', models.JSONField(null=True)),
                ('reference', models.JSONField(null=True)),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='annotation.batch')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='annotation.item')),
            ],
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('purpose', models.CharField(choices=[('blind', 'Blind'), ('practice', 'Practice'), ('second_look', 'Second Look'), ('assisted', 'Assisted'), ('imported', 'Imported')], default='blind', max_length=12)),
                ('state', models.CharField(choices=[('open', 'Open'), ('submitted', 'Submitted'), ('skipped', 'Skipped'), ('withdrawn', 'Withdrawn')], default='open', max_length=10)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('last_request', models.CharField(blank=True, max_length=64)),
                ('submitted_revision', models.PositiveIntegerField(db_default=0, default=0)),
                ('seconds', models.FloatField(default=0)),
                ('skip_reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('has_doubt', models.BooleanField(db_default=False, default=False)),
                ('dismissed', models.JSONField(default=list)),
                ('draft', models.JSONField(default=dict)),
                ('entry', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='annotation.entry')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='annotation.item')),
            ],
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=150)),
                ('is_researcher', models.BooleanField(default=False)),
                ('is_annotator', models.BooleanField(default=False)),
                ('is_adjudicator', models.BooleanField(default=False)),
                ('may_export_text', models.BooleanField(default=False)),
                ('is_active', models.BooleanField(default=True)),
                ('guideline_read', models.PositiveIntegerField(default=0)),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='LexiconVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('body', models.JSONField()),
                ('summary', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
            ],
        ),
        migrations.CreateModel(
            name='KeptPlace',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('entry', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='kept_places', to='annotation.entry')),
                ('member', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='kept_places', to='annotation.member')),
            ],
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token_hash', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('member', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='invitation', to='annotation.member')),
                ('made_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='invitations_made', to='annotation.member')),
            ],
        ),
        migrations.CreateModel(
            name='Inquiry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.PositiveIntegerField(null=True)),
                ('end', models.PositiveIntegerField(null=True)),
                ('question', models.TextField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('answer', models.TextField(blank=True)),
                ('answered_at', models.DateTimeField(null=True)),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='inquiries', to='annotation.assignment')),
                ('answered_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
            ],
        ),
        migrations.CreateModel(
            name='GuidelineVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('body', models.JSONField()),
                ('summary', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
            ],
        ),
        migrations.AddField(
            model_name='assignment',
            name='member',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='annotation.member'),
        ),
        migrations.AddField(
            model_name='item',
            name='note',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='items', to='annotation.note'),
        ),
        migrations.CreateModel(
            name='Exposure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('member', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='exposures', to='annotation.member')),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='exposures', to='annotation.note')),
            ],
        ),
        migrations.AddField(
            model_name='note',
            name='patient',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='annotation.patient'),
        ),
        migrations.CreateModel(
            name='PoolMember',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('bookmark', models.BigIntegerField(default=0)),
                ('has_passed', models.BooleanField(default=False)),
                ('batch', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='pool', to='annotation.batch')),
                ('member', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pools', to='annotation.member')),
            ],
        ),
        migrations.AddField(
            model_name='batch',
            name='annotators',
            field=models.ManyToManyField(related_name='batches', through='annotation.PoolMember', to='annotation.member'),
        ),
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('guideline_version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.guidelineversion')),
                ('lexicon_version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.lexiconversion')),
            ],
        ),
        migrations.AddField(
            model_name='patient',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='patients', to='annotation.project'),
        ),
        migrations.AddField(
            model_name='note',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='annotation.project'),
        ),
        migrations.AddField(
            model_name='member',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='annotation.project'),
        ),
        migrations.AddField(
            model_name='lexiconversion',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='lexicon_versions', to='annotation.project'),
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=50)),
                ('queue', models.CharField(blank=True, max_length=10)),
                ('title', models.CharField(max_length=300)),
                ('parameters', models.JSONField(default=dict)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], db_index=True, default='waiting', max_length=10)),
                ('progress', models.FloatField(default=0)),
                ('step', models.CharField(blank=True, max_length=300)),
                ('result', models.JSONField(default=dict)),
                ('error', models.TextField(blank=True)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('worker', models.CharField(blank=True, max_length=100)),
                ('cancel_requested', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('heartbeat_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('member', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='annotation.project')),
            ],
        ),
        migrations.AddField(
            model_name='item',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='items', to='annotation.project'),
        ),
        migrations.AddField(
            model_name='guidelineversion',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='guideline_versions', to='annotation.project'),
        ),
        migrations.CreateModel(
            name='Draw',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(blank=True, max_length=200)),
                ('recipe', models.JSONField()),
                ('staffing', models.JSONField()),
                ('sample', models.JSONField(null=True)),
                ('fingerprint', models.CharField(blank=True, max_length=200)),
                ('batch', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='draw', to='annotation.batch')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.job')),
                ('lexicon_version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.lexiconversion')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='draws', to='annotation.project')),
            ],
        ),
        migrations.AddField(
            model_name='batch',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='batches', to='annotation.project'),
        ),
        migrations.CreateModel(
            name='Resolution',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('disputed', 'Disputed'), ('resolved', 'Resolved')], max_length=10)),
                ('how', models.CharField(blank=True, choices=[('unanimous', 'Unanimous'), ('adjudicated', 'Adjudicated'), ('consensus', 'Consensus'), ('single', 'Single-annotated'), ('imported', 'Imported')], max_length=12)),
                ('resolved_at', models.DateTimeField(null=True)),
                ('body', models.JSONField(default=dict)),
                ('decided', models.JSONField(null=True)),
                ('decided_how', models.CharField(blank=True, choices=[('unanimous', 'Unanimous'), ('adjudicated', 'Adjudicated'), ('consensus', 'Consensus'), ('single', 'Single-annotated'), ('imported', 'Imported')], max_length=12)),
                ('decided_submissions', models.JSONField(default=list)),
                ('is_reopened', models.BooleanField(db_default=False, default=False)),
                ('differences', models.JSONField(default=list)),
                ('adjudicator', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
                ('guideline_version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.guidelineversion')),
                ('item', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='resolution', to='annotation.item')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='resolutions', to='annotation.project')),
            ],
        ),
        migrations.CreateModel(
            name='Ruling',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('phrase_hash', models.CharField(db_index=True, max_length=32)),
                ('outcome', models.TextField()),
                ('reason', models.TextField(blank=True)),
                ('resolution', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rulings', to='annotation.resolution')),
            ],
        ),
        migrations.CreateModel(
            name='SchemeVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('body', models.JSONField()),
                ('summary', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='scheme_versions', to='annotation.project')),
            ],
        ),
        migrations.AddField(
            model_name='project',
            name='scheme_version',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.schemeversion'),
        ),
        migrations.CreateModel(
            name='GoldSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('content_hash', models.CharField(max_length=64)),
                ('record', models.JSONField(default=dict)),
                ('erased_items', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('guideline_version', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.guidelineversion')),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='gold_sets', to='annotation.project')),
                ('scheme_version', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.schemeversion')),
            ],
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('body', models.JSONField()),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='annotation.assignment')),
                ('guideline_version', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.guidelineversion')),
                ('scheme_version', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='annotation.schemeversion')),
            ],
        ),
        migrations.AddField(
            model_name='assignment',
            name='independent',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.submission'),
        ),
        migrations.AddField(
            model_name='assignment',
            name='latest',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.submission'),
        ),
        migrations.CreateModel(
            name='Adjudication',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('parties', models.JSONField()),
                ('revision', models.PositiveIntegerField(default=0)),
                ('last_request', models.CharField(blank=True, max_length=64)),
                ('draft', models.JSONField(null=True)),
                ('decisions', models.JSONField(default=dict)),
                ('is_finished', models.BooleanField(default=False)),
                ('seconds', models.FloatField(default=0)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('member', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
                ('resolution', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='adjudication', to='annotation.resolution')),
                ('submissions', models.ManyToManyField(related_name='+', to='annotation.submission')),
            ],
        ),
        migrations.CreateModel(
            name='Transfer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('notes', 'Notes'), ('labels', 'Labels'), ('annotations', 'Annotations'), ('export', 'Export')], max_length=12)),
                ('folder', models.UUIDField(default=uuid.uuid4)),
                ('files', models.JSONField(default=list)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.job')),
                ('member', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.member')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='transfers', to='annotation.project')),
            ],
        ),
        migrations.CreateModel(
            name='GoldItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('split', models.CharField(choices=[('train', 'Training'), ('validation', 'Validation'), ('test', 'Test')], max_length=10)),
                ('how', models.CharField(choices=[('unanimous', 'Unanimous'), ('adjudicated', 'Adjudicated'), ('consensus', 'Consensus'), ('single', 'Single-annotated'), ('imported', 'Imported')], max_length=12)),
                ('stratum', models.CharField(blank=True, max_length=200)),
                ('inclusion_probability', models.FloatField(null=True)),
                ('body', models.JSONField()),
                ('gold_set', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='items', to='annotation.goldset')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='gold_items', to='annotation.item')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('gold_set', 'item'), name='item_is_once_in_gold')],
            },
        ),
        migrations.AddIndex(
            model_name='entry',
            index=models.Index(condition=models.Q(('vacancies__gt', 0)), fields=['batch', 'id'], name='vacant_entries'),
        ),
        migrations.AddConstraint(
            model_name='entry',
            constraint=models.UniqueConstraint(fields=('batch', 'item'), name='item_is_once_in_a_batch'),
        ),
        migrations.AddConstraint(
            model_name='entry',
            constraint=models.CheckConstraint(condition=models.Q(('vacancies__lte', models.F('wanted'))), name='no_more_places_than_wanted'),
        ),
        migrations.AddConstraint(
            model_name='keptplace',
            constraint=models.UniqueConstraint(fields=('entry', 'member'), name='one_kept_place_a_member'),
        ),
        migrations.AddConstraint(
            model_name='exposure',
            constraint=models.UniqueConstraint(fields=('member', 'note'), name='one_exposure_a_note'),
        ),
        migrations.AddConstraint(
            model_name='poolmember',
            constraint=models.UniqueConstraint(fields=('batch', 'member'), name='member_is_once_in_a_pool'),
        ),
        migrations.AddConstraint(
            model_name='patient',
            constraint=models.UniqueConstraint(fields=('project', 'key'), name='one_patient_a_key'),
        ),
        migrations.AddIndex(
            model_name='note',
            index=models.Index(fields=['project', 'text_hash'], name='annotation__project_adfaa9_idx'),
        ),
        migrations.AddIndex(
            model_name='note',
            index=models.Index(fields=['project', 'type'], name='annotation__project_390a5e_idx'),
        ),
        migrations.AddIndex(
            model_name='note',
            index=models.Index(fields=['project', 'site'], name='annotation__project_71674f_idx'),
        ),
        migrations.AddConstraint(
            model_name='note',
            constraint=models.UniqueConstraint(fields=('project', 'key'), name='one_note_a_key'),
        ),
        migrations.AddConstraint(
            model_name='member',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_member_a_name'),
        ),
        migrations.AddConstraint(
            model_name='member',
            constraint=models.UniqueConstraint(fields=('project', 'user'), name='one_member_a_user'),
        ),
        migrations.AddConstraint(
            model_name='lexiconversion',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_lexicon_a_number'),
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.UniqueConstraint(fields=('note', 'start', 'end'), name='one_item_a_range'),
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.CheckConstraint(condition=models.Q(('start__lt', models.F('end'))), name='item_is_not_empty'),
        ),
        migrations.AddConstraint(
            model_name='guidelineversion',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_guideline_a_number'),
        ),
        migrations.AddConstraint(
            model_name='batch',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_batch_a_name'),
        ),
        migrations.AddIndex(
            model_name='resolution',
            index=models.Index(fields=['project', 'state'], name='annotation__project_d98aeb_idx'),
        ),
        migrations.AddConstraint(
            model_name='schemeversion',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_scheme_a_number'),
        ),
        migrations.AddConstraint(
            model_name='project',
            constraint=models.UniqueConstraint(django.db.models.functions.text.Lower('name'), name='project_name_is_unique'),
        ),
        migrations.AddConstraint(
            model_name='goldset',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_gold_set_a_name'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['member', 'state'], name='annotation__member__216193_idx'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.UniqueConstraint(fields=('entry', 'member'), name='one_assignment_a_member'),
        ),
    ]
