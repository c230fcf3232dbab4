import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.local import Local, configure, summarizing
from tests.support.standin import StandIn

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A private home with no keys, no Pi settings and no network beyond loopback."""
    home = tmp_path.resolve() / "home"
    (home / ".pi" / "agent").mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(("PI_", "XDG_", "ANTHROPIC_", "TIKTOKEN_")) or name.endswith(("_KEY", "_TOKEN")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("PI_OFFLINE", "1")
    return home


@pytest.fixture
def agent_dir(home):
    return home / ".pi" / "agent"


@pytest.fixture
def project(tmp_path):
    project = tmp_path.resolve() / "project"
    project.mkdir()
    return project


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def local(project, agent_dir):
    """The project's commands, with a small kept tail and no waits between retries."""
    configure(agent_dir, compaction={"keepRecentTokens": 400}, retry={"baseDelayMs": 1})
    with Local(project) as local:
        yield local


@pytest.fixture
def model(agent_dir):
    """A stand-in that is the default model, standin/m."""
    with StandIn(summarizing(), window=100_000) as standin:
        yield standin.install(agent_dir)
