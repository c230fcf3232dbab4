"""The providers that work from their key alone, and the signs that Pi can reach the others."""

from dataclasses import dataclass, field
from typing import Any

COMPLETIONS = "openai-completions"
RESPONSES = "openai-responses"
ANTHROPIC = "anthropic-messages"
GOOGLE = "google-generative-ai"
APIS = (COMPLETIONS, RESPONSES, ANTHROPIC, GOOGLE)


@dataclass(frozen=True)
class Provider:
    key_variable: str = ""
    # Empty for a provider that only Pi speaks to. It may name a variable, as values in models.json do.
    base_url: str = ""
    api: str = COMPLETIONS
    # Its id in genai-prices.
    catalogue: str = ""
    # How its chat completions differ from the common ground, in the terms of models.json.
    compat: dict[str, Any] = field(default_factory=dict)
    # Variables that hold credentials for Pi alone.
    pi_variables: tuple[str, ...] = ()


_NO_EFFORT = {"supportsReasoningEffort": False}
_DEEPSEEK = {"thinkingFormat": "deepseek", "requiresReasoningContentOnAssistantMessages": True}
_OPENAI = {
    "maxTokensField": "max_completion_tokens",
    "supportsDeveloperRole": True,
    "supportsStore": True,
    "promptCacheKeyMode": "enabled",
}
_ZAI = {"thinkingFormat": "zai"}

BUILT_IN = {
    "anthropic": Provider(
        "ANTHROPIC_API_KEY",
        "https://api.anthropic.com",
        ANTHROPIC,
        "anthropic",
        pi_variables=("ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID"),
    ),
    "openai": Provider("OPENAI_API_KEY", "https://api.openai.com/v1", RESPONSES, "openai", _OPENAI),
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
    "xai": Provider("XAI_API_KEY", "https://api.x.ai/v1", COMPLETIONS, "x-ai", _NO_EFFORT),
    "mistral": Provider(
        "MISTRAL_API_KEY",
        "https://api.mistral.ai/v1",
        catalogue="mistral",
        compat={**_NO_EFFORT, "supportsUsageInStreaming": False, "requiresAssistantAfterToolResult": True},
    ),
    "together": Provider(
        "TOGETHER_API_KEY",
        "https://api.together.xyz/v1",
        COMPLETIONS,
        "together",
        {"thinkingFormat": "together"},
    ),
    "fireworks": Provider("FIREWORKS_API_KEY", "https://api.fireworks.ai/inference/v1", COMPLETIONS, "fireworks"),
    "baseten": Provider("BASETEN_API_KEY", "https://inference.baseten.co/v1", COMPLETIONS, "baseten"),
    "huggingface": Provider("HF_TOKEN", "https://router.huggingface.co/v1"),
    "nvidia": Provider("NVIDIA_API_KEY", "https://integrate.api.nvidia.com/v1", compat=_NO_EFFORT),
    "moonshotai": Provider(
        "MOONSHOT_API_KEY", "https://api.moonshot.ai/v1", COMPLETIONS, "moonshotai", _DEEPSEEK | _NO_EFFORT
    ),
    "zai": Provider("ZAI_API_KEY", "https://api.z.ai/api/coding/paas/v4", COMPLETIONS, "zai", _ZAI),
    "vercel-ai-gateway": Provider("AI_GATEWAY_API_KEY", "https://ai-gateway.vercel.sh/v1"),
    "llama.cpp": Provider("LLAMA_API_KEY", "${LLAMA_BASE_URL}/v1"),
    "amazon-bedrock": Provider(
        "AWS_BEARER_TOKEN_BEDROCK",
        catalogue="aws",
        pi_variables=("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    ),
    "google-vertex": Provider(
        "GOOGLE_CLOUD_API_KEY", catalogue="google", pi_variables=("GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT")
    ),
    "azure": Provider("AZURE_OPENAI_API_KEY", catalogue="azure"),
    "github-copilot": Provider("COPILOT_GITHUB_TOKEN", catalogue="github-copilot"),
    "openai-codex": Provider(catalogue="openai"),
    "google-ai-ultra": Provider(catalogue="google"),
    "cloudflare-workers-ai": Provider("CLOUDFLARE_API_KEY", catalogue="cloudflare"),
    "cloudflare-ai-gateway": Provider("CLOUDFLARE_API_KEY"),
    "meta": Provider("META_API_KEY", catalogue="meta"),
    "minimax": Provider("MINIMAX_API_KEY", catalogue="minimax"),
    "minimax-cn": Provider("MINIMAX_CN_API_KEY", catalogue="minimax"),
    "moonshotai-cn": Provider("MOONSHOT_API_KEY", catalogue="moonshotai"),
    "zai-coding-cn": Provider("ZAI_CODING_CN_API_KEY", catalogue="zhipuai"),
    "kimi-coding": Provider("KIMI_API_KEY"),
    "opencode": Provider("OPENCODE_API_KEY"),
    "opencode-go": Provider("OPENCODE_API_KEY"),
    **{
        name: Provider(name.upper().replace("-", "_") + "_API_KEY")
        for name in (
            *("ant-ling", "radius", "xiaomi"),
            *(f"xiaomi-token-plan-{region}" for region in ("ams", "cn", "sgp")),
            *("qwen-token-plan-individual", "qwen-token-plan-individual-cn"),
        )
    },
    "qwen-token-plan": Provider("QWEN_TOKEN_PLAN_TEAM_API_KEY"),
    "qwen-token-plan-cn": Provider("QWEN_TOKEN_PLAN_TEAM_CN_API_KEY"),
}
UNLISTED = Provider()


def provider_at(base_url: str) -> Provider:
    """The built-in provider that a custom one points to, whose dialect and prices then apply."""
    return _BY_ORIGIN.get(_origin(base_url), UNLISTED)


def _origin(url: str) -> str:
    return "/".join(url.split("/")[:3])


_BY_ORIGIN = {_origin(provider.base_url): provider for provider in BUILT_IN.values() if provider.base_url}
