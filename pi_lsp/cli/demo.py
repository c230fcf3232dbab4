"""A tour on a throwaway session: the tree, a compaction, a summarised move, and what pruning saves."""

import os
import shutil
import tempfile
from pathlib import Path

from pi_lsp import cache
from pi_lsp.agent.project import Project
from pi_lsp.cli.replaying import replay_of, show_replay
from pi_lsp.cli.sample import write_sample
from pi_lsp.cli.terminal import say, show_compaction, show_tree
from pi_lsp.commands.compacting import Compact, compact
from pi_lsp.commands.tree import Navigate, TreePage, navigate, tree
from pi_lsp.engine.sections import prose_of
from pi_lsp.engine.summarizer import BUILTIN
from pi_lsp.errors import NothingToCompact
from pi_lsp.frontend import Frontend
from pi_lsp.session.lines import read_header, reading

_ROWS = 16
_SAMPLE_WINDOW = 1_000_000
_SAMPLE_SETTINGS = '{"compaction": {"keepRecentTokens": 1500}}'


async def run_demo(original: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        # An empty agent folder, so that the user's hooks and models have no part in it.
        os.environ["PI_CODING_AGENT_DIR"] = name
        folder = Path(name).resolve()
        if original:
            with reading(original) as file:
                read_header(file)
            path = Path(shutil.copyfile(original, folder / "copy.jsonl"))
        else:
            (folder / "settings.json").write_text(_SAMPLE_SETTINGS)
            path = write_sample(folder)
        project = Project(folder, Frontend())
        try:
            await project.open(path)
            await _tour(project, f"a copy of {original}" if original else "a made-up session")
            _heading(f"5. What pruning would have saved on {'it' if original else 'a made-up day of such work'}")
            await project.open(path if original else write_sample(folder, services=20))
            show_replay(await replay_of(project, None if original else _SAMPLE_WINDOW))
        finally:
            await project.close()
            cache.forget(str(path))


async def _tour(project: Project, subject: str) -> None:
    _heading(f"1. The tree of {subject}")
    show_tree(await tree(project, TreePage(limit=_ROWS)))
    _heading("2. A compaction, by the built-in summariser")
    try:
        show_compaction(await compact(project, Compact(summarizer=BUILTIN)))
    except NothingToCompact as nothing:
        say(str(nothing))
    requests = [row for row in (await tree(project, TreePage("user"))).rows if row.active]
    if requests:
        _heading(f"3. Going back to “{requests[-1].text}”, with a summary of the branch left")
        move = await navigate(project, Navigate(requests[-1].id, summarize=True, summarizer=BUILTIN))
        if move.summary_entry_id:
            log = (await project.agent()).session.log
            say(prose_of(log.message(log.position(move.summary_entry_id))["summary"]))
        _heading("4. The tree now")
        show_tree(await tree(project, TreePage(limit=_ROWS)))


def _heading(text: str) -> None:
    say(f"\n{text}\n", "bold cyan")
