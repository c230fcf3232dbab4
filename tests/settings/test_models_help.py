"""Diagnostics, completion and hover in models.json."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.display import models_help
from pi_lsp.models.checking import Checker, keys_of
from pi_lsp.models.config import ModelEntry, ProviderEntry
from pi_lsp.models.own_server import STARTER

TEXT = """\ufeff{ // naïve 🙂
"providers": {
  "a": {"baseURL": "x", "api": "openai", "models": [{"id": "m"}, {"name": "n"},]},
  "b": {"models": [{"id": "m"}, {"id": "n", "contextWindow": "big"}]}}}"""


def underlined(text, extended=False):
    found = models_help.diagnostics(text, Checker({}, lambda: extended))
    return [(text[one.start : one.end], one.severity) for one in found]


def test_each_mistake_is_marked_on_its_own_key():
    warnings = [(key, "warning") for key in ('"baseURL"', '"api"', "{", "{")]
    assert underlined(TEXT) == [*warnings, ('"contextWindow"', "error")]
    assert underlined(STARTER) == []


def test_an_extension_may_add_an_api():
    text = '{"providers": {"a": {"baseUrl": "http://a", "api": "mine", "models": [{"id": "m"}]}}}'
    assert (underlined(text), underlined(text, extended=True)) == ([('"api"', "warning")], [])


@pytest.mark.parametrize(
    ("text", "offered", "absent"),
    [
        ("{|}", "providers", "api"),
        ('{"providers": { // note\n "|}}', "anthropic", "api"),
        ('{"providers": {"a": {"api": "x", "|"}}}', "baseUrl", "api"),
        ('{"providers": {"a": {"api": "op|"}}}', "openai-completions", "baseUrl"),
        ('{"providers": {"a": {"models": [{"id": "m"}, {"|', "id", "apiKey"),
        ('{"providers": {"a": {"modelOverrides": {"m": {"reasoning": |', "true", "id"),
    ],
)
def test_completion(text, offered, absent):
    labels = [one.label for one in models_help.completions(text.replace("|", ""), text.index("|"))]
    assert (offered in labels, absent in labels) == (True, False)


def test_every_key_in_use_is_described():
    assert set(models_help.PROVIDER_KEYS) == set(keys_of(ProviderEntry))
    assert set(models_help.MODEL_KEYS) == set(keys_of(ModelEntry))
    assert "window" in models_help.hover(TEXT, TEXT.index("contextWindow")).markdown


@given(st.integers(0, len(TEXT)), st.integers(0, 40), st.sampled_from(["", "[", "{", '"', "null", "]", "/*"]))
def test_a_half_typed_file_gives_ranges_inside_it(start, length, typed):
    text = TEXT[:start] + typed + TEXT[start + length :]
    found = [*models_help.diagnostics(text, Checker({}, bool)), *models_help.completions(text, start)]
    assert all(0 <= one.start <= one.end <= len(text) for one in found)
