"""The wire formats, one a file. They turn requests into JSON and events into a reply, with no IO."""

from pi_lsp.models import providers
from pi_lsp.models.wire.anthropic_messages import AnthropicMessages
from pi_lsp.models.wire.base import Wire
from pi_lsp.models.wire.google_generative_ai import GoogleGenerativeAi
from pi_lsp.models.wire.openai_completions import OpenAiCompletions
from pi_lsp.models.wire.openai_responses import OpenAiResponses

WIRES: dict[str, type[Wire]] = {
    providers.COMPLETIONS: OpenAiCompletions,
    providers.RESPONSES: OpenAiResponses,
    providers.ANTHROPIC: AnthropicMessages,
    providers.GOOGLE: GoogleGenerativeAi,
}
