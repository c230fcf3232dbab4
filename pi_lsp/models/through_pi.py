"""A request without tools, made by an installed Pi for a provider that only it can reach."""

import asyncio
import json
import os
import re
import tempfile
from asyncio.subprocess import Process
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pi_lsp.models.child import running, within
from pi_lsp.models.failures import Reported, Transient, explain, scrub
from pi_lsp.models.model import MAX_REPLY_BYTES, Model, Policy, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import Message, as_dict, as_text, normalize, text_of, well_formed

# The user's own extensions still load, because one of them may be the provider.
_BARE = (
    *("--print", "--mode", "json", "--no-session", "--no-tools", "--no-mcp", "--no-approve"),
    *("--no-context-files", "--no-skills", "--no-prompt-templates", "--no-themes"),
)
# The name may come from a session file, and on Windows `pi` is a batch file that a shell reads.
_SAFE_NAME = re.compile(r"\w[\w.:/@~+\[\]-]*")
_SPEAKERS = {"user": "User", "assistant": "Assistant", "toolResult": "Tool result"}


async def stream_through_pi(
    pi: str,
    agent_dir: Path,
    model: Model,
    request: Request,
    reply: Reply,
    policy: Policy,
    on_retry: Callable[[str], None],
    secrets: Iterable[str],
) -> None:
    """Pi does the retrying, by the same settings."""
    if not _SAFE_NAME.fullmatch(model.ref) or not request.thinking.isalpha():
        raise ProviderError(f"{model.ref!r} is not a name that Pi can be given. Choose another model.", "refused")
    reply.reset()
    with tempfile.TemporaryDirectory(prefix="pi-lsp-", ignore_cleanup_errors=True) as folder:
        # Files, since a prompt may be too long for a command line. The empty one displaces APPEND_SYSTEM.md.
        Path(folder, "system.md").write_text(well_formed(request.system) or "Answer the request.", "utf-8")
        Path(folder, "nothing.md").touch()
        command = [
            pi,
            *_BARE,
            "--provider",
            model.provider,
            "--model",
            model.ref,
            "--thinking",
            request.thinking,
        ]
        command += ["--system-prompt", "system.md", "--append-system-prompt", "nothing.md"]
        try:
            async with running(command, Path(folder), {**os.environ, "PI_CODING_AGENT_DIR": str(agent_dir)}) as child:
                final = await _converse(child, _prompt(request.messages), model, reply, policy, on_retry)
        except TimeoutError:
            raise Transient(f"Pi sent nothing from {model.ref} for {policy.idle_timeout:g} seconds.") from None
        except (OSError, ValueError) as error:
            cause = f"Pi could not be run for {model.ref}: {scrub(str(error), secrets)}."
            raise ProviderError(f"{cause} Check that `pi` works in a terminal.", "refused") from None
    if isinstance(final, str):
        cause = f"Pi gave no reply from {model.ref}: {scrub(final, secrets).rstrip('.') or 'no reason given'}."
        raise ProviderError(f"{cause} Try that model in Pi itself, and sign in with /login.", "refused")
    reply.api, reply.usage = well_formed(final["api"]), final["usage"]
    if final["stopReason"] not in ("stop", "length"):
        said = final.get("errorMessage") or f"The reply ended with {final['stopReason']}."
        status = re.match(r"[45]\d\d\b", said)
        report = Reported(said[status.end() :].lstrip(": "), int(status[0])) if status else Reported(said)
        raise explain(report, model.ref, "Pi, or sign in again with its /login", secrets)
    reply.part("text").pieces = [well_formed(text_of(final))]
    reply.stop = "length" if final["stopReason"] == "length" else "stop"


async def _converse(
    child: Process, prompt: str, model: Model, reply: Reply, policy: Policy, on_retry: Callable[[str], None]
) -> Message | str:
    """Pi's last assistant message, or else what it complained of."""
    assert child.stdin and child.stdout and child.stderr
    child.stdin.write(well_formed(prompt).encode())
    child.stdin.close()
    complaints = asyncio.create_task(child.stderr.read())
    final, size, idle = None, 0, policy.idle_timeout or None
    try:
        while line := await within(idle, child.stdout.readline()):
            if (size := size + len(line)) > MAX_REPLY_BYTES:
                return f"it wrote more than {MAX_REPLY_BYTES >> 20} MiB"
            event = _event(line)
            update, kind = as_dict(event.get("assistantMessageEvent")), event.get("type")
            if update.get("type") == "text_delta":
                reply.write("text", None, as_text(update.get("delta")))
            elif update.get("type") == "thinking_delta":
                reply.write("thinking", None, as_text(update.get("delta")))
            elif kind == "message_end" and as_dict(event.get("message")).get("role") == "assistant":
                final = normalize(event["message"])
            elif kind == "agent_end" and event.get("willRetry"):
                reply.reset()
                on_retry(f"{model.ref} failed, and Pi is retrying.")
            elif kind == "agent_end" and final:
                # Left to run on, Pi might pay to compact a conversation that is about to be thrown away.
                break
        return final or (await within(idle, complaints)).decode(errors="replace")
    finally:
        complaints.cancel()


def _event(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return as_dict(json.loads(line))
    return {}


def _prompt(messages: list[Message]) -> str:
    """Print mode takes one message, and would run one that starts with a slash as a command."""
    if len(messages) == 1 and not text_of(messages[0]).lstrip().startswith("/"):
        return text_of(messages[0])
    return "\n\n".join(f"[{_SPEAKERS[message['role']]}]: {text_of(message)}" for message in messages)
