"""Write the HTML page for a saved run, or for several side by side.

The page is one file that works offline.
"""

import argparse

from pytest_indiceval.api import load_run, render_report
from pytest_indiceval.cli.arguments import RUN_HELP, add_output, named, output_path, unwritable
from pytest_indiceval.cli.console import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=named, metavar="RUN", help=RUN_HELP)
    add_output(parser, "RUN-report.html")
    parser.add_argument(
        "--redact", action="store_true", help="leave out replies and identifiers, for sharing"
    )


def run(args: argparse.Namespace) -> int:
    runs = [load_run(folder) for folder in args.runs]
    stem = runs[0].name if len(runs) == 1 else f"{runs[0].name}-to-{runs[-1].name}"
    default = f"{stem}-{'redacted' if args.redact else 'report'}.html"
    path = output_path(args, default, ".html", ".htm")
    try:
        render_report(*runs, out=path, redact=args.redact)
    except OSError as error:
        raise unwritable(path, error) from None
    say(f"Wrote {path}{', without replies or identifiers' if args.redact else ''}.")
    return 0
