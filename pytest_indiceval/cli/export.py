"""Write a run as CSV that opens rightly in Excel and LibreOffice.

It has a row for each result or, with --metrics, for each figure.
"""

import argparse

from pytest_indiceval.cli.arguments import RUN_HELP, add_output, named, output_path
from pytest_indiceval.cli.console import say
from pytest_indiceval.reports.spreadsheet import export_metrics, export_results
from pytest_indiceval.runs.reading import load_run
from pytest_indiceval.text import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=named, metavar="RUN", help=RUN_HELP)
    add_output(parser, "RUN-results.csv or RUN-metrics.csv")
    parser.add_argument(
        "--metrics", action="store_true", help="the figures, with their intervals and n"
    )


def run(args: argparse.Namespace) -> int:
    saved = load_run(args.run)
    path = output_path(args, f"{saved.name}-{'metrics' if args.metrics else 'results'}.csv", ".csv")
    (export_metrics if args.metrics else export_results)(saved, path)
    what = "the metrics" if args.metrics else counted(len(saved.results), "result")
    say(f"Wrote {what} to {path}.")
    return 0
