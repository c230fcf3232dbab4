"""Trying a request again, whichever back end carries it."""

from collections.abc import Awaitable, Callable

import tenacity
from msgspec.structs import replace

from pi_lsp.models import history
from pi_lsp.models.failures import StaleSignature, Transient
from pi_lsp.models.model import Model, Policy, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import blocks_of


class Attempts:
    """Repeats a request after a passing fault, and once without the signatures that a provider refuses."""

    def __init__(self) -> None:
        # Replies whose signatures a provider has refused. Later replies keep theirs.
        self._disowned: set[history.Identity] = set()

    async def run(
        self,
        send: Callable[[Request], Awaitable[None]],
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None],
    ) -> None:
        """`send` makes one attempt to fill `reply`, and is given messages that are fit for `reply.api`."""
        backoff = tenacity.wait_exponential(multiplier=policy.base_delay, max=policy.max_delay)

        def worth_retrying(error: BaseException) -> bool:
            return isinstance(error, Transient) and (error.wait or 0) <= policy.max_delay

        def announce(state: tenacity.RetryCallState) -> None:
            reply.reset()
            count = f"{state.attempt_number} of {policy.max_retries}"
            on_retry(f"{_failure(state).cause} Retrying in {state.upcoming_sleep:.3g} s ({count}).")

        async def send_adapted() -> None:
            reply.reset(call["id"] for message in request.messages for call in blocks_of(message, "toolCall"))
            await send(replace(request, messages=history.adapt(request.messages, model, reply.api, self._disowned)))

        async def attempt() -> None:
            try:
                await send_adapted()
            except StaleSignature:
                signed = {history.identity(it) for it in request.messages if history.is_own(it, model, reply.api)}
                if signed <= self._disowned:
                    raise
                self._disowned |= signed
                if reply.message()["content"]:
                    reply.reset()
                    on_retry(f"{model.ref} refused its earlier thinking. Retrying without it.")
                await send_adapted()

        await tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(worth_retrying),
            stop=tenacity.stop_after_attempt(policy.max_retries + 1),
            wait=lambda state: backoff(state) if (asked := _failure(state).wait) is None else asked,
            before_sleep=announce,
            reraise=True,
        )(attempt)


def _failure(state: tenacity.RetryCallState) -> Transient:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Transient)
    return error
