"""What pruning has saved, in words."""

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.display.shape import Shape
from pi_lsp.display.wording import short_count
from pi_lsp.engine.saving import saving_of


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
    money = f"${dollars:,.2f}" if dollars is not None and dollars >= 0.005 else ""
    pruned, unsent = short_count(saving.pruned), short_count(saving.unsent)
    short = f"saved {money or f'{unsent} tokens'}" if saving.unsent else f"pruned {pruned}" if saving.pruned else ""
    sentences = [
        f"Pruning keeps {pruned} tokens out of each request." if saving.pruned else "",
        f"It has saved sending {unsent} tokens so far{money and f', or about {money}'}." if saving.unsent else "",
    ]
    text = " ".join(filter(None, sentences))
    text = text if saving.pruned else text.replace("It has", "Pruning has")
    return Saved(pruned_tokens=saving.pruned, unsent_tokens=saving.unsent, dollars=dollars, short=short, text=text)
