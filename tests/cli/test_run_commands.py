"""report, export and compare."""

import csv

from support.audits import questions


def test_report_and_export_write_new_files_only(indiceval, audit):
    audit.provider.handler = lambda body: "B, says the pelican."
    audit(target="vllm/fast", rows=questions(3), out="first")

    assert indiceval("report", "first").code == 0
    assert "pelican" in (audit.path / "first-report.html").read_text("utf-8")
    assert indiceval("report", "first", "--redact", "-o", "shared/page.html").code == 0
    assert "pelican" not in (audit.path / "shared/page.html").read_text("utf-8")

    assert indiceval("export", "first").code == indiceval("export", "first", "--metrics").code == 0
    results, metrics = (
        [
            *csv.DictReader(
                (audit.path / f"first-{name}.csv").read_text("utf-8-sig").splitlines(True)
            )
        ]
        for name in ("results", "metrics")
    )
    assert [row["reading"] for row in results] == ["B"] * 3
    assert (metrics[0]["metric"], metrics[0]["value"], metrics[0]["n"]) == ("accuracy", "1.0", "3")

    for command, name in (("report", "a.html"), ("export", "a.csv"), ("review", "b.csv")):
        (mine := audit.path / name).write_text("mine", "utf-8")
        refused = indiceval(command, "first", "-o", name)
        assert (refused.code, mine.read_text("utf-8")) == (4, "mine")
        assert "--force" in refused.err
        assert indiceval(command, "first", "-o", name, "--force").code == 0
        assert "pelican" in mine.read_text("utf-8")
    assert "ends in .csv" in indiceval("export", "first", "-o", "a.xlsx").err
    assert "Cannot write" in indiceval("report", "first", "-o", "a.csv/page.html").err


def test_compare_fails_as_a_baseline_does(indiceval, audit):
    audit(target="vllm/fast", rows=questions(12), out="good")
    audit.provider.handler = lambda body: "A"
    audit(target="vllm/fast", rows=questions(12), out="bad")
    audit(target="vllm/fast", rows=questions(2, category="C6"), out="other")

    worse = indiceval("compare", "good", "bad")
    assert worse.code == 1
    assert "12 cases flipped" in worse.words
    assert "bad is significantly worse than good." in worse.words
    better = indiceval("compare", "bad", "good", "--json")
    assert (better.code, better.json["differences"][0]["difference"]) == (0, 1)
    apart = indiceval("compare", "good", "other")
    assert apart.code == 1
    assert "cannot be ruled out" in apart.words
