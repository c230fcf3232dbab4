"""Which model a session talks to. A key that merely lies around never decides."""

from pathlib import Path

from pi_lsp.models.client import Models
from pi_lsp.models.model import Model
from pi_lsp.places import agent_dir
from pi_lsp.session.branch import Branch
from pi_lsp.session.choices import model_entry, model_of
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.settings.schema import Settings
from pi_lsp.settings.store import SettingsStore


class ModelChoice:
    """Decides which model one session talks to."""

    def __init__(self, models: Models, store: SettingsStore, *, vouched: bool) -> None:
        self._models = models
        self._store = store
        # Whether the user, and not only the file, stands behind the session's model.
        self._vouched = vouched

    async def choose(self, ref: str) -> Entry:
        """The entry that records the user's choice. Raises UsageError for a model that cannot be reached."""
        model = await self._models.named(ref)
        self._vouched = True
        return model_entry(model.provider, model.id)

    async def in_force(self, branch: Branch, settings: Settings, *, probe: bool) -> Model | None:
        """The session's model if it can be reached, else the default if that is safe, else the session's."""
        models, named = self._models, model_of(branch)
        may_choose = self._vouched or not untrusted_source(branch.log, self._store)
        own = await models.get(*named, probe=probe and may_choose) if named else None
        if own and own.reachable and may_choose:
            return own
        provider = settings.default_provider or models.find_provider(settings.default_model or "")
        if provider and settings.default_model:
            default = await models.get(provider, settings.default_model, probe=probe)
            # What was said to a local or unknown model may be private.
            if own is None or (default.reachable and (default.local or (own.known and not own.local))):
                return default
        return own if may_choose else None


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
