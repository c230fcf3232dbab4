import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.display.settings_help import HelpContext, completions, diagnostics, hover

WINDOWS = {"big/one": 200_000, "local/tiny/8k": 8192}
SAMPLE = '{"theme": "😀", "compaction": {"modelOverrides": {"big/one": {"reserveTokens": 1}}}, "a": [{"b": true}]}'


@pytest.fixture
def context(store):
    return HelpContext(store, "project", "big/one", 200_000, WINDOWS)


def complete(marked, context):
    """Each label, with the text that accepting it gives. `|` marks the cursor."""
    text = marked.replace("|", "")
    items = completions(text, marked.index("|"), context)
    return {item.label: text[: item.start] + item.text + text[item.end :] for item in items}


@pytest.mark.parametrize(
    ("text", "place", "severity", "message"),
    [
        ('{"theme": "😀中", "compaction": {"enabled": "no"}}', '"no"', "error", "true or false"),
        ('\ufeff{"compaction": {"enabld": true}}', '"enabld"', "warning", 'Did you mean "enabled"?'),
        ('{"compaction": []}', "[", "error", "an object"),
        ('{"retry": {"enabled": true,\r\n"enabled": false}}', '"enabled"', "warning", "more than once"),
        ("{\"theme\": 'x'}", "'", "error", "double quotes"),
        ('{"shellPath": "sh"}', '"shellPath"', "info", "until you trust"),
        ('{"httpProxy": "x"}', '"httpProxy"', "warning", "your own settings"),
        ('{"compaction": {"reserveTokens": 300000}}', "300000", "warning", "200,000-token window of big/one"),
        ('{"compaction": {"reserveTokens": 180000}}', "180000", "warning", "180,000 and 6,000 are used"),
        (
            '{"compaction": {"modelOverrides": {"local/tiny/8k":{"reserveTokens": 2000, "keepRecentTokens": 7000}}}}',
            "7000",
            "warning",
            "8,192-token window",
        ),
    ],
)
def test_one_diagnostic_at_the_right_place(context, text, place, severity, message):
    [found] = diagnostics(text, context)
    assert (text[found.start : found.end], found.severity) == (place, severity)
    assert message in found.message


@pytest.mark.parametrize(
    "text",
    [
        "",
        SAMPLE,
        '{"lsp": {"enabled": 1}, "defaultTools": [], "modelThinkingLevels": {}}',
        '{"retry": {"provider": {"maxRetries": 0}, "maxDelayMs": 1}}',
        '{"compaction": {"modelOverrides": {"not/known": {"reserveTokens": 900000}}}}',
    ],
)
def test_nothing_to_report(context, text):
    assert diagnostics(text, context) == []


def test_a_half_typed_file_is_still_checked(context):
    text = '{"compaction": {"enabled": 1,\n "reserveTokens": '
    assert [text[found.start : found.end] for found in diagnostics(text, context)] == ["1", ":"]


@pytest.mark.parametrize(
    ("marked", "label", "result"),
    [
        ("{|}", "compaction", '{"compaction": }'),
        ('{"compaction": {"res|', "reserveTokens", '{"compaction": {"reserveTokens": '),
        ('{"compaction": {"|"}}', "enabled", '{"compaction": {"enabled": }}'),
        ('{"compaction": {"ena|b": true}}', "enabled", '{"compaction": {"enabled": true}}'),
        (
            '{"retry": {\n"max|\n"enabled": true}}',
            "maxRetries",
            '{"retry": {\n"maxRetries": \n"enabled": true}}',
        ),
        ('{"a": ["😀"], "retry": {"enabled": fa|}}', "false", '{"a": ["😀"], "retry": {"enabled": false}}'),
        ('{"steeringMode": |', "all", '{"steeringMode": "all"'),
        (
            '{"languageServer": {"summarizer": "b|"}}',
            "big/one",
            '{"languageServer": {"summarizer": "big/one"}}',
        ),
        ('{"compaction": {"modelOverrides": {|', "big/one", '{"compaction": {"modelOverrides": {"big/one": '),
    ],
)
def test_completion(context, marked, label, result):
    assert complete(marked, context)[label] == result


def test_completion_offers_only_what_can_be_used(context):
    keys = complete('{"languageServer": {|, "matchPi": true}}', context)
    assert list(keys) == ["summarizer", "backgroundCompaction", "pruning", "compactAt"]
    assert list(complete('{"defaultModel": "|", "defaultProvider": "local"}', context)) == ["tiny/8k"]
    assert complete('{"packages": [{|}]}', context) == complete('{"terminal": {|}}', context) == {}


def test_hover_gives_the_value_in_force_and_its_source(context, store, save):
    def explain(text):
        return hover(text, text.rindex('":') - 1, context).markdown

    reserve = '{"compaction": {"reserveTokens": 5}}'
    assert "`16384`, from the defaults" in explain(reserve)
    save(store.project_path, reserve)
    assert "`5`, from the project's settings" in explain(reserve)
    save(store.global_path, {"compaction": {"modelOverrides": {"big/one": {"reserveTokens": 300_000}}}})
    assert "from your own settings (this model's override). It is scaled to `50000`" in explain(reserve)
    save(store.project_path, {"shellPath": "sh"})
    assert "not set, from the defaults. The project's shellPath is ignored" in explain('{"shellPath": "sh"}')
    save(store.global_path, {"httpProxy": "http://me:secret@127.0.0.1"})
    assert "secret" not in explain('{"httpProxy": ""}')
    assert hover('{"theme": "dark"}', 3, context) is None


@given(st.integers(0, len(SAMPLE)), st.integers(0, 20), st.text('{}[]":,\\\n /*tx1\ud800é', max_size=6))
def test_any_text_gives_ranges_inside_it(context, at, cut, noise):
    text = SAMPLE[:at] + noise + SAMPLE[at + cut :]
    assert all(0 <= found.start <= found.end <= len(text) for found in diagnostics(text, context))
    for offset in range(0, len(text) + 1, 3):
        for found in filter(None, [*completions(text, offset, context), hover(text, offset, context)]):
            assert 0 <= found.start <= offset <= found.end <= len(text)
