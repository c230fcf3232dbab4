"""Short ways to make a request in a test."""

import base64
import io
import json

import pytest
from PIL import Image

from pi_lsp.models.client import Policy
from pi_lsp.models.model import ProviderError, Request, ToolSpec
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import blocks_of, text_block, tool_result, user_message

QUICK = Policy(base_delay=0)
READ = ToolSpec(
    "read",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
PICTURE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


def picture(width, height, kind="PNG"):
    """A real image, as a block."""
    file = io.BytesIO()
    Image.new("RGB", (width, height), "teal").save(file, kind)
    return {"type": "image", "data": base64.b64encode(file.getvalue()).decode(), "mimeType": f"image/{kind.lower()}"}


def user(text):
    return user_message(text_block(text))


def results(message, *content):
    calls = blocks_of(message, "toolCall")
    return [tool_result(call, list(content or [text_block("contents")]), failed=False) for call in calls]


async def ask(models, *messages, ref="standin/m", policy=QUICK, on_retry=None, on_delta=None, **request):
    model = await models.get(*ref.split("/", 1), probe=True)
    reply = Reply(model, on_delta)
    request = {"system": "Be brief.", "max_tokens": 4000, **request}
    await models.stream(model, Request(messages=list(messages) or [user("Hello")], **request), reply, policy, on_retry)
    return reply.message()


async def failure(models, *messages, **options):
    with pytest.raises(ProviderError) as raised:
        await ask(models, *messages, **options)
    return raised.value


def declare(agent_dir, **providers):
    (agent_dir / "models.json").write_text(json.dumps({"providers": providers}))


def store(agent_dir, **credentials):
    (agent_dir / "auth.json").write_text(json.dumps(credentials))
