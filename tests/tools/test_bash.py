import asyncio
import shlex
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import psutil
import pytest

from pi_lsp.tools.bash import run_user_command, user_command_message
from tests.support.places import ROOT

pytestmark = pytest.mark.anyio


def sleeper(name, *, detached=False):
    """A command that writes its process id to the file `name`, and waits."""
    code = f"import os, time; {'os.setsid();' * (detached and sys.platform != 'win32')}"
    code += f"print(os.getpid(), file=open('{name}', 'w'), flush=True); time.sleep(170)"
    return shlex.join([sys.executable, "-c", code])


async def started(path):
    while not (path.exists() and path.read_text().endswith("\n")):
        await asyncio.sleep(0.02)
    return int(path.read_text())


async def ends(pid):
    async with asyncio.timeout(60):
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(0.02)


async def test_output_and_exit_code(agent, editor, project):
    (project / "here").touch()
    command = r"ls; cat; printf '\033[31mbad\033[0m \377\r\n' >&2; exit 3"
    assert await agent.fails("bash", command=command) == "here\nbad \ufffd\n\nCommand exited with code 3"
    assert {event[:2] for event in editor.streamed} == {("toolOutput", "c1")}
    assert "".join(event[2] for event in editor.streamed) == "here\nbad \ufffd\n"


async def test_long_output_keeps_both_ends(agent):
    text = await agent.fails("bash", command="echo first; yes 中文 | head -n 90000; echo last; false", max_bytes=1000)
    assert len(text.encode()) <= 1000
    assert text.startswith("first\n") and text.endswith("last\n\nCommand exited with code 1")
    assert text.count("omitted") == 1 and "\ufffd" not in text


async def test_endless_output_times_out_in_bounded_memory(agent, editor):
    await agent.does("bash", command="true")
    tracemalloc.start()
    try:
        assert (await agent.fails("bash", command="yes", timeout=0.7)).endswith("timed out after 0.7 seconds")
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert 0 < sum(len(event[2]) for event in editor.streamed) < 300_000


async def test_cancelling_ends_the_whole_tree(agent, project):
    command = f"({sleeper('orphan')} &); {sleeper('detached', detached=True)} & {sleeper('child')}; wait"
    task = asyncio.create_task(agent.call("bash", command=command))
    pids = [await started(project / name) for name in ("orphan", "detached", "child")]
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    for pid in pids:
        await ends(pid)


@pytest.mark.parametrize("steps", range(1, 6))
async def test_cancelling_while_the_shell_starts_leaves_nothing(agent, steps):
    before = set(psutil.Process().children())
    task = asyncio.create_task(agent.call("bash", command="sleep 170"))
    for _ in range(steps):
        await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    for process in set(psutil.Process().children()) - before:
        await ends(process.pid)


async def test_a_background_child_runs_on_until_the_toolbox_closes(agent, project):
    assert await agent.does("bash", command=f"{sleeper('pid')} & echo started") == "started\n"
    pid = await started(project / "pid")
    await agent.does("bash", command="true")
    assert psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    agent.workspace.shell.close()
    await ends(pid)


async def test_children_do_not_outlive_the_interpreter(project):
    code = (
        "import asyncio, sys; from pi_lsp.tools.workspace import *; from pi_lsp.tools.bash import *;"
        "workspace = Workspace(SettingsStore(Path(sys.argv[1])), Frontend());"
        "asyncio.run(run_user_command(workspace, user_command_message(sys.argv[2], exclude=False), print))"
    )
    command = f"{sleeper('pid')} & until [ -s pid ]; do sleep 0.05; done"
    run = subprocess.run([sys.executable, "-c", code, project, command], cwd=ROOT, capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    await ends(int((project / "pid").read_text()))


async def test_the_users_own_command_needs_no_approval(agent, editor, store):
    store.global_path.write_text('{"shellCommandPrefix": "WHO=me"}')
    message = await run_user_command(
        agent.workspace, user_command_message("echo $WHO; exit 2", exclude=True), agent.stream
    )
    expected = {"role": "bashExecution", "output": "me\n", "exitCode": 2, "excludeFromContext": True}
    assert message | expected == message
    assert editor.questions == []


async def test_a_missing_shell_is_named(agent, store):
    store.global_path.write_text('{"shellPath": "~/no/shell"}')
    assert "shellPath is ~/no/shell" in await agent.fails("bash", command="true")
