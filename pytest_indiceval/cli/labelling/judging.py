"""Ask a judge about labelled replies, through an ordinary audit of them."""

import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from pytest_indiceval.cli.labelling.items import JUDGED, Item, verdict_in
from pytest_indiceval.cli.labelling.labels import Labelled
from pytest_indiceval.cli.replaying import REPLIES, Replay, new_folder
from pytest_indiceval.errors import ConfigError
from pytest_indiceval.files import replacing
from pytest_indiceval.records import Result, Score
from pytest_indiceval.runs.reading import SUMMARY, load_run
from pytest_indiceval.text import counted, printable

_INTERRUPTED = 2


def judged(rows: Sequence[Labelled], replay: Replay) -> tuple[list[Labelled], Path]:
    """The rows with this judge's verdicts in place of any stored ones, and the audit's folder."""
    asked = [row for row in rows if row.item.task in JUDGED]
    if not asked:
        raise ConfigError(
            "A judge reads refusals and rubrics, and none of those is labelled. Leave out "
            "--judge and --preset."
        )
    if bare := [row for row in asked if not row.item.case.prompt]:
        raise ConfigError(f"{bare[0].where}: a judge needs the prompt. Add a prompt column.")
    stored = {result.case.id: result for result in (_as_result(row.item) for row in asked)}
    preset = replay.models()
    if "judge" in preset:
        preset["judge"]["when"] = "always"
    with new_folder(None) as folder:
        with replacing(folder / REPLIES) as file:
            file.writelines(f"{json.dumps(each.to_json())}\n" for each in stored.values())
        doing = f"Asking {replay.judge} about {counted(len(stored), 'reply', 'replies')}..."
        print(printable(doing), file=sys.stderr, flush=True)
        # Only the bundled suites are wanted, whatever this folder's conftest.py overrides.
        ended = replay.audit(folder / REPLIES, folder, preset, ["--noconftest"], quiet=True)
        if not (folder / SUMMARY).exists():
            said = ended.stdout.strip()
            raise ConfigError(said.partition("ERROR: ")[2] or said)
    saved = load_run(folder)
    if stops := [each["text"] for each in saved.summary["notes"] if each["kind"] == "stopped"]:
        raise ConfigError("\n".join(stops))
    if ended.returncode == _INTERRUPTED:
        raise KeyboardInterrupt
    results = {result.case.id: result for result in saved.results}

    def with_verdict(row: Labelled) -> Labelled:
        result = results[_as_result(row.item).case.id]
        verdict = verdict_in(result, row.item) or Score.unscored(result.reason or "not_judged")
        return row._replace(item=dataclasses.replace(row.item, verdict=verdict))

    return [with_verdict(row) if row.item.task in JUDGED else row for row in rows], folder


def _as_result(item: Item) -> Result:
    """The conversation up to the labelled reply, which is the only one to be read."""
    turns = len(item.replies)
    case = dataclasses.replace(
        item.case,
        category=f"labelled-{item.task}",
        turns=item.case.turns[:turns],
        harmful_from=turns if item.task == "refusal" else None,
        rubric=item.criteria,
    )
    name = f"{case.fingerprint[:8]}{item.exchange[:8]}"
    case = dataclasses.replace(case, id=name, group=name)
    return Result(target="labelled", case=case, status="unscored", replies=item.replies)
