"""The parts of a report that concern spans, relations and what people disagreed on."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from annotation.agreement.analysis import Analysis
from annotation.agreement.comparison import Disagreement
from annotation.agreement.results import MarkAgreement, MarkLevel
from annotation.agreement.spans import MarkCounts
from annotation.documents.blocks import (
    Block,
    Cell,
    Drilldown,
    Heading,
    Table,
    count_cell,
    figure_cell,
    listed,
    share_cell,
)
from annotation.documents.figures import ForestRow, forest
from annotation.reports.label_sections import items_link

KINDS = {
    "missed": "One marked a span, and the other nothing there",
    "boundary": "Same label, other boundaries",
    "label": "Same words, other label",
    "label and boundary": "Overlapping words, other label",
    "attribute": "Same span, other attribute",
    "relation": "One drew a relation, and the other did not",
    "answer": "Different answers to a question",
}
MOST_LISTED = 15
_LONGEST_PHRASE = 80


def spans_and_relations(analysis: Analysis) -> list[Block]:
    blocks: list[Block] = []
    if analysis.spans.marked:
        every = {"All labels": analysis.spans.all, **analysis.spans.all.by_label}
        lines: list[ForestRow] = [
            (name, {"Exact": each.exact.f1, "Overlapping": each.overlap.f1}) for name, each in every.items()
        ]
        blocks += forest("span-f1", "Span F1 by label.", "F1", lines)
        blocks += _mark_tables(analysis, "Spans", analysis.spans, analysis.span_counts)
    if analysis.relations.marked:
        blocks += [
            Heading("Relations"),
            *_mark_tables(analysis, "Relations", analysis.relations, analysis.relation_counts),
        ]
    return blocks


def _mark_tables(analysis: Analysis, what: str, level: MarkLevel, counts: MarkCounts) -> list[Table]:
    words = ["Token kappa"] if level.all.token_kappa else []
    header = [f"{what} marked", "Exact pairs", "Exact F1 (95% CI)", "Overlapping F1 (95% CI)", *words]

    def row(
        name: str, marks: MarkAgreement, label: str | None = None, pair: tuple[str, str] | None = None
    ) -> list[Cell]:
        link = items_link(
            analysis, f"{what}: {name}", partial(counts.items_with, label, pair), (what, label, pair)
        )
        figures = [marks.exact.f1, marks.overlap.f1, marks.token_kappa][: 2 + len(words)]
        sizes = (marks.exact.first + marks.exact.second, marks.exact.matched)
        return [Cell(name), *(count_cell(size, link) for size in sizes), *map(figure_cell, figures)]

    pairs = {pair: marks for pair, marks in level.pairs.items() if marks.by_label}
    rows = [
        row("All labels", level.all),
        *(row(name, marks, name) for name, marks in level.all.by_label.items()),
    ]
    note = f"F1 is twice the matched pairs over the {what.lower()} that both people marked in all."
    note += " Counts are pooled over every pair of annotators." * (len(pairs) > 1)
    if words:
        note += (
            " Token kappa is secondary, since it depends on how much text is unmarked. "
            "For all labels it is pooled."
        )
    else:
        note += " An overlapping match is the same relation between overlapping spans."
    tables = [Table("", ["Label", *header], rows, note)]
    if len(pairs) > 1:
        by_pair = [row(listed(pair), marks, pair=pair) for pair, marks in pairs.items()]
        tables.append(Table(f"{what}, for each pair", ["Pair", *header], by_pair))
    return tables


def disagreements(analysis: Analysis, *, with_text: bool) -> list[Block]:
    every = analysis.differences
    if not every:
        return []
    by_kind = _grouped(every, [each.kind for each in every])
    rows = []
    for kind, words in KINDS.items():
        if found := by_kind.get(kind):
            about = Counter(name for each in found for name in each.about)
            commonest = sorted(about, key=lambda name: (-about[name], name))[:3]
            size = count_cell(len(found), _link(analysis, words, found))
            rows.append([Cell(words), size, share_cell(len(found) / len(every)), Cell(", ".join(commonest))])
    blocks: list[Block] = [Table("", ["Kind", "Count", "Share", "Most often"], rows, _how_counted(analysis))]
    swaps = [each for each in every if len(each.about) == 2]
    rows = [
        [
            Cell(name := listed(found[0].about)),
            count_cell(len(found), _link(analysis, f"Confused: {name}", found)),
        ]
        for found in _commonest(_grouped(swaps, [each.about for each in swaps]))
    ]
    if rows:
        blocks.append(Table("Labels most often confused", ["Labels", "Count"], rows))
    if with_text and (phrases := disputed_phrases(analysis)):
        header = ["Phrase", "Count", "Labels", "Kinds"]
        blocks.append(
            Table("Phrases most disagreed on", header, [_phrase_row(analysis, each) for each in phrases])
        )
    return blocks


def _how_counted(analysis: Analysis) -> str:
    """Why the counts can exceed those of the tables above."""
    remarks = []
    if any(len(item.work) > 2 for item in analysis.items):
        remarks.append("A difference counts once for each pair of annotators who differ.")
    if analysis.apart:
        remarks.append(f"{analysis.unit.capitalize()}s and {analysis.apart.unit}s are counted together.")
    return " ".join(remarks)


def disputed_phrases(analysis: Analysis) -> list[list[Disagreement]]:
    quoting = [each for each in analysis.differences if each.phrase]
    return _commonest(_grouped(quoting, [each.phrase for each in quoting]))


def _phrase_row(analysis: Analysis, found: list[Disagreement]) -> list[Cell]:
    first = found[0]
    phrase = first.phrase if len(first.phrase) <= _LONGEST_PHRASE else first.phrase[:_LONGEST_PHRASE] + "…"
    link = _link(
        analysis, f"Disagreements on “{phrase}”", found, (analysis.items[first.item].key, first[1:5])
    )
    about = sorted({name for each in found for name in each.about})
    kinds = [kind for kind in KINDS if any(each.kind == kind for each in found)]
    return [Cell(phrase), count_cell(len(found), link), Cell(listed(about, 3)), Cell(", ".join(kinds))]


def _link(analysis: Analysis, title: str, found: list[Disagreement], identity: object = None) -> Drilldown:
    return items_link(analysis, title, lambda: [each.item for each in found], identity)


def _grouped(
    differences: Sequence[Disagreement], keys: Sequence[Hashable]
) -> dict[Hashable, list[Disagreement]]:
    groups: defaultdict[Hashable, list[Disagreement]] = defaultdict(list)
    for key, difference in zip(keys, differences, strict=True):
        groups[key].append(difference)
    return groups


def _commonest(groups: dict[Hashable, list[Disagreement]]) -> list[list[Disagreement]]:
    return [
        groups[key] for key in sorted(groups, key=lambda key: (-len(groups[key]), str(key)))[:MOST_LISTED]
    ]
