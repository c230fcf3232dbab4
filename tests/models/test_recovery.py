"""A refusal that can be mended is mended, and leaves the session able to go on."""

import base64
import io
import json
import random
import re

import pytest
from PIL import Image

from pi_lsp.models import images
from pi_lsp.session.messages import text_of, user_message
from tests.models.asking import ask, declare, failure, picture, user
from tests.support.local import agent_requests, configure, summarizing, summary_requests
from tests.support.standin import Fail, Raw, Say, StandIn

READ_IMAGES = {"input": ["text", "image"]}


def images_in(request):
    found = re.findall(r"data:(image/\w+);base64,([^\"]+)", json.dumps(request.body))
    return [(mime_type, Image.open(io.BytesIO(base64.b64decode(data)))) for mime_type, data in found]


def reads(request):
    """Reads the file that the prompt names."""
    last = request.turns[-1]
    return Say(calls=[("read", {"path": last.texts[0]})]) if last.texts[0].endswith(".png") else "Done."


def talk(local, turns, words=500):
    for turn in range(turns):
        assert local.run("prompt", text=f"Turn {turn}. " + "word " * words)["stopReason"] == "stop"


def test_a_tall_screenshot_is_scaled_before_it_is_stored(local, model, agent_dir, project):
    model.install(agent_dir, **READ_IMAGES).respond = reads
    Image.new("RGB", (1280, 9000)).save(project / "tall.png")
    local.run("prompt", text="tall.png")
    ((_, sent),) = images_in(model.requests[-1])
    (session,) = agent_dir.rglob("*.jsonl")
    stored = re.search(r'"data":"([^"]+)', session.read_text())[1]
    assert sent.size == Image.open(io.BytesIO(base64.b64decode(stored))).size == (284, 2000)
    configure(agent_dir, images={"autoResize": False})
    local.run("prompt", text="tall.png")
    assert images_in(model.requests[-1])[-1][1].size == (1280, 9000)


def test_an_image_of_too_many_pixels_is_refused(local, model, project, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 10_000)
    model.respond = reads
    Image.new("1", (3000, 10)).save(project / "vast.png")
    local.run("prompt", text="vast.png")
    assert "over 10,000 pixels. Use a smaller copy." in model.requests[-1].text


@pytest.mark.anyio
async def test_images_that_a_session_holds_are_fitted_once(models, standin, agent_dir, monkeypatch):
    standin.install(agent_dir, **READ_IMAGES)
    message = user_message(picture(9000, 90, "JPEG"), picture(40, 30, "GIF") | {"mimeType": "image/png"})
    await ask(models, message)
    monkeypatch.setattr(images, "fit", None)
    await ask(models, message)
    for request in standin.requests:
        sent = [(mime_type, image.size) for mime_type, image in images_in(request)]
        assert sent == [("image/jpeg", (2000, 20)), ("image/gif", (40, 30))]


def test_a_heavy_image_is_made_lighter_and_a_photo_stays_upright(monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 20_000)
    noise, file = Image.frombytes("RGB", (400, 200), random.Random(1).randbytes(240_000)), io.BytesIO()
    turned = Image.Exif()
    turned[0x0112] = 6
    noise.save(file, "PNG", exif=turned)
    data, mime_type = images.fit(file.getvalue())
    width, height = Image.open(io.BytesIO(data)).size
    assert len(data) <= 20_000 and mime_type == "image/jpeg" and width < height


def test_a_refused_image_leaves_the_context_and_an_accepted_one_stays(local, model, agent_dir, project):
    def respond(request):
        refused = any(image.width == 13 for _, image in images_in(request))
        return Fail(400, "Could not process image") if refused else reads(request)

    model.install(agent_dir, **READ_IMAGES).respond = respond
    for name, width in (("good.png", 10), ("bad.png", 13)):
        Image.new("RGB", (width, 10)).save(project / name)
        assert local.run("prompt", text=name)["stopReason"] == "stop"
    sent = len(model.requests)
    assert local.run("prompt", text="Go on.")["stopReason"] == "stop" and len(model.requests) == sent + 1
    assert [image.width for _, image in images_in(model.requests[-1])] == [10]
    assert "Could not process image" in local.shown() and not summary_requests(model)


@pytest.mark.anyio
async def test_talk_of_images_means_nothing_if_none_was_the_cause(models, standin, agent_dir):
    standin.respond = [Fail(400, "Bad image")]
    assert (await failure(models)).failure == "refused"
    standin.install(agent_dir, id="big-vision", **READ_IMAGES).respond = [Fail(404, "No model big-vision")]
    assert (await failure(models, user_message(picture(3, 3)), ref="standin/big-vision")).failure == "refused"


@pytest.mark.parametrize(
    "refusal",
    [Raw(b"", 400), Fail(400, "decoded body exceeds 4194304 bytes"), Fail(400, "请求无效")],
    ids=["empty", "bytes", "unexplained"],
)
def test_a_large_request_that_is_refused_is_made_smaller(local, model, refusal):
    talk(local, 5, words=9000)
    limit = agent_requests(model)[-1].tokens
    model.respond = summarizing(lambda request: refusal if request.tokens > limit else "Done.")
    assert not summary_requests(model)
    talk(local, 1)
    assert summary_requests(model) and agent_requests(model)[-1].tokens < limit


@pytest.mark.parametrize(("words", "requests"), [(9000, 2), (3000, 1)], ids=["large", "small"])
def test_an_unexplained_refusal_earns_one_retry_only_if_large(local, model, words, requests):
    talk(local, 5, words)
    model.respond = summarizing(lambda request: Fail(400, "Computer says no"))
    ending = local.run("prompt", text="Go on.")
    assert "Computer says no" in ending["errorMessage"] and len(agent_requests(model)) == 5 + requests


def test_a_413_for_tokens_a_minute_costs_no_context(local, model):
    talk(local, 3)
    limited = [Fail(413, "Request too large for model on tokens per minute (TPM): Limit 8000, Requested 9100")]
    model.respond = summarizing(lambda request: limited.pop() if limited else "Done.")
    talk(local, 1)
    assert not summary_requests(model) and model.requests[-1].body == model.requests[-2].body


def test_an_output_limit_as_large_as_the_window_leaves_room_for_a_low_count(local, model, agent_dir):
    model.install(agent_dir, maxTokens=100_000)
    talk(local, 1, words=20_000)
    (request,) = model.requests
    assert 50_000 < request.body["max_completion_tokens"] < 100_000 - request.tokens * 1.1


@pytest.mark.anyio
@pytest.mark.parametrize("declared", [{}, {"compat": {"maxTokensField": "max_tokens"}}])
async def test_the_name_of_the_output_limit_is_learnt_from_a_refusal(models, standin, agent_dir, declared):
    first, second = ["max_completion_tokens", "max_tokens"][:: -1 if declared else 1]
    standin.install(agent_dir, **declared)
    standin.respond = lambda request: Fail(400, f"Unsupported: '{first}'") if first in request.body else "OK"
    for _ in range(2):
        assert text_of(await ask(models)) == "OK"
    assert [second in request.body for request in standin.requests] == [False, True, True]


@pytest.mark.anyio
async def test_a_model_that_turns_out_to_always_think_gets_its_lowest_level(models, standin, agent_dir):
    def respond(request):
        return (
            "OK" if request.body["thinking"]["type"] == "enabled" else Fail(400, "invalid thinking: only type=enabled")
        )

    standin.install(agent_dir, reasoning=True, compat={"thinkingFormat": "deepseek"}).respond = respond
    for _ in range(2):
        assert text_of(await ask(models, thinking="off")) == "OK"
    assert [request.body.get("reasoning_effort") for request in standin.requests] == [None, "minimal", "minimal"]


def act_as_ollama(standin, window):
    """It loads a model only when it is asked to, and accepts a prompt of any size."""

    def load(body):
        assert "prompt" not in body
        standin.pages["/api/ps"] = {"models": [{"name": f"{body['model']}:latest", "context_length": window}]}
        return {"done": True, "done_reason": "load"}

    standin.window = None
    standin.pages["/api/ps"], standin.actions["/api/generate"] = {"models": []}, load


@pytest.mark.parametrize("declared", [None, 32_000])
def test_ollama_is_never_sent_more_than_the_window_that_it_loads(local, model, agent_dir, declared):
    talk(local, 8, words=1000)
    with StandIn(summarizing()) as ollama:
        act_as_ollama(ollama, 4096)
        ollama.install(agent_dir, window=declared)
        talk(local, 1, words=10)
        assert summary_requests(ollama) and max(request.tokens for request in ollama.requests) < 4096
        assert all("max_tokens" in request.body for request in ollama.requests)


@pytest.mark.anyio
async def test_ollama_is_asked_before_each_request(models, standin):
    for window in (8192, 4096):
        act_as_ollama(standin, window)
        assert (await models.get("standin", "m", probe=True)).context_window == window


@pytest.mark.anyio
async def test_a_large_request_does_not_wait_for_a_server_of_unknown_window_to_come_up(models, agent_dir):
    with StandIn() as stopped:
        declare(agent_dir, standin={"baseUrl": stopped.url, "api": "openai-completions"})
    notices = []
    error = await failure(models, user("word " * 3000), on_retry=notices.append)
    assert "Check that its server is running" in str(error) and notices == []
    assert f"at {stopped.url.removeprefix('http://')}:" in str(error)
