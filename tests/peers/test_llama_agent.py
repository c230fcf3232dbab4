import pytest

from tests.support.llama import llama_server
from tests.support.local import Local, of_type
from tests.support.sessions import Script, stored


@pytest.fixture(scope="module")
def llama():
    with llama_server(window=2048, slots=1) as server:
        yield server


@pytest.mark.parametrize("api", ["openai-completions", "openai-responses", "anthropic-messages"])
def test_the_agent_recovers_from_a_real_overflow(llama, project, agent_dir, api):
    llama.install(agent_dir, api, contextWindow=100_000, maxTokens=40)
    script = Script(model=("llama", "smol"))
    for n in range(40):
        script.user(f"Question {n} about the garden.")
        script.assistant("The roses need water and sun. " * 10)
    with Local(project) as local:
        path = local.open(script)
        result = local.run("prompt", text="Say hello.")
        assert result["stopReason"] != "error", result
        assert local.run("status")["contextWindow"] == 2048
    assert of_type(stored(path), "context_edit")[0]["replacement"] is None
    assert of_type(stored(path), "compaction")
