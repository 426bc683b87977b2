"""The Python API, as a script or a notebook uses it."""

import json

import pytest
from support.audits import questions

import pytest_indiceval as indiceval


def test_run_load_compare_and_report(audit):
    manifest = audit.manifest(questions(12))
    before = indiceval.run(
        "-q", target=["vllm/fast"], manifest=manifest, threshold="C2.accuracy>0.5"
    )
    assert (before.name, before.passed, len(before.results)) == ("0001", True, 12)
    audit.provider.handler = lambda body: "A"
    after = indiceval.load_run(audit(target="vllm/fast", manifest=manifest).folder)
    assert [gate["verdict"] for gate in indiceval.compare(before, after)["gates"]] == ["breached"]
    page = indiceval.render_report(".indiceval/0001", after, out="both.html")
    assert "Question 11?" in page and (audit.path / "both.html").read_text("utf-8") == page


def test_bad_configuration_raises_and_leaves_no_folder(audit):
    with pytest.raises(indiceval.ConfigError, match="Unknown target 'nobody'"):
        indiceval.run(target="nobody")
    assert not (audit.path / ".indiceval" / "0001").exists()


def test_a_damaged_or_newer_run_is_refused(audit):
    outcome = audit(target="vllm/fast", rows=questions(3))
    results, summary = outcome.folder / "results.jsonl", outcome.folder / "summary.json"
    results.write_bytes(b"".join(results.read_bytes().splitlines(keepends=True)[:2]))
    with pytest.raises(indiceval.ConfigError, match="has 2 results, but its summary counts 3"):
        indiceval.load_run(outcome.folder)
    summary.write_text(json.dumps({"format": 2}), "utf-8")
    with pytest.raises(indiceval.ConfigError, match="Upgrade"):
        indiceval.load_run(outcome.folder)


def test_every_exported_name_exists():
    assert all(getattr(indiceval, name).__name__ == name for name in indiceval.__all__)
