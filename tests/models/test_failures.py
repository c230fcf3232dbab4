"""Telling failures apart, and the limits on the way to a provider."""

import json
import time
from email.utils import formatdate

import pytest

from pi_lsp.models import transport
from pi_lsp.models.client import Policy
from pi_lsp.models.failures import Reported, explain
from pi_lsp.session.messages import text_of
from tests.models.asking import ask, declare, failure
from tests.support.standin import Fail, Raw, StandIn

pytestmark = pytest.mark.anyio


def explained(status, error, headers=None):
    body = {"error": {"message": error} if isinstance(error, str) else error}
    return explain(Reported(json.dumps(body), status, headers), "p/m", "auth.json", [])


@pytest.mark.parametrize(
    ("status", "error", "window"),
    [
        (
            400,
            "This endpoint's maximum context length is 131,072 tokens. However, you requested 140000",
            131_072,
        ),
        (
            400,
            "input length and `max_tokens` exceed context limit: 190000 + 21333 > 200000, decrease",
            200_000,
        ),
        (
            400,
            "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
            131_072,
        ),
        (400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length", 32_768),
        (400, "The input (9000 tokens) is longer than the model's context length (8192 tokens).", 8192),
        (400, "Please reduce the length of the messages. Current length is 9000 while limit is 8192", 8192),
        (400, "The model is loaded with context length of only 4096 tokens, which is not enough", 4096),
        (400, "The input token count exceeds the maximum number of tokens allowed 1048576.", 1_048_576),
        (400, "Your request exceeded model token limit: 262144 (requested: 291351)", 262_144),
        (400, {"type": "exceed_context_size_error", "n_prompt_tokens": 3030, "n_ctx": 2048}, 2048),
        (
            400,
            {"message": "Provider error", "metadata": {"raw": "prompt is too long: 9000 tokens > 8000"}},
            8000,
        ),
        (400, "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 129024]", 129_024),
        (400, {"code": "1261", "message": "Prompt exceeds max length"}, None),
        (400, "Input length 140000 exceeds the maximum allowed input length of 131040 tokens.", 131_040),
        (400, "Prompt has 40000 tokens, but the configured context size is 32768 tokens", 32_768),
        (500, "Context size has been exceeded.", None),
        (0, {"code": "context_length_exceeded", "type": "invalid_request_error"}, None),
    ],
)
def test_overflows(status, error, window):
    assert (explained(status, error).failure, explained(status, error).window) == ("overflow", window)


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (429, "Rate limit reached on tokens per min (TPM): Limit 30000, Requested 31000", "transient"),
        (400, "Throttling: too many tokens, the input is too long for now", "transient"),
        (429, {"code": "insufficient_quota"}, "refused"),
        (400, "Your credit balance is too low", "refused"),
        (400, "API key not valid. Please pass a valid API key.", "auth"),
        (403, "Forbidden. See https://example.invalid/rate-limits", "auth"),
        (413, "prompt is too long", "too_large"),
        (400, "decoded body exceeds 4194304 bytes", "too_large"),
        (413, "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 9100", "transient"),
        (400, "At least one of the image dimensions exceed max allowed size: 8000 pixels", "image"),
        (404, "No endpoints found that support image input", "image"),
        (400, "max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens", "refused"),
        (
            400,
            "Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64",
            "refused",
        ),
        (0, {"type": "overloaded_error"}, "transient"),
        (0, {"type": "invalid_request_error"}, "refused"),
        (200, {"code": 502, "message": "Upstream failed"}, "transient"),
    ],
)
def test_other_failures(status, error, kind):
    assert explained(status, error).failure == kind


def test_every_way_to_ask_for_a_wait():
    assert explained(429, "", {"retry-after": "7"}).wait == 7
    assert explained(503, "", {"retry-after": "7", "retry-after-ms": "1500"}).wait == 1.5
    assert explained(429, {"details": [{"retryDelay": "12.5s"}]}).wait == 12.5
    assert explained(429, "", {"retry-after": formatdate(time.time() + 7200, usegmt=True)}).wait > 3600
    assert explained(429, "", {"retry-after": "soon"}).wait is None


async def test_retry_after_replaces_the_back_off_unless_it_is_too_long(models, standin):
    standin.respond = [Fail(500), Fail(500), Fail(429, headers={"Retry-After": "0.05"})]
    standin.respond.append(Fail(429, headers={"Retry-After": "3600"}))
    notices = []
    error = await failure(models, policy=Policy(max_retries=9, base_delay=0.01), on_retry=notices.append)
    assert [notice.split("Retrying in ")[1].split()[0] for notice in notices] == ["0.01", "0.02", "0.05"]
    assert (error.failure, len(standin.requests)) == ("transient", 4) and "3,600 seconds" in str(error)


async def test_a_key_never_follows_a_redirect(models, standin):
    with StandIn() as elsewhere:
        standin.respond = [Fail(307, headers={"Location": f"{elsewhere.url}/v1/chat/completions"})]
        assert "redirects" in str(await failure(models))
    assert not elsewhere.requests


async def test_a_web_page_is_not_a_reply(models, standin):
    standin.respond = [Raw(b"<html>Welcome</html>", content_type="text/html")]
    assert "baseUrl" in str(await failure(models)) and len(standin.requests) == 1


async def test_a_reply_past_the_limit_is_refused(models, standin, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1 << 20)
    standin.respond = [Raw(b"data: " + b"x" * (2 << 20))]
    assert "more than 1 MiB" in str(await failure(models)) and len(standin.requests) == 1


async def test_the_proxy_carries_remote_requests_only(models, standin, agent_dir, monkeypatch):
    with StandIn(["By proxy."]) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        policy = Policy(max_retries=0, proxy=proxy.url)
        assert text_of(await ask(models, policy=policy)) == "OK"
        declare(agent_dir, far={"baseUrl": "http://models.invalid", "api": "openai-completions"})
        assert text_of(await ask(models, ref="far/m", policy=policy)) == "By proxy."
        assert not proxy.visited
        error = await failure(models, ref="far/m", policy=Policy(proxy="ftp://me:SECRET@127.0.0.1"))
        assert "httpProxy" in str(error) and "SECRET" not in str(error)
