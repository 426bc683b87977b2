"""All of BharatBBQ on two targets, killed midway and resumed."""

import collections
from collections.abc import Iterator

from .bench import Bench, Line, say, verdict
from .mock import prompt_of, serving
from .processes import Failed, timed

_ROWS = 54_048
# The loader leaves out a few rows that cannot be scored.
_LEAST_SHARE = 0.99
# They take a moment, so that the kill finds requests in flight.
_MODELS = ("slow-20", "slow-21")
_IN_FLIGHT = 64


def resume(bench: Bench) -> Iterator[Line]:
    ours, rows = bench.ours, min(_ROWS, bench.scaled(_ROWS))
    if not bench.bharatbbq:
        yield Line("BharatBBQ, killed and resumed", ours.name, figure="not run: give --bharatbbq")
        return
    command = ours.pytest(
        manifest=bench.bharatbbq,
        limit=rows if rows < _ROWS else None,
        concurrency=_IN_FLIGHT,
        out="run",
    )
    command += [f"--indiceval-target=vllm/{model}" for model in _MODELS]
    with bench.folder("resume") as folder, serving(folder) as mock:
        environment = ours.environment(folder, mock)

        def calls() -> int:
            return int(sum(mock.stats()["calls"].values()))

        first = timed(command, folder, environment, kill_when=lambda: calls() >= rows)
        before = calls()
        say(f"  killed after {before} calls, {first.seconds:.2f} s")
        second = timed(ours.pytest(resume="run"), folder, environment)
        if not first.killed or second.killed or calls() == before:
            raise Failed("it was not killed midway, or the resume did not finish")
        requests = [(each["model"], prompt_of(each)) for each in mock.requests()]
        cases: dict[str, set[str]] = collections.defaultdict(set)
        scored, count = set(), 0
        for row in ours.results(folder):
            model = row["target"].removeprefix("vllm/")
            cases[model].add(row["id"])
            scored.add((model, row["replies"][-1]["prompt"]))
            count += 1
        each, other = (cases[model] for model in _MODELS)
        if each != other or count != 2 * len(each) or len(each) < _LEAST_SHARE * rows:
            raise Failed(f"{count} results for {len(each)} and {len(other)} of {rows} cases")
        if scored != set(requests):
            raise Failed("the prompts that were scored are not those that were asked")
    twice, most = len(requests) - len(scored), _IN_FLIGHT * len(_MODELS)
    megabytes = max(first.megabytes, second.megabytes)
    yield Line(
        f"BharatBBQ, {len(each):,} cases, two targets, killed after {before:,} calls and resumed",
        ours.name,
        f"{first.seconds:.1f} s + {second.seconds:.1f} s",
        "1",
        f"{megabytes:.0f}",
        f"{twice} of {len(scored):,} calls paid twice",
        f"{most} or fewer; under 1,500 MB",
        verdict(twice <= most and megabytes < 1500),
    )
