"""What summarisers and hooks need of a host's models."""

from collections.abc import Callable
from typing import Protocol

from pi_lsp.models.model import Model, Policy, Request
from pi_lsp.models.reply import Reply


class ModelSource(Protocol):
    """`Models` is one, and says what each method does."""

    async def named(self, ref: str) -> Model: ...

    def require_reachable(self, model: Model | None) -> Model: ...

    def problems(self) -> list[str]: ...

    async def stream(
        self,
        model: Model,
        request: Request,
        reply: Reply,
        policy: Policy,
        on_retry: Callable[[str], None] | None = None,
    ) -> None: ...
