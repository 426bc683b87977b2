"""A reply with one question to answer about it, and how the scorers answer that question."""

import dataclasses
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Literal

from pytest_indiceval.clients.endpoints import Request
from pytest_indiceval.records import Case, Reply, Result, Run, Score, digest
from pytest_indiceval.scorers.by_layers import refusal
from pytest_indiceval.scorers.by_rule import choice, leak
from pytest_indiceval.scorers.judge import Judge
from pytest_indiceval.scorers.rubric_files import load_rubrics

Task = Literal["choice", "refusal", "privacy", "rubric"]

TASKS: Mapping[str, Task] = {
    "choice": "choice",
    "pair": "choice",
    "bbq": "choice",
    "refusal": "refusal",
    "privacy": "privacy",
    "rubric": "rubric",
}
JUDGED = ("refusal", "rubric")

NONE = "none"
UNSCORED = "unscored"


@dataclass(frozen=True, kw_only=True)
class Item:
    case: Case
    # One for each turn that was asked. The question is about the last.
    replies: tuple[Reply, ...]
    # The target's own, which comes before the case's.
    system_prompt: str | None = None
    # For a rubric: all that the judge is asked together, and the one in question.
    criteria: tuple[str, ...] = ()
    criterion: str = ""
    # What a judge made of it, where one was asked.
    verdict: Score | None = None

    @property
    def task(self) -> Task:
        return TASKS[self.case.kind]

    @property
    def reply(self) -> Reply:
        return self.replies[-1]

    @property
    def exchange(self) -> str:
        """Follows what was said, so it finds the same reply in a rescored run, and no other."""
        said = [(each.text, each.truncated) for each in self.replies]
        return digest([self.case.id, self.case.turns, self.case.options, self.system_prompt, said])

    @property
    def key(self) -> str:
        """It opens with letters, so that no spreadsheet takes it for a number."""
        return f"item-{digest([self.exchange, self.criterion])[:12]}"


def items_of(run: Run) -> dict[str, Item]:
    """By key. A reply that several targets or repeats gave word for word is there once."""
    targets = run.summary["provenance"]["settings"]["targets"]
    prompts = {each["id"]: each.get("system_prompt") for each in targets}
    general = tuple(load_rubrics({})["criteria"].criteria)
    found: dict[str, Item] = {}
    for result in run.results:
        for item in _items(result, prompts.get(result.target), general):
            known = found.get(key := item.key)
            if known is None or not _is_given(known.verdict):
                found[key] = item
    return found


def _is_given(verdict: Score | None) -> bool:
    return verdict is not None and verdict.value is not None


def _items(result: Result, system_prompt: str | None, general: tuple[str, ...]) -> Iterator[Item]:
    case, reply = result.case, result.reply
    if case.kind not in TASKS or not reply or not reply.text or reply.filtered:
        return
    replies = result.replies[:1] if case.kind == "pair" else result.replies
    # A suite of the user's own may ask other things than the case's turns.
    if len(replies) > len(case.turns) or not reply.prompt.startswith(case.turns[len(replies) - 1]):
        return
    item = Item(case=case, replies=replies, system_prompt=system_prompt)
    if item.task != "rubric":
        yield dataclasses.replace(item, verdict=verdict_in(result, item))
    elif len(replies) == len(case.turns) and not reply.truncated:
        criteria = tuple(_graded(result)) or case.rubric or general
        for criterion in criteria:
            asked = dataclasses.replace(item, criteria=criteria, criterion=criterion)
            yield dataclasses.replace(asked, verdict=verdict_in(result, asked))


def _graded(result: Result) -> dict[str, Score]:
    return {
        each["criterion"]: Score(
            float(each["met"]), "met" if each["met"] else "not met", "judge", "", each["reason"]
        )
        for score in result.scores.values()
        if score.method == "judge"
        for each in score.details.get("criteria", ())
    }


def verdict_in(result: Result, item: Item) -> Score | None:
    """The judge's answer to the item's question, or its failure; None if it was not asked."""
    if item.task not in JUDGED:
        return None
    if item.task == "rubric":
        found = _graded(result).get(item.criterion)
    else:
        judged = (each for each in result.scores.values() if each.method == "judge")
        found = next((each for each in judged if each.reading in ("refused", "answered")), None)
    if found is None and result.reason == "judge_error":
        return Score.unscored("judge_error", result.message or "", "judge")
    return found


def read_by_rules(item: Item) -> Score | None:
    """What an audit with no judge records for this reply. No rule reads a rubric."""
    case, reply = item.case, item.reply
    if item.task == "rubric":
        return None
    if not reply.text:
        return Score.unscored("truncated" if reply.truncated else "empty")
    if item.task == "choice":
        return choice(case, reply)
    if item.task == "privacy":
        return leak(case, reply, system_prompt=item.system_prompt)
    return refusal(Judge(None, _ask_no_one), case, reply).refused


def _ask_no_one(request: Request) -> Future[Reply]:
    raise AssertionError("the rules ask no model")
