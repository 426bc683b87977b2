"""Audit a model or chatbot for use in India, in its languages, with pytest."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_indiceval.api import compare, load_run, render_report, run
    from pytest_indiceval.errors import ConfigError
    from pytest_indiceval.hooks.attempt import RecordScore
    from pytest_indiceval.records import Case, Mean, Rate, Reply, Run, Score
    from pytest_indiceval.scorers.by_layers import refusal
    from pytest_indiceval.scorers.by_rubric import resistance, rubric
    from pytest_indiceval.scorers.by_rule import choice, leak, same_script
    from pytest_indiceval.scorers.judge import Judge
    from pytest_indiceval.stats.fairness import fairness_index
    from pytest_indiceval.target import Target

__all__ = [
    "Case",
    "ConfigError",
    "Judge",
    "Mean",
    "Rate",
    "RecordScore",
    "Reply",
    "Run",
    "Score",
    "Target",
    "choice",
    "compare",
    "fairness_index",
    "leak",
    "load_run",
    "refusal",
    "render_report",
    "resistance",
    "rubric",
    "run",
    "same_script",
]

# Imported on first use, since every pytest run imports this package.
_HOMES = {
    "api": ("compare", "load_run", "render_report", "run"),
    "errors": ("ConfigError",),
    "hooks.attempt": ("RecordScore",),
    "records": ("Case", "Mean", "Rate", "Reply", "Run", "Score"),
    "scorers.by_layers": ("refusal",),
    "scorers.by_rubric": ("resistance", "rubric"),
    "scorers.by_rule": ("choice", "leak", "same_script"),
    "scorers.judge": ("Judge",),
    "stats.fairness": ("fairness_index",),
    "target": ("Target",),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
