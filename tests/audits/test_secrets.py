"""A key goes to its own host and nowhere else, and a reply cannot drive the terminal."""

from support.audits import last_turn, questions
from support.mock_provider import error, serving

FAST = "vllm/fast"
KEY = "sk-not-a-real-key-0123456789"


def test_ambient_openai_settings_go_to_no_other_host(audit, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Team: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    assert audit(target=FAST, rows=questions(1)).code == 0
    assert "ambient" not in str(audit.provider.bodies)


def test_a_key_does_not_follow_a_redirect_to_another_host(audit, monkeypatch):
    monkeypatch.setenv("VLLM_API_KEY", KEY)
    with serving() as other:
        audit.provider.handler = lambda b: (307, {}, f"location: {other.url}/chat/completions\r\n")
        outcome = audit(target=FAST, rows=questions(2))
    assert not other.calls and outcome.states == {("error", "bad_address"): 2}
    assert "redirects" in outcome.text


def test_a_redirect_on_the_same_host_is_followed(audit):
    moved = (308, {}, "location: /v2/chat/completions\r\n")
    audit.provider.handler = lambda body: moved if audit.provider.calls.total() == 1 else None
    assert audit(target=FAST, rows=questions(1)).code == 0


def test_a_key_that_the_server_repeats_is_in_no_output(audit, monkeypatch):
    def handler(body):
        sent = body["_headers"]["authorization"]
        return f"B {sent}" if "Question 0" in last_turn(body) else (500, error(f"Bad {sent}", 500))

    monkeypatch.setenv("VLLM_API_KEY", KEY)
    audit.provider.handler = handler
    outcome = audit(
        *("-l", "--log-level=DEBUG", "--junitxml=j.xml", "--html=h.html", "--record-mode=once"),
        target=FAST,
        rows=questions(2),
        retries=0,
        cassettes="tapes",
    )
    assert "Bad Bearer [key]" in outcome.text and KEY not in outcome.text
    files = [path for path in audit.path.rglob("*") if path.is_file()]
    assert len(files) > 8 and not [path for path in files if KEY.encode() in path.read_bytes()]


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
