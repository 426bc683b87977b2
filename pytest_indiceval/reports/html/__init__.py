"""One run, or several side by side, as a single page that works offline."""

from collections.abc import Sequence
from html import escape

from pytest_indiceval.records import Run
from pytest_indiceval.reports import terminal

__all__ = ["render"]


def render(runs: Sequence[Run], *, redact: bool = False) -> str:
    lines = (line.text for run in runs for line in terminal.render(run.summary))
    text = escape("\n".join(lines))
    return f'<!doctype html><meta charset="utf-8"><title>Audit report</title><pre>{text}</pre>'
