"""Write a run as CSV that opens rightly in Excel and LibreOffice.

It has a row for each result or, with --metrics, for each figure.
"""

import argparse

from ..reports.spreadsheet import export_metrics, export_results
from ..runs.reading import load_run
from ..text import counted
from .arguments import RUN_HELP, add_output, named, output_path
from .console import say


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
