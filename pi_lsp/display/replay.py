"""What a replay found, as figures and as a chart."""

from pi_lsp.compaction.replay import Replay
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import counted, short_count
from pi_lsp.engine.account import Account

_COLUMNS = 64
_ROWS = 10


class Side(Shape, kw_only=True):
    """One policy. `cost` is in fresh input tokens, and `sizes` are those of its requests."""

    cost: int
    dollars: float | None
    input_tokens: int
    compactions: int
    sizes: list[int]


class Replayed(WithMessage, kw_only=True):
    """`share` is our cost over Pi's."""

    window: int
    requests: int
    prunings: int
    share: float
    ours: Side
    pi: Side


def replayed(replay: Replay) -> Replayed:
    ours, theirs = _side(replay.ours), _side(replay.theirs)
    share = (ours.dollars / theirs.dollars) if ours.dollars and theirs.dollars else ours.cost / (theirs.cost or 1)
    money = f", or ${abs(theirs.dollars - ours.dollars):,.2f}" if ours.dollars and theirs.dollars else ""
    if not ours.sizes:
        message = "The session has no finished reply, so there is nothing to replay."
    elif abs(1 - share) < 0.005:
        message = "pi-lsp would have cost the same as Pi."
    else:
        message = f"pi-lsp would have {'saved' if share < 1 else 'added'} {abs(1 - share):.0%}{money}."
    return Replayed(
        window=replay.window,
        requests=len(ours.sizes),
        prunings=replay.prunings,
        share=round(share, 4) if ours.sizes else 1,
        ours=ours,
        pi=theirs,
        message=message,
    )


def replay_lines(result: Replayed) -> list[str]:
    sides = (result.pi, result.ours)
    rows = {
        "": ["Pi", "pi-lsp"],
        "Mean request, tokens": [short_count(side.input_tokens // result.requests) for side in sides],
        "Sent in all": [short_count(side.input_tokens) for side in sides],
        "Prunings": ["0", f"{result.prunings:,}"],
        "Compactions": [f"{side.compactions:,}" for side in sides],
    }
    if result.pi.dollars and result.ours.dollars:
        rows["Cost"] = [f"${side.dollars:,.2f}" for side in sides]
    else:
        rows["Cost, in fresh tokens"] = [short_count(side.cost) for side in sides]
    title = f"Context size over {counted(result.requests, 'request')}, in a window of {short_count(result.window)}"
    table = [f"{name:<22}{theirs:>10}{ours:>10}" for name, (theirs, ours) in rows.items()]
    return [title, *_chart(result.ours.sizes, result.pi.sizes), f"{'':8}█ pi-lsp   ░ Pi", "", *table, ""]


def _side(account: Account) -> Side:
    return Side(
        cost=round(account.units),
        dollars=round(account.dollars, 4) or None,
        input_tokens=sum(account.requests),
        compactions=account.compactions,
        sizes=account.requests,
    )


def _chart(ours: list[int], theirs: list[int]) -> list[str]:
    """Where Pi's is the smaller, its top shows as a gap in ours."""
    top, picks = max(*ours, *theirs), [column * len(ours) // _COLUMNS for column in range(_COLUMNS)]
    columns = [(round(ours[pick] * _ROWS / top), round(theirs[pick] * _ROWS / top)) for pick in picks]
    lines = []
    for row in range(_ROWS, 0, -1):
        label = short_count(top * row // _ROWS) if row % 5 == 0 else ""
        cells = (
            "░" if our < row <= their or our > their == row else "█" if our >= row else " " for our, their in columns
        )
        lines.append(f"{label:>6} │{''.join(cells)}".rstrip())
    return [*lines, f"{0:>6} └{'─' * _COLUMNS}"]
