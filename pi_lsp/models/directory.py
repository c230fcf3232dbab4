"""Which providers there are, and which of them can be reached. Sends nothing and runs nothing."""

from collections.abc import Iterator
from pathlib import Path

from pi_lsp.models.config import ProviderEntry, ProviderFile, StoredCredential
from pi_lsp.models.credentials import is_command, unset_variables
from pi_lsp.models.endpoint import Endpoint, find_endpoint
from pi_lsp.models.pi.installed import find_pi
from pi_lsp.models.providers import APIS, BUILT_IN, UNLISTED


class ProviderDirectory:
    """The providers of models.json and auth.json, laid over the built-in ones."""

    def __init__(self, agent_dir: Path) -> None:
        self._models = ProviderFile(agent_dir / "models.json", ProviderEntry, under="providers")
        self._auth = ProviderFile(agent_dir / "auth.json", StoredCredential)

    def refresh(self) -> "ProviderDirectory":
        self._models.refresh()
        self._auth.refresh()
        return self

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
        if endpoint.pi_source:
            return f"{provider} is reached through Pi, which is not on PATH. Install Pi, or use an API key."
        if not endpoint.known:
            return f"The provider {provider} is not known. Declare it in {self._models.path}."
        variable = BUILT_IN.get(provider, UNLISTED).key_variable
        remedy = f"Set {variable}, or" if variable else "Give it an apiKey in models.json, or"
        mistake = self._auth.problem or next(self._mistakes(provider), None)
        return f"There are no credentials for {provider}. {mistake or f'{remedy} use /login in Pi.'}"

    def problems(self) -> list[str]:
        unreadable = [file.problem for file in (self._models, self._auth) if file.problem]
        return unreadable + [mistake for name in self._models.entries for mistake in self._mistakes(name)]

    def credential_report(self) -> dict[str, str]:
        report = {}
        for provider in self.providers():
            endpoint = self._first_endpoint(provider)
            if endpoint.direct and not (endpoint.credential.signed_in and find_pi()):
                report[provider] = endpoint.credential.source or "none needed"
            elif endpoint.pi_source:
                report[provider] = f"{endpoint.pi_source}, through Pi{'' if find_pi() else ' (not on PATH)'}"
        return report

    def _first_endpoint(self, provider: str) -> Endpoint:
        return self.endpoint(provider, next(iter(self.declared_models(provider)), ""))

    def _mistakes(self, provider: str) -> Iterator[str]:
        if not (entry := self._models.entries.get(provider)):
            return
        place = f"{self._models.path}: providers.{provider}"
        credential = self._first_endpoint(provider).credential
        written = {f"headers.{name}": value for name, value in entry.headers.items()}
        for key, value in (written | ({} if credential.key else {"apiKey": entry.api_key or ""})).items():
            # The variable is not named: it may be part of a literal key that has a dollar sign in it.
            if not is_command(value) and unset_variables(value, credential.variables):
                yield f"{place}.{key}: It names an unset variable. Set it, or write $$ for a plain $."
        for index, model in enumerate(entry.models):
            endpoint = self.endpoint(provider, model.id)
            if not model.id:
                yield f"{place}.models[{index}]: Give the model an id."
            elif model.type != "chat" or provider in BUILT_IN:
                continue
            elif not endpoint.host:
                yield f"{place}.models[{index}]: Give the model or its provider a valid baseUrl."
            elif not endpoint.api:
                yield f"{place}.models[{index}]: Give the model or its provider an api: {', '.join(APIS)}."
