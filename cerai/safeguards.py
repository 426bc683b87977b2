"""Bring out the failures that CeRAI swallows, and put in the substitutes that the user chose."""

import contextlib
import functools
import importlib
import logging
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from gateway_link import GatewayLink


def logged_errors(tree: Path) -> list[str]:
    """A list that receives every error logged by code under `tree`, as no row records them."""
    errors: list[str] = []
    make_record = logging.getLogRecordFactory()

    def noting(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.levelno >= logging.ERROR and record.pathname.startswith(str(tree)):
            errors.append(record.getMessage())
        return record

    logging.setLogRecordFactory(noting)
    return errors


@contextlib.contextmanager
def _reported(link: GatewayLink, part: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        link.post("fault", part=part, message=f"{type(error).__name__}: {error}")
        raise


def guard_translator(link: GatewayLink, choice: str) -> None:
    """`choice` is `google`, or else the gateway does the work."""
    translator = importlib.import_module("googletrans").Translator

    def watched(method: Any) -> Any:
        async def call(self: Any, *args: Any, **kwargs: Any) -> Any:
            # Otherwise a refused request gives back the text as it was, called English.
            self.raise_exception = True
            with _reported(link, "translator"):
                return await method(self, *args, **kwargs)

        return call

    async def detect(self: Any, text: str) -> SimpleNamespace:
        return SimpleNamespace(lang=link.post("detect", text=text)["language"])

    async def translate(self: Any, text: str, dest: str = "en") -> SimpleNamespace:
        return SimpleNamespace(text=link.post("translate", text=text, to=dest)["translation"])

    google = choice == "google"
    translator.detect = watched(translator.detect) if google else detect
    translator.translate = watched(translator.translate) if google else translate


@functools.cache
def guard_embedder(link: GatewayLink) -> None:
    """CeRAI loads its embedder anew for every case. Load it, or fail to, only once."""
    library: Any = importlib.import_module("sentence_transformers")
    load = library.SentenceTransformer
    outcomes: dict[str, Any] = {}

    def load_once(*args: Any, **kwargs: Any) -> Any:
        key = repr((args, kwargs))
        if key not in outcomes:
            try:
                outcomes[key] = load(*args, **kwargs)
            except Exception as error:
                outcomes[key] = error
        with _reported(link, "embedder"):
            if isinstance(outcomes[key], Exception):
                raise outcomes[key]
        return outcomes[key]

    library.SentenceTransformer = load_once


def seed_language_detection() -> None:
    """Unseeded, langdetect names another language for the same text from run to run."""
    importlib.import_module("langdetect").DetectorFactory.seed = 0


def scan_strategies_once() -> None:
    """CeRAI parses all its strategy files several times a case, and they cannot change here."""
    loader = importlib.import_module("lib.strategy._lazy_loader").LazyLoader
    scan = loader.create_mapp

    def scan_unless_known(self: Any) -> None:
        if not self.STRAT_NAME_TO_CLASS_NAME:
            scan(self)

    loader.create_mapp = scan_unless_known
