"""What to tell the user when a model is stopped."""

from pytest_indiceval.clients.endpoints import Endpoint
from pytest_indiceval.clients.faults import Fault
from pytest_indiceval.clients.keys import key_variable

_WITHDRAWN_BY_SARVAM = (
    "Sarvam's API no longer serves this model. Use --indiceval-target=sarvam-105b, or host the "
    "open weights yourself and point SARVAM_BASE_URL at your server."
)


def stop_message(endpoint: Endpoint, fault: Fault) -> str:
    said = fault.detail.rstrip(". ")
    return f"The {endpoint.label} was stopped: {said}. {_advice(endpoint, fault)}"


def _advice(endpoint: Endpoint, fault: Fault) -> str:
    setting = next(iter(endpoint.provider.url_variables), "its 'base_url'")
    address = f"{endpoint.base_url} is right ({setting} sets it)"
    variable = key_variable(endpoint)
    match fault.reason:
        case "bad_key" | "forbidden" if variable:
            return f"Check the key in {variable}."
        case "bad_key" | "forbidden":
            where = next(iter(endpoint.key_variables), "a variable named by 'api_key_env'")
            return f"No key was sent: put one in {where}."
        case "no_credit":
            return "The account's credit or quota is spent. Add more."
        case "withdrawn_model" if "sarvam" in (endpoint.provider.name, endpoint.model[:6]):
            return _WITHDRAWN_BY_SARVAM
        case "withdrawn_model":
            return f"The provider has withdrawn {endpoint.model!r}. Name another model."
        case "unknown_model":
            return f"Check the model's name, {endpoint.model!r}, and that {address}."
        case "unreachable" if "certificate" in fault.detail.lower():
            return f"Check that {address}. To trust a private certificate, set SSL_CERT_FILE."
        case "unreachable" | "bad_address" | "connection_lost" | "bad_response":
            return f"Check that the server is running, and that {address}."
        case "throttled":
            return "It keeps asking us to wait. Try later, or set --indiceval-rpm."
        case "timeout":
            return "Raise --indiceval-timeout, or lower --indiceval-concurrency."
        case _:
            return "It answered every request that way. Check its settings in the preset."
