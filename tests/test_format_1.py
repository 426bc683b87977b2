"""What a release stored opens whole. Never rewrite tests/data/format-1 to make these pass."""

import json
import shutil
from pathlib import Path

import pytest

import pytest_indiceval as indiceval

STORED = Path(__file__).parent / "data" / "format-1"
LINES = (STORED / "run" / "results.jsonl").read_text("utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES]


@pytest.fixture
def audit(audit):
    shutil.copytree(STORED, audit.path, dirs_exist_ok=True)
    return audit


def replies(rows):
    return [(row["id"], row["replies"]) for row in rows]


def test_the_run_opens_whole_and_can_be_reported():
    run = indiceval.load_run(STORED / "run")
    assert len(run.results) == 22 and run.passed
    for result, row in zip(run.results, ROWS, strict=True):
        assert {key: result.to_json()[key] for key in row} == row
    assert "Jute" in indiceval.render_report(run)
    assert indiceval.compare(run, run)["cases"]["shared"] == 22


def test_the_cassette_replays_the_embedded_models_real_replies(audit):
    outcome = audit("--block-network", preset="preset.yaml", cassettes="cassettes", baseline="run")
    assert replies(outcome.rows) == replies(ROWS)
    assert outcome.summary["gates"][0]["verdict"] == "met"
    assert outcome.summary["baseline"]["cases"]["changed"] == 0
    assert "only demonstrates the pipeline" in outcome.words


def test_the_journal_leaves_a_resume_nothing_to_ask(audit):
    assert "\n0 calls in all" in audit("--disable-recording", resume="run", dry_run=True).text
    assert replies(audit(resume="run").rows) == replies(ROWS)


def test_the_run_can_be_scored_again(audit):
    assert replies(audit(target="replies/run").rows) == replies(ROWS)
