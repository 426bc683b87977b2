"""Check keys, endpoints and a CeRAI set-up, and say what is missing.

Each target and judge that you name is sent one short request; nothing else is contacted.
"""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pytest_indiceval.errors import ConfigError, NoReply
from pytest_indiceval.text import counted, printable

if TYPE_CHECKING:
    from pytest_indiceval.audit.models import PresetFile
    from pytest_indiceval.clients.endpoints import Endpoint
    from pytest_indiceval.settings.options import Options

_TIMEOUT = 60.0
_GREETING = "Reply with the one word: ready"


class _Finding(NamedTuple):
    verdict: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, metavar, about in (
        ("target", "ID", "a target to check; repeatable"),
        ("preset", "FILE", "a preset, whose targets and judge are checked"),
        ("judge", "ID", "a judge to check"),
        ("cerai", "DIR", "your CeRAI checkout"),
        ("cerai-python", "PATH", "the Python of your CeRAI environment"),
        ("cerai-image", "IMAGE", "your CeRAI image, in place of a Python"),
    ):
        action = "append" if name == "target" else "store"
        flags = (f"--{name}", f"--indiceval-{name}")
        parser.add_argument(*flags, action=action, metavar=metavar, help=about)
    parser.add_argument("--offline", action="store_true", help="check keys, but ask no model")


def run(args: argparse.Namespace) -> int:
    from pytest_indiceval.audit.models import open_preset
    from pytest_indiceval.settings.environment import dotenv_applied
    from pytest_indiceval.settings.options import Options

    options = Options(
        target=args.target or [],
        preset=args.preset,
        judge=args.judge,
        cerai=args.cerai,
        cerai_python=args.cerai_python,
        cerai_image=args.cerai_image,
        timeout=_TIMEOUT,
        retries=0,
    )
    failures = 0
    with dotenv_applied(Path.cwd()):
        file = open_preset(options)
        for findings in (_models(options, file, args.offline), _cerai(options, file)):
            for verdict, subject, text in findings:
                failures += verdict == "FAIL"
                print(printable(f"{verdict:<5} {subject}: {text}"), flush=True)
    print(f"{counted(failures, 'problem')} to fix." if failures else "No problem found.")
    return 1 if failures else 0


def _models(options: "Options", file: "PresetFile", offline: bool) -> Iterator[_Finding]:
    from pytest_indiceval.audit.models import choose_judge, choose_targets
    from pytest_indiceval.clients.providers import PROVIDERS

    endpoints: list[Endpoint] = []
    if options.target or options.preset:
        try:
            endpoints += choose_targets(options, file)
        except ConfigError as error:
            yield _Finding("FAIL", "targets", str(error))
    else:
        names = (name for provider in PROVIDERS.values() for name in provider.key_variables)
        found = ", ".join(name for name in names if os.environ.get(name, "").strip())
        yield _Finding("note", "keys", f"set: {found}" if found else "no provider's key is set")
        yield _Finding("note", "targets", "none named; check one with --target or --preset")
    try:
        if judge := choose_judge(options, file):
            endpoints.append(judge[0])
        else:
            yield _Finding("note", "judge", "none named, so judged metrics would be unscored")
    except ConfigError as error:
        yield _Finding("FAIL", "judge", str(error))
    for endpoint in endpoints:
        try:
            yield _endpoint(endpoint, options, file, offline)
        except (ConfigError, NoReply) as error:
            yield _Finding("FAIL", endpoint.label, str(error))


def _endpoint(
    endpoint: "Endpoint", options: "Options", file: "PresetFile", offline: bool
) -> _Finding:
    from pytest_indiceval.clients.assembly import Assembly
    from pytest_indiceval.clients.endpoints import Request
    from pytest_indiceval.clients.keys import key_variable

    if endpoint.backend == "replies" and not Path(endpoint.model).exists():
        raise ConfigError(f"{endpoint.model} is not there. Name a run's folder or a file.")
    if endpoint.backend not in ("http", "callable"):
        return _Finding("note", endpoint.label, "it has no key or endpoint to check")
    assembly = Assembly([endpoint], options, {}, [Path.cwd(), file.folder.absolute()])
    variable = key_variable(endpoint)
    place = endpoint.base_url or endpoint.model
    how = f"{place}, with {f'the key in {variable}' if variable else 'no key'}"
    if offline:
        return _Finding("ok", endpoint.label, f"{how}; not asked")
    messages = [{"role": "user", "content": _GREETING}]
    request = Request(role=endpoint.role, model=endpoint.id, messages=messages)
    broker = assembly.open_broker(None)
    started = time.monotonic()
    try:
        reply = broker.submit(request).result()
    finally:
        broker.close()
    if reply.filtered or not reply.text:
        lack = "only thinking; raise 'max_tokens_ceiling'" if reply.thinking else "no text"
        return _Finding("FAIL", endpoint.label, f"reached at {how}, but its reply held {lack}")
    return _Finding(
        "ok", endpoint.label, f"answered in {time.monotonic() - started:.1f} s at {how}"
    )


def _cerai(options: "Options", file: "PresetFile") -> Iterator[_Finding]:
    if not (options.cerai or options.cerai_python or options.cerai_image):
        yield _Finding("note", "CeRAI", "the track is off; check a checkout with --cerai")
        return
    from pytest_indiceval.settings.cerai import Cerai
    from pytest_indiceval.stack import plans
    from pytest_indiceval.stack.backends import choose_backend
    from pytest_indiceval.stack.cases import chosen_metrics
    from pytest_indiceval.stack.checkout import Checkout
    from pytest_indiceval.stack.notes import GOOGLE

    settings = file.preset.cerai or Cerai()
    is_usable = True
    try:
        if not options.cerai:
            raise ConfigError("none named; give it with --cerai")
        checkout = Checkout(options.cerai)
        metrics = [metric for metric, _ in chosen_metrics(checkout, settings)]
    except ConfigError as error:
        is_usable = False
        yield _Finding("FAIL", "CeRAI checkout", str(error))
    else:
        cases = counted(sum(len(metric.rows) for metric in metrics), "case")
        yield _Finding("ok", "CeRAI checkout", f"{cases} in {counted(len(metrics), 'metric')}")
        if checkout.is_as_released():
            yield _Finding("ok", "CeRAI version", plans.release())
        else:
            yield _Finding("note", "CeRAI version", f"its files differ from {plans.release()}")
    subject = "CeRAI engine" if options.cerai_image else "CeRAI Python"
    try:
        backend = choose_backend(options)
        backend.check()
    except ConfigError as error:
        is_usable = False
        yield _Finding("FAIL", subject, str(error))
    else:
        yield _Finding("ok", subject, f"found {backend.label}")
    if is_usable:
        yield from _cerai_trial(options, file)
    if settings.translator == "google":
        yield _Finding("note", "CeRAI translator", f"{GOOGLE} It was not contacted.")


def _cerai_trial(options: "Options", file: "PresetFile") -> Iterator[_Finding]:
    from pytest_indiceval.settings.cerai import Cerai
    from pytest_indiceval.stack.trial import try_strategies
    from pytest_indiceval.stack.worker import SEE_DOCTOR

    outcomes = try_strategies(options, file.preset.cerai or Cerai(), file.folder)
    if scored := sum(failure is None for failure in outcomes.values()):
        text = f"scored a trial case with {scored} of its {len(outcomes)} strategies"
        yield _Finding("ok", "CeRAI environment", text)
    for failure in {each.message: each for each in outcomes.values() if each}.values():
        if failure.reason == "no_embedder":
            text = f"tried without the network; an audit would download it. {failure.message}"
            yield _Finding("note", "CeRAI embedder", text)
        else:
            yield _Finding("FAIL", "CeRAI environment", failure.message.removesuffix(SEE_DOCTOR))
