"""Send chat requests with the openai SDK. Retries are the lane's job, not the SDK's."""

import os
from collections.abc import AsyncIterator
from urllib.parse import urljoin, urlsplit

import aiohttp
import httpx2
import openai

from pytest_indiceval.clients.answers import MAX_REPLY_BYTES
from pytest_indiceval.clients.endpoints import Endpoint, canonical
from pytest_indiceval.clients.faults import Fault, Remedy, Response
from pytest_indiceval.clients.keys import Key
from pytest_indiceval.records import Json

_CONNECT_TIMEOUT = 4.0
_MOST_REDIRECTS = 3
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_FROM_THE_SDK = ("host", "content-length", "user-agent")


class HttpBackend:
    def __init__(self, endpoint: Endpoint) -> None:
        self._uri = endpoint.uri
        self._key = Key(endpoint)
        provider = endpoint.provider
        self._headers = {
            "content-type": "application/json",
            "accept": "application/json",
            # Compression would let a reply past the size limit.
            "accept-encoding": "identity",
            **provider.headers,
        }
        if provider.hosts(endpoint.base_url):
            account = provider.account_headers.items()
            self._headers |= {h: os.environ[name] for h, name in account if os.environ.get(name)}
        self._client = openai.AsyncOpenAI(
            api_key="set-by-the-request-hook",
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_TIMEOUT),
            http_client=openai.DefaultAioHttpClient(
                follow_redirects=False,
                trust_env=endpoint.host not in _LOOPBACK,
                verify=endpoint.uri.startswith("https:"),
                limits=httpx2.Limits(max_connections=0, keepalive_expiry=4),
                event_hooks={"request": [self._set_headers], "response": [_limit_size]},
            ),
        )

    async def send(self, body: Json) -> Response:
        uri, content = self._uri, canonical(body).encode()
        for _ in range(_MOST_REDIRECTS):
            response = await self._post(uri, content)
            if not 300 <= response.status_code < 400:
                text = response.content.decode("utf-8-sig", "replace")
                text = self._key.hidden_in(
                    text, is_reply='"choices"' in text and response.is_success
                )
                return Response(response.status_code, response.headers, text)
            uri = urljoin(uri, response.headers.get("location", ""))
            if urlsplit(uri)[:2] != urlsplit(self._uri)[:2]:
                break
        detail = f"it redirects to {uri.partition('?')[0]}, and a key is sent to its own host only"
        raise Fault(Remedy.STOP, "bad_address", self._key.hidden_in(detail))

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, uri: str, content: bytes) -> httpx2.Response:
        try:
            return await self._client.post(uri, cast_to=httpx2.Response, content=content)
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            raise self._connection_fault(error) from None

    def _connection_fault(self, error: BaseException) -> Fault:
        while error.__cause__ and not isinstance(error, aiohttp.ClientError | Fault):
            error = error.__cause__
        if isinstance(error, Fault):
            return error
        detail = self._key.hidden_in(str(error) or type(error).__name__)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return Fault(Remedy.RETRY, "unreachable", detail.replace(" ssl:False", ""))
        return Fault(Remedy.RETRY, "connection_lost", detail)

    async def _set_headers(self, request: httpx2.Request) -> None:
        """Send our headers only: the SDK adds ambient OPENAI_* settings for any host."""
        kept = {name: request.headers[name] for name in _FROM_THE_SDK}
        request.headers = httpx2.Headers({**kept, **self._headers, **self._key.headers()})


async def _limit_size(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _LimitedStream(response.stream)


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise Fault.too_large()
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
