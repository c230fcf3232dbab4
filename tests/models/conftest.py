import pytest

from pi_lsp.models.client import Models
from pi_lsp.models.pi import installed
from tests.support.standin import APIS, StandIn


@pytest.fixture(autouse=True)
def no_pi(monkeypatch):
    monkeypatch.setattr(installed, "_which_pi", lambda *key: None)


@pytest.fixture
async def models(agent_dir):
    models = Models(agent_dir)
    yield models
    await models.aclose()


@pytest.fixture
def standin(agent_dir):
    with StandIn() as standin:
        yield standin.install(agent_dir)


@pytest.fixture(params=APIS)
def api(request, standin, agent_dir):
    standin.install(agent_dir, request.param, reasoning=True, input=["text", "image"])
    return request.param
