"""What pruning has saved, in words."""

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.shape import Shape
from pi_lsp.display.wording import short_count
from pi_lsp.engine.saving import saving_of

_HALF_A_CENT = 0.005


class Saved(Shape, kw_only=True):
    """`short` suits a status line and `text` a page. Both are empty until something is pruned."""

    pruned_tokens: int
    unsent_tokens: int
    dollars: float | None
    short: str
    text: str


def saved(now: Snapshot) -> Saved:
    saving = saving_of(now.view)
    dollars = saving.dollars(now.prices)
    pruned, unsent = short_count(saving.pruned), short_count(saving.unsent)
    short = f"pruned {pruned}" if saving.pruned else ""
    sentences = [f"Pruning keeps {pruned} tokens out of each request."] if saving.pruned else []
    if saving.unsent:
        so_far = f"{'It' if sentences else 'Pruning'} has saved sending {unsent} tokens so far"
        if dollars is not None and dollars < 0:
            so_far += ", which has not yet paid for caching the rest anew"
        elif dollars is not None and dollars >= _HALF_A_CENT:
            short, so_far = f"saved ${dollars:,.2f}", f"{so_far}, or about ${dollars:,.2f}"
        else:
            short = f"saved {unsent} tokens"
        sentences.append(f"{so_far}.")
    text = " ".join(sentences)
    return Saved(pruned_tokens=saving.pruned, unsent_tokens=saving.unsent, dollars=dollars, short=short, text=text)
