import sys
from argparse import ArgumentParser
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from annotation.access import visibility
from annotation.access.actor import Actor
from annotation.database.transactions import write
from annotation.errors import UserError
from annotation.formats.files.sources import Source
from annotation.formats.schemes.phrase_list import read_phrases
from annotation.management.base import GoldnoteCommand
from annotation.projects.versions import save_lexicon
from annotation.statistics.estimates import Estimate
from models_app import access
from models_app.engines.registry import ENGINES
from models_app.models import Evaluation, Model, ModelVersion
from models_app.recipe import Recipe, target_named
from models_app.training.actions import training_order
from models_app.training.models import add_label, change_model, create_model, delete_model, set_phrases

_HEADLINES = {"weighted_auc": "weighted AUC", "macro_f1": "macro F1", "accuracy": "accuracy"}


class Command(GoldnoteCommand):
    help = "Train a new version of a model, which is created if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("model")
        parser.add_argument("--kind", required=True, choices=ENGINES, type=str.lower)
        parser.add_argument("--target", required=True, help="a question or a label")
        parser.add_argument("--gold", metavar="NAME", help="default: the newest gold set")
        parser.add_argument("--preset", metavar="NAME")
        parser.add_argument("--lexicon", metavar="FILE", type=Path, help="for rules: one phrase a line")
        parser.add_argument(
            "--set", metavar="NAME=VALUE", action="append", default=[], help="change one setting"
        )
        parser.add_argument("--unit", choices=("note", "sentence"), help="default: that of the gold items")
        parser.add_argument(
            "--key-term", metavar="PHRASE", action="append", help="read only sentences with one"
        )
        parser.add_argument("--seed", type=int)

    def handle(self, *args: Any, **options: Any) -> None:
        by = visibility.operator_for(options["project"])
        gold_set = access.gold_set_named(by, options["gold"]) if options["gold"] else None
        known = access.models(by).filter(name__iexact=" ".join(options["model"].split())).first()
        before, lexicon = known.recipe if known else None, by.project.lexicon
        with write():
            model, notices = _set_up(by, known, options)
            order = training_order(by=by, model=model, gold_set=gold_set)
        try:
            with redirect_stdout(sys.stderr):
                result = self.run_job(by=by, **order._asdict())
        except BaseException:
            if options["lexicon"]:
                save_lexicon(by=by, lexicon=lexicon, summary="Restored, as the rule model was not trained.")
            if before:
                change_model(by=by, model=model, recipe=before)
            else:
                delete_model(by=by, model=model)
            raise
        for notice in notices:
            self.say(notice)
        self._report(access.versions(by).get(pk=result["version"]))

    def _report(self, version: ModelVersion) -> None:
        for remark in version.remarks:
            self.say(remark)
        self.stdout.write(f"Trained {version}. {version.verdict}")
        evaluations = version.evaluations.filter(on=Evaluation.On.VALIDATION)
        if version.gold_set and not evaluations:
            self.say(f"It has no scores, as {version.gold_set} has no validation item for its target.")
        for evaluation in evaluations:
            for unit, scores in evaluation.by_unit.items():
                figures = ", ".join(_in_words(name, scores.overall[key]) for key, name in _HEADLINES.items())
                counts = ", ".join(f"{each.answer} {each.positives:,}" for each in scores.answers)
                self.stdout.write(f"Validation, on {scores.items:,} {unit}s ({counts}): {figures}.")


def _in_words(name: str, figure: Estimate) -> str:
    if figure.value is None:
        return f"{name} undefined ({figure.reason})"
    return f"{name} {figure.value:.3f}"


def _set_up(by: Actor, model: Model | None, options: dict[str, Any]) -> tuple[Model, list[str]]:
    notices = []
    readers = [name for name, engine in ENGINES.items() if engine.reads_lexicon]
    if options["lexicon"] and options["kind"] not in readers:
        raise UserError(f"--lexicon is for --kind {' or '.join(readers)}.")
    if options["kind"] in readers and by.project.scheme.target(options["target"]) is None:
        if not options["lexicon"]:
            raise UserError(f"“{options['target']}” is a new label, so give its phrases with --lexicon.")
        target = add_label(by=by, name=options["target"])
        notices.append(f"Added the label {options['target']}.")
    else:
        target = target_named(by.project.scheme, options["target"]).id
    if options["lexicon"]:
        phrases = read_phrases(Source.of(options["lexicon"]).read())
        set_phrases(by=by, target=target, phrases=phrases)
        notices.append(
            f"The lexicon's phrases for {options['target']} are now the {len(phrases):,} in this file."
        )

    recipe = replace(model.recipe if model else Recipe("", ""), kind=options["kind"], target=target)
    if options["preset"]:
        recipe = replace(recipe, preset=options["preset"].strip().lower(), settings={})
    if not all("=" in pair for pair in options["set"]):
        raise UserError("Write --set as NAME=VALUE, such as --set dropout=0.3.")
    key_terms = tuple(options["key_term"] or ())
    recipe = replace(
        recipe,
        settings=recipe.settings | dict(pair.split("=", 1) for pair in options["set"]),
        unit=options["unit"] or ("sentence" if key_terms else recipe.unit),
        key_terms=key_terms or recipe.key_terms,
        seed=recipe.seed if options["seed"] is None else options["seed"],
    )
    if model is None:
        return create_model(by=by, name=options["model"], recipe=recipe), notices
    change_model(by=by, model=model, recipe=recipe)
    return model, notices
