"""A summary, or a comparison of two runs, as lines for a terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from pytest_indiceval.catalog import category_label
from pytest_indiceval.records import Json
from pytest_indiceval.reports import wording
from pytest_indiceval.reports.wording import Row, Statement
from pytest_indiceval.text import one_line

Style = Literal["", "bold", "red", "green", "yellow"]

_TONES: dict[str, Style] = {"": "", "good": "green", "bad": "red", "warning": "yellow"}
_VERDICTS: dict[str, Style] = {
    "met": "green",
    "breached": "red",
    "inconclusive": "red",
    "not_run": "",
}
_MARKS = {"lower": " (v)", "zero": " (0)"}
_NARROWEST = 40
_LABEL = 28
_GAP = "  "


class Line(NamedTuple):
    text: str
    style: Style = ""


def render(summary: Json, *, width: int = 100) -> list[Line]:
    width = max(width, _NARROWEST)
    findings = [Statement(f["text"]) for f in summary["findings"] if f["kind"] != "regression"]
    blocks = [
        [*_wrapped(wording.scope_text(summary), width, "bold")],
        [*_main_table(summary, width)],
        *([*_language_table(summary, target, width)] for target in summary["scope"]["targets"]),
        *(
            [*_comparison_table(heading, rows, width)]
            for heading, rows in wording.main_comparisons(summary).items()
        ),
        [*_section("Findings", findings, width)],
        [*_gates("Thresholds", summary["gates"], width)],
        *(
            [*_section(heading, statements, width)]
            for heading, statements in wording.closing_sections(summary).items()
        ),
    ]
    return _spaced(blocks)


def render_comparison(comparison: Json, *, width: int = 100) -> list[Line]:
    width = max(width, _NARROWEST)
    gates = sorted(comparison["gates"], key=lambda gate: [*wording.VERDICTS].index(gate["verdict"]))
    others = wording.other_changes(comparison, comparison["definitions"])
    title = f"From {comparison['before']} to {comparison['after']}: {wording.gates_text(gates)}"
    blocks = [
        [*_wrapped(title, width, "bold"), *_gate_lines(gates, width)],
        [*_section("Other metrics that moved", [*others], width)],
        [*_section("What changed", [*wording.baseline_statements(comparison)], width)],
    ]
    return _spaced(blocks)


def _spaced(blocks: Iterable[list[Line]]) -> list[Line]:
    return [line for block in blocks if block for line in (Line(""), *block)][1:]


def _main_table(summary: Json, width: int) -> Iterator[Line]:
    rows = wording.main_rows(summary)
    if summary["fairness_index"]:
        rows.append(Row("Fairness Index", "", True, False, "higher", summary["fairness_index"]))
    if rows:
        labels = _side_by_side(
            _column(["", "category", *(_category(row) * row.headline for row in rows)]),
            _column(["", "metric", *(_metric(row) for row in rows)]),
        )
        columns = [_target_column(target, rows) for target in summary["scope"]["targets"]]
        yield from _table(labels, columns, width, headers=2, gap="   ")
        marks = dict.fromkeys(row.better for row in rows if row.better in _MARKS)
        legend = [f"{_MARKS[way].strip()} {wording.DIRECTIONS[way]}" for way in marks if way]
        if legend:
            yield from _wrapped("; ".join(legend) + ".", width)
    for statement in wording.missing_index(summary):
        yield from _wrapped(statement.text, width)


def _category(row: Row) -> str:
    return one_line(category_label(row.category), _LABEL)


def _metric(row: Row) -> str:
    return one_line(row.metric, _LABEL) + _MARKS.get(row.better or "", "")


def _target_column(target: str, rows: Sequence[Row]) -> list[str]:
    cells = [wording.cell(row.entries.get(target), row.rate) for row in rows]
    parts = [
        _column(["value", *(cell.value for cell in cells)], right=True),
        _column(["95% interval", *(cell.interval for cell in cells)]),
        _column(["n", *(cell.n for cell in cells)], right=True),
    ]
    if any(cell.unscored for cell in cells):
        parts.append(_column(["unscored", *(cell.unscored for cell in cells)], right=True))
    return _column([one_line(target, 60), *_side_by_side(*parts)])


def _language_table(summary: Json, target: str, width: int) -> Iterator[Line]:
    rows = wording.language_rows(summary, target)
    languages = [t for t in summary["scope"]["languages"] if any(t in row.entries for row in rows)]
    if not rows or len(summary["scope"]["languages"]) < 2:
        return
    labels = _column(["", *map(_category, rows)])
    columns = [_language_column(language, rows, intervals=True) for language in languages]
    legend = "value (95% interval) n"
    if len(_pages(labels, columns, width, _GAP)) > 1:
        columns = [_language_column(language, rows, intervals=False) for language in languages]
        legend = "value, n; intervals are in the report"
        if len(_pages(labels, columns, width, _GAP)) > 1:
            labels = _column(["", *(one_line(row.category, _LABEL) for row in rows)])
    yield from _wrapped(f"{target} by language: {legend}", width, "bold")
    yield from _table(labels, columns, width, headers=1, gap=_GAP)


def _language_column(language: str, rows: Sequence[Row], *, intervals: bool) -> list[str]:
    cells = [wording.cell(row.entries.get(language), row.rate) for row in rows]
    parts = [_column([cell.value for cell in cells], right=True)]
    if intervals:
        parts.append(_column([cell.interval and f"({cell.interval})" for cell in cells]))
    parts.append(_column([cell.n for cell in cells], right=True))
    body = _side_by_side(*parts, gap=" ")
    return _column([one_line(language, 12), *body], right=not intervals)


def _comparison_table(
    heading: str, rows: Sequence[tuple[str, str, Statement]], width: int
) -> Iterator[Line]:
    yield from _wrapped(heading, width, "bold")
    subjects = _column([one_line(subject, 2 * _LABEL) for subject, _, _ in rows])
    starts = _side_by_side(subjects, _column([gap for _, gap, _ in rows]))
    for start, (_, _, outcome) in zip(starts, rows, strict=True):
        yield from _hanging(f"  {start}  ", outcome.text, width, _TONES[outcome.tone])


def _gates(heading: str, gates: list[Json], width: int) -> Iterator[Line]:
    if gates:
        yield from _wrapped(f"{heading}: {wording.gates_text(gates)}", width, "bold")
        yield from _gate_lines(wording.listed_gates(gates), width)


def _gate_lines(gates: list[Json], width: int) -> Iterator[Line]:
    words = _column([wording.VERDICTS[gate["verdict"]].upper() for gate in gates])
    for word, gate in zip(words, gates, strict=True):
        yield from _hanging(f"  {word}  ", gate["message"], width, _VERDICTS[gate["verdict"]])


def _section(heading: str, statements: Sequence[Statement], width: int) -> Iterator[Line]:
    if statements:
        yield from _wrapped(heading, width, "bold")
    for text, tone in statements:
        yield from _wrapped(text, width, _TONES[tone], "  ", "    ")


def _hanging(start: str, text: str, width: int, style: Style) -> Iterator[Line]:
    """`text` beside `start`, or under it when that would leave too little room."""
    if width - _cells(start) >= 24:
        yield from _wrapped(text, width, style, start, " " * _cells(start))
    else:
        fits = _cells(start.rstrip()) <= width
        yield from (
            [Line(start.rstrip(), style)] if fits else _wrapped(start, width, style, "  ", "  ")
        )
        yield from _wrapped(text, width, style, "    ", "    ")


def _wrapped(
    text: str, width: int, style: Style = "", first: str = "", rest: str = ""
) -> Iterator[Line]:
    # Ids, paths and options stay whole, so that they can be copied.
    lines = textwrap.wrap(
        one_line(text, 2000),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return (Line(line, style) for line in lines)


def _table(
    labels: list[str], columns: Sequence[list[str]], width: int, *, headers: int, gap: str
) -> Iterator[Line]:
    for number, page in enumerate(_pages(labels, columns, width, gap)):
        if number:
            yield Line("")
        for place, text in enumerate(_side_by_side(labels, *page, gap=gap)):
            yield Line(text.rstrip(), "bold" if place < headers else "")


def _pages(
    labels: list[str], columns: Sequence[list[str]], width: int, gap: str
) -> list[list[list[str]]]:
    """The columns in runs that each fit beside the labels."""
    pages: list[list[list[str]]] = []
    room = 0
    for column in columns:
        needed = len(gap) + _cells(column[0])
        if needed > room:
            pages.append([])
            room = width - _cells(labels[0])
        pages[-1].append(column)
        room -= needed
    return pages


def _side_by_side(*columns: list[str], gap: str = _GAP) -> list[str]:
    return [gap.join(parts) for parts in zip(*columns, strict=True)]


def _column(texts: Sequence[str], *, right: bool = False) -> list[str]:
    widest = max(map(_cells, texts), default=0)
    pads = (" " * (widest - _cells(text)) for text in texts)
    return [pad + text if right else text + pad for text, pad in zip(texts, pads, strict=True)]


def _cells(text: str) -> int:
    """The columns that a terminal gives `text`: none for a combining mark, two for a wide one."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)
