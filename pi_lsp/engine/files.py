"""The files that were read and modified, accumulated across summaries."""

from collections.abc import Callable, Iterable

from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_dict, as_list, as_text
from pi_lsp.view.exchanges import exchanges

_KEYS = ("readFiles", "modifiedFiles")


class FileLists:
    def __init__(self) -> None:
        # Whether each path was modified, least recently touched first.
        self._touched: dict[str, bool] = {}

    @property
    def read(self) -> list[str]:
        return _sorted(path for path, modified in self._touched.items() if not modified)

    @property
    def modified(self) -> list[str]:
        return _sorted(path for path, modified in self._touched.items() if modified)

    @property
    def details(self) -> dict[str, list[str]]:
        return {"readFiles": self.read, "modifiedFiles": self.modified}

    def inherit(self, summary_entry: Entry) -> None:
        """Add the lists of an earlier summary. A hook's details are its own."""
        if summary_entry.get("fromHook"):
            return
        details = as_dict(summary_entry.get("details"))
        listed = [(as_text(path), key == "modifiedFiles") for key in _KEYS for path in as_list(details.get(key))]
        # `details` is sorted, but the paths that made it into the text were the newer ones.
        shown = set(as_text(summary_entry.get("summary")).split("\n"))
        for path, modified in sorted(listed, key=lambda item: item[0] in shown):
            self._touch(path, modified)

    def collect(self, log: Log, messages: Iterable[tuple[int, Message]], traits_of: TraitsOf) -> None:
        """Add the files that these messages used."""
        for exchange in exchanges(messages):
            if exchange.message["role"] == "branchSummary":
                self.inherit(log.entry(exchange.position))
            for action in exchange.actions:
                if not action.failed and (use := traits_of(action.tool).file_use(action)):
                    self._touch(use.path, use.modifies)

    def render(self, budget: int, count: Callable[[str], int]) -> str:
        """The two tagged lists, with as many paths as fit: modified and newest first."""
        ranked = sorted(self._touched, key=self._touched.__getitem__)[::-1]
        shown = set()
        for path in ranked:
            budget -= count(path) + 1
            if budget < 0:
                break
            shown.add(path)
        blocks = []
        for tag, paths in (("read-files", self.read), ("modified-files", self.modified)):
            lines = [" ".join(path.splitlines()) for path in paths if path in shown]
            if len(lines) < len(paths):
                lines.append(f"({len(paths) - len(lines)} older files not listed)")
            if lines:
                blocks.append("\n".join([f"<{tag}>", *lines, f"</{tag}>"]))
        return "\n\n".join(blocks)

    def _touch(self, path: str, modified: bool) -> None:
        if path:
            self._touched[path] = self._touched.pop(path, False) or modified


def _sorted(paths: Iterable[str]) -> list[str]:
    """In UTF-16 order, as Pi sorts them."""
    return sorted(paths, key=lambda path: path.encode("utf-16-be"))
