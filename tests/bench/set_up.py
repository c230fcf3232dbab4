"""What a user's set-up costs at the start, and how fast a large repository is searched."""

import compileall
import os
import subprocess
import time
from statistics import median

from tests.bench.contenders import private_home
from tests.bench.speed import ms, timed
from tests.support.client import Client
from tests.support.mcp import results, set_servers, small
from tests.support.places import RIGS, ROOT
from tests.support.resources import put, skill
from tests.support.standin import StandIn

STARTS = 31
FILES = 100_000


def start_up():
    """Against the revision that $AGAINST names, in turns."""
    revision = os.environ.get("AGAINST", "HEAD")
    yield ["Job", revision, "Working tree"]
    for title, skills in (("Nothing set up", 0), ("30 skills, 3 MCP servers", 30)):
        with private_home() as (project, agent_dir):
            (other := project.parent / "other").mkdir()
            archive = subprocess.check_output(["git", "archive", revision, "pi_lsp"], cwd=ROOT)
            subprocess.run(["tar", "x"], input=archive, cwd=other, check=True)
            for number in range(skills):
                skill(agent_dir / "skills" / f"skill-{number}")
                set_servers(agent_dir, a=small(), b=small(), c=small(exposure="direct"))
            times = {other: [], ROOT: []}
            for folder in times:
                compileall.compile_dir(folder / "pi_lsp", quiet=1)
            for folder in [*times] * STARTS:
                start = time.perf_counter()
                with Client(project, cwd=folder) as client:
                    answered = time.perf_counter() - start
                    client.run("status")
                    times[folder].append((answered, time.perf_counter() - start))
        for column, job in enumerate(("first answer", "first status")):
            yield [f"{title}: {job}", *(ms(median(run[column] for run in runs)) for runs in times.values())]


def searching():
    yield [f"{FILES:,} files", "With ripgrep", "Without"]
    with private_home() as (project, agent_dir), StandIn(window=1_000_000) as model:
        model.install(agent_dir)
        put(project / ".gitignore", "\n".join(f"*.kind{number}\nbuild{number}/" for number in range(50)))
        for number in range(FILES):
            put(
                project / f"package{number % 50}" / f"part{number % 5000}" / f"module{number}.py",
                f"x = {number}\n" * 50,
            )
        columns = [_searches(project, model, path) for path in (str(RIGS / "ripgrep" / "bin"), os.devnull)]
    for job in columns[0]:
        yield [job, *(ms(column[job]) for column in columns)]


def _searches(project, model, path):
    with Client(project, env=os.environ | {"PATH": path}) as client:
        client.run("prompt", text="Hello")
        first = timed(client.run, "complete", text="@")
        words = ("@package7/part57/module", "@p7mod99")
        keys = [timed(client.run, "complete", text=word[:end]) for word in words for end in range(2, len(word) + 1)]
        return {
            "First completion of a path": first,
            "Each later key, median": median(keys),
            "Each later key, slowest": max(keys),
            "`find`": timed(results, client, model, ("find", {"pattern": "module9999*.py"})),
            "`grep`": timed(results, client, model, ("grep", {"pattern": "= 99999$", "limit": 1})),
        }
