"""The `replay` verb."""

import asyncio
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from pi_lsp.agent.project import Project
from pi_lsp.cli.opening import opened
from pi_lsp.cli.terminal import printed_json, say
from pi_lsp.compaction.replay import Replay
from pi_lsp.display.replay import replay_lines, replayed
from pi_lsp.errors import SessionError, UsageError
from pi_lsp.session.choices import model_of
from pi_lsp.session.lines import Entry, encode, read_header, reading
from pi_lsp.session.writing import create_file


async def replay(options: Namespace) -> None:
    async with opened(options.session, "Replaying") as project:
        project.store.require_valid()
        agent, out = await project.agent(), options.out and options.out.expanduser()
        if out and out.exists() and not _is_a_replay(out, agent.session.path):
            raise UsageError(f"{out} exists, and is not an earlier replay. Name another file.")
        done = await replay_of(project, options.window)
    if out:
        _write(out, done.entries)
    if not printed_json(options, replayed(done)):
        show_replay(done)


async def replay_of(project: Project, window: int | None) -> Replay:
    """The open session, by default in the window of its own model, whether or not that can be reached here."""
    now = await (await project.agent()).reader.snapshot(measured=False)
    named = model_of(now.view.branch)
    model = await project.models.get(*named) if named else now.model
    done = Replay(replace(now, model=model), window or (model.context_window if model else now.budgets.window))
    loop = asyncio.get_running_loop()
    await asyncio.to_thread(done.run, lambda text: loop.call_soon_threadsafe(project.frontend.progress, text))
    return done


def show_replay(done: Replay) -> None:
    result = replayed(done)
    if result.requests:
        say("\n".join(replay_lines(result)))
    say(result.message, "bold green")
    if result.requests:
        say("An estimate: it assumes the same replies, and counts three bytes as a token.", "dim")


def _is_a_replay(path: Path, session: Path) -> bool:
    """Whether it may be overwritten. An empty file may too, as scripts often make one first."""
    try:
        with reading(path) as file:
            return not path.samefile(session) and (
                not path.stat().st_size or read_header(file)[0].id.endswith("-replay")
            )
    except SessionError:
        return False


def _write(path: Path, entries: list[Entry]) -> None:
    try:
        create_file(path, b"".join(map(encode, entries)))
    except OSError as error:
        raise SessionError(f"Cannot write to {path}: {error.strerror}.") from None
