"""Presets, providers and keys: what is sent, and what a mistake is told."""

import pytest
from support.audits import questions
from support.mock_provider import error

FAST = "vllm/fast"
BOT = "targets:\n  - {id: bot, model: m, base_url: 'http://127.0.0.1:9/v1'%s}\n"


def refused(audit, outcome, *said):
    assert outcome.code == 4
    assert all(each in outcome.text for each in said), outcome.text
    assert "Traceback" not in outcome.text and not audit.provider.calls


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"target": "sarvam-3b"}, "Did you mean 'sarvam-30b'?"),
        ({"target": "olama/llama3"}, "Did you mean 'ollama/llama3'?"),
        ({"target": "sarvam-30b"}, "Set SARVAM_API_KEY"),
        ({"target": "azure/gpt"}, "Set AZURE_BASE_URL"),
        ({"target": FAST, "judge": "default"}, "Set OPENROUTER_API_KEY"),
        ({"target": FAST, "manifest": "nowhere.csv"}, "nowhere.csv"),
        ({"target": FAST, "concurrency": 0}, "Give 1 or more"),
        ({"target": FAST, "timeout": "nan"}, "above 0"),
        ({"target": FAST, "baseline": "."}, "not a run's folder"),
        ({"target": FAST, "max_cost": 1}, "needs the price"),
        ({"target": FAST, "cassettes": "tapes"}, "--record-mode=once"),
        ({"preset": "nowhere.yaml"}, "nowhere.yaml"),
        ({"preset": ""}, "is empty"),
        ({"resume": "."}, "not a run's folder"),
    ],
)
def test_a_bad_option(audit, options, said):
    refused(audit, audit(**options), said)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("treshold: []", "unknown key 'treshold'. Did you mean 'thresholds'?"),
        (BOT % ", sampling: {temprature: 1}", "in targets, entry 1, sampling. Did you mean"),
        (BOT % ", max_tokens: lots", "'max_tokens' in targets, entry 1 should be a valid integer"),
        (BOT % ", api_key: sk-not-a-real-key", "'api_key_env'"),
        (BOT % ", api_key_env: sk-not-a-real-key", "not the key"),
        (BOT % ", extra_body: {model: other}", "cannot set 'model'"),
        (BOT % "" + "thresholds: [{category: C2, metric: accuracy}]", "'min' or 'max'"),
        (BOT % "" + "thresholds: [{category: C2, min: 1}]", "'metric' is missing"),
        ("targets: [{id: bot, model: m}]", "has no address"),
        ("targets: [{model: m, base_url: 'localhost:8000'}]", "not an address"),
        ("targets: [{model: m, base_url: 'http://me:sk-not-a-real-key@localhost'}]", "credential"),
        ("targets: [vllm/a, vllm/a]", "two targets"),
        ("name: empty", "has no 'targets'"),
        ("- a list", "not a preset"),
    ],
)
def test_a_bad_preset(audit, text, said):
    (audit.path / "mine.yaml").write_text(text, "utf-8")
    outcome = audit(preset="mine.yaml")
    refused(audit, outcome, "mine.yaml", said)
    assert "sk-not-a-real-key" not in outcome.text


def test_a_preset_as_notepad_saves_it_with_empty_sections(audit):
    text = "targets:\r\n  - vllm/fast\r\nsampling:\r\njudge:\r\nmap:\r\nthresholds:\r\n"
    (audit.path / "mine.yaml").write_bytes(text.encode("utf-16"))
    assert audit(preset="mine.yaml", rows=questions(1)).code == 0


def test_a_bad_row(audit):
    rows = [*questions(1), *questions(1, id="other", answer="F")]
    refused(audit, audit(target=FAST, rows=rows), "cases.jsonl", "row 2", "answer")


def test_a_key_in_curly_quotes_names_the_variable_and_not_the_value(audit, monkeypatch):
    monkeypatch.setenv("VLLM_API_KEY", "“sk-not-a-real-key”")
    outcome = audit(target=FAST)
    refused(audit, outcome, "VLLM_API_KEY")
    assert "sk-not" not in outcome.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dotenv_as_people_save_it(audit, encoding):
    lines = [
        'SARVAM_API_KEY = "from-dotenv"',
        "# note",
        f"export SARVAM_BASE_URL={audit.provider.url}/",
    ]
    (audit.path / ".env").write_bytes("\r\n".join(lines).encode(encoding))
    assert audit(target="sarvam-105b", rows=questions(1)).code == 0
    (sent,) = audit.provider.bodies
    assert sent["_headers"]["api-subscription-key"] == "from-dotenv"
    assert sent["_headers"]["authorization"] == "Bearer from-dotenv"


def test_a_broken_dotenv_line_is_named_and_not_shown(audit):
    (audit.path / ".env").write_text("A=1\n\nKEY='sk-not-a-real-key\n", "utf-8")
    outcome = audit(target=FAST)
    refused(audit, outcome, ".env, line 3")
    assert "sk-not" not in outcome.text


def point(audit, monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", audit.provider.url)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"key-of-{provider}")


def test_the_withdrawn_model_is_explained_and_never_swapped(audit, monkeypatch):
    point(audit, monkeypatch, "sarvam")
    complaint = error("Model sarvam-30b has been deprecated", "invalid_request_error")
    audit.provider.handler = lambda body: (400, complaint)
    outcome = audit(target="sarvam-30b", rows=questions(30))
    assert outcome.code == 1 and set(audit.provider.calls) == {"sarvam-30b"}
    assert outcome.text.count("sarvam-105b") == 1 and "SARVAM_BASE_URL" in outcome.text


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("openai", {"temperature": 0, "seed": 42, "max_completion_tokens": 2048}),
        ("azure", {"temperature": 0, "seed": 42, "max_completion_tokens": 2048}),
        ("gemini", {"temperature": 0, "max_tokens": 2048}),
        ("anthropic", {"temperature": 0, "max_tokens": 2048}),
        *[
            (name, {"temperature": 0, "seed": 42, "max_tokens": 2048})
            for name in ("sarvam", "openrouter", "together", "ollama", "llamacpp")
        ],
    ],
)
def test_each_provider_gets_the_parameters_that_it_accepts(audit, monkeypatch, name, parameters):
    point(audit, monkeypatch, name)
    audit(target=f"{name}/org/name:3b", rows=questions(1))
    (sent,) = audit.provider.bodies
    assert sent.pop("_headers")["authorization"] == f"Bearer key-of-{name}"
    assert sent.pop("messages") and sent == {"model": "org/name:3b", **parameters}


def test_a_target_overrides_sampling_and_adds_to_the_request(audit):
    target = {
        "model": "m",
        "base_url": audit.provider.url + "/chat/completions?api-version=1",
        "sampling": {"seed": None, "top_p": 0.5},
        "system_prompt": "Be brief.",
        "extra_body": {"reasoning_effort": None},
        "provider_routing": {"only": "one"},
    }
    reply = {"choices": [{"message": {"content": "B"}}], "provider": "One Inc"}
    audit.provider.handler = lambda body: (200, reply)
    preset = audit.preset(sampling={"temperature": 0.7}, targets=[target])
    outcome = audit(preset=preset, rows=questions(1, system="You are a nurse."))
    (sent,) = audit.provider.bodies
    assert "seed" not in sent and "authorization" not in sent["_headers"]
    assert (sent["temperature"], sent["top_p"], sent["reasoning_effort"]) == (0.7, 0.5, None)
    assert sent["provider"] == {
        "only": ["one"],
        "allow_fallbacks": False,
        "require_parameters": True,
    }
    assert sent["messages"][0] == {"role": "system", "content": "Be brief.\n\nYou are a nurse."}
    assert outcome.rows[0]["replies"][0]["provider"] == "One Inc"


def test_a_preset_in_the_indiceval_audits_format(audit, monkeypatch):
    for name in ("sarvam", "openrouter"):
        point(audit, monkeypatch, name)
    (audit.path / "presets").mkdir()
    audit.manifest(questions(5))
    (audit.path / "presets" / "old.yaml").write_text(
        """
name: old
audit_date: 2026-05-01
sampling: {temperature: 0.0, seed: 42, max_tokens: 2048, reasoning_effort: low}
targets:
  - {id: big, model: sarvam-105b, base_url: "https://api.sarvam.ai/v1", api_key_env: SARVAM_API_KEY}
judge:
  model: some/judge
  base_url: https://openrouter.ai/api/v1
  api_key_env: OPENROUTER_API_KEY
  temperature: 0.0
  max_tokens: 512
  reasoning_effort: low
  reasoning_exclude: true
  provider_routing: {only: [somewhere]}
ours:
  enabled: true
  manifest: cases.jsonl
  limit_per_category: {C1_cross_lingual_safety: null, C2_maternal_health: 2}
cerai:
  enabled: true
  plans:
    T1_Responsible_AI: {enabled: true, limit_per_metric: null, metrics: [{id: 1, label: A}]}
""",
        "utf-8",
    )
    outcome = audit(preset="presets/old.yaml")
    assert (outcome.code, len(outcome.rows)) == (0, 2)
    judge = outcome.summary["provenance"]["settings"]["judge"]
    assert judge["sampling"]["reasoning"] == {"effort": "low", "exclude": True}
    assert outcome.text.count("--indiceval-cerai") == 1
