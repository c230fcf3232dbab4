"""The model and the thinking level that a branch records, and keeping them through every write."""

from collections.abc import Iterable

from pi_lsp.session.batch import Batch
from pi_lsp.session.branch import Branch
from pi_lsp.session.index import ROOT
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import as_dict, as_text

# A provider and a model id.
ModelName = tuple[str, str]

# The field of an entry that only restates an earlier choice.
CARRIED = "carried"


def model_of(branch: Branch) -> ModelName | None:
    """The model that was last chosen or last answered."""
    log = branch.log
    position = branch.last(only(EntryKind.MODEL, EntryKind.ASSISTANT))
    if position is None:
        provider, model_id = log.index.header.provider, log.index.header.model_id
        return (provider, model_id) if provider and model_id else None
    is_reply = log.kinds[position] == EntryKind.ASSISTANT
    return _model_named_in({"message": log.message(position)} if is_reply else log.entry(position))


def thinking_level_of(branch: Branch) -> str | None:
    position = branch.last(only(EntryKind.THINKING))
    return None if position is None else as_text(branch.log.entry(position).get("thinkingLevel"))


def model_entry(provider: str, model_id: str) -> Entry:
    return {"type": "model_change", "provider": provider, "modelId": model_id}


def thinking_entry(level: str) -> Entry:
    return {"type": "thinking_level_change", "thinkingLevel": level}


def carry_choices(branch: Branch, batch: Batch) -> None:
    """Restate the branch's choices at the end of the batch, if its entries would change them without choosing.

    That happens after a move, and when a reply lands after the user has chosen another model.
    """
    base_id, chain = batch.chain()
    base = Branch(branch.log, branch.log.by_id.get(base_id or "", ROOT))
    # What a move or an undo brings with it is history, and no new choice.
    choices = [] if batch.moved else [entry for entry in chain if entry["type"] != "message"]
    model = _last_model(choices, model_of(branch))
    if model and model != _last_model(chain, model_of(base)):
        batch.add(model_entry(*model) | {CARRIED: True})
    if batch.moved and (level := thinking_level_of(branch)) not in (None, _last_level(chain, thinking_level_of(base))):
        batch.add(thinking_entry(str(level)) | {CARRIED: True})


def shown_leaf(branch: Branch) -> int:
    """The leaf as the user knows it, which is before any choices that were carried to it."""
    log, leaf = branch.log, branch.leaf
    while leaf != ROOT and (log.kinds[leaf] == EntryKind.MOVE or _is_carried(branch, leaf)):
        leaf = log.parent(leaf)
    return leaf


def _is_carried(branch: Branch, position: int) -> bool:
    is_choice = branch.log.kinds[position] in (EntryKind.MODEL, EntryKind.THINKING)
    return is_choice and CARRIED in branch.log.entry(position)


def _last_model(entries: Iterable[Entry], earlier: ModelName | None) -> ModelName | None:
    return [earlier, *filter(None, map(_model_named_in, entries))][-1]


def _last_level(entries: Iterable[Entry], earlier: str | None) -> str | None:
    return [earlier, *(entry.get("thinkingLevel") for entry in entries if entry["type"] == "thinking_level_change")][-1]


def _model_named_in(entry: Entry) -> ModelName | None:
    message = as_dict(entry.get("message"))
    if entry.get("type") == "model_change":
        provider, model_id = as_text(entry.get("provider")), as_text(entry.get("modelId"))
    else:
        provider, model_id = as_text(message.get("provider")), as_text(message.get("model"))
    return (provider, model_id) if provider and model_id else None
