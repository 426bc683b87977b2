"""Register the plugins that this process needs for an audit."""

import pytest

from . import fixtures, outcomes
from .brief import BRIEF, Brief
from .collection import Collector
from .link import LINK, WorkerLink
from .runner import Runner
from .usage import usage_errors


def activate(config: pytest.Config) -> None:
    register = config.pluginmanager.register
    if workerinput := getattr(config, "workerinput", None):
        config.stash[BRIEF] = Brief.from_text(workerinput["indiceval_brief"])
        config.stash[LINK] = WorkerLink(workerinput["indiceval_channel"])
    else:
        from .controller import Controller

        with usage_errors():
            Controller.register(config)
    register(fixtures, "indiceval-fixtures")
    register(outcomes, "indiceval-outcomes")
    register(Collector(config), "indiceval-collector")
    register(Runner(config), "indiceval-runner")
    if config.stash[BRIEF].cerai:
        from . import cerai

        register(cerai, "indiceval-cerai")
