"""The verb `prompt`: one run of the agent, with no editor."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from uuid import uuid4

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.cli.conversation import Conversation
from pi_lsp.cli.opening import closing, is_users_own, open_in, project_of
from pi_lsp.cli.terminal import INTERRUPTED, say, show_tree
from pi_lsp.commands import chat
from pi_lsp.commands.tree import TreePage, tree
from pi_lsp.display.answers import EMPTY_REPLY, Answer
from pi_lsp.errors import UsageError
from pi_lsp.session.messages import well_formed
from pi_lsp.tokens import vocabulary

MAX_PROMPT_BYTES = 10_000_000


async def prompt(options: Namespace) -> int:
    vocabulary.fetch_in_background()
    sent = chat.Say(_standard_input() if options.text == "-" else well_formed(options.text), id=uuid4().hex)
    terminal = Conversation(streams=not options.json)
    async with closing(await _workspace(options.session, terminal)) as project:
        if options.session:
            await open_in(project, options.session)
        else:
            await project.agent(fresh=options.new)
        try:
            answer = await chat.prompt(project, sent)
        finally:
            project.outbox.settle(sent.id or "")  # Else it would turn up in an editor's input.
        session = project.current_agent().session
        if not (options.json or terminal.has_spoken):
            await show_answer(answer, project)
    if options.json:
        say(json.dumps(msgspec.to_builtins(answer) | {"path": str(session.path) if session.exists else None}))
    return _exit_status(answer, terminal)


async def show_answer(answer: Answer, project: Project) -> None:
    """Print what was not streamed, such as the outcome of a slash command."""
    if answer.show == "tree":
        show_tree(await tree(project, TreePage()))
        return
    if answer.show == "input":
        say(f"{answer.message}. Give it after {answer.prefix}".rstrip())
        return
    choices = [f"{choice.prompt}\t{choice.label}\t{choice.description}".rstrip() for choice in answer.choices or ()]
    for text in filter(None, [answer.markdown or answer.text, *choices, answer.file, answer.editor_text]):
        say(text)


async def _workspace(session: Path | None, terminal: Conversation) -> Project:
    """The agent works unasked in its workspace, so a stranger's file does not get to name that."""
    project = project_of(session, terminal)
    if session and not is_users_own(session, project):
        await project.close()
        return project_of(None, terminal)
    return project


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_PROMPT_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_PROMPT_BYTES:
        raise UsageError(f"The prompt is over {MAX_PROMPT_BYTES:,} bytes. Save it, and tell the agent the file's name.")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _exit_status(answer: Answer, terminal: Conversation) -> int:
    match answer.stop_reason:
        case "stop":
            if answer.message == EMPTY_REPLY:
                terminal.tell("warning", EMPTY_REPLY)
            return 0
        case "aborted":
            terminal.tell("info", "Interrupted. What was said is in the session." if answer.stored else "Interrupted.")
            return INTERRUPTED
        case "length":
            terminal.tell("error", "The reply was cut off at the token limit.")
        case "error":
            terminal.tell("error", answer.message)
    return 1
