"""Taking entries out of the context by hand, and bringing them back. A call always keeps its results."""

from pi_lsp.engine.excerpts import without_folder
from pi_lsp.engine.given import Given
from pi_lsp.engine.saving import with_saving
from pi_lsp.errors import UsageError
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Message, as_dict, blocks_of, text_block
from pi_lsp.session.notes import pins_of
from pi_lsp.session.search import searchable_text
from pi_lsp.view.edits import DROP, RANGE, RESTORE, edit_entry, edited, edits_at
from pi_lsp.view.exchanges import action_at
from pi_lsp.view.view import View

COPY_TYPE = "pi-lsp.restored"
_DROPPED_RESULT = [text_block("[The user removed this result from the context.]")]


def drops(view: View, positions: list[int]) -> list[Entry]:
    """The edits that take these entries out. A reply takes its results along, and a result leaves a note."""
    omitted: set[int] = set()
    results = []
    for position in _on_branch(view, positions):
        edit = view.edits.get(position)
        if copy := _copy_in_view(view, position):
            omitted.add(copy)
            if view.state(position) == "summarized":
                continue
        if edit and edit.why == RANGE and edit.content is not None:
            omitted.update(one for one in view.in_ranges if view.edits[one].range_key == edit.range_key)
        elif view.state(position) in ("dropped", "hidden"):
            continue
        elif position == view.compaction:
            raise UsageError("The summary cannot be dropped. Undo the compaction, or draft another.")
        elif view.state(position) == "summarized":
            cause = f"Entry {view.log.ids[position]} is not in the context: a summary stands for it."
            raise UsageError(f"{cause} Undo that summary first.")
        elif view.log.kinds[position] == EntryKind.TOOL_RESULT:
            results.append(position)
        else:
            omitted.update([position, *results_of(view, position)])
    contents = dict.fromkeys(results, _DROPPED_RESULT) | dict.fromkeys(omitted)
    return [edit_entry(view.log.ids[position], contents[position], DROP) for position in sorted(contents)]


def restorations(given: Given, positions: list[int], *, cold: bool) -> list[Entry]:
    """The entries that bring these back: in their place, or as a copy at the end if a summary stands for them."""
    view, named = given.view, _on_branch(given.view, positions)
    in_place, copied = set(), []
    for position in named:
        edit, redaction = view.edits.get(position), view.archive.redacted.get(position)
        if (redaction and redaction.content is None) or view.log.message(position).get("excludeFromContext"):
            raise UsageError(f"Entry {view.log.ids[position]} was kept from the model, and cannot be brought back.")
        if view.state(position) == "summarized":
            copied += [] if _copy_in_view(view, position) else [position]
        elif edit and edit.ours and not edit.restores and view.state(position) != "hidden":
            in_place.add(position)
    in_place |= {one for position in in_place for one in _dropped_with(view, position)}
    still_dropped = {position for position in in_place.difference(named) if _was_dropped_alone(view, position)}
    originals = edited(view.log, sorted(in_place), view.archive.redacted)
    edits = [
        edit_entry(view.log.ids[position], _DROPPED_RESULT, DROP)
        if position in still_dropped
        else edit_entry(view.log.ids[position], message["content"], RESTORE)
        for position, message in originals
    ]
    copies = [_copy(given, *found) for found in edited(view.log, sorted(copied), view.archive.redacted)]
    return with_saving(edits, given.meter, cold=cold) + copies


def pins_unpruned(given: Given) -> list[Entry]:
    """The edits that bring back whatever was pruned before it was pinned."""
    pruned = [position for position in pins_of(given.view.log) if given.view.state(position) == "pruned"]
    return restorations(given, pruned, cold=False) if pruned else []


def results_of(view: View, position: int) -> list[int]:
    """The results of the calls in this entry."""
    branch, log = view.branch, view.log
    calls = {call["id"] for call in blocks_of(log.message(position), "toolCall")}
    if not calls:
        return []
    following = branch.positions(only(EntryKind.ASSISTANT), position + 1, position + 5000)[:1]
    results = branch.positions(only(EntryKind.TOOL_RESULT), position, following[0] if following else None)
    return [one for one, message in zip(results, log.messages(results), strict=True) if message["toolCallId"] in calls]


def call_of(view: View, position: int) -> int:
    """The entry that holds this result's call. Any other entry stands for itself."""
    if view.log.kinds[position] != EntryKind.TOOL_RESULT:
        return position
    found = action_at(view.log, position, view.log.message(position)).call_position
    return position if found is None else found


def _on_branch(view: View, positions: list[int]) -> list[int]:
    for position in positions:
        if position not in view.branch:
            raise UsageError(f"Entry {view.log.ids[position]} is on another branch.")
        if view.log.kinds[position] not in CONVERSATION + only(EntryKind.COMPACTION):
            raise UsageError(f"Entry {view.log.ids[position]} is not a message.")
    return list(dict.fromkeys(positions))


def _dropped_with(view: View, position: int) -> list[int]:
    """The call and the results that went out together with this entry."""
    call = call_of(view, position)
    together = (view.edits.get(one) for one in (call, *results_of(view, call)))
    return [edit.target for edit in together if edit and edit.why == DROP and edit.content is None]


def _was_dropped_alone(view: View, position: int) -> bool:
    """Whether the user had dropped this result before they dropped its call."""
    edits = edits_at(view.log, view.branch.positions(only(EntryKind.EDIT), position))
    own = [edit for edit in edits if edit.target == position and edit.content is not None]
    return bool(own) and own[-1].why == DROP


def _copy_in_view(view: View, position: int) -> int | None:
    customs = [one for one in view.kept if view.log.kinds[one] == EntryKind.CUSTOM_MESSAGE and view.shows_whole(one)]
    for one, entry in zip(customs, view.log.entries(customs), strict=True):
        if entry.get("customType") == COPY_TYPE and as_dict(entry.get("details")).get("of") == view.log.ids[position]:
            return one
    return None


def _copy(given: Given, position: int, message: Message) -> Entry:
    log, what = given.view.log, f"an earlier {message['role']} message"
    if log.kinds[position] == EntryKind.TOOL_RESULT:
        action = action_at(log, position, message)
        what = (
            f"the earlier result of {without_folder(given.traits_of(action.tool).title(action), log.index.header.cwd)}"
        )
    text = f"[The user has brought back {what}, for reference. It may be out of date.]\n{searchable_text(message)}"
    content = [text_block(text), *blocks_of(message, "image")]
    details = {"of": log.ids[position]}
    return {"type": "custom_message", "customType": COPY_TYPE, "content": content, "display": True, "details": details}
