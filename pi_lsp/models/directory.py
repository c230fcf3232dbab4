"""Which providers there are, and which of them can be reached. Sends nothing and runs nothing."""

from functools import partial
from pathlib import Path

from pi_lsp.models.checking import Checker
from pi_lsp.models.config import ProviderFile, credentials_in, providers_in
from pi_lsp.models.endpoint import Endpoint, find_endpoint
from pi_lsp.models.pi.installed import find_pi, has_extensions
from pi_lsp.models.providers import BUILT_IN, UNLISTED


class ProviderDirectory:
    """The providers of models.json and auth.json, laid over the built-in ones."""

    def __init__(self, agent_dir: Path) -> None:
        self._models = ProviderFile(agent_dir / "models.json", providers_in)
        self._auth = ProviderFile(agent_dir / "auth.json", credentials_in)
        self._agent_dir = agent_dir

    def refresh(self) -> "ProviderDirectory":
        self._models.refresh()
        self._auth.refresh()
        return self

    @property
    def stamp(self) -> object:
        """It changes whenever either file does."""
        return self._models.stamp, self._auth.stamp

    @property
    def checker(self) -> Checker:
        return Checker(self._auth.entries, partial(has_extensions, self._agent_dir))

    def providers(self) -> list[str]:
        return list(dict.fromkeys([*self._models.entries, *self._auth.entries, *BUILT_IN]))

    def declared_models(self, provider: str) -> list[str]:
        entry = self._models.entries.get(provider)
        return [*entry.chat_models(), *entry.model_overrides] if entry else []

    def endpoint(self, provider: str, model_id: str) -> Endpoint:
        entries = self._models.entries.get(provider), self._auth.entries.get(provider)
        return find_endpoint(provider, model_id, *entries)

    @property
    def usable(self) -> bool:
        """False if models.json cannot be read, since it may have sent any provider somewhere else."""
        return self._models.usable

    def find_provider(self, model_id: str) -> str | None:
        declaring = (name for name in self._models.entries if model_id in self.declared_models(name))
        return next(declaring, None)

    def why_unreachable(self, endpoint: Endpoint) -> str:
        provider = endpoint.provider
        if not self._models.usable:
            return f"No model is used until models.json is mended. {self._models.problem}"
        entry = self._models.entries.get(provider)
        if entry and (mistake := next(self.checker.of_provider(provider, entry), None)):
            return f"{self._models.path}: {mistake}"
        if endpoint.pi_source:
            return f"{provider} is reached through Pi, which is not on PATH. Install Pi, or use an API key."
        if not endpoint.known:
            return f"The provider {provider} is not known. Declare it in {self._models.path}."
        variable = BUILT_IN.get(provider, UNLISTED).key_variable
        remedy = f"Set {variable}, or" if variable else "Give it an apiKey in models.json, or"
        return f"There are no credentials for {provider}. {self._auth.problem or f'{remedy} use /login in Pi.'}"

    def problems(self) -> list[str]:
        unreadable = [file.problem for file in (self._models, self._auth) if file.problem]
        mistakes = self.checker.mistakes(self._models.document, self._models.entries)
        return unreadable + [f"{self._models.path}: {mistake}" for mistake in mistakes]

    def credential_report(self) -> dict[str, str]:
        report = {}
        for provider in self.providers():
            endpoint = self.endpoint(provider, next(iter(self.declared_models(provider)), ""))
            if endpoint.direct and not (endpoint.credential.signed_in and find_pi()):
                report[provider] = endpoint.credential.source or "none needed"
            elif endpoint.pi_source:
                report[provider] = f"{endpoint.pi_source}, through Pi{'' if find_pi() else ' (not on PATH)'}"
        return report
