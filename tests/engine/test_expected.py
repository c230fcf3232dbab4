"""With matchPi, every recorded answer of Pi's."""

import json

import pytest

from tests.support.local import configure
from tests.support.places import SESSIONS, copy_session, needs_sessions
from tests.support.sessions import stored

EXPECTED = json.loads((SESSIONS / "expected.json").read_bytes()) if SESSIONS.is_dir() else {}


@needs_sessions
@pytest.mark.parametrize("name", EXPECTED)
def test_pis_answer(local, agent_dir, tmp_path, name):
    expected, path = EXPECTED[name], copy_session(name, tmp_path)
    configure(
        agent_dir, compaction={"keepRecentTokens": expected["keepRecentTokens"]}, languageServer={"matchPi": True}
    )
    local.run("openSession", path=str(path))
    ids, plan = local.run("context")["entryIds"], local.run("previewCompaction")
    if "entryIds" in expected:
        assert ids == expected["entryIds"]
    else:
        assert len(ids) == expected["contextEntries"]
        kept = local.run("compact")["firstKeptEntryId"]
        plan["firstKeptLine"] = [entry["id"] for entry in stored(path)].index(kept) + 1
    assert (plan and {key: plan[key] for key in expected["plan"]}) == expected["plan"]
