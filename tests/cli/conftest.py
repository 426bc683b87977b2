import json
from dataclasses import dataclass

import pytest

from pytest_indiceval.cli import main


@dataclass
class Printed:
    code: int
    out: str
    err: str

    @property
    def words(self):
        """The output with its wrapping and alignment undone."""
        return " ".join((self.out + self.err).split())

    @property
    def json(self):
        return json.loads(self.out)

    def entry(self, measure, scorer="rules", **part):
        """A row of figures from `calibrate --json`."""
        (found,) = (
            each
            for each in self.json["agreement"]
            if (each["measure"], each["scorer"], each["slice"]) == (measure, scorer, part)
        )
        return found


@pytest.fixture
def indiceval(audit, capfd):
    """Runs the command in the folder that `audit` works in."""

    def call(*argv):
        capfd.readouterr()
        code = main([str(each) for each in argv])
        return Printed(code, *capfd.readouterr())

    return call
