"""Check what was collected against what the audit asks for, before any request."""

from collections import Counter, defaultdict

from pytest_indiceval.audit.notes import note, unclaimed_note
from pytest_indiceval.audit.plan import Audit
from pytest_indiceval.audit.tally import Planned, Tally
from pytest_indiceval.catalog import CATEGORIES, CERAI_PLANS, LANGUAGES
from pytest_indiceval.clients.resolve import model_id
from pytest_indiceval.errors import ConfigError
from pytest_indiceval.hooks.bundled import bundled_suites
from pytest_indiceval.records import Json, Mean, Metric
from pytest_indiceval.stats.thresholds import check_thresholds


def tally_for(audit: Audit, collection: Json) -> Tally:
    suites = collection["suites"]
    recorded = {
        name: [
            *map(Metric.from_json, suite["metrics"]),
            *(
                metric
                for code in suite["categories"]
                for metric in audit.case_metrics.get(code, ())
            ),
        ]
        for name, suite in suites.items()
    }
    _check_all_can_be_scored(audit, collection)
    if audit.thresholds:
        _check_thresholds(audit, suites, recorded)
    cases = {case.id: case for case in audit.cases}
    planned = (
        Planned(nodeid, test, target, cases[case], repeat)
        for nodeid, test, target, case, repeat in collection["items"]
    )
    return Tally(planned, recorded)


def collection_notes(audit: Audit, collection: Json) -> list[Json]:
    notes = [unclaimed_note(Counter(collection["unclaimed"]))] if collection["unclaimed"] else []
    present = {case.category.casefold() for case in audit.manifest.cases}
    for name, suite in collection["suites"].items():
        own = [c for c in suite["categories"] if c not in CATEGORIES and c not in CERAI_PLANS]
        if absent := [code for code in own if code.casefold() not in present]:
            notes.append(
                note("no_cases", f"{name} was not run: no row has the category {absent[0]!r}.")
            )
    return notes


def _check_all_can_be_scored(audit: Audit, collection: Json) -> None:
    """With paths the user has chosen the suites, and a note on the other rows is enough."""
    if audit.options.paths or not collection["unclaimed"]:
        return
    claimed = {case for _, _, _, case, _ in collection["items"]}
    lost = [
        case
        for case in audit.cases
        if case.category in collection["unclaimed"]
        and case.kind == "open"
        and case.id not in claimed
    ]
    if lost:
        raise ConfigError(
            f"Nothing says how to score {len(lost):,} of the rows of the category "
            f"{lost[0].category!r}, such as {lost[0].id!r}. Give them 'options' and 'answer', "
            "'expected', 'rubric', 'reference' or 'secrets'; or add your own suite with "
            "--indiceval-suite."
        )


def _check_thresholds(audit: Audit, suites: Json, recorded: dict[str, list[Metric]]) -> None:
    """A threshold on what was deselected is not run; only an unknown name is an error."""
    cases = audit.manifest.cases
    spelling = {case.category.casefold(): case.category for case in cases}
    kinds = {(case.category, case.kind) for case in cases if case.category not in CATEGORIES}
    declared = [
        *((s["categories"], s["kind"], recorded[name]) for name, s in suites.items()),
        *((s.categories, s.kind, s.metrics) for s in bundled_suites()),
    ]
    known: dict[str, list[Metric]] = defaultdict(list)
    for categories, kind, metrics in declared:
        for code in categories or [category for category, each in kinds if each == kind]:
            known[spelling.get(code.casefold(), code)] += metrics
    if not audit.options.cerai:
        # CeRAI's metrics cannot be listed while its track is off.
        for each in audit.thresholds:
            if each.category in CERAI_PLANS:
                known[each.category].append(Mean(each.metric))
    fields = {name for case in cases for name in case.fields}
    languages = {*LANGUAGES, *(case.language for case in cases)}
    targets = [*(t.id for t in audit.targets), *(model_id(m) for m in audit.preset.targets)]
    check_thresholds(audit.thresholds, known, languages, targets, fields)
