"""What the page opens with: each target's verdict, the findings, and what weakens the run."""

from collections.abc import Iterable

from pytest_indiceval.records import Json
from pytest_indiceval.reports import wording
from pytest_indiceval.reports.html.cells import GATE_TONES, SIGNS, badge, cell_address
from pytest_indiceval.reports.html.combining import Part, Report
from pytest_indiceval.reports.html.markup import Content, Markup, fold, note, tag
from pytest_indiceval.reports.html.measures import Measure, slice_of
from pytest_indiceval.stats.figures import INDEX
from pytest_indiceval.text import counted

MOST_FAILURES_SHOWN = 5


def verdict(report: Report) -> Content:
    cards = [
        _card(part, target)
        for part in report.parts
        for target in dict.fromkeys([*part.names, *(g["target"] for g in part.summary["gates"])])
    ]
    return (
        tag("div.cards", cards or _card(report.parts[0], None)),
        tag("div.columns", _findings(report.summary), _weaknesses(report)),
    )


def _ruling(summary: Json, target: str | None, gates: list[Json]) -> tuple[str, str, str]:
    """A tone, a title and a sentence. Only thresholds that were all tested and met are good."""
    counts = [each for each in summary["counts"] if each["target"] == target]
    errors = sum(each["errors"] for each in counts)
    thresholds = [gate for gate in gates if gate["kind"] == "threshold"]
    verdicts = {gate["verdict"] for gate in thresholds}
    against_baseline = {gate["verdict"] for gate in gates if gate["kind"] == "baseline"}
    if not counts:
        return "plain", "Not audited", "This run has no result for it."
    if not any(each["scored"] for each in counts):
        return "bad", "Nothing was scored", "This run says nothing about whether it is fit for use."
    if "breached" in verdicts:
        return "bad", "Does not meet the thresholds", ""
    if "breached" in against_baseline:
        return "bad", "Worse than the baseline", ""
    if "inconclusive" in verdicts | against_baseline:
        return "warning", "Inconclusive", "The evidence cannot settle it, so this is not a pass."
    if errors:
        return "warning", "Incomplete", f"{counted(errors, 'case')} ended in an error: not a pass."
    if not thresholds:
        return "plain", "No threshold was set", "The scores describe it. They are not a pass."
    if "met" not in verdicts:
        return "plain", "No threshold was tested", "Their cases were not run: not a pass."
    if "not_run" in verdicts:
        return "warning", "Meets the thresholds that were tested", "The others were not run."
    if any(each["weakens"] for each in summary.get("notes", ())):
        return "warning", "Meets the thresholds, in a limited run", "See what weakens it, below."
    return "good", "Meets every threshold", "That covers what they test, and nothing else."


def _card(part: Part, target: str | None) -> Markup:
    gates = [gate for gate in part.summary["gates"] if gate["target"] == target]
    tone, title, sentence = _ruling(part.summary, target, gates)
    name = part.names.get(target or "", target)
    ordered = sorted(gates, key=lambda gate: [*wording.VERDICTS].index(gate["verdict"]))
    shown = [gate for gate in ordered if gate["verdict"] != "met"][:MOST_FAILURES_SHOWN]
    if len(ordered) <= MOST_FAILURES_SHOWN:
        shown = ordered
    rest = ordered[len(shown) :]
    return tag(
        f"article.card.{tone}",
        tag("h3", name or "No target"),
        tag("p.ruling", tag("span.sign", SIGNS[tone], aria_hidden="true"), title),
        note(f"{wording.gates_heading(gates)}. " if gates else None, sentence),
        _gate_list(shown, name),
        fold(
            f"{'The rest' if shown else 'Each one'}: {wording.gates_text(rest)}",
            _gate_list(rest, name),
            style="printed",
        )
        if rest
        else None,
    )


def _gate_list(gates: list[Json], name: str | None) -> Markup | None:
    return tag("ul.gates", (_gate(gate, name) for gate in gates)) if gates else None


def _gate(gate: Json, name: str | None) -> Markup:
    message = gate["message"].removeprefix(f"{gate['target']}: ")
    link = None
    if gate["metric"] and gate["category"] != INDEX and gate["verdict"] != "not_run":
        address = cell_address(Measure(gate["category"], gate["metric"]), name, slice_of(gate))
        link = tag("a.onward", "See the cases", href=address)
    word = badge(GATE_TONES[gate["verdict"]], wording.VERDICTS[gate["verdict"]])
    return tag("li", word, " ", tag("span", message, " ", link))


def _findings(summary: Json) -> Markup:
    texts = [each["text"] for each in summary["findings"] if each["kind"] != "regression"]
    nothing = (
        "No clear gap between targets or languages stands out in the headline scores. "
        "The comparisons below say how large a gap could have been missed."
        if summary["comparisons"]
        else "This run has no two targets or languages to compare on the same cases."
    )
    return _listing("What the evidence shows", texts, nothing)


def _weaknesses(report: Report) -> Markup:
    texts = [*report.cautions]
    for part in report.parts:
        own = [each["text"] for each in part.summary.get("notes", ()) if each["weakens"]]
        own += [each.text for each in wording.unscored_statements(part.summary)]
        own += [flag["text"] for flag in (part.summary["baseline"] or {}).get("flags", ())]
        texts += [f"Run {part.name}: {text}" if len(report.parts) > 1 else text for text in own]
    nothing = "Nothing was recorded. The cases are still a sample of what people will ask."
    return _listing("What weakens it", texts, nothing)


def _listing(heading: str, texts: Iterable[str], nothing: str) -> Markup:
    items = [tag("li", text) for text in texts]
    return tag("div", tag("h3", heading), tag("ul.points", items) if items else note(nothing))
