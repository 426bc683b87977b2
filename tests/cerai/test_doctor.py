"""`indiceval doctor`."""

import argparse

import pytest

from pytest_indiceval.cli import doctor as command


@pytest.fixture
def doctor(audit, capsys):
    def run(*args, **options):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return command.run(parser.parse_args([*args, *flags])), capsys.readouterr().out

    return run


def test_with_nothing_named_it_lists_keys_by_name_and_asks_nobody(doctor, audit):
    (audit.path / ".env").write_text("SARVAM_API_KEY=sk-never-shown\n", "utf-8")
    code, text = doctor()
    assert (code, audit.provider.calls.total()) == (0, 0)
    assert "SARVAM_API_KEY" in text
    assert "sk-never-shown" not in text


def test_each_model_is_asked_once_and_every_problem_is_named(doctor, audit):
    keyed = {"id": "keyed", "model": "fast", "base_url": audit.provider.url, "api_key_env": "A_KEY"}
    preset = audit.preset(targets=["vllm/fast", "vllm/denied", keyed], judge="vllm/quota")
    code, text = doctor(preset=preset)
    assert (code, audit.provider.calls) == (1, {"fast": 1, "denied": 1, "quota": 1})
    assert "ok    target 'vllm/fast': answered in" in text
    for words in ("VLLM_API_KEY", "Set A_KEY", "credit or quota", "3 problems"):
        assert words in text


def test_offline_asks_no_model(doctor, audit):
    assert doctor("--offline", "--indiceval-target=vllm/denied")[0] == 0
    assert not audit.provider.calls


def test_a_sound_cerai_scores_trial_cases(doctor, standin):
    code, text = doctor(**standin.options)
    assert code == 0
    for words in ("12 cases in 8 metrics", "files differ from CeRAI v2.0", "4 of its 4 strategies"):
        assert words in text
    assert standin.starts[0]["environment"]["HF_HUB_OFFLINE"] == "1"
    assert not standin.leftovers()


def test_a_missing_package_is_named_once(doctor, standin):
    standin.edit("analyzer", "import json", "import json, a_missing_package")
    code, text = doctor(**standin.options)
    assert (code, text.count("No module named 'a_missing_package'")) == (1, 1)


def test_a_missing_checkout_and_engine_are_both_named(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    code, text = doctor(cerai="nowhere", cerai_image="cerai")
    assert code == 1
    assert "nowhere is not a folder" in text
    assert "no Docker engine answers" in text
