"""HTTP: the one place where a provider is reached."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, suppress

import httpx
from httpx_sse import EventSource

from pi_lsp import __version__
from pi_lsp.models.endpoint import host_of, is_local
from pi_lsp.models.failures import Reported, Transient, scrub
from pi_lsp.models.model import MAX_REPLY_BYTES, Policy, ProviderError
from pi_lsp.models.wire.base import Wire, encode

CONNECT_SECONDS = 20.0
MAX_PAGE_BYTES = 32 << 20
MAX_ERROR_BYTES = 1 << 20
# Reading on to the end lets the connection be used again, but a server may hold it open.
_LINGER_SECONDS = 0.2
_STREAM_TYPE = {"content-type": "text/event-stream; charset=utf-8"}


class Transport:
    def __init__(self) -> None:
        self._clients: dict[tuple[bool, bool, str | None], httpx.AsyncClient] = {}
        self._building = asyncio.Lock()

    async def stream(self, wire: Wire, headers: dict[str, str], policy: Policy, secrets: Iterable[str]) -> None:
        """Send the wire's request and feed it the events. Raises `Reported` or a `ProviderError`."""
        endpoint, ref, idle = wire.endpoint, wire.model.ref, policy.idle_timeout or None
        client = await self._client(endpoint.base_url, policy.proxy)
        timeout = httpx.Timeout(idle, connect=min(idle or CONNECT_SECONDS, CONNECT_SECONDS))
        headers = {"content-type": "application/json", "accept": "text/event-stream", **headers}
        try:
            request = client.build_request(
                "POST", wire.url(), content=encode(wire.body()), headers=headers, timeout=timeout
            )
            async with aclosing(await client.send(request, stream=True)) as response:
                await _read_events(response, wire)
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
            remedy = "Check its baseUrl and the names of its headers in models.json."
            raise ProviderError(f"No valid request can be made for {ref}. {remedy}", "refused") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            address = request.url.netloc.decode()
            cause = f"{ref} cannot be reached at {address}: {scrub(str(error), secrets) or 'timed out'}."
            check = "that its server is running" if endpoint.local else "the network and any proxy"
            raise Transient(cause, f"Check {check}.") from None
        except (httpx.RequestError, ssl.SSLError) as error:
            # After the stop reason, only the usage can be missing.
            if wire.reply.stop is None and isinstance(error, httpx.TimeoutException):
                remedy = "Try again, or raise httpIdleTimeoutMs in settings.json."
                raise Transient(f"{ref} sent nothing for {idle:g} seconds.", remedy) from None
            if wire.reply.stop is None:
                raise Transient(f"The connection to {ref} dropped before its reply was complete.") from None
        wire.finish()

    async def page(self, url: str, headers: dict[str, str], proxy: str | None, seconds: float, post: object) -> object:
        """The JSON at `url`: empty if the server has none there, and None if it does not answer."""
        with suppress(httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError, ProviderError):
            client, method = await self._client(url, proxy), "GET" if post is None else "POST"
            async with (
                asyncio.timeout(seconds),
                client.stream(method, url, headers=headers, json=post, timeout=None) as response,
            ):
                with suppress(ValueError, RecursionError):
                    if response.is_success:
                        return await asyncio.to_thread(json.loads, await _start_of(response, MAX_PAGE_BYTES))
                # llama-server answers 503 while it loads a model.
                return None if response.is_server_error else {}
        return None

    async def aclose(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    async def _client(self, url: str, proxy: str | None) -> httpx.AsyncClient:
        local = is_local(host_of(url))
        key = (url.startswith("https"), local, None if local else proxy)
        async with self._building:
            if key not in self._clients:
                self._clients[key] = await asyncio.to_thread(_new_client, *key)
        return self._clients[key]


def _new_client(secure: bool, local: bool, proxy: str | None) -> httpx.AsyncClient:
    try:
        return httpx.AsyncClient(
            # Loading the root certificates is the slow part, and plain HTTP needs none.
            verify=httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            proxy=proxy or None,
            trust_env=not local,
            follow_redirects=False,
            # llama-server often drops a connection that is used again straight after a stream.
            limits=httpx.Limits(max_keepalive_connections=0 if local else 8, keepalive_expiry=30),
            # Uncompressed, so that a small body cannot unpack past the size limit in one step.
            headers={"user-agent": f"pi-lsp/{__version__}", "accept-encoding": "identity"},
        )
    except (ValueError, ImportError, httpx.InvalidURL):
        remedy = "Set httpProxy in settings.json, or HTTPS_PROXY and ALL_PROXY, to an http:// or https:// URL."
        raise ProviderError(f"The proxy cannot be used. {remedy}", "refused") from None
    except OSError:
        remedy = "Check SSL_CERT_FILE and SSL_CERT_DIR."
        raise ProviderError(f"The root certificates cannot be loaded. {remedy}", "refused") from None


async def _read_events(response: httpx.Response, wire: Wire) -> None:
    media_type = response.headers.get("content-type", "")
    if not response.is_success or "json" in media_type or "html" in media_type:
        body = (await _start_of(response, MAX_ERROR_BYTES)).decode(errors="replace")
        raise Reported(body, response.status_code, response.headers)
    bounded = httpx.Response(200, headers=_STREAM_TYPE, content=_bounded(response, wire.model.ref))
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as linger, aclosing(EventSource(bounded).aiter_sse()) as events:
            async for event in events:
                if not wire.ended:
                    wire.feed(event.data)
                if wire.ended and linger.when() is None:
                    linger.reschedule(asyncio.get_running_loop().time() + _LINGER_SECONDS)


async def _bounded(response: httpx.Response, ref: str) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            cause = f"{ref} sent a reply of more than {MAX_REPLY_BYTES >> 20} MiB."
            raise ProviderError(f"{cause} Check the server, or lower the model's maxTokens.", "refused")
        yield chunk
    # Some servers leave out the blank line that ends their last event.
    yield b"\n\n"


async def _start_of(response: httpx.Response, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)
