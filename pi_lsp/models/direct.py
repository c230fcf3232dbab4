"""A request to a provider whose API we speak, with its credentials and its retries."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import tenacity

from pi_lsp.models import history
from pi_lsp.models.credentials import Secrets, interpolate, is_command
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.failures import Reported, StaleSignature, Transient, explain
from pi_lsp.models.model import Model, Policy, Request
from pi_lsp.models.reply import Reply
from pi_lsp.models.transport import Transport
from pi_lsp.models.wire import WIRES
from pi_lsp.models.wire.base import bearer
from pi_lsp.session.messages import blocks_of


class Direct:
    def __init__(self, agent_dir: Path) -> None:
        self._transport = Transport()
        self.secrets = Secrets(agent_dir)
        # Replies whose signatures a provider has refused. Later replies keep theirs.
        self._disowned: set[history.Identity] = set()

    async def stream(
        self,
        endpoint: Endpoint,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None],
    ) -> None:
        backoff = tenacity.wait_exponential(multiplier=policy.base_delay, max=policy.max_delay)

        def worth_retrying(error: BaseException) -> bool:
            return isinstance(error, Transient) and (error.wait or 0) <= policy.max_delay

        def announce(state: tenacity.RetryCallState) -> None:
            reply.reset()
            count = f"{state.attempt_number} of {policy.max_retries}"
            on_retry(f"{_failure(state).cause} Retrying in {state.upcoming_sleep:.3g} s ({count}).")

        async def attempt() -> None:
            try:
                await self._send(endpoint, model, request, reply, policy)
            except StaleSignature:
                signed = {history.identity(it) for it in request.messages if history.is_own(it, model, reply.api)}
                if signed <= self._disowned:
                    raise
                self._disowned |= signed
                if reply.message()["content"]:
                    reply.reset()
                    on_retry(f"{model.ref} refused its earlier thinking. Retrying without it.")
                await self._send(endpoint, model, request, reply, policy)

        await tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(worth_retrying),
            stop=tenacity.stop_after_attempt(policy.max_retries + 1),
            wait=lambda state: backoff(state) if (asked := _failure(state).wait) is None else asked,
            before_sleep=announce,
            reraise=True,
        )(attempt)

    async def page(self, endpoint: Endpoint, url: str) -> object:
        """Ask a local server about itself, with the key unless that takes a command."""
        written, variables = endpoint.credential.key, endpoint.credential.variables
        key = interpolate(written, variables) if written and not is_command(written) else None
        return await self._transport.page(endpoint, url, bearer(key))

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _send(self, endpoint: Endpoint, model: Model, request: Request, reply: Reply, policy: Policy) -> None:
        reply.reset(call["id"] for message in request.messages for call in blocks_of(message, "toolCall"))
        messages = history.adapt(request.messages, model, endpoint.api, self._disowned)
        wire = WIRES[endpoint.api](endpoint, model, replace(request, messages=messages), reply)
        key, extra = await self._credentials(endpoint)
        headers = wire.headers(key) | (bearer(key) if endpoint.bearer else {}) | extra
        secrets = [key or "", *extra.values()]
        try:
            return await self._transport.stream(wire, headers, policy, secrets)
        except Reported as report:
            error = explain(report, model.ref, endpoint.credential.source, secrets)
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


def _failure(state: tenacity.RetryCallState) -> Transient:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Transient)
    return error
