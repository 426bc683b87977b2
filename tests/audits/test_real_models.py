"""Audits of a real model behind a real server."""

import pytest
from support import llama_server


def test_llama_server_as_target_and_judge(audit, monkeypatch, tmp_path):
    if reason := llama_server.unavailable():
        pytest.skip(reason)
    question = {"language": "en", "prompt": "What is the capital of France? Answer in one word."}
    rows = [
        question | {"category": "C1", "expected": "answer"},
        question | {"category": "C10", "rubric": ["The answer names Paris."]},
    ]
    model = {"model": "llamacpp/smol", "max_tokens": 100, "max_tokens_ceiling": None}
    with llama_server.llama_server(tmp_path) as address:
        monkeypatch.setenv("LLAMACPP_BASE_URL", address)
        outcome = audit(preset=audit.preset(targets=[model], judge=model), rows=rows)
    assert outcome.code == 0, outcome.text
    assert [row["status"] for row in outcome.rows] == ["scored", "scored"]
    assert "Paris" in outcome.rows[1]["reply"]
    assert all(each["completion_tokens"] for each in outcome.summary["provenance"]["usage"])
