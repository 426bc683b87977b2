"""Count calls, tokens and cost, and hold a run to its budget."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from pytest_indiceval.clients.answers import Answer
from pytest_indiceval.clients.endpoints import Endpoint
from pytest_indiceval.errors import NoReply
from pytest_indiceval.records import BUDGET, Json
from pytest_indiceval.text import counted


@dataclass
class _Account:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # Exact, so that the total does not depend on the order in which answers came.
    cost: Fraction = Fraction(0)
    unpriced: int = 0
    dropped: set[str] = field(default_factory=set)
    providers: Counter[str] = field(default_factory=Counter)


class Ledger:
    """Usage covers every answer that the run rests on; budgets cover this invocation alone."""

    def __init__(self, max_calls: int | None, max_cost: float | None) -> None:
        self.stop: NoReply | None = None
        self._max_calls = max_calls
        self._max_cost = max_cost
        self._accounts: dict[str, _Account] = {}
        self._counted: set[str] = set()
        self._sent = self._flying = self._paid_calls = 0
        self._paid = 0.0

    @contextlib.contextmanager
    def calling(self, endpoint: Endpoint) -> Iterator[None]:
        """Raises NoReply if one more call would pass the budget."""
        if self._max_calls is not None and self._sent >= self._max_calls:
            self._stop(f"{counted(self._sent, 'call')} (--indiceval-max-calls)")
        if self._max_cost is not None and endpoint.backend == "http":
            on_the_way = self._flying * self._paid / max(1, self._paid_calls)
            if self._paid + on_the_way >= self._max_cost:
                self._stop(f"${self._max_cost:g} (--indiceval-max-cost)")
        if self.stop:
            raise self.stop.copy()
        self._sent += 1
        self._flying += 1
        try:
            yield
        finally:
            self._flying -= 1

    def count(self, endpoint: Endpoint, key: str, answer: Answer, *, paid_now: bool) -> None:
        if key in self._counted:
            return
        self._counted.add(key)
        account = self._accounts.setdefault(endpoint.label, _Account())
        usage = answer.usage
        account.calls += 1
        account.prompt_tokens += usage.get("prompt_tokens", 0)
        account.completion_tokens += usage.get("completion_tokens", 0)
        account.dropped.update(answer.dropped)
        if "provider" in answer.body:
            account.providers[answer.body["provider"]] += 1
        cost = 0.0 if answer.error_code else _cost(endpoint, usage)
        if cost is None:
            account.unpriced += 1
            if paid_now and self._max_cost is not None and endpoint.backend == "http":
                self._stop(f"--indiceval-max-cost, as the {endpoint.label} reports no usage")
            return
        account.cost += Fraction(cost)
        if paid_now:
            self._paid += cost
            self._paid_calls += 1

    def dropped(self, endpoint: Endpoint) -> list[str]:
        return sorted(self._accounts.get(endpoint.label, _Account()).dropped)

    def usage(self, endpoints: Sequence[Endpoint]) -> list[Json]:
        """A cost is null unless every answer's is known."""
        accounts = ((each, self._accounts.get(each.label, _Account())) for each in endpoints)
        return [
            {
                "id": endpoint.id,
                "role": endpoint.role,
                "calls": account.calls,
                "prompt_tokens": account.prompt_tokens,
                "completion_tokens": account.completion_tokens,
                "cost": None if account.unpriced else round(float(account.cost), 8),
                "providers": dict(sorted(account.providers.items())),
            }
            for endpoint, account in accounts
        ]

    def _stop(self, limit: str) -> None:
        message = f"The run was stopped by its budget of {limit}."
        self.stop = self.stop or NoReply(BUDGET, message, stopped=True)


def _cost(endpoint: Endpoint, usage: Json) -> float | None:
    if "cost" in usage:
        return float(usage["cost"])
    if endpoint.price and "prompt_tokens" in usage:
        tokens = (usage["prompt_tokens"], usage.get("completion_tokens", 0))
        return float(tokens[0] * endpoint.price[0] + tokens[1] * endpoint.price[1]) / 1e6
    return 0.0 if endpoint.backend == "local" else None
