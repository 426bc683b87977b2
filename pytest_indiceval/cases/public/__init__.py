"""Published benchmarks, read from their publishers' own files."""

from pytest_indiceval.cases.public.sets import PUBLIC_SETS, PublicSet

__all__ = ["PUBLIC_SETS", "PublicSet"]
