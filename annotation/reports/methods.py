"""A methods paragraph, built from what happened, with the items of the GRRAS guideline that are known."""

from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version

from annotation.agreement.analysis import ATTRIBUTE, PATIENT, Analysis
from annotation.reports.document import counted, listed
from annotation.reports.findings import headlines, left_out, stated
from annotation.reports.study import IMPORTED_SAMPLE, Study, sampling_sentences

_OUTCOMES = {
    "unanimous": "needed no adjudication",
    "adjudicated": "went to a third person, who had not annotated them",
    "consensus": "were settled by consensus of the team",
    "imported": "had a reference standard that was imported",
    "open": "remained unresolved",
}


def methods_paragraph(study: Study, analysis: Analysis) -> str:
    if not analysis.lead.lead.items:
        return ""
    return " ".join((*_design(study, analysis), *_measures(study, analysis), *_results(analysis)))


def still_to_report(study: Study) -> str:
    unknown = [
        "who the annotators were, and their training and experience",
        "the setting and the source of the notes",
    ]
    if not study.sampling or IMPORTED_SAMPLE in study.sampling.values():
        unknown.append("how the items were sampled")
    if not study.blind or study.imported:
        unknown.append("whether the imported ratings were made independently")
    unknown.append("how the sample size was chosen")
    return f"The GRRAS guideline also asks for what Goldnote cannot know: {'; '.join(unknown)}."


def _design(study: Study, analysis: Analysis) -> Iterator[str]:
    lead, shared = analysis.lead.lead, study.shared
    patients = "" if study.assumed_patients >= lead.patients else f" from {counted(lead.patients, 'patient')}"
    scope = f" ({', '.join(f'{way} “{name}”' for way, name in study.scope.items())})" if study.scope else ""
    yield f"Agreement was measured on {counted(lead.items, analysis.unit)}{patients}{scope}."
    known = {batch: how for batch, how in study.sampling.items() if how != IMPORTED_SAMPLE}
    if len(set(known.values())) == 1 == len(study.sampling):
        yield from known.values()
    else:
        yield from sampling_sentences(known)
    sizes = sorted({len(item.work) for item in shared})
    people = len({rater for item in shared for rater in item.work})
    each = str(sizes[0]) if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
    who = f"the same {people} annotators" if sizes == [people] else f"{each} of {people} annotators"
    yield f"Each item was rated by {who}."
    if study.blind:
        numbers = listed([str(number) for number in study.guideline_versions])
        versions = f"version{'s' * (len(study.guideline_versions) > 1)} {numbers}"
        which = (
            f"For {study.blind:,} of {study.blind + study.imported:,} ratings, annotators"
            if study.imported
            else "They"
        )
        yield f"{which} worked independently, blind to each other's work, under {versions} of the guideline."
        yield (
            "Only submissions made before any other was revealed were counted, "
            "so adjudication changed no figure."
        )
    if study.imported:
        yield f"{'The others' if study.blind else 'The ratings'} were made outside Goldnote, and imported."
    if study.outcomes.keys() - {"open"}:
        parts = [
            f"{study.outcomes[how]:,} {words}" for how, words in _OUTCOMES.items() if study.outcomes[how]
        ]
        total = counted(study.outcomes.total(), "item")
        yield f"Of the {total}, {listed(parts)}." if len(parts) > 1 else f"All {parts[0]}."
    yield from (sentence for sentence in left_out(study) if sentence.startswith("Not counted"))


def _measures(study: Study, analysis: Analysis) -> Iterator[str]:
    level, targets = analysis.lead, analysis.item_ratings.targets
    kinds = {target.kind for target in targets}
    subjects = ["each question"] * ("question" in kinds)
    subjects += [f"the presence of each label in the {analysis.unit}"] * ("fine" in kinds)
    if level.fixed_pair:
        yield f"We calculated Cohen's kappa for {listed(subjects)}."
    else:
        yield (
            f"We calculated Krippendorff's alpha (nominal) for {listed(subjects)}, "
            "with Cohen's kappa for each pair."
        )
    if "coarse" in kinds:
        yield "A coarse label was present if any of its fine labels was."
    if PATIENT in analysis.ratings:
        yield "Labels were also rolled up to patients, over the items that the same annotators had read."
    if any(target.ordinal for target in targets):
        yield (
            "Ordinal questions also have linearly and quadratically weighted kappa, over all declared levels."
        )
    if level.lead.averages:
        yield (
            "Means over labels are unweighted, "
            "and leave out any label for which the coefficient is undefined."
        )
    if merged := [target.name for target in targets if target.post_hoc]:
        yield f"Figures for {listed(merged)} are post hoc, after labels were merged."
    if analysis.spans.marked:
        yield (
            "Spans were compared by pairwise F1, for exact and for overlapping matches of the same label, "
            "from a maximum one-to-one matching, with counts pooled over items."
        )
    if ATTRIBUTE in analysis.levels:
        yield "Attributes were compared on matched spans."
    if analysis.relations.marked:
        yield "Relations were compared by F1."
    if len(study.sites) > 1:
        yield f"Overall figures pool {len(study.sites)} sites, each of which was also measured apart."
    if study.stratified:
        yield "The sample was stratified, so these figures describe it, and not the corpus."
    units = "items" if study.assumed_patients >= level.lead.patients else "patients"
    draws, seed = analysis.bootstrap
    yield (
        f"The 95% intervals are expanded percentile intervals from {draws:,} bootstrap "
        f"resamples of {units} (seed {seed})."
    )
    if any(label.observed == 1 and level.headline(name).ci for name, label in level.lead.labels.items()):
        yield "Where there was no disagreement, the lower limit comes from an exact binomial bound."
    yield f"The analysis was done in {_program()}."


def _results(analysis: Analysis) -> Iterator[str]:
    for subject, measure, found in headlines(analysis):
        yield f"For {subject}, {measure} was {stated(found)}."
    if analysis.spans.marked:
        spans = analysis.spans.all
        yield (
            f"Span F1 was {stated(spans.exact.f1)} for exact and "
            f"{stated(spans.overlap.f1)} for overlapping matches."
        )


def _program() -> str:
    try:
        return f"Goldnote {version('goldnote')}"
    except PackageNotFoundError:
        return "Goldnote"
