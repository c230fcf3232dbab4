"""The providers that work from their key alone, and the signs that Pi can reach the others."""

from typing import Any
from urllib.parse import urlsplit

import msgspec

COMPLETIONS = "openai-completions"
RESPONSES = "openai-responses"
ANTHROPIC = "anthropic-messages"
GOOGLE = "google-generative-ai"
APIS = (COMPLETIONS, RESPONSES, ANTHROPIC, GOOGLE)
# Those that only Pi speaks.
PI_APIS = (
    *("azure-openai-responses", "openai-codex-responses", "mistral-conversations", "bedrock-converse-stream"),
    *("google-vertex", "google-interactions", "pi-messages"),
)


class Provider(msgspec.Struct, frozen=True):
    key_variable: str = ""
    # Empty for a provider that only Pi speaks to. It may name a variable, as values in models.json do.
    base_url: str = ""
    api: str = COMPLETIONS
    # Its id at models.dev.
    catalogue: str = ""
    # How its chat completions differ from the common ground, in the terms of models.json.
    compat: dict[str, Any] = msgspec.field(default_factory=dict)
    # Variables that hold credentials for Pi alone.
    pi_variables: tuple[str, ...] = ()
    # Its other hosts, for a provider in models.json that points to one.
    hosts: tuple[str, ...] = ()
    # Whether a window ends, as in Pi, where the price of the whole request goes up.
    stops_at_price_tier: bool = False


_MAX_TOKENS = {"maxTokensField": "max_tokens"}
_NO_EFFORT = {"supportsReasoningEffort": False}
_DEEPSEEK = {"thinkingFormat": "deepseek", "requiresReasoningContentOnAssistantMessages": True} | _MAX_TOKENS
_MOONSHOT = _DEEPSEEK | _NO_EFFORT
_OPENAI = {"supportsDeveloperRole": True, "supportsStore": True, "promptCacheKeyMode": "enabled"}
_MISTRAL = {"supportsUsageInStreaming": False, "requiresAssistantAfterToolResult": True} | _NO_EFFORT | _MAX_TOKENS
_ZAI = {"thinkingFormat": "zai"} | _NO_EFFORT | _MAX_TOKENS

BUILT_IN = {
    "anthropic": Provider(
        "ANTHROPIC_API_KEY",
        "https://api.anthropic.com",
        ANTHROPIC,
        "anthropic",
        pi_variables=("ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID"),
    ),
    "openai": Provider(
        "OPENAI_API_KEY", "https://api.openai.com/v1", RESPONSES, "openai", _OPENAI, stops_at_price_tier=True
    ),
    "google": Provider("GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta", GOOGLE, "google"),
    "openrouter": Provider(
        "OPENROUTER_API_KEY",
        "https://openrouter.ai/api/v1",
        catalogue="openrouter",
        compat={"thinkingFormat": "openrouter"},
    ),
    "deepseek": Provider("DEEPSEEK_API_KEY", "https://api.deepseek.com", COMPLETIONS, "deepseek", _DEEPSEEK),
    "groq": Provider("GROQ_API_KEY", "https://api.groq.com/openai/v1", COMPLETIONS, "groq"),
    "cerebras": Provider("CEREBRAS_API_KEY", "https://api.cerebras.ai/v1", COMPLETIONS, "cerebras"),
    "xai": Provider("XAI_API_KEY", "https://api.x.ai/v1", COMPLETIONS, "xai", _NO_EFFORT),
    "mistral": Provider("MISTRAL_API_KEY", "https://api.mistral.ai/v1", COMPLETIONS, "mistral", _MISTRAL),
    "together": Provider(
        "TOGETHER_API_KEY",
        "https://api.together.xyz/v1",
        catalogue="togetherai",
        compat={"thinkingFormat": "together"} | _NO_EFFORT | _MAX_TOKENS,
        hosts=("api.together.ai",),
    ),
    "fireworks": Provider("FIREWORKS_API_KEY", "https://api.fireworks.ai/inference/v1", COMPLETIONS, "fireworks-ai"),
    "baseten": Provider("BASETEN_API_KEY", "https://inference.baseten.co/v1", COMPLETIONS, "baseten"),
    "huggingface": Provider("HF_TOKEN", "https://router.huggingface.co/v1", COMPLETIONS, "huggingface"),
    "nvidia": Provider(
        "NVIDIA_API_KEY", "https://integrate.api.nvidia.com/v1", COMPLETIONS, "nvidia", _NO_EFFORT | _MAX_TOKENS
    ),
    "moonshotai": Provider("MOONSHOT_API_KEY", "https://api.moonshot.ai/v1", COMPLETIONS, "moonshotai", _MOONSHOT),
    "zai": Provider("ZAI_API_KEY", "https://api.z.ai/api/coding/paas/v4", COMPLETIONS, "zai-coding-plan", _ZAI),
    "vercel-ai-gateway": Provider("AI_GATEWAY_API_KEY", "https://ai-gateway.vercel.sh/v1", COMPLETIONS, "vercel"),
    "llama.cpp": Provider("LLAMA_API_KEY", "${LLAMA_BASE_URL}/v1", compat=_MAX_TOKENS),
    "amazon-bedrock": Provider(
        "AWS_BEARER_TOKEN_BEDROCK",
        catalogue="amazon-bedrock",
        pi_variables=("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    ),
    "google-vertex": Provider(
        "GOOGLE_CLOUD_API_KEY", catalogue="google-vertex", pi_variables=("GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT")
    ),
    "azure": Provider("AZURE_OPENAI_API_KEY", catalogue="azure"),
    "github-copilot": Provider("COPILOT_GITHUB_TOKEN", catalogue="github-copilot"),
    "openai-codex": Provider(catalogue="openai", stops_at_price_tier=True),
    "google-ai-ultra": Provider(catalogue="google"),
    "cloudflare-workers-ai": Provider("CLOUDFLARE_API_KEY", catalogue="cloudflare-workers-ai"),
    "cloudflare-ai-gateway": Provider(
        "CLOUDFLARE_API_KEY", compat=_NO_EFFORT | _MAX_TOKENS, hosts=("gateway.ai.cloudflare.com",)
    ),
    "meta": Provider("META_API_KEY", catalogue="meta"),
    "minimax": Provider("MINIMAX_API_KEY", catalogue="minimax"),
    "minimax-cn": Provider("MINIMAX_CN_API_KEY", catalogue="minimax-cn"),
    "moonshotai-cn": Provider(
        "MOONSHOT_API_KEY", catalogue="moonshotai-cn", compat=_MOONSHOT, hosts=("api.moonshot.cn",)
    ),
    "zai-coding-cn": Provider(
        "ZAI_CODING_CN_API_KEY", catalogue="zhipuai-coding-plan", compat=_ZAI, hosts=("open.bigmodel.cn",)
    ),
    "ant-ling": Provider("ANT_LING_API_KEY", compat=_DEEPSEEK | _NO_EFFORT, hosts=("api.ant-ling.com",)),
    "kimi-coding": Provider("KIMI_API_KEY"),
    "opencode": Provider("OPENCODE_API_KEY"),
    "opencode-go": Provider("OPENCODE_API_KEY"),
    **{
        name: Provider(name.upper().replace("-", "_") + "_API_KEY")
        for name in (
            *("radius", "xiaomi"),
            *(f"xiaomi-token-plan-{region}" for region in ("ams", "cn", "sgp")),
            *("qwen-token-plan-individual", "qwen-token-plan-individual-cn"),
        )
    },
    "qwen-token-plan": Provider("QWEN_TOKEN_PLAN_TEAM_API_KEY"),
    "qwen-token-plan-cn": Provider("QWEN_TOKEN_PLAN_TEAM_CN_API_KEY"),
}
UNLISTED = Provider()
# Those that make the models that they serve.
MAKERS = ("anthropic", "openai", "google", "deepseek", "xai", "moonshotai", "zai", "mistral")

_BY_HOST = {
    host: name
    for name, provider in BUILT_IN.items()
    for host in (urlsplit(provider.base_url).hostname, *provider.hosts)
    if host
}
# Hosts that are no provider of Pi's, though it knows their dialect.
_DIALECTS = {"llm.chutes.ai": _MAX_TOKENS}


def provider_at(host: str) -> str:
    """The built-in provider at this host or above it, whose dialect and prices then apply. Empty if there is none."""
    return _BY_HOST.get(host) or _BY_HOST.get(host.partition(".")[2], "")


def dialect_of(provider: str, host: str) -> dict[str, Any]:
    return BUILT_IN[provider].compat if provider else _DIALECTS.get(host, {})
