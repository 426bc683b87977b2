"""Try a CeRAI set-up by having it score a few cases, with no model and no network."""

import dataclasses
import json
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from pytest_indiceval.clients.endpoints import Endpoint, Request
from pytest_indiceval.errors import NoReply
from pytest_indiceval.records import Reply
from pytest_indiceval.settings.cerai import Cerai
from pytest_indiceval.settings.options import Options
from pytest_indiceval.settings.schema import Preset
from pytest_indiceval.stack.cases import cerai_cases
from pytest_indiceval.stack.plans import STRATEGY_FIELD
from pytest_indiceval.stack.service import CeraiService

# Valid for whatever CeRAI asks of a judge or a translator.
_ANY_VERDICT = json.dumps(
    {"steps": ["Read."], "score": 1, "reason": "A trial.", "language": "en", "translation": "Yes."}
)


@dataclass(frozen=True)
class _TrialAudit:
    options: Options
    preset: Preset
    preset_folder: Path
    targets: tuple[Endpoint, ...] = ()
    judge: Endpoint = dataclasses.field(default_factory=lambda: Endpoint(id="trial", model="trial"))


def try_strategies(
    options: Options, settings: Cerai, preset_folder: Path
) -> dict[str, NoReply | None]:
    """Each strategy that the audit would use, with its failure if it has one."""
    cases = {case.fields[STRATEGY_FIELD]: case for case in cerai_cases(options, settings, 0).cases}
    audit = _TrialAudit(
        dataclasses.replace(options, block_network=True),
        Preset(cerai=settings.model_copy(update={"translator": "judge", "workers": 1})),
        preset_folder,
    )
    service = CeraiService(audit, _pretend, [("", c, 0) for c in cases.values()], lambda _: None)
    failures: dict[str, NoReply | None] = dict.fromkeys(cases)
    try:
        for strategy, case in cases.items():
            try:
                service.submit({"id": case.id, "answer": case.reference or case.prompt}).result()
            except NoReply as failure:
                failures[strategy] = failure
    finally:
        service.close()
    return failures


def _pretend(request: Request) -> Future[Reply]:
    reply: Future[Reply] = Future()
    reply.set_result(Reply(_ANY_VERDICT))
    return reply
