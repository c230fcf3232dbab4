"""The demo's made-up session: adding rate limits to a small web service."""

from itertools import product
from pathlib import Path

from pi_lsp.session.messages import Block, Message, normalize, text_block, tool_result, user_message
from pi_lsp.session.notes import message_entry
from pi_lsp.session.store import Session

Step = tuple[str, str, str]


def _source(topic: str, functions: int) -> str:
    return "\n".join(
        f"def {topic}_{n}(request):\n    record = store.load(request.key, version={n})\n    return render(record)\n"
        for n in range(functions)
    )


def _test_run(failure: str = "") -> str:
    passes = "".join(f"tests/test_api.py::test_route_{n} PASSED\n" for n in range(40))
    return passes + (f"FAILED {failure}\n1 failed, 40 passed" if failure else "41 passed")


# The request, the steps as (tool, path or command, output), and the closing reply.
_TURNS: list[tuple[str, list[Step], str]] = [
    (
        "Add rate limiting to the API. Never change the database schema, and always run pytest before you finish.",
        [("read", "api/routes.py", _source("route", 160)), ("read", "api/app.py", _source("handler", 90))],
        "I suggest a token bucket for each API key, because it allows short bursts. Shall I write it?",
    ),
    (
        "Yes. Allow 100 requests a minute, and don't add any dependency.",
        [
            ("write", "api/limits.py", "Wrote the file."),
            ("edit", "api/app.py", "Edited the file."),
            ("bash", "pytest", _test_run("tests/test_limits.py::test_refill - AssertionError: 99 != 100")),
            ("edit", "api/limits.py", "Edited the file."),
            ("bash", "pytest", _test_run()),
        ],
        "Rate limiting is in place and the tests pass. The refill uses time.monotonic because the wall clock can jump.",
    ),
    (
        "Send a Retry-After header with each 429.",
        [("read", "api/errors.py", _source("error", 120)), ("edit", "api/errors.py", "Edited the file.")],
        "Each 429 now carries Retry-After, rounded up so that a client never retries too early.",
    ),
    (
        "Document the limits for API users.",
        [
            ("read", "docs/api.md", "Each endpoint takes and returns JSON.\n" * 30),
            ("edit", "docs/api.md", "Edited."),
        ],
        "docs/api.md has a new section on the limit, the 429 reply and Retry-After.",
    ),
    (
        "Try keeping the buckets in a shared file, so that several workers agree.",
        [
            ("read", "api/workers.py", _source("worker", 30)),
            ("edit", "api/limits.py", "Edited the file."),
            (
                "bash",
                "pytest",
                _test_run("tests/test_load.py::test_latency - TimeoutError: lock held for 2.1 s"),
            ),
        ],
        "A shared file does not work here, because every request waits for the same lock.",
    ),
]


def write_sample(folder: Path, services: int = 1) -> Path:
    """With several services, the same work is done on each in turn."""
    messages: list[Message] = []
    for service, (request, steps, reply) in product(range(services), _TURNS):
        messages.append(user_message(text_block(request)))
        for tool, subject, output in steps:
            arguments = (
                {"command": subject} if tool == "bash" else {"path": f"{service + 1}/{subject}" if service else subject}
            )
            call: Block = {
                "type": "toolCall",
                "id": f"call{len(messages)}",
                "name": tool,
                "arguments": arguments,
            }
            messages.append(normalize({"role": "assistant", "content": [call], "stopReason": "toolUse"}))
            messages.append(tool_result(call, [text_block(output)], failed="FAILED" in output))
        messages.append(normalize({"role": "assistant", "content": reply, "stopReason": "stop"}))
    session = Session.blank(folder, folder)
    session.append(*map(message_entry, messages))
    return session.path
