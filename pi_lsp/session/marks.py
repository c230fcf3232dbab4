"""Our own fields on entries, carried through a Pi that writes the entries for us.

Pi drops top-level fields that it does not know. So a summary's go inside its `details`, and those of a
run of context edits go in a custom entry just before them. The log puts them back as it reads.
"""

from itertools import groupby

from pi_lsp.session.kinds import MARKS_TYPE
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import as_dict, as_list

SUMMARY_TYPES = ("compaction", "branch_summary")

_IN_DETAILS = "piLsp"
_FIELDS_OF_PI = {
    *("type", "id", "parentId", "timestamp", "usage", "replacement"),
    *("summary", "firstKeptEntryId", "tokensBefore", "systemMessage", "fromId"),
}


def packed_for_pi(entries: list[Entry]) -> list[Entry]:
    """The entries in a form whose marks survive being written by Pi."""
    packed: list[Entry] = []
    for entry_type, run in groupby(entries, lambda entry: entry["type"]):
        group = list(run)
        if entry_type == "context_edit":
            packed.append({"type": "custom", "customType": MARKS_TYPE, "data": {"edits": list(map(_marks_of, group))}})
        packed += map(_packed_summary, group) if entry_type in SUMMARY_TYPES else group
    return packed


def unpacked_summary(entry: Entry) -> Entry:
    """A summary entry as we would have written it ourselves."""
    details = dict(as_dict(entry.get("details")))
    marks = as_dict(details.pop(_IN_DETAILS, None))
    # To Pi, all that an extension writes is from a hook.
    return entry | {"fromHook": False, "details": details} | _marks_of(marks, with_details=True) if marks else entry


def unpacked_edit(entry: Entry, marks_entry: Entry, rank: int) -> Entry:
    """The edit that is `rank` places into the run after a marks entry, with its marks if they name its target."""
    listed = as_list(as_dict(marks_entry.get("data")).get("edits"))
    marks = _marks_of(as_dict(listed[rank])) if rank < len(listed) else {}
    return entry | marks if marks.get("targetId") == entry.get("targetId") else entry


def _packed_summary(entry: Entry) -> Entry:
    details = entry.get("details")
    # A hook's details may be any JSON, which leaves no place beside them.
    if not isinstance(details, dict):
        return entry | {"details": {_IN_DETAILS: _marks_of(entry, with_details=True)}}
    return entry | {"details": details | {_IN_DETAILS: _marks_of(entry)}}


def _marks_of(entry: Entry, *, with_details: bool = False) -> Entry:
    marks = {name: value for name, value in entry.items() if name not in _FIELDS_OF_PI}
    if not with_details:
        marks.pop("details", None)
    return marks
