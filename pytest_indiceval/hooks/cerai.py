"""The `cerai` fixture."""

import contextlib

import pytest

from pytest_indiceval.errors import NoReply
from pytest_indiceval.hooks.link import LINK
from pytest_indiceval.records import Case, Json, Metric, Score
from pytest_indiceval.stack.plans import METRIC_FIELD, metric_of
from pytest_indiceval.target import Target


class Cerai:
    """A test's line to CeRAI, which runs once, on the controller."""

    def __init__(self, config: pytest.Config) -> None:
        self._link = config.stash[LINK]
        capture = config.pluginmanager.get_plugin("capturemanager")
        self._uncaptured = (
            capture.global_and_fixture_disabled if capture else contextlib.nullcontext
        )

    def metric(self, case: Case) -> Metric:
        """The CeRAI metric that a case belongs to."""
        if METRIC_FIELD not in case.fields:
            message = f"{case.category} is a plan of CeRAI's. Give your own case another category."
            raise NoReply("not_cerai", message, is_error=True)
        return metric_of(case)

    def score(self, case: Case, target: Target) -> Score:
        """CeRAI's score for the target's reply. Without one, the item is unscored or errored."""
        # A `target` fixture of the user's own can be asked only from here, so not ahead.
        if target._fixture is None:
            # Asking afresh after a failure would try it all again, so the failure is raised here.
            self._call({"id": case.id, "target": target.id, "repeat": target.repeat})
        reply = target.ask(case)
        if reply.truncated:
            raise NoReply("truncated", "The reply was cut off, and CeRAI scores whole ones.")
        return Score.from_json(self._call({"id": case.id, "answer": reply.text}))

    def _call(self, payload: Json) -> Json:
        # Progress is printed during this wait, and pytest would keep it as the test's own output.
        with self._uncaptured():
            return self._link.call("cerai", payload).result()


@pytest.fixture(scope="session")
def cerai(pytestconfig: pytest.Config) -> Cerai:
    """CeRAI's AIEvaluationTool. It starts when the first answer is ready for it."""
    return Cerai(pytestconfig)
