"""A small model on this computer's CPU, so that a first audit needs no key or server."""

from pytest_indiceval.clients.embedded.chat import DEFAULT_MAX_TOKENS
from pytest_indiceval.clients.embedded.engine import Engine
from pytest_indiceval.clients.embedded.store import prepare

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

__all__ = ["DEFAULT_MAX_TOKENS", "DEFAULT_MODEL", "Engine", "prepare"]
