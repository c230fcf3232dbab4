"""What a request is billed beyond its messages: the system prompt and the tools, which may change at any time."""

from itertools import islice
from weakref import WeakKeyDictionary

from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_dict, blocks_of
from pi_lsp.tokens.calibration import (
    Calibration,
    Count,
    Step,
    calibration_of,
    hidden_tokens,
    is_billed,
    prompt_tokens,
    reasons,
    steps_back,
)
from pi_lsp.tokens.counters import quick_count
from pi_lsp.view.view import View

_MOST_ENTRIES = 2000
# The error of a count, as a share of it.
_ERROR = 0.08
_SMALLEST_JUMP = 900

# What each first request after a compaction was billed beyond its messages.
_anchors: WeakKeyDictionary[Log, dict[tuple[int, Count], int]] = WeakKeyDictionary()
# The jumps found so far: the request that they follow, the last reply looked at, and their sum.
_known: WeakKeyDictionary[Log, tuple[int, int, int]] = WeakKeyDictionary()


def billed_overhead(view: View, count: Count, calibration: Calibration) -> int | None:
    """It shows best in a small request, so this starts from the latest such one and adds the bill's jumps since."""
    branch = view.branch
    first = _first_bill(branch, branch.runs[0].start if branch.runs else 0)
    starts = (_first_bill(branch, position) for position in islice(branch.backwards(only(EntryKind.COMPACTION)), 3))
    latest = next((position for position in starts if position is not None), first)
    if latest is None:
        return None
    overhead = _beyond_messages(branch, latest, count, calibration)
    if first is not None and first != latest:
        # The session's first request is the more exact, if this one does not contradict it.
        at_first = _beyond_messages(branch, first, count, calibration)
        overhead = (
            at_first if abs(overhead - at_first) < _ERROR * prompt_tokens(branch.log.message(latest)) else overhead
        )
    return max(overhead + _jumps_since(branch, latest, count, calibration), 0)


def resent_reasoning(view: View, count: Count, calibration: Calibration) -> int:
    """The hidden reasoning of the view's replies that its next request is billed for."""
    if not calibration.resent_in_turn:
        return 0
    kinds, total = view.log.kinds, 0
    said = [one for one in view.kept[-_MOST_ENTRIES:] if kinds[one] in (EntryKind.USER, EntryKind.ASSISTANT)]
    for position, message in view.read(reversed(said)):
        if not calibration.resent_later and (message["role"] == "user" or message["stopReason"] == "stop"):
            break
        if reasons(message):
            total += hidden_tokens(view.log.message(position), count, calibration.scale)
    return total


def _first_bill(branch: Branch, start: int) -> int | None:
    replies = branch.positions(only(EntryKind.ASSISTANT), start, start + _MOST_ENTRIES)[:10]
    billed = (
        position for position, reply in zip(replies, branch.log.messages(replies), strict=True) if is_billed(reply)
    )
    return next(billed, None)


def _beyond_messages(branch: Branch, reply: int, count: Count, now: Calibration) -> int:
    known = _anchors.setdefault(branch.log, {})
    if (reply, count) in known:
        return known[reply, count]
    then = View(Branch(branch.log, branch.log.parent(reply)))
    # The scale varies with the text, so it is taken from the steps that this request kept.
    calibration = calibration_of(then.branch, count) if then.compaction is not None else now
    counted = sum(count(message) for message in then.outlines(then.positions) if _is_sent(message))
    hidden = resent_reasoning(then, count, calibration)
    beyond = prompt_tokens(branch.log.message(reply)) - round(counted * calibration.scale) - hidden
    if then.compaction is not None:
        known[reply, count] = beyond
    return beyond


def _is_sent(message: Message) -> bool:
    return message["role"] != "system" and message.get("stopReason") not in ("error", "aborted")


def _jumps_since(branch: Branch, start: int, count: Count, calibration: Calibration) -> int:
    """The growth of the bill that no message explains."""
    known_start, seen, total = _known.get(branch.log, (-1, 0, 0))
    if known_start != start or seen not in branch:
        seen, total = start, 0
    total += sum(_jump_in(step, branch, count, calibration) for step in steps_back(branch, _MOST_ENTRIES, start=seen))
    newest = (one for one in branch.backwards(only(EntryKind.ASSISTANT), seen) if is_billed(branch.log.message(one)))
    _known[branch.log] = start, next(newest, seen), total
    return total


def _jump_in(step: Step, branch: Branch, count: Count, calibration: Calibration) -> int:
    if any(blocks_of(message, "image") for message in step.added):
        return 0  # What an image costs is not known.
    # Pi records a change of tools in a system message, and we in the result that loaded them.
    announced = any(one["role"] == "system" or "loaded" in as_dict(one.get("details")) for one in step.added)
    sheds_reasoning = step.starts_turn and calibration.resent_in_turn and not calibration.resent_later
    # The quick estimate rules out most steps.
    if not (announced or sheds_reasoning) and -_SMALLEST_JUMP < step.growth < _SMALLEST_JUMP + step.counted(
        quick_count
    ):
        return 0
    expected = round(step.counted(count) * calibration.scale)
    jump, hidden = step.growth - expected, hidden_tokens(step.added[0], count, calibration.scale)
    noise = 0 if announced else max(_SMALLEST_JUMP, 0.5 * expected)
    if abs(jump - hidden) <= noise:
        return 0
    if sheds_reasoning:
        shed = resent_reasoning(View(Branch(branch.log, branch.log.parent(step.position))), count, calibration)
        # A provider may shed it a turn late, so a fall here proves nothing.
        return jump + shed if jump + shed > noise + 0.3 * shed else 0
    jump -= hidden * calibration.resent_in_turn
    return jump if abs(jump) > noise else 0
