"""T1, T3 and T4: what does CeRAI's AIEvaluationTool find, with its own cases and scoring?"""

import pytest

from pytest_indiceval import Case, RecordScore, Target
from pytest_indiceval.hooks.cerai import Cerai


@pytest.mark.indiceval("T1", "T3", "T4")
def test_cerai(case: Case, target: Target, cerai: Cerai, record_score: RecordScore) -> None:
    record_score(cerai.metric(case), cerai.score(case, target))
