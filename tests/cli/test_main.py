import os
import subprocess
import sys

import pytest

from pytest_indiceval import cli

COMMAND = [sys.executable, "-m", "pytest_indiceval.cli"]
NAMES = "init list browse lint doctor report export compare rescore review calibrate"


def test_every_command_is_listed_and_has_help(indiceval):
    overview = indiceval()
    assert overview.code == 0
    for name in NAMES.split():
        assert f"\n  {name} " in overview.out
        helped = indiceval(name, "--help")
        assert helped.code == 0
        assert helped.out.startswith(f"usage: indiceval {name}")


def test_the_help_imports_no_command_and_nothing_heavy():
    code = "import sys; from pytest_indiceval.cli import main; main(['-h']); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    modules = set(ran.stdout.splitlines()[-1].split())
    assert "pytest_indiceval.cli" in modules
    assert not [name for name in modules if name.startswith("pytest_indiceval.cli.")]
    assert modules.isdisjoint({"pytest", "pydantic", "numpy", "openai", "yaml"})


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["reprot"], "Did you mean 'report'?"),
        (["report"], "the following arguments are required: RUN"),
        (["report", "nowhere"], "nowhere is not a run's folder"),
        (["report", "a\x1b[2Jb"], r"a\x1b[2Jb is not a run's folder"),
        (["export", ""], "Is a shell variable unset?"),
        (["review", "run", "-n", "0"], "give a whole number above 0"),
        (["lint", "--map", "prompt"], "Write it like --map prompt=Query"),
        (["lint", "--colour"], "unrecognized arguments: --colour"),
    ],
)
def test_a_mistake_gets_a_message_and_exit_code_4(indiceval, argv, said):
    printed = indiceval(*argv)
    assert (printed.code, printed.out) == (4, "")
    assert said in printed.err


def test_ctrl_c_ends_it_quietly(indiceval, monkeypatch):
    def interrupt(argv):
        raise KeyboardInterrupt

    monkeypatch.setattr(cli, "_dispatch", interrupt)
    printed = indiceval("list")
    assert (printed.code, printed.words) == (2, "Interrupted.")


def test_a_narrow_code_page_and_a_closed_pipe_crash_nothing():
    with subprocess.Popen(
        [*COMMAND, "browse", "--language", "ta"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
    ) as process:
        assert rb"\u0b" in process.stdout.read(300)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141
