"""What the rest of the program knows of a model and a request to it."""

from typing import Any, Literal

import msgspec

from pi_lsp.errors import PiLspError
from pi_lsp.models.config import Rates
from pi_lsp.session.messages import Message
from pi_lsp.settings.schema import Settings

GUESSED_WINDOW = 128_000
GUESSED_OUTPUT = 16_384
LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
# On the wire, where a streamed token takes up to 300 bytes.
MAX_REPLY_BYTES = 64 << 20

WindowSource = Literal["models.json", "server", "catalogue", "error", "guess"]
Failure = Literal["overflow", "too_large", "image", "auth", "transient", "refused"]


class Model(msgspec.Struct, frozen=True):
    """A model as it can be used here and now."""

    provider: str
    id: str
    # The name of the back end that reaches it, or None if none can.
    backend: str | None = None
    # Whether the provider is built in, in models.json or in auth.json.
    known: bool = False
    local: bool = False
    context_window: int = GUESSED_WINDOW
    window_source: WindowSource = "guess"
    max_tokens: int = GUESSED_OUTPUT
    reasoning: bool = False
    # Those of LEVELS that it has.
    thinking_levels: tuple[str, ...] = ("off",)
    images: bool = False
    rates: Rates = msgspec.field(default_factory=Rates)
    # Whether the server takes one request at a time.
    serial: bool = False

    @property
    def ref(self) -> str:
        return f"{self.provider}/{self.id}"

    @property
    def reachable(self) -> bool:
        return self.backend is not None


class ToolSpec(msgspec.Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


class Request(msgspec.Struct, frozen=True):
    system: str
    # User, assistant and toolResult messages only, with every call directly followed by its result.
    messages: list[Message]
    max_tokens: int
    tools: list[ToolSpec] = msgspec.field(default_factory=list)
    thinking: str = "off"
    # The session's id. Without one the request is a one-off and writes no prompt cache.
    cache_key: str | None = None
    # Whether images are scaled down to the size that every provider accepts.
    fit_images: bool = True


class ProviderError(PiLspError):
    """A request failed. `failure` says what might mend it."""

    code = "provider"

    def __init__(self, message: str, failure: Failure, *, window: int | None = None, unexplained: str = "") -> None:
        super().__init__(message)
        self.failure = failure
        # The real context window, where an overflow error states it.
        self.window = window
        # What the provider said, if it refused the request for no cause that we know.
        self.unexplained = unexplained


class Policy(msgspec.Struct, frozen=True):
    """How patient a request is, and its way out. Times are in seconds."""

    max_retries: int = 3
    base_delay: float = 2.0
    max_delay: float = 60.0
    idle_timeout: float | None = 300.0
    proxy: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> "Policy":
        return cls(
            max_retries=settings.retry.max_retries if settings.retry.enabled else 0,
            base_delay=settings.retry.base_delay_ms / 1000,
            max_delay=settings.retry.max_agent_delay_ms / 1000,
            idle_timeout=settings.http_idle_timeout_ms / 1000 or None,
            proxy=settings.http_proxy,
        )
