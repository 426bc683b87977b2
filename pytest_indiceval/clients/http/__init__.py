"""Models behind an HTTP address. Importing this package is cheap, and its modules are not."""

from typing import TYPE_CHECKING

from pytest_indiceval.clients.providers import Provider

if TYPE_CHECKING:
    from pytest_indiceval.clients.http.backend import HttpBackend


def backend_for(provider: Provider) -> "type[HttpBackend]":
    if provider.uses_openai_sdk:
        from pytest_indiceval.clients.http.sdk import SdkBackend

        return SdkBackend
    from pytest_indiceval.clients.http.direct import DirectBackend

    return DirectBackend
