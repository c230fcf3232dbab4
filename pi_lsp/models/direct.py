"""A request to a provider whose API we speak, with its credentials."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pi_lsp.models.attempts import Attempts
from pi_lsp.models.credentials import Secrets, interpolate, is_command
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.failures import Reported, explain
from pi_lsp.models.model import Model, Policy, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.models.transport import Transport
from pi_lsp.models.wire import WIRES
from pi_lsp.models.wire.base import Wire, bearer
from pi_lsp.models.wire.openai_completions import OpenAiCompletions

_ABOUT_THINKING = re.compile(r"thinking|reasoning", re.I)


class _Dialect(msgspec.Struct, frozen=True):
    """What a model's refusals have shown of the requests that it takes."""

    max_tokens_field: str | None = None
    always_thinks: bool = False

    def applied(self, endpoint: Endpoint, model: Model) -> tuple[Endpoint, Model]:
        if self.max_tokens_field:
            endpoint = replace(endpoint, compat=endpoint.compat | {"maxTokensField": self.max_tokens_field})
        if self.always_thinks:
            model = replace(model, thinking_levels=tuple(level for level in model.thinking_levels if level != "off"))
        return endpoint, model

    def after(self, refusal: str, wire: Wire) -> "_Dialect":
        """The dialect to try next, if the refusal names a field that can be sent another way."""
        if isinstance(wire, OpenAiCompletions) and not self.max_tokens_field and wire.max_tokens_field in refusal:
            other = "max_completion_tokens" if wire.max_tokens_field == "max_tokens" else "max_tokens"
            return replace(self, max_tokens_field=other)
        if wire.model.reasoning and not wire.thinks and _ABOUT_THINKING.search(refusal):
            return replace(self, always_thinks=True)
        return self


class Direct:
    """Sends requests over HTTP."""

    def __init__(self, agent_dir: Path) -> None:
        self._transport = Transport()
        self._attempts = Attempts()
        self._dialects: dict[tuple[str, str], _Dialect] = {}
        self.secrets = Secrets(agent_dir)

    async def stream(
        self,
        endpoint: Endpoint,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None],
    ) -> None:
        async def send(adapted: Request) -> None:
            key = model.ref, endpoint.base_url
            dialect = self._dialects.get(key, _Dialect())
            while True:
                wire = WIRES[endpoint.api](*dialect.applied(endpoint, model), adapted, reply)
                try:
                    await self._send(wire, policy)
                    break
                except ProviderError as error:
                    if not error.unexplained or (other := dialect.after(error.unexplained, wire)) == dialect:
                        raise
                    dialect = other
            self._dialects[key] = dialect

        await self._attempts.run(send, model, request, reply, policy, on_retry)

    async def page(
        self, url: str, endpoint: Endpoint | None, proxy: str | None, seconds: float, post: object
    ) -> object:
        """The JSON at an address. An endpoint's key goes with it, unless that takes a command."""
        headers = {}
        if endpoint:
            written, variables = endpoint.credential.key, endpoint.credential.variables
            key = interpolate(written, variables) if written and not is_command(written) else None
            headers = WIRES[endpoint.api].key_headers(key) | (bearer(key) if endpoint.local or endpoint.bearer else {})
        return await self._transport.page(url, headers, proxy, seconds, post)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _send(self, wire: Wire, policy: Policy) -> None:
        endpoint = wire.endpoint
        key, extra = await self._credentials(endpoint)
        headers = wire.headers(key) | (bearer(key) if endpoint.bearer else {}) | extra
        secrets = [key or "", *extra.values()]
        try:
            return await self._transport.stream(wire, headers, policy, secrets)
        except Reported as report:
            error = explain(report, wire.model.ref, endpoint.credential.source, secrets)
        if error.failure == "auth":
            self.secrets.forget()
        # Raised out here, so that the unscrubbed report is not kept as its context.
        raise error

    async def _credentials(self, endpoint: Endpoint) -> tuple[str | None, dict[str, str]]:
        credential, resolve = endpoint.credential, self.secrets.resolve
        # As in Pi, a command in auth.json runs once, and one in models.json for each request.
        keep = credential.source.endswith("auth.json")
        what = f"The key for {endpoint.provider}"
        key = credential.key and await resolve(credential.key, credential.variables, what, keep=keep)
        headers = {}
        for name, written in endpoint.headers.items():
            what = f"The header {name} for {endpoint.provider} in models.json"
            headers[name.lower()] = await resolve(written, credential.variables, what, keep=False)
        return key, headers
