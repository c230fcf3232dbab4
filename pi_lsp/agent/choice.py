"""Which model a session talks to. A key that merely lies around never decides."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from pi_lsp import state
from pi_lsp.models.client import Models
from pi_lsp.models.model import Model
from pi_lsp.places import agent_dir
from pi_lsp.session.branch import Branch
from pi_lsp.session.choices import ModelName, model_entry, model_of
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.store import Session
from pi_lsp.settings.schema import Settings
from pi_lsp.settings.store import SettingsStore


class _Chosen(msgspec.Struct):
    model: ModelName
    # The default in settings at the time. Changing that is a later choice.
    default: tuple[str | None, str | None]


class ModelChoice:
    """Decides which model one session talks to. The user's last choice holds until they change it.

    The session records the choice, but a file cannot vouch for itself, so a private note says what was chosen here.
    """

    def __init__(self, models: Models, store: SettingsStore, session: Session, *, foreign: bool) -> None:
        self._models = models
        self._store = store
        self._started_here = not session.exists
        self._foreign = foreign
        self._session_note, self._project_note = (
            state.folder_of(path) / "model.json" for path in (session.path, store.project)
        )

    async def choose(self, ref: str, append: Callable[[Entry], object]) -> None:
        """Record the choice with `append`. Raises UsageError for a model that cannot be reached."""
        model, settings = await self._models.named(ref), self._store.current()
        append(model_entry(model.provider, model.id))
        chosen = _Chosen((model.provider, model.id), (settings.default_provider, settings.default_model))
        state.save(self._session_note, chosen)
        state.save(self._project_note, chosen)

    def pass_to(self, fork: "ModelChoice") -> None:
        """Let a fork of the session know what was chosen here."""
        if chosen := state.load(self._session_note, _Chosen):
            state.save(fork._session_note, chosen)

    async def likely_reader(self, branch: Branch, in_force: Model | None) -> Model | None:
        """The session's own model, if a smaller one only stands in for it here. Elsewhere, it will read the session."""
        named = model_of(branch)
        own = await self._models.get(*named) if named else None
        return (
            own
            if own and in_force and own.ref != in_force.ref and own.context_window > in_force.context_window
            else None
        )

    async def in_force(self, branch: Branch, settings: Settings, *, probe: bool) -> Model | None:
        """What the user chose; else the session's model if it can be reached; else the default if that is safe."""
        models, named = self._models, model_of(branch)
        may_choose = self._started_here or not (self._foreign or untrusted_source(branch.log, self._store))
        chosen = state.load(self._session_note if named else self._project_note, _Chosen)
        default_name = settings.default_provider, settings.default_model
        if chosen and ((chosen.model == named or not may_choose) if named else chosen.default == default_name):
            # Even with no credentials: an error is better than another provider.
            return await models.get(*chosen.model, probe=probe)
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
