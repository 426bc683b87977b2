"""Record once, and replay with no key and no network."""

import json
import urllib.request

import pytest
import vcr
from support.audits import WITH_AND_WITHOUT_XDIST, questions
from support.judges import verdict

FAST = "vllm/fast"
TAPES = {"target": FAST, "cassettes": "tapes"}


def record(audit, *args, mode="once", **options):
    return audit(f"--record-mode={mode}", *args, **(TAPES | options))


def tape(audit):
    (path,) = (audit.path / "tapes").glob("target-*")
    return path


@WITH_AND_WITHOUT_XDIST
def test_target_and_judge_replay_with_no_key_or_network(audit, monkeypatch, workers):
    monkeypatch.setenv("SARVAM_BASE_URL", audit.provider.url)
    monkeypatch.setenv("SARVAM_API_KEY", "sk-not-a-real-key")
    audit.provider.handler = lambda body: verdict(body) if body["model"] == "j" else "उत्तर: B"
    options = TAPES | {"target": "sarvam-105b", "judge": "sarvam/j", "smoke": True}
    live = record(audit, "--block-network", *workers, **options)
    assert live.states == {("scored", None): 10}
    monkeypatch.delenv("SARVAM_API_KEY")
    audit.provider.reset()
    replayed = audit("--block-network", *workers, **options)
    assert (replayed.code, replayed.rows) == (0, live.rows)
    assert not audit.provider.calls and len(replayed.notes("replay")) == 2
    text = tape(audit).read_text("utf-8")
    assert "उत्तर" in text and "sk-not" not in text


def test_a_changed_prompt_is_a_clear_miss(audit):
    record(audit, rows=questions(2))
    outcome = audit(**TAPES, rows=[*questions(1), *questions(1, id="q1", prompt="Changed?")])
    assert outcome.states == {("scored", None): 1, ("error", "cassette_miss"): 1}
    assert "--record-mode=new_episodes" in outcome.text and audit.provider.calls.total() == 2


@pytest.mark.parametrize(
    ("args", "calls", "kept"),
    [
        (["--record-mode=once"], 0, 2),
        (["--record-mode=new_episodes"], 1, 3),
        (["--record-mode=all"], 2, 3),
        (["--record-mode=rewrite"], 2, 2),
        (["--disable-recording"], 2, 2),
    ],
)
def test_record_modes(audit, args, calls, kept):
    record(audit, rows=questions(2))
    audit.provider.reset()
    audit(*args, **TAPES, rows=questions(3)[1:])
    assert audit.provider.calls.total() == calls
    assert len(json.loads(tape(audit).read_text("utf-8"))["interactions"]) == kept


def test_the_same_answers_give_the_same_file(audit):
    record(audit, target="vllm/flaky", rows=questions(12), repeats=2)
    first = tape(audit).read_bytes()
    record(audit, mode="rewrite", target="vllm/flaky", rows=questions(12)[::-1], repeats=2)
    assert tape(audit).read_bytes() == first and first.count(b'"code": 200') == 24


def test_vcrpy_replays_the_file(audit):
    audit.provider.handler = lambda body: "उत्तर: B"
    record(audit, rows=questions(1))
    with vcr.use_cassette(str(tape(audit)), serializer="json", record_mode="none") as cassette:
        (request,) = cassette.requests
        with urllib.request.urlopen(request.uri, request.body) as response:
            assert json.load(response)["choices"][0]["message"]["content"] == "उत्तर: B"
    assert audit.provider.calls.total() == 1


def test_filters_and_larger_budgets_replay(audit):
    options = {"target": ["vllm/thinking", "vllm/filtered"], "rows": questions(1)}
    live = record(audit, **options)
    assert audit(**TAPES | options).rows == live.rows
    assert live.states == {("unscored", "truncated"): 1, ("unscored", "filtered"): 1}


def test_a_damaged_cassette_exits_4(audit):
    record(audit, rows=questions(2))
    tape(audit).write_bytes(tape(audit).read_bytes()[:-20])
    outcome = audit(**TAPES, rows=questions(2))
    assert outcome.code == 4 and "not a whole cassette" in outcome.text


def test_block_network_holds_without_a_cassette(audit):
    blocked = audit("--block-network", target=FAST, rows=questions(5))
    assert blocked.states == {("error", "network_blocked"): 5} and not audit.provider.calls
    allowed = audit("--block-network", "--allowed-hosts=127.0.0.1", target=FAST, rows=questions(5))
    assert allowed.code == 0


def test_a_recording_that_was_stopped_can_be_resumed(audit):
    stopped = record(audit, rows=questions(5), max_calls=2)
    assert audit("--record-mode=once", resume=stopped.folder).code == 0
    assert audit(**TAPES, rows=questions(5)).code == 0 and audit.provider.calls.total() == 5
