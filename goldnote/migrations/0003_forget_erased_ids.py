"""Goldnote 0.1 left erased ids in recipes, and kept no list of them. They are the ids that name nothing."""

from typing import Any

from django.db import migrations


def forget(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("annotation", name).objects.using(schema_editor.connection.alias)

    def without_erased(ids: list[str], noun: str, project_id: int) -> list[str]:
        known = rows(noun.capitalize()).filter(project_id=project_id)
        return [
            id
            if known.filter(key=id.strip()).exists() or known.filter(key__iexact=id.strip()).exists()
            else f"erased-{noun}"
            for id in ids
        ]

    def clean(condition: dict[str, str], project_id: int) -> None:
        noun = {"patient": "patient", "note id": "note"}.get(condition.get("column", ""))
        if noun and condition.get("value") and condition.get("comparison", "is") in ("is", "is not"):
            condition["value"] = ";".join(without_erased(condition["value"].split(";"), noun, project_id))

    erased_in = rows("AuditEntry").filter(action__in=["erased note", "erased patient"]).values("project_id")
    for name in ("Draw", "Batch"):
        for row in list(rows(name).filter(project_id__in=erased_in)):
            for stratum in row.recipe.get("strata", []):
                if stratum.get("kind") == "ids":
                    stratum["phrases"] = without_erased(stratum.get("phrases", []), "note", row.project_id)
                clean(stratum.get("condition") or {}, row.project_id)
            row.save(update_fields=["recipe"])
    for job in list(rows("Job").filter(project_id__in=erased_in, kind="reserve")):
        clean(job.parameters.get("condition", {}), job.project_id)
        job.save(update_fields=["parameters"])


class Migration(migrations.Migration):
    dependencies = [("goldnote", "0002_encrypt_two_step_keys"), ("annotation", "0001_initial")]

    operations = [migrations.RunPython(forget, migrations.RunPython.noop)]
