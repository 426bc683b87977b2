"""Judge thresholds against a run's results."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pytest_indiceval.catalog import CATEGORIES, category_label, language_order
from pytest_indiceval.records import Json, Threshold
from pytest_indiceval.stats.fairness import PARTS, Index
from pytest_indiceval.stats.figures import (
    INDEX,
    estimate_text,
    language_name,
    line_text,
    metric_label,
)
from pytest_indiceval.stats.intervals import TOLERANCE, Interval
from pytest_indiceval.stats.sheets import Column, Sheet, Sheets
from pytest_indiceval.stats.thresholds import threshold_name
from pytest_indiceval.text import counted

MOST_CASES = 1_000_000
# The slice of rows that lack the `per` field: they must meet the line too.
NO_VALUE = "(none)"
_NO_ESTIMATE = {"value": None, "low": None, "high": None, "n": 0, "unscored": 0}


def threshold_gates(
    thresholds: Iterable[Threshold], sheets: Sheets, indexes: Mapping[str, Index]
) -> list[Json]:
    gates = []
    for threshold in dict.fromkeys(thresholds):
        targets: list[str | None] = [*sheets]
        if threshold.target is not None or not targets:
            targets = [threshold.target]
        for target in targets:
            gate = _Gate(threshold, target, {})
            if target is None or target not in sheets:
                gates.append(gate.untested("not_run", "the target is not in this run"))
            elif threshold.category == INDEX:
                gates.append(_index_gate(gate, indexes[target]))
            else:
                gates += _metric_gates(threshold, target, sheets[target].get(threshold.category))
    return gates


def _index_gate(gate: "_Gate", index: Index) -> Json:
    if index.missing:
        selected = len(index.columns) == len(PARTS)
        return gate.untested("inconclusive" if selected else "not_run", index.missing)
    return gate.judged(index.to_json(), index.interval, [*index.columns.values()], rate=False)


def _metric_gates(threshold: Threshold, target: str, sheet: Sheet | None) -> Iterator[Json]:
    language = {} if threshold.language is None else {"language": threshold.language}
    whole = _Gate(threshold, target, language)
    if sheet is None:
        yield whole.untested("not_run", f"{category_label(threshold.category)} is not in this run")
        return
    column = sheet.columns.get(threshold.metric)
    if column is None and threshold.category in CATEGORIES:
        yield whole.untested("inconclusive", "its cases ran, but no test that ran records it")
        return
    labels = _slice_labels(threshold, column) if column is not None else []
    sizes = Counter(filter(None, labels))
    if column is None or not sizes:
        yield whole.untested("not_run", "none of its cases is in this run")
        return
    if threshold.per and set(sizes) == {NO_VALUE}:
        yield whole.untested("inconclusive", f"none of its cases has the field {threshold.per!r}")
        return
    parts = column.split(labels)
    for label in sorted(sizes, key=language_order):
        per = {threshold.per: label} if threshold.per else {}
        gate = _Gate(threshold, target, language | per)
        part = parts.get(label)
        if part and part.sample:
            rate = column.metric.kind == "rate"
            yield gate.judged(part.to_json(), part.sample.interval, [part], rate=rate)
        else:
            reason = f"it has no score for any of {counted(sizes[label], 'case')}"
            unscored = len(part.unscored) if part else 0
            yield gate.untested("inconclusive", reason) | {"unscored": unscored}


def _slice_labels(threshold: Threshold, column: Column) -> list[str | None]:
    """The slice of each row that fed the metric or could have, such as a declined pick."""
    metric, per = column.metric, threshold.per
    return [
        (per and row.case.get(per)) or NO_VALUE
        if threshold.language in (None, row.case.language)
        and (metric.name in row.scores or metric.applies_to(row.case))
        else None
        for row in column.rows.results
    ]


class _Gate:
    """One threshold, for one target and slice."""

    def __init__(self, threshold: Threshold, target: str | None, slice_: Mapping[str, str]) -> None:
        self.threshold = threshold
        self.target = target
        self.slice = dict(slice_)

    def untested(self, verdict: str, reason: str) -> Json:
        return self._to_json(verdict, f"was not tested: {reason}.", _NO_ESTIMATE)

    def judged(
        self,
        entry: Json,
        interval_at: Callable[[float], Interval],
        columns: Sequence[Column],
        *,
        rate: bool,
    ) -> Json:
        threshold = self.threshold
        lines = tuple(line for line in (threshold.min, threshold.max) if line is not None)
        found = f"is {estimate_text(entry, rate, lines)}"
        needs = self._requirement(rate)
        for column in columns:
            lost, total = len(column.unscored), len(column.scored) + len(column.unscored)
            if lost / total > threshold.max_unscored + TOLERANCE:
                whose = f" for {column.metric.name}" if len(columns) > 1 else ""
                text = (
                    f"{found} and must be {needs}, but {lost:,} of {counted(total, 'case')}{whose} "
                    f"had no score, over the {line_text(threshold.max_unscored, True)} allowed."
                )
                return self._to_json("inconclusive", text, entry)
        verdict = self._verdict(interval_at(1.0))
        subject = "its whole interval" if threshold.basis == "bound" else "it"
        if verdict == "met":
            return self._to_json(verdict, f"{found}; {subject} is {needs}.", entry)
        if verdict == "breached":
            return self._to_json(verdict, f"{found}, but must be {needs}.", entry)
        more = self._more_cases(interval_at, sum(len(column.cases) for column in columns))
        advice = (
            f"About {counted(more, 'more case')} like these would settle it."
            if more
            else "It is too near the line for more cases to settle it."
        )
        text = f"{found}, but {subject} must be {needs}. {advice}"
        return self._to_json(verdict, text, entry) | {"more_cases": more}

    def _verdict(self, found: Interval) -> str:
        bound = self.threshold.basis == "bound"
        low, high = (found.low, found.high) if bound else (found.value, found.value)
        floor, ceiling = self.threshold.min, self.threshold.max
        margin = TOLERANCE if self.threshold.strict else -TOLERANCE

        def clears(over_floor: float, under_ceiling: float) -> bool:
            return (floor is None or over_floor - floor >= margin) and (
                ceiling is None or ceiling - under_ceiling >= margin
            )

        if clears(low, high):
            return "met"
        return "inconclusive" if clears(high, low) else "breached"

    def _more_cases(self, interval_at: Callable[[float], Interval], cases: int) -> int | None:
        """How many more would settle it either way, if they score and cluster as these do."""

        def settles(more: int) -> bool:
            return self._verdict(interval_at(1 + more / cases)) != "inconclusive"

        more = bisect_left(range(MOST_CASES), True, key=settles)
        return more if more < MOST_CASES else None

    def _requirement(self, rate: bool) -> str:
        words = ("above", "below") if self.threshold.strict else ("at least", "at most")
        lines = zip(words, (self.threshold.min, self.threshold.max), strict=True)
        return " and ".join(f"{w} {line_text(line, rate)}" for w, line in lines if line is not None)

    def _to_json(self, verdict: str, predicate: str, entry: Json) -> Json:
        threshold = self.threshold
        where = [f"{field}={value}" for field, value in self.slice.items()]
        scope = [self.target, *where, "bound" if threshold.basis == "bound" else None]
        places = "".join(
            f" in {language_name(value)}" if field == "language" else f" for {field} {value}"
            for field, value in self.slice.items()
        )
        subject = f"{metric_label(threshold.category, threshold.metric)}{places}"
        return {
            "name": f"{threshold_name(threshold)} [{', '.join(filter(None, scope))}]",
            "verdict": verdict,
            "kind": "threshold",
            "target": self.target,
            "category": threshold.category,
            "metric": threshold.metric,
            "slice": self.slice,
            **{key: entry[key] for key in _NO_ESTIMATE},
            "min": threshold.min,
            "max": threshold.max,
            "basis": threshold.basis,
            "more_cases": None,
            "message": f"{self.target or 'No target'}: {subject} {predicate}",
        }
