import contextlib
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.errors import SettingsError
from pi_lsp.settings.budgets import Budgets
from pi_lsp.settings.schema import DECLARED, DEFAULTS, Settings
from pi_lsp.settings.store import SettingsStore
from pi_lsp.settings.validation import key_name
from tests.support.places import ROOT

CLEAN = '{\n  "compaction": {\n    "reserveTokens": 20000\n  }\n}\n'


def test_no_files_give_the_defaults(store):
    store.require_valid()
    assert (store.current(), store.problems()) == (Settings(), [])
    assert store.current().budgets(None, 100_000) == Budgets(100_000, 16_384, 20_000)


def test_files_merge_key_by_key_before_the_model_is_looked_up(store, save):
    save(
        store.global_path,
        {"compaction": {"keepRecentTokens": 1, "modelOverrides": {"a/b/c": {"reserveTokens": 0}}}},
    )
    save(
        store.project_path,
        {"compaction": {"reserveTokens": 3, "modelOverrides": {"a/b/c": {"keepRecentTokens": 4}}}},
    )
    assert store.current().budgets("a/b/c", 10) == Budgets(10, 0, 4)
    assert store.current().budgets("other/model", 10) == Budgets(10, 3, 1)


def test_a_change_of_the_same_size_and_time_applies_at_once(store, save):
    for tokens in (1000, 2000):
        save(store.project_path, {"compaction": {"reserveTokens": tokens}})
        os.utime(store.project_path, (1, 1))
        assert store.current().compaction.reserve_tokens == tokens
    store.project_path.unlink()
    assert store.current() == Settings()


@pytest.mark.parametrize("broken", [CLEAN[:-4], CLEAN.replace("20000", "-1"), '{"compaction": 3}', b"\xff"])
def test_the_last_good_values_hold(store, save, broken):
    save(store.global_path, CLEAN)
    good = store.current()
    save(store.global_path, broken)
    before = store.global_path.read_bytes()
    store.require_valid()
    assert store.current() == good != Settings()
    assert len(store.problems()) == 1
    assert store.global_path.read_bytes() == before
    save(store.global_path, CLEAN)
    assert store.problems() == []


def test_a_mistake_in_one_key_does_not_hold_back_the_others(store, save):
    save(store.global_path, {"languageServer": {"approval": "allow"}})
    store.current()
    save(store.global_path, {"languageServer": {"approval": "ask", "matchPi": 1}})
    assert store.current().language_server.approval == "ask"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t").strip(),
        CLEAN.replace("20000", "2e4"),
        CLEAN.replace("20000", "20000.0"),
    ],
)
def test_other_ways_to_save_the_same_file(store, save, content):
    save(store.project_path, content)
    assert (repr(store.current().compaction.reserve_tokens), store.problems()) == ("20000", [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("20000", '"20000"'), "line 3: compaction.reserveTokens must be a whole number"),
        (CLEAN.replace("20000", "true"), "line 3: compaction.reserveTokens"),
        (CLEAN.replace("20000", "null"), "line 3: compaction.reserveTokens"),
        (CLEAN.replace("20000", "16.384"), "line 3: compaction.reserveTokens"),
        (CLEAN.replace("20000", "NaN"), "line 3: compaction.reserveTokens"),
        (CLEAN.replace("20000", "9" * 5000), "line 3: compaction.reserveTokens"),
        (CLEAN.replace("20000", "20,000"), "line 3: .*digits only"),
        (CLEAN.replace("20000", "20k"), "line 3: .*digits only"),
        (CLEAN.replace("20000", "20000,"), "remove the comma"),
        (CLEAN.replace("20000", "20000 // more"), "line 3: .*no comments"),
        (CLEAN.replace('"', "“"), "line 2: .*straight double quotes"),
        (CLEAN.replace("  ", "\xa0"), "line 2: .*U\\+00A0"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "save it as UTF-8"),
        ('{"theme": "é",\n"shellPath": "C:\\Git\\sh.exe"}', "line 2: .*backslash twice"),
        ('{"theme": "é",\n"shellPath": "C:\\bin\\bash.exe"}', "line 2: shellPath .*backslash written twice"),
        ('{"languageServer": {"compactAt": 50}}', "compactAt must be a whole number of tokens"),
        ('{"languageServer": {"summarizer": "gpt"}}', "languageServer.summarizer must be"),
        ('{"compaction": {"modelOverrides": {"a/b": 1}}}', r'modelOverrides\["a/b"\] must be an object'),
        ("[]", "one object"),
        ("[" * 200_000, "nested more than 64"),
        ('{"a":' * 65 + "1" + "}" * 65, "nested more than 64"),
        (" " * 1_000_001, "larger than 1,000,000 bytes"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_mistake_names_its_cause(store, save, content, message):
    save(store.global_path, content)
    with pytest.raises(SettingsError, match=message) as raised:
        store.require_valid()
    assert store.problems() == [str(raised.value)]
    assert str(raised.value).startswith(str(store.global_path))
    assert store.current() == Settings()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"compation": {}}, 'Did you mean "compaction"?'),
        ({"compaction": {"keep_recent_tokens": 1}}, 'Did you mean "keepRecentTokens"?'),
        ({"compaction.enabled": False}, 'Put "enabled" inside "compaction"'),
        ({"reserveTokens": 1}, 'Put "reserveTokens" inside "compaction"'),
        ({"languageServer": {"\x1b[2J": 1}}, 'languageServer["\\u001b[2J"] is not a setting'),
        ({"compaction": {"modelOverrides": {"gpt": {}}}}, "Write it as provider/modelId"),
        ('{"retry": {}, "retry": {}}', "retry is given more than once"),
    ],
)
def test_a_doubtful_key_is_only_a_warning(store, save, content, message):
    save(store.project_path, content)
    store.require_valid()
    [problem] = store.problems()
    assert message in problem


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes and links")
@pytest.mark.parametrize("make", ["mkfifo", "mkdir", "loop"])
def test_a_link_to_something_else_is_refused_without_waiting(store, tmp_path, make):
    target = tmp_path / "target"
    target.symlink_to(target) if make == "loop" else getattr(os, make)(target)
    store.project_path.symlink_to(target)
    with pytest.raises(SettingsError, match="cannot be read"):
        store.require_valid()
    store.project_path.unlink()
    assert store.problems() == []


_KEYS = st.sampled_from(sorted({key for path in DECLARED for key in path})) | st.text(max_size=5)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=4),
)


@given(st.dictionaries(_KEYS, _VALUES), st.integers(0, 200), st.binary(max_size=3))
def test_no_file_crashes_the_reader_or_gets_past_trust(store, save, document, at, noise):
    data = json.dumps(document).encode()
    for content in (data, data[:at] + noise + data[at:]):
        save(store.project_path, content)
        fresh = SettingsStore(store.project)
        with contextlib.suppress(SettingsError):
            fresh.require_valid()
        settings = fresh.current()
        assert (settings.shell_path, settings.session_dir, settings.default_model) == (None, None, None)
        assert all(problem.isprintable() for problem in fresh.problems())


def test_good_files_load_no_parser(store, save):
    save(store.project_path, CLEAN)
    code = (
        "import sys; from pi_lsp.settings.store import *; import pi_lsp.agent.system_prompt;"
        "SettingsStore(Path(sys.argv[1])).problems(); sys.exit('tree_sitter' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, store.project], cwd=ROOT).returncode == 0


def test_the_manual_lists_every_setting():
    rows = [
        f"| `{key_name(path)}` | {'' if default is None else f'`{json.dumps(default)}`'} "
        f"| {DECLARED[path].scope.value} | {DECLARED[path].description} |"
        for path, default in DEFAULTS.items()
    ]
    assert "\n".join(rows) in (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
