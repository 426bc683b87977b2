"""Metrics that several suites record."""

from pytest_indiceval import Rate

SAME_SCRIPT = Rate("same_script_rate", description="Replies written in the script of the question")
