"""Turn what a provider or the network reports into an error with a cause and a remedy."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from pi_lsp.models.model import Failure, Model, ProviderError, Request
from pi_lsp.session.messages import as_dict, as_list, as_text, blocks_of, well_formed

MAX_DETAIL_CHARS = 600
MIN_WINDOW = 256
# The statuses that can refuse what a request holds. 0 is an error inside a stream.
_REFUSALS = (0, 400, 404, 415, 422)
_BYTES_PER_TOKEN = 4
_IMAGE_TOKENS = 1200

_RATE_LIMIT = re.compile(
    r"rate.?limit|too many requests|per (min|day|hour)|\bTP[MD]\b|throttl|resource.exhausted", re.I
)
_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credits)|credit balance|usage.limit.reached", re.I)
_BAD_KEY = re.compile(r"API.key.(not.valid|invalid|expired)|(invalid|incorrect|no).API.key|authentication_error", re.I)
_TOO_MANY_BYTES = re.compile(r"(body|payload|request)( size)? exceeds.{0,30}bytes|request_too_large", re.I)
_BAD_IMAGE = re.compile(r"image|multi.?modal|\bvision\b", re.I)
# How Pi says that it has no credentials to send.
_NO_SIGN_IN = re.compile(r"OAuth|not configured|credentials|/login", re.I)
_BAD_REQUEST = re.compile(r"invalid.(request|argument|prompt)|not_found|permission|policy|residency", re.I)
_BAD_SIGNATURE = re.compile(
    r"signature.{0,40}thinking|thinking.{0,80}(signature|cannot be modified)|thought.signature|"
    r"encrypted.content|required .reasoning. item",
    re.I,
)
_OVERFLOW = re.compile(
    r"context.length.exceeded|exceed\w*.{0,40}context.(window|size|length|limit)|"
    r"maximum (context|prompt) length|(prompt|input) (is )?too long|(input|prompt) token count.{0,40}exceeds|"
    r"(prompt|input)( length)?( \d+)? exceeds.{0,30}length|range of input length|configured context size|"
    r"context (size|window).{0,20}exceed|greater than the context length|context length (of|is) only|"
    r"longer than the (model's|maximum model)|reduce the length of the messages|exceeded model token limit",
    re.I,
)
_STATED_WINDOW = re.compile(
    r'(?:n_ctx\\?"?: ?|maximum (?:context|prompt|model) length (?:is |of )?|tokens > |\d \+ \d+ > |'
    r"tokens allowed \(?|context (?:size|length|window) \(|context length (?:of|is) only |"
    r"allowed input length of |input length should be \[1, ?|configured context size is |"
    r"(?:while limit is|limit of|model token limit:) )(\d[\d,]{0,11})|(\d{1,9}) maximum context length",
    re.I,
)


class Reported(Exception):
    """The provider's own account of a failure. It may hold a key, so it never leaves this layer."""

    def __init__(self, body: object, status: int = 0, headers: Mapping[str, str] | None = None) -> None:
        self.text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        self.text = self.text[:20_000]
        error = _innermost(body)
        code = error.get("code")
        self.status = code if status < 300 and isinstance(code, int) and 400 <= code < 600 else status
        upstream = as_text(as_dict(error.get("metadata")).get("raw"))
        self.detail = f"{as_text(error.get('message'))} {upstream}".strip() or self.text
        self.headers = headers or {}
        # What a go-between has made of it: that it is an overflow, and that trying again will not help.
        self.overflow = False
        self.lasting = False


class Transient(ProviderError):
    def __init__(self, cause: str, remedy: str = "Try again.", wait: float | None = None) -> None:
        super().__init__(f"{cause} {remedy}", "transient")
        self.cause = cause
        # The seconds that the provider asked us to wait.
        self.wait = wait


class StaleSignature(ProviderError):
    """Signed thinking no longer fits what comes before it, as after a compaction."""


def explain(report: Reported, ref: str, key_source: str, secrets: Iterable[str]) -> ProviderError:
    status, text = report.status, report.text
    detail = scrub(report.detail, secrets).rstrip(".") or "no reason given"
    said = f"{f' (HTTP {status})' if status else ''}: {detail}."

    def error(failure: Failure, cause: str, remedy: str, window: int | None = None) -> ProviderError:
        return ProviderError(f"{ref} {cause}{said} {remedy}", failure, window=window)

    if status == 402 or _NO_CREDIT.search(text):
        return error("refused", "has no credit left", "Check the account's plan and billing.")
    if status == 429 or (status not in (401, 403) and _RATE_LIMIT.search(text)):
        wait = _asked_wait(report)
        remedy = f"Try again in {wait:,.0f} seconds." if wait else "Wait, then try again."
        return Transient(f"{ref} is limiting requests{said}", remedy, wait)
    if status == 413 or _TOO_MANY_BYTES.search(text):
        return error("too_large", "refused the request for its size", "Compact the session, or send fewer images.")
    if status == 400 and not text.strip():
        return error("overflow", "refused a request that may be too long", "Compact the session.")
    if report.overflow or _OVERFLOW.search(text):
        return error("overflow", "has too small a context window", "Compact the session.", _stated_window(text))
    if status in (401, 403) or _BAD_KEY.search(text) or (report.lasting and not status and _NO_SIGN_IN.search(text)):
        remedy = f"Check the key from {key_source}." if key_source else "Give it an apiKey in models.json."
        return error("auth", "refused the credentials", remedy)
    if status in _REFUSALS and _BAD_IMAGE.search(_without_name(text, ref)):
        return error("image", "refused an image", "Send it in another form, or choose another model.")
    if status in (408, 409) or status >= 500 or not (status or report.lasting or _BAD_REQUEST.search(text)):
        return Transient(f"{ref} failed{said}", "Try again later.", _asked_wait(report))
    if _BAD_SIGNATURE.search(text):
        return StaleSignature(f"{ref} refused its earlier thinking{said} Choose another model.", "refused")
    if 300 <= status < 400:
        return error("refused", "redirects, which is never followed", "Put the final address in models.json.")
    if status in (200, 404, 405):
        return error("refused", "was not found", "Check the model's id, and its baseUrl and api in models.json.")
    remedy = "Check the model's settings, or choose another model."
    return ProviderError(f"{ref} refused the request{said} {remedy}", "refused", unexplained=detail)


def judged(error: ProviderError, model: Model, request: Request) -> Failure:
    """The kind of a failure, by what was sent as well as by what the provider said."""
    images = sum(len(blocks_of(message, "image")) for message in request.messages) if model.images else 0
    if error.failure == "image" and not images:
        return "refused"
    # No list of wordings is ever complete, and a guessed window may be far too large.
    large = model.context_window // (4 if model.window_source == "guess" else 2)
    if error.unexplained and rough_tokens(request) + images * _IMAGE_TOKENS >= large:
        return "overflow"
    return error.failure


def rough_tokens(request: Request) -> int:
    """The size of a request's text, near enough to tell a large one from a small one."""
    blocks = [block for message in request.messages for block in message["content"]]
    texts = [block.get("text") or block.get("thinking") or str(block.get("arguments", "")) for block in blocks]
    return sum(len(text.encode(errors="replace")) for text in (request.system, *texts)) // _BYTES_PER_TOKEN


def declined(ref: str, reason: str) -> ProviderError:
    cause = f"{ref} would not finish its reply ({reason if reason.isidentifier() else 'no reason given':.40})."
    return ProviderError(f"{cause} Reword the request, or choose another model.", "refused")


def scrub(text: str, secrets: Iterable[str]) -> str:
    """One short, printable line that holds none of the secrets."""
    words = {word for secret in secrets for word in (secret, *secret.split()[1:]) if len(word) >= 4}
    for word in sorted(words, key=len, reverse=True):
        text = text.replace(word, "[hidden]").replace(json.dumps(word)[1:-1], "[hidden]")
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", well_formed(text[: 4 * MAX_DETAIL_CHARS])).split())
    return line if len(line) <= MAX_DETAIL_CHARS else line[:MAX_DETAIL_CHARS] + "…"


def _without_name(text: str, ref: str) -> str:
    """A model may have "image" or "vision" in its name, which then says nothing of the cause."""
    return re.sub(rf"\b{re.escape(ref.partition('/')[2])}\b", "", text)


def _innermost(body: object) -> dict[str, object]:
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    outer = as_dict(next(iter(as_list(body)), body))
    error = outer.get("error") or outer.get("detail") or outer
    return {"message": error} if isinstance(error, str) else as_dict(error)


def _stated_window(text: str) -> int | None:
    found = _STATED_WINDOW.search(text)
    window = int((found[1] or found[2]).replace(",", "")) if found else 0
    return window if window >= MIN_WINDOW else None


def _asked_wait(report: Reported) -> float | None:
    in_body = re.search(r'"retryDelay": ?"([\d.]+)s"', report.text)
    after = report.headers.get("retry-after", "")
    for value, unit in (
        (report.headers.get("retry-after-ms"), 0.001),
        (after, 1),
        (in_body and in_body[1], 1),
    ):
        if value and re.fullmatch(r"\d{1,9}(\.\d+)?", value):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(after).timestamp() - time.time())
    return None
