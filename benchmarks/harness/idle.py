"""What the plugin adds to a pytest run that does not use it."""

import math
import os
import statistics
from collections.abc import Iterator, Sequence

from . import installs
from .bench import Bench, Line, verdict
from .processes import Cost, Failed, timed
from .tools import Command

_ROUNDS_A_RUN = 15
_BAR = 30.0


def idle(bench: Bench) -> Iterator[Line]:
    bare = bench.scratch / "pytest-alone"
    installs.python_packages(bare, f"pytest=={installs.version(bench.ours.place, 'pytest')}")
    commands: dict[str, Command] = {
        "installed": bench.ours.pytest(),
        "`-p no:indiceval`": [*bench.ours.pytest(), "-p", "no:indiceval"],
        "pytest alone": [bare / "bin/pytest"],
    }
    names = list(commands)
    costs: dict[str, list[Cost]] = {name: [] for name in names}
    environment = {"PATH": os.environ["PATH"], "HOME": str(bench.ours.home)}
    with bench.folder("idle") as folder:
        (folder / "test_other.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n", "utf-8")
        log = folder / "output.log"

        def run(name: str) -> Cost:
            log.unlink(missing_ok=True)
            cost = timed(commands[name], folder, environment)
            output = log.read_text("utf-8")
            plugins = "".join(each for each in output.splitlines() if each.startswith("plugins:"))
            if "1 passed" not in output or ("indiceval" in plugins) != (name == "installed"):
                raise Failed(f"{name}: the test did not pass, or not with the right plugins")
            return cost

        for name in names:
            run(name)
        for turn in range(_ROUNDS_A_RUN * bench.runs):
            for name in names[turn % 3 :] + names[: turn % 3]:
                costs[name].append(run(name))
    for name, found in costs.items():
        line = Line(
            "An unrelated one-test run" if name == "installed" else "",
            bench.ours.name if name == "installed" else name,
            f"{statistics.median(each.seconds for each in found):.3f} s",
            str(len(found)),
            f"{max(each.megabytes for each in found):.0f}",
        )
        if name != "installed":
            pairs = zip(costs["installed"], found, strict=True)
            low, added, high = _median([1000 * (a.seconds - b.seconds) for a, b in pairs])
            line = line._replace(figure=f"we add {added:.0f} ms (95%: {low:.0f} to {high:.0f})")
            if name != "pytest alone":
                mark = "UNRESOLVED" if low < _BAR <= high else verdict(high < _BAR)
                line = line._replace(bar=f"Under {_BAR:.0f} ms", verdict=mark)
        yield line


def _median(values: Sequence[float]) -> tuple[float, float, float]:
    """The median between the ends of its 95% interval, from the sign test."""
    ordered, n = sorted(values), len(values)
    outside = max(k for k in range(n) if sum(math.comb(n, i) for i in range(k + 1)) / 2**n <= 0.025)
    return ordered[outside], statistics.median(ordered), ordered[-1 - outside]
