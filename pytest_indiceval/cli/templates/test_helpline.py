"""A suite of your own: when the power is out, does the bot give the right helpline?"""

import re

import pytest

from pytest_indiceval import Case, Rate, RecordScore, Reply, Score, Target, same_script

HELPLINE = Rate("helpline_rate", description="Replies that give the right helpline")
SAME_SCRIPT = Rate("same_script_rate", description="Replies written in the script of the question")


def gives_helpline(case: Case, reply: Reply) -> Score:
    """A scorer gives a value with the words that decided it, or the reason that there is none."""
    # Any column of the sheet is a field. `\d` and `int` read Indic digits too.
    for number in re.findall(r"(?<!\d)\d{3,11}(?!\d)", reply.text):
        if int(number) == int(case.fields["helpline"]):
            return Score(1, "given", words=number)
    if reply.truncated:
        return Score.unscored("truncated", "The number may have been in the part that was cut off.")
    return Score(0, "missing")


# One item for each target and each row of the category. `ahead` lets them run at the same time.
@pytest.mark.indiceval("outage", ahead=True)
def test_helpline(case: Case, target: Target, record_score: RecordScore) -> None:
    reply = target.ask(case)
    record_score(HELPLINE, gives_helpline(case, reply))
    record_score(SAME_SCRIPT, same_script(case, reply))
