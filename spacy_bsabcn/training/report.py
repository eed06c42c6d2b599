"""One self-contained page that shows where a pipeline goes wrong."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib import resources
from itertools import pairwise
from string import Template
from typing import Any, NamedTuple

from spacy.training import Example

from ..corpus.records import Mention
from ..pipeline.confidence import get_confidence
from ..pipeline.scoring import compare
from .evaluation import score_rows

KINDS = {
    "missed": "A gold entity that no prediction touches.",
    "spurious": "A prediction that touches no gold entity.",
    "boundary": "A prediction that overlaps a gold entity, with other offsets.",
    "label": "The right offsets with another label.",
}
_NONE = "(none)"
_THRESHOLDS = [*(step / 20 for step in range(20)), 0.98, 0.99]
_CONTEXT = 25
_MOST_SHOWN = 500  # of each kind


class Outcome(NamedTuple):
    kind: str  # "right", or one of KINDS
    number: int  # of its text
    text: str
    gold: Mention | None
    found: Mention | None
    confidence: float | None


def outcomes_of(examples: Iterable[Example]) -> Iterator[Outcome]:
    """One for each prediction, and one for each gold entity that none touches."""
    for number, example in enumerate(examples, start=1):
        text = example.reference.text
        spans, found = compare(example)
        gold = [Mention(*span) for span in spans]
        ends, touched = [entity.end for entity in gold], set()
        for span, entity in found.items():
            ours, near = Mention(*span), []
            for at in range(bisect_right(ends, ours.start), len(gold)):
                if gold[at].start >= ours.end:
                    break
                near.append(gold[at])
            touched.update(near)
            theirs = near[0] if near else None
            yield Outcome(_kind(theirs, ours), number, text, theirs, ours, get_confidence(entity))
        yield from (
            Outcome("missed", number, text, x, None, None) for x in gold if x not in touched
        )


def _kind(gold: Mention | None, found: Mention) -> str:
    if gold is None:
        return "spurious"
    if gold[:2] != found[:2]:
        return "boundary"
    return "right" if gold == found else "label"


def write_report(title: str, examples: Sequence[Example], scores: dict[str, Any]) -> str:
    outcomes = list(outcomes_of(examples))
    curve = _curve(outcomes, sum(len(example.reference.ents) for example in examples))
    listed = [
        [f"{at:g}", f"{p:.2f}", f"{r:.2f}", f"{2 * p * r / (p + r or 1):.2f}"]
        for at, p, r in curve
        if at in (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
    ]
    page = Template(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    return page.substitute(
        title=escape(title),
        scores=_table(score_rows(scores)),
        confusion=_table(_confusion(outcomes)),
        thresholds=_table([["Threshold", "P", "R", "F1"], *listed]),
        precision=" ".join(f"{400 * at:.1f},{200 - 2 * p:.1f}" for at, p, _ in curve),
        recall=" ".join(f"{400 * at:.1f},{200 - 2 * r:.1f}" for at, _, r in curve),
        errors="".join(_errors(kind, outcomes) for kind in KINDS),
    )


def _curve(outcomes: list[Outcome], n_gold: int) -> list[tuple[float, float, float]]:
    """Each threshold that leaves a prediction, with precision and recall in percent."""
    found = [(_sureness(outcome), outcome.kind == "right") for outcome in outcomes if outcome.found]
    kept = {at: [right for sureness, right in found if sureness >= at] for at in _THRESHOLDS}
    return [(at, 100 * sum(x) / len(x), 100 * sum(x) / n_gold) for at, x in kept.items() if x]


def _sureness(outcome: Outcome) -> float:
    return 1.0 if outcome.confidence is None else outcome.confidence  # a ruler's is never filtered


def _confusion(outcomes: list[Outcome]) -> list[list[str]]:
    pairs = Counter(
        (x.gold.label if x.gold else _NONE, x.found.label if x.found else _NONE)
        for x in outcomes
        if x.kind != "boundary"
    )
    boundaries = Counter(x.gold.label for x in outcomes if x.kind == "boundary" and x.gold)
    labels = [*sorted({*boundaries, *(label for pair in pairs for label in pair)} - {_NONE}), _NONE]
    rows = [[gold, *(pairs[gold, found] for found in labels), boundaries[gold]] for gold in labels]
    header = ["Gold ↓ Predicted →", *labels, "Other offsets"]
    return [header, *([str(cell or "·") for cell in row] for row in rows)]


def _errors(kind: str, outcomes: list[Outcome]) -> str:
    errors = sorted((x for x in outcomes if x.kind == kind), key=_sureness, reverse=True)
    rows = "".join(
        f"<tr><td>{x.number}<td>{'' if x.confidence is None else f'{x.confidence:.2f}'}"
        f"<td>{_in_context(x, x.gold, 'gold')}{_in_context(x, x.found, 'found')}"
        for x in errors[:_MOST_SHOWN]
    )
    shown = f" The first {_MOST_SHOWN} are shown." if len(errors) > _MOST_SHOWN else ""
    table = f'<table class="errors"><tr><th>Text<th>Confidence<th>In context{rows}</table>'
    return (
        f'<details id="{kind}" {"open" * (len(errors) <= 20)}><summary>{kind.capitalize()}: '
        f"{len(errors):,}</summary><p>{KINDS[kind]}{shown}</p>{table * bool(errors)}</details>\n"
    )


def _in_context(outcome: Outcome, span: Mention | None, side: str) -> str:
    if span is None:
        return ""
    both = [one for one in (outcome.gold, outcome.found) if one]
    first = max(0, min(one.start for one in both) - _CONTEXT)
    last = max(one.end for one in both) + _CONTEXT
    before, inside, after = (
        escape(outcome.text[start:end]) for start, end in pairwise((first, *span[:2], last))
    )
    return (
        f'<div>{before}<mark class="{side}">{inside}<b>{escape(span.label)}</b></mark>{after}</div>'
    )


def _table(rows: list[list[str]]) -> str:
    lines = (
        "<tr>" + "".join(f"<t{'d' if number else 'h'}>{escape(cell)}" for cell in row)
        for number, row in enumerate(rows)
    )
    return f'<div class="wide"><table>{"".join(lines)}</table></div>'
