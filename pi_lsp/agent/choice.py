"""Which model a session talks to. A key that merely lies around never decides."""

from pathlib import Path

from pi_lsp.errors import UsageError
from pi_lsp.models.client import Models, Policy
from pi_lsp.models.model import Model
from pi_lsp.places import agent_dir
from pi_lsp.session.log import Log
from pi_lsp.settings.schema import Settings
from pi_lsp.settings.store import SettingsStore


async def model_in_force(
    models: Models, settings: Settings, named: tuple[str, str] | None, *, may_choose: bool, probe: bool
) -> Model | None:
    """The session's model if it can be reached, else the default if that is safe, else the session's."""
    own = await models.get(*named, probe=probe and may_choose) if named else None
    if own and own.access != "none" and may_choose:
        return own
    provider = settings.default_provider or models.find_provider(settings.default_model or "")
    if provider and settings.default_model:
        default = await models.get(provider, settings.default_model, probe=probe)
        # What was said to a local or unknown model may be private.
        if own is None or (default.access != "none" and (default.local or (own.known and not own.local))):
            return default
    return own if may_choose else None


async def model_named(models: Models, ref: str) -> Model:
    provider, _, model_id = ref.partition("/")
    if not provider or not model_id:
        raise UsageError(f"{ref!r} does not name a model. Write it as provider/modelId.")
    return reachable(await models.get(provider, model_id, probe=True), models)


def reachable(model: Model | None, models: Models) -> Model:
    if model is not None and model.access != "none":
        return model
    if problems := models.problems():
        raise UsageError(" ".join(problems))
    if model is None:
        raise UsageError(
            "No model is chosen. Choose one, or set defaultProvider and defaultModel in "
            f"{agent_dir() / 'settings.json'}."
        )
    raise UsageError(
        f"{model.ref} has no credentials here. Set its provider's API key variable, add it to "
        f"{agent_dir() / 'models.json'}, or choose another model."
    )


def untrusted_source(log: Log, store: SettingsStore) -> str:
    """The file through which a stranger may have written this session, to pick its model. Empty if there is none."""
    sources = filter(None, [str(log.path), log.index.header.origin])
    return next((source for source in sources if is_in_untrusted_project(Path(source), store)), "")


def is_in_untrusted_project(path: Path, store: SettingsStore) -> bool:
    own_folders = (agent_dir().resolve(), Path.home().resolve())
    if path.is_relative_to(own_folders[0]):
        return False
    for folder in path.parents:
        if folder in own_folders:
            break
        if folder == store.project:
            return not store.trusted
        if (folder / ".git").exists() or ((folder / ".pi").exists() and not own_folders[0].is_relative_to(folder)):
            return not SettingsStore(folder).trusted
    return False


def policy_of(settings: Settings) -> Policy:
    return Policy(
        max_retries=settings.retry.max_retries if settings.retry.enabled else 0,
        base_delay=settings.retry.base_delay_ms / 1000,
        max_delay=settings.retry.max_agent_delay_ms / 1000,
        idle_timeout=settings.http_idle_timeout_ms / 1000 or None,
        proxy=settings.http_proxy,
    )
