"""Register the plugins that this process needs for an audit."""

import pytest

from pytest_indiceval.hooks import fixtures, outcomes
from pytest_indiceval.hooks.brief import BRIEF, Brief
from pytest_indiceval.hooks.collection import Collector
from pytest_indiceval.hooks.link import LINK, WorkerLink
from pytest_indiceval.hooks.runner import Runner
from pytest_indiceval.hooks.usage import usage_errors


def activate(config: pytest.Config) -> None:
    register = config.pluginmanager.register
    if workerinput := getattr(config, "workerinput", None):
        config.stash[BRIEF] = Brief.from_text(workerinput["indiceval_brief"])
        config.stash[LINK] = WorkerLink(workerinput["indiceval_channel"])
    else:
        from pytest_indiceval.hooks.controller import Controller

        with usage_errors():
            Controller.register(config)
    register(fixtures, "indiceval-fixtures")
    register(outcomes, "indiceval-outcomes")
    register(Collector(config), "indiceval-collector")
    register(Runner(config), "indiceval-runner")
    if config.stash[BRIEF].cerai:
        from pytest_indiceval.hooks import cerai

        register(cerai, "indiceval-cerai")
