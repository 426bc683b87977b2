"""Read API keys, and keep them out of everything that is shown or stored."""

import os
import re

from pytest_indiceval.clients.endpoints import Endpoint
from pytest_indiceval.errors import ConfigError

# Shorter ones are dummies such as "none" or "ollama", which are also ordinary words.
_SHORTEST_REAL_KEY = 8
# Masking changes a reply's score, so there it is kept for what can be nothing but a key.
_SHORTEST_IN_A_REPLY = 16
_HOLDS_A_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


def key_variable(endpoint: Endpoint) -> str | None:
    """The variable that holds this endpoint's key, if any is set."""
    return next((name for name in endpoint.key_variables if os.environ.get(name, "").strip()), None)


def check_key(endpoint: Endpoint) -> None:
    variable = key_variable(endpoint)
    if variable is None:
        if not endpoint.key_required:
            return
        own_server = not endpoint.provider.hosts(endpoint.base_url)
        raise ConfigError(
            f"The {endpoint.label} needs a key. Set {' or '.join(endpoint.key_variables)} in the "
            "environment or in .env"
            + (" (any text will do for a server that takes none)." if own_server else ".")
            + (" Or pass --indiceval-judge=none." if endpoint.role == "judge" else "")
        )
    if not all("!" <= each <= "~" and each not in "\"'" for each in os.environ[variable].strip()):
        raise ConfigError(
            f"{variable} holds quotes, spaces or other characters that no key has, as happens when "
            "one is pasted from a document. Paste it again as plain text."
        )


class Key:
    """A key that does not show in a traceback's locals."""

    def __init__(self, endpoint: Endpoint) -> None:
        variable = key_variable(endpoint)
        self._value = os.environ[variable].strip() if variable else ""
        self._header = endpoint.provider.key_header

    def headers(self) -> dict[str, str]:
        if not self._value:
            return {}
        also = {self._header: self._value} if self._header else {}
        return {"authorization": f"Bearer {self._value}", **also}

    def hidden_in(self, text: str, *, is_reply: bool = False) -> str:
        """`text` without the key, which some servers repeat in their errors."""
        if len(self._value) < (_SHORTEST_IN_A_REPLY if is_reply else _SHORTEST_REAL_KEY):
            return text
        return text.replace(self._value, "[key]").replace(self._value.replace("/", "\\/"), "[key]")


def without_secrets(text: str) -> str:
    """For what the user's own code raised, which may quote any key of theirs."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_REAL_KEY and _HOLDS_A_SECRET.search(name):
            text = text.replace(value, "[key]")
    return text
