"""Collect the bundled suites from any folder, as if they stood in `suites/` there."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pytest

from pytest_indiceval.hooks.trials import Suite, read_suite
from pytest_indiceval.places import bundled

# A name of its own, so that it cannot clash with a `suites` package of the user's.
_PACKAGE = "_indiceval_suites"
_CERAI = "test_t_cerai"


class BundledSuites(pytest.Directory):
    """Its path is the current folder, so that the `conftest.py` there applies to these tests."""

    with_cerai = False

    def collect(self) -> Iterator[pytest.Module]:
        for path in _files(with_cerai=self.with_cerai):
            module = _Suite.from_parent(self, path=path, nodeid=f"suites/{path.name}")
            module.obj = _imported(path)
            yield module


class _Suite(pytest.Module):
    def funcnamefilter(self, name: str) -> bool:
        """Whatever the project's own `python_functions` says."""
        return name.startswith("test_")


def bundled_suites() -> Iterator[Suite]:
    for path in _files(with_cerai=False):
        for name, function in vars(_imported(path)).items():
            for mark in getattr(function, "pytestmark", ()):
                yield read_suite(f"suites/{path.name}::{name}", function, mark)


def _files(*, with_cerai: bool) -> list[Path]:
    return [
        p for p in sorted(bundled("suites").glob("test_*.py")) if with_cerai or p.stem != _CERAI
    ]


def _imported(path: Path) -> ModuleType:
    if _PACKAGE not in sys.modules:
        spec = importlib.util.spec_from_file_location(_PACKAGE, path.with_name("__init__.py"))
        assert spec
        sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{_PACKAGE}.{path.stem}")
