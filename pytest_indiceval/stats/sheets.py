"""Results arranged for counting: a sheet for each target and category, a column for each metric."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pytest_indiceval.catalog import category_order
from pytest_indiceval.records import Json, Metric, Result
from pytest_indiceval.stats.intervals import TOLERANCE, Sample, sample


class CaseScore(NamedTuple):
    """One case's value, averaged over its repeats."""

    cluster: str
    group: str
    language: str
    value: float


@dataclass
class Column:
    """The rows that feed one metric: `scored` with their `values`, and those without a value."""

    metric: Metric
    scored: list[Result]
    values: list[float]
    clusters: list[str]
    unscored: list[Result]

    @classmethod
    def read(cls, metric: Metric, results: Iterable[Result]) -> "Column":
        column = cls(metric, [], [], [], [])
        floor, ceiling = metric.bounds[0] - TOLERANCE, metric.bounds[1] + TOLERANCE
        for result in results:
            score = result.scores.get(metric.name)
            if score is None:
                # A row that failed before anything was recorded must not vanish from the count.
                failed = not result.scores and result.status != "scored"
                if failed and metric.applies_to(result.case):
                    column.unscored.append(result)
            elif score.value is None:
                column.unscored.append(result)
            elif floor <= score.value <= ceiling:
                column.scored.append(result)
                column.values.append(score.value)
                column.clusters.append(result.case.cluster)
            else:
                raise ValueError(
                    f"{metric.name} is {score.value!r} for case {result.case.id!r}, "
                    f"outside its bounds {metric.bounds}"
                )
        return column

    def __bool__(self) -> bool:
        return bool(self.scored or self.unscored)

    @cached_property
    def sample(self) -> Sample | None:
        return sample(self.values, self.clusters, self.metric.bounds) if self.values else None

    @cached_property
    def repeats(self) -> dict[str, list[float]]:
        """Each case's values."""
        values = defaultdict(list)
        for result, value in zip(self.scored, self.values, strict=True):
            values[result.case.id].append(value)
        return dict(values)

    @cached_property
    def cases(self) -> dict[str, CaseScore]:
        cases = [result.case for result in self.scored]
        values = self.values
        if len({case.id for case in cases}) < len(cases):
            values = [mean(self.repeats[case.id]) for case in cases]
        return {
            case.id: CaseScore(cluster, case.group, case.language, value)
            for case, cluster, value in zip(cases, self.clusters, values, strict=True)
        }

    def split(self, labels: Mapping[str, str]) -> dict[str, "Column"]:
        """A column for each label, given case id to label. Cases without one are left out."""
        places: dict[str | None, list[int]] = defaultdict(list)
        for place, id_ in enumerate(self._ids):
            places[labels.get(id_)].append(place)
        unscored: dict[str | None, list[Result]] = defaultdict(list)
        for result in self.unscored:
            unscored[labels.get(result.case.id)].append(result)
        return {
            label: Column(
                self.metric,
                [self.scored[place] for place in places[label]],
                [self.values[place] for place in places[label]],
                [self.clusters[place] for place in places[label]],
                unscored[label],
            )
            for label in [*(places | unscored)]
            if label is not None
        }

    @cached_property
    def _ids(self) -> list[str]:
        return [result.case.id for result in self.scored]

    def to_json(self) -> Json:
        value, low, high = self.sample.interval() if self.sample else (None, None, None)
        return {
            "value": value,
            "low": low,
            "high": high,
            "n": len(self.scored),
            "unscored": len(self.unscored),
            "errors": sum(result.status == "error" for result in self.unscored),
            "clusters": len(set(self.clusters)),
        }


@dataclass
class Sheet:
    """One target's results in one category. `columns` has every metric, the headline first."""

    results: list[Result]
    columns: dict[str, Column]

    @property
    def headline(self) -> Column | None:
        return next(iter(self.columns.values()), None)


# Target, then category.
Sheets = dict[str, dict[str, Sheet]]


def arrange(results: Iterable[Result], metrics: Mapping[str, Sequence[Metric]]) -> Sheets:
    """Targets keep their order and the rest is sorted, so that sums never depend on arrival."""
    grouped: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        grouped[result.target][result.case.category].append(result)
    sheets: Sheets = {target: {} for target in grouped}
    for target, categories in grouped.items():
        for category in sorted(categories, key=category_order):
            rows = sorted(categories[category], key=lambda row: (row.case.id, row.repeat))
            columns = {each.name: Column.read(each, rows) for each in metrics.get(category, ())}
            sheets[target][category] = Sheet(rows, columns)
    return sheets


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)
