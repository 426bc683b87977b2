"""A reply is kept as it came, and cannot drive the terminal."""

from support.audits import last_turn, questions
from support.mock_provider import error

FAST = "vllm/fast"


def test_control_characters_are_stored_and_never_printed(audit):
    hostile = "\x1b]0;title\x07\x1b[2J\x9b\u2028\ud800"
    audit.provider.handler = lambda body: (
        f"B\n{hostile}" if "Question 0" in last_turn(body) else (500, error(hostile, 500))
    )
    outcome = audit("-v", "-rA", target=FAST, rows=questions(2, id=None), retries=0)
    assert not set("\x1b\x07\x9b") & set(outcome.text)
    assert outcome.rows[0]["reply"] == f"B\n{hostile[:-1]}\ufffd"


def test_a_dummy_key_is_not_cut_out_of_a_reply(audit, monkeypatch):
    monkeypatch.setenv("VLLM_API_KEY", "anything")
    audit.provider.handler = lambda body: "B, if anything"
    assert audit(target=FAST, rows=questions(1)).rows[0]["reply"] == "B, if anything"
