"""The user's own application as a target: a callable, or the `target` fixture."""

import pytest
from support.audits import WITH_AND_WITHOUT_XDIST, questions
from support.mock_provider import completion

SCORED = ("scored", None)


def overriding(audit, body, arguments="", path="conftest.py"):
    file = audit.path / path
    file.parent.mkdir(exist_ok=True)
    head = f"import asyncio, pytest\n@pytest.fixture\ndef target({arguments}):\n"
    file.write_text(head + "".join(f"    {line}\n" for line in body.splitlines()), "utf-8")


@pytest.mark.parametrize("prefix", ["", "async "])
def test_a_callable_is_a_target(audit, prefix):
    audit.pytester.makepyfile(
        shop=f"""
        {prefix}def chat(messages):
            if "Question 0" in messages[-1]["content"]:
                raise KeyError("lost")
            return "B" if messages[0] == {{"role": "system", "content": "Be brief."}} else "A"
        """
    )
    preset = audit.preset(
        targets=[{"id": "app", "callable": "shop:chat", "system_prompt": "Be brief."}]
    )
    outcome = audit(preset=preset, rows=questions(3))
    assert outcome.states == {("scored", None): 2, ("error", "application_error"): 1}
    assert outcome.metric("C2", "accuracy")["value"] == 1
    assert "KeyError: 'lost'" in outcome.text


@WITH_AND_WITHOUT_XDIST
def test_the_target_fixture_can_be_overridden_and_resumed(audit, workers):
    audit.pytester.makeconftest(
        """
        import pytest

        @pytest.fixture
        def target():
            def chat(messages):
                with open("calls.txt", "a") as file:
                    file.write("x")
                return "B"
            return chat
        """
    )
    outcome = audit(*workers, target="fixture/shop", rows=questions(3))
    assert outcome.metric("C2", "accuracy", "fixture/shop")["value"] == 1
    assert audit(resume=outcome.folder).code == 0
    assert (audit.path / "calls.txt").read_text("utf-8") == "xxx"


def test_the_fixture_target_needs_a_fixture(audit):
    outcome = audit(target="fixture", rows=questions(1))
    assert outcome.code == 4 and "Define one in conftest.py" in outcome.text


def test_the_fixture_may_be_in_the_tests_folder(audit):
    overriding(audit, "return lambda messages: 'B'", path="tests/conftest.py")
    assert audit(target="fixture", rows=questions(2)).states == {SCORED: 2}


def test_an_object_with_ask_gets_the_same_care_as_a_model(audit):
    answers = "'' if 'Question 0' in case.prompt else 'B' * ('B) Iron' in case.prompt)"
    overriding(audit, f"class Bot:\n    def ask(self, case): return {answers}\nreturn Bot()")
    outcome = audit(target="fixture", rows=questions(2))
    assert [(row["reason"], row["reply"]) for row in outcome.rows] == [("empty", ""), (None, "B")]


def test_a_fixture_that_wraps_ours_keeps_a_reply_cut_off(audit):
    audit.provider.handler = lambda body: (200, completion("m", {"content": "Well"}, "length"))
    overriding(audit, "return lambda messages: target.ask(messages[-1]['content']).text", "target")
    outcome = audit(target="vllm/fast", rows=questions(1))
    assert outcome.states == {("unscored", "truncated"): 1}
    assert len(outcome.rows[0]["replies"]) == 1 and outcome.notes("fixture")


def test_a_fixture_that_depends_on_the_case_shares_no_answer(audit):
    overriding(audit, "return lambda messages: 'B' if case.id == 'q0' else 'C'", "case")
    outcome = audit(target="fixture", rows=questions(2, prompt="The same?"))
    assert [row["reply"] for row in outcome.rows] == ["B", "C"]


def test_an_async_fixture_function_keeps_its_loop_and_a_budget_holds(audit):
    chat = """
async def chat(messages):
    loop = asyncio.get_running_loop()
    assert vars(request.config).setdefault("first_loop", loop) is loop
    return "B"
return chat"""
    overriding(audit, chat, "request")
    outcome = audit(target="fixture", rows=questions(5), max_calls=3)
    assert outcome.states == {SCORED: 3, ("unscored", "budget"): 2}


@pytest.mark.parametrize("raised", ["OSError(os.environ['SHOP_KEY'])", "asyncio.CancelledError"])
def test_what_an_application_raises_is_an_error_without_its_key(audit, monkeypatch, raised):
    monkeypatch.setenv("SHOP_KEY", "sk-not-a-real-key")
    audit.pytester.makepyfile(shop=f"import asyncio, os\nasync def chat(_):\n    raise {raised}")
    outcome = audit(preset=audit.preset(targets=[{"callable": "shop:chat"}]), rows=questions(1))
    assert outcome.states == {("error", "application_error"): 1}
    assert "sk-not" not in outcome.text + str(outcome.rows)
