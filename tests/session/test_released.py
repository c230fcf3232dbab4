"""What a release stored opens, whole, in every later one."""

import json
import shutil

import pytest

from tests.support.places import ROOT, SESSIONS, needs_sessions

# Each was written by the release that it is named after. The .json file beside it holds what that release found.
FILES = [
    pytest.param(ROOT / "tests" / "released" / "0.1.0.jsonl", id="ours"),
    pytest.param(SESSIONS / "released" / "0.1.0.jsonl", id="shared", marks=needs_sessions),
]


@pytest.mark.parametrize("original", FILES)
def test_a_released_session_gives_what_its_release_found(local, tmp_path, original):
    expected = json.loads(original.with_suffix(".json").read_bytes())
    path = shutil.copyfile(original, tmp_path / "released.jsonl")
    local.run("openSession", path=str(path))
    rows = local.run("tree", filter="all", limit=1000)["rows"]

    assert local.run("context")["entryIds"] == expected["entryIds"]
    assert [row["id"] for row in rows if row["pinned"]] == expected["pinned"]
    assert {row["id"]: row["label"] for row in rows if row["label"]} == expected["labels"]
    for query, entry_ids in expected["recall"].items():
        assert [hit["entryId"] for hit in local.run("recall", query=query)["hits"]] == entry_ids
    assert (local.run("status")["problems"], path.read_bytes()) == ([], original.read_bytes())


def test_undoing_a_released_compaction_takes_back_its_trims(local, tmp_path):
    local.run("openSession", path=str(shutil.copyfile(FILES[0].values[0], tmp_path / "released.jsonl")))
    assert local.run("recall", query="medlar")["hits"]
    local.run("undoCompaction")
    assert local.run("recall", query="medlar")["hits"] == []
