"""Copying one database into another of either kind.

The tables come from the migrations that the source has had, not from today's models, so a database can be
copied before it is upgraded.
"""

from django.db import DataError, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.models import AutoField, Model

from annotation.database.chunks import in_chunks
from annotation.errors import UserError
from goldnote import OWN_APPS
from goldnote.databases import CHUNK, insert_rows, last_id, read_rows, set_last_id


def applied_migrations(database: BaseDatabaseWrapper) -> list[tuple[str, str]]:
    loader = MigrationExecutor(database).loader
    unknown = loader.applied_migrations.keys() - loader.disk_migrations.keys()
    if any(app in OWN_APPS for app, _ in unknown):
        raise UserError("This data was written by a newer Goldnote. Upgrade Goldnote to open it.")
    return [key for key in loader.applied_migrations if key in loader.graph.nodes]


def make_tables(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    executor = MigrationExecutor(target)
    applied = set(applied_migrations(source))
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], plan=[step for step in everything if (step[0].app_label, step[0].name) in applied])


def models_of(database: BaseDatabaseWrapper) -> dict[str, type[Model]]:
    """The models as this database's migrations define them, by label."""
    state = MigrationExecutor(database).loader.project_state(applied_migrations(database))
    return {model._meta.label: model for model in state.apps.get_models(include_auto_created=True)}


def copy_rows(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    models = models_of(source).values()
    # Foreign keys are checked at the commit, so the tables can come in any order.
    with transaction.atomic(target.alias):
        if target.vendor == "postgresql":
            # A migration earlier in the transaction may have made some of them immediate.
            target.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
        for model in models:
            fields = model._meta.local_concrete_fields
            try:
                for rows in in_chunks(read_rows(model._base_manager.using(source.alias), fields), CHUNK):
                    insert_rows(target, model, fields, rows)
            except DataError as error:
                raise UserError(
                    f"The table {model._meta.db_table} holds a value that PostgreSQL refuses "
                    f"({type(error.__cause__).__name__}). Nothing was changed."
                ) from None
            # Carry on from the last id ever given out, because audit rows still refer to erased notes by id.
            table = model._meta.db_table
            if isinstance(model._meta.pk, AutoField) and (last := last_id(source, table)):
                set_last_id(target, table, last)
