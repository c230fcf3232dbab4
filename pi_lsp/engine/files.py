"""The files that were read and modified, accumulated across summaries."""

from collections.abc import Callable, Iterable

from pi_lsp.engine.excerpts import without_folder
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.lines import Entry
from pi_lsp.session.log import Log
from pi_lsp.session.messages import as_dict, as_list, as_text
from pi_lsp.view.exchanges import Exchange

_KEYS = ("readFiles", "modifiedFiles")
# A long list of files read tells the agent almost nothing, and `details` has them all.
_MOST_READ = 5
_MOST_MODIFIED = 50


class FileLists:
    """Each path once, as the model named it."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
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
        for path, modified in sorted(listed, key=lambda item: without_folder(item[0], self._cwd) in shown):
            self._touch(path, modified)

    def collect(self, log: Log, steps: Iterable[Exchange], traits_of: TraitsOf) -> None:
        """Add the files that these steps used."""
        for exchange in steps:
            if exchange.message["role"] == "branchSummary":
                self.inherit(log.entry(exchange.position))
            for action in exchange.actions:
                if not action.failed and (use := traits_of(action.tool).file_use(action)):
                    self._touch(use.path, use.modifies)

    def render(self, budget: int, count: Callable[[str], int]) -> str:
        """The two tagged lists, with as many paths as fit, relative to the project: modified and newest first."""
        modified: dict[str, bool] = {}
        for path, was_modified in self._touched.items():
            short = " ".join(without_folder(path, self._cwd).splitlines())
            modified[short] = modified.pop(short, False) or was_modified
        blocks: list[str] = []
        for tag, kind, most in (("modified-files", True, _MOST_MODIFIED), ("read-files", False, _MOST_READ)):
            paths, lines = [path for path in reversed(modified) if modified[path] == kind], []
            for path in paths[:most]:
                budget -= count(path) + 1
                if budget >= 0:
                    lines.append(path)
            lines = _sorted(lines)
            if len(lines) < len(paths):
                lines.append(f"({len(paths) - len(lines)} older files not listed)")
            if lines:
                blocks.insert(0, "\n".join([f"<{tag}>", *lines, f"</{tag}>"]))
        return "\n\n".join(blocks)

    def _touch(self, path: str, modified: bool) -> None:
        if path:
            self._touched[path] = self._touched.pop(path, False) or modified


def _sorted(paths: Iterable[str]) -> list[str]:
    """In UTF-16 order, as Pi sorts them."""
    return sorted(paths, key=lambda path: path.encode("utf-16-be"))
