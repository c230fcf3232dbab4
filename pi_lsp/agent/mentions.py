"""Files named in a prompt as @path or @"path with spaces"."""

import html
import os
import re

from pi_lsp.errors import ToolError
from pi_lsp.frontend import Frontend
from pi_lsp.session.messages import Block, text_block
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.approval import visible
from pi_lsp.tools.paths import is_foreign_share, resolve
from pi_lsp.tools.read import read
from pi_lsp.tools.tool import MAX_OUTPUT_BYTES
from pi_lsp.tools.workspace import Workspace

MAX_ATTACHMENTS = 20
# The field of a prompt's entry that lists its `missing_files`.
NOT_FOUND = "notFound"

# Fenced code is matched only to be passed over. An @ after a letter is part of an address.
_FENCED = r"^ *```(?s:.*?)(?:^ *```|\Z)"
_AT = r"(?<![A-Za-z0-9_.+/@`-])@"
_QUOTED, _BARE = r'[^"\n\0]', r'[^\s"\0，。、；：！？）]'
_MENTION = re.compile(rf'{_FENCED}|{_AT}(?:"({_QUOTED}{{1,1024}})"|({_BARE}{{1,1024}}))', re.MULTILINE)
_UNFINISHED = re.compile(rf'{_FENCED}|({_AT}(?:"{_QUOTED}{{0,1024}}+|{_BARE}{{0,1024}}+))\Z', re.MULTILINE)
_PUNCTUATION = ".,;:!?)]}'>"
# It starts as only a path does, or ends in an extension.
_LIKE_A_PATH = re.compile(r"(?:\.{0,2}|~)/.+|[^(@]*\.[A-Za-z][A-Za-z0-9]{0,3}")


async def attachments(text: str, workspace: Workspace, max_bytes: int = 2 * MAX_OUTPUT_BYTES) -> list[Block]:
    """A block for each file that the text mentions, with `max_bytes` of text among them all."""
    frontend = workspace.frontend
    names = _mentioned(text, workspace.store, frontend)
    if len(names) > MAX_ATTACHMENTS:
        frontend.tell("warning", f"Only the first {MAX_ATTACHMENTS} of {len(names)} files were attached.")
        del names[MAX_ATTACHMENTS:]
    blocks = []
    for name in names:
        try:
            # A prompt may be pasted from anywhere, so a mention needs the same approval as the agent's own read.
            await workspace.approvals.path("read", name)
            block = await read(workspace, name, min(MAX_OUTPUT_BYTES, max_bytes // len(names)))
        except (ToolError, OSError) as error:
            cause = str(error).split(". ")[0].removesuffix(".")  # What follows is advice to the model.
            frontend.tell("warning", visible(f"@{name} was not attached. {cause}."))
            continue
        if block["type"] == "text":
            body = block["text"].removesuffix("\n")
            block = text_block(f'<file path="{html.escape(name)}">\n{body}\n</file>')
        blocks.append(block)
    return blocks


def unfinished_mention(text: str) -> str:
    """The mention that the text ends in, from its @. Empty if there is none."""
    return "".join(_UNFINISHED.findall(text))


def mention_of(path: str) -> str:
    return f"@{path}" if re.fullmatch(f"{_BARE}+", path) else f'@"{path}"'


def mentions_in(text: str) -> list[list[str]]:
    """For each mention, the names that it may stand for, likeliest first."""
    found = dict.fromkeys(_MENTION.findall(text.encode(errors="replace").decode()))
    spellings = (list(filter(None, [quoted, bare, bare.rstrip(_PUNCTUATION)])) for quoted, bare in found)
    return list(filter(None, spellings))


def missing_files(text: str, workspace: Workspace) -> list[str]:
    """The mentions that have the form of a path, and lead nowhere."""
    project, missing = workspace.store.project, []
    for spellings in mentions_in(text):
        paths = [resolve(name, project) for name in spellings]
        if _LIKE_A_PATH.fullmatch(spellings[-1]) and not any(
            is_foreign_share(path, project) or os.path.exists(path) or workspace.frontend.buffer(path) is not None
            for path in paths
        ):
            missing.append(spellings[-1])
    return missing[:MAX_ATTACHMENTS]


def _mentioned(text: str, store: SettingsStore, frontend: Frontend) -> list[str]:
    """Only what names a file counts, which leaves out decorators, handles and package scopes."""
    names: dict[object, str] = {}
    for spellings in mentions_in(text):
        for name in spellings:
            path = resolve(name, store.project)
            if not is_foreign_share(path, store.project) and (
                os.path.isfile(path) or frontend.buffer(path) is not None
            ):
                names.setdefault(path, name)
                break
    return list(names.values())
