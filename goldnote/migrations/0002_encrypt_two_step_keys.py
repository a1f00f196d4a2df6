from typing import Any

from django.db import migrations

from goldnote.accounts.two_step_keys import encrypt_plain_keys


def encrypt(apps: Any, schema_editor: Any) -> None:
    encrypt_plain_keys(apps.get_model("mfa", "Authenticator").objects.using(schema_editor.connection.alias))


class Migration(migrations.Migration):
    dependencies = [("goldnote", "0001_initial"), ("mfa", "0003_authenticator_type_uniq")]

    operations = [migrations.RunPython(encrypt, migrations.RunPython.noop)]
