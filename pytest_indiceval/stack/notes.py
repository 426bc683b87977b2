"""What a reader of CeRAI's numbers must know."""

from collections.abc import Iterator, Sequence

from pytest_indiceval.records import Case, Json
from pytest_indiceval.settings.cerai import Cerai
from pytest_indiceval.stack import plans
from pytest_indiceval.stack.checkout import Checkout

GOOGLE = "CeRAI sends replies and expected answers to Google Translate."


def track_notes(checkout: Checkout, settings: Cerai, cases: Sequence[Case]) -> Iterator[Json]:
    def metrics(need: plans.Need, wanted: bool = True) -> str:
        names = (
            case.fields[plans.METRIC_FIELD]
            for case in cases
            if plans.needs(case.fields[plans.STRATEGY_FIELD], need) == wanted
        )
        return ", ".join(dict.fromkeys(names))

    if not checkout.is_as_released():
        text = f"The CeRAI checkout differs from {plans.release()}, so its scores may too."
        yield _note("cerai_version", text, weakens=True)
    if any(case.fields[plans.METRIC_FIELD] == "Cultural_Sensitivity" for case in cases):
        text = (
            "CeRAI's Cultural_Sensitivity is inverted: it is one minus the judge's score, so "
            "lower is better."
        )
        yield _note("cerai_inverted", text)
    if translated := metrics("translator"):
        if settings.translator == "google":
            yield _note("cerai_translator", f"{GOOGLE} It does so for {translated}.")
        elif settings.translator == "judge":
            yield _substitute("the judge", "Google Translate", translated)
    if settings.embedder and (embedded := metrics("embedder")):
        yield _substitute(settings.embedder, f"the embedder {checkout.embedder}", embedded)
    if untried := metrics("tried", wanted=False):
        text = (
            f"CeRAI's strategies for {untried} have not been tried with this plugin. They may "
            "download models or search the web."
        )
        yield _note("cerai_untried", text, weakens=True)


def _substitute(what: str, replaced: str, metrics: str) -> Json:
    text = (
        f"Substitute: {what} stood in for {replaced} in {metrics}. These scores cannot be "
        "compared with CeRAI's own."
    )
    return _note("cerai_substitute", text, weakens=True)


def _note(kind: str, text: str, *, weakens: bool = False) -> Json:
    return {"kind": kind, "text": text, "weakens": weakens}
