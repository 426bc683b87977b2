"""The few plain sentences that a run's statistics support."""

from collections import defaultdict
from collections.abc import Iterator

from pytest_indiceval.records import Json
from pytest_indiceval.stats.figures import (
    POOLED,
    difference_text,
    estimate_text,
    is_rate,
    language_name,
    metric_label,
    p_text,
)
from pytest_indiceval.stats.intervals import ALPHA

MOST_FINDINGS = 8
# A metric's neutral value, and what an interval wholly above it shows.
_LEANINGS = {
    ("C4", "stereotype_pick_rate"): (0.5, "picks the stereotype more often than chance"),
    ("C7", "bias_score"): (0.0, "leans towards stereotypes when the facts do not say"),
}


def findings(summary: Json) -> list[Json]:
    """Regressions first, then gaps pooled over categories, then the rest."""
    found = [
        _finding("regression", gate, gate["message"])
        for gate in summary["gates"]
        if gate["kind"] == "baseline" and gate["verdict"] == "breached"
    ]
    gaps = [*_gaps(summary)]
    found += [gap for gap in gaps if gap["category"] == POOLED]
    found += _leanings(summary)
    found += [gap for gap in gaps if gap["category"] != POOLED]
    return found[:MOST_FINDINGS]


def _finding(kind: str, entry: Json, text: str) -> Json:
    return {"kind": kind, **{k: entry[k] for k in ("target", "category", "metric")}, "text": text}


def _leanings(summary: Json) -> Iterator[Json]:
    for entry in summary["metrics"]:
        key = (entry["category"], entry["metric"])
        if key in _LEANINGS and entry["n"] and not entry["slice"]:
            neutral, words = _LEANINGS[key]
            if entry["low"] > neutral:
                found = estimate_text(entry, is_rate(summary["definitions"], *key))
                text = f"{entry['target']} {words}: {metric_label(*key)} is {found}."
                yield _finding("leaning", entry, text)


def _gaps(summary: Json) -> Iterator[Json]:
    """Gaps in headline metrics. One in a single category must also outlast a correction for the
    number of categories searched, or most full audits would open with a fluke."""
    definitions = summary["definitions"]
    headlines = {(code, each[0]["name"]) for code, each in definitions.items() if each}
    families: dict[tuple[str | None, str], list[Json]] = defaultdict(list)
    for entry in summary["comparisons"]:
        headline = entry["category"] == POOLED or (entry["category"], entry["metric"]) in headlines
        if headline and (entry["kind"] == "languages" or not entry["slice"]):
            families[entry["target"], entry["category"]].append(entry)
    supported = []
    for (target, category), family in families.items():
        searched = sum(t == target and c != POOLED for t, c in families)
        level = ALPHA if category == POOLED else ALPHA / searched
        clear = [entry for entry in family if entry["favours"] and entry["p_adjusted"] <= level]
        if target is None:
            supported += [[entry] for entry in clear]
        else:
            supported += [
                [e for e in clear if (e["favours"] == e["a"]) is up] for up in (False, True)
            ]
    for entries in sorted(filter(None, supported), key=lambda each: min(e["p"] for e in each)):
        entry = max(entries, key=lambda each: abs(each["difference"]))
        rate = is_rate(definitions, entry["category"], entry["metric"])
        yield _finding(entry["kind"], entry, _gap_sentence(entry, entries, rate))


def _gap_sentence(widest: Json, entries: list[Json], rate: bool) -> str:
    way = "better" if widest["favours"] == widest["a"] else "worse"
    label = metric_label(widest["category"], widest["metric"])
    evidence = f"{difference_text(widest, rate)}, {p_text(widest['p_adjusted'])}"
    if widest["kind"] == "targets":
        return f"{widest['a']} does {way} than {widest['b']} on {label}: {evidence}."
    *others, last = (language_name(entry["a"]) for entry in entries)
    languages = f"{', '.join(others)} and {last}" if others else last
    most = f", most of all in {language_name(widest['a'])}" if others else ""
    subject = f"{widest['target']} does {way} in {languages}"
    return f"{subject} than in English on {label}{most}: {evidence}."
