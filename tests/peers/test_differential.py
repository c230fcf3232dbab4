"""We and installed Pi, on the same files."""

import shutil
from contextlib import suppress

import pytest

from pi_lsp.errors import UsageError
from pi_lsp.session.messages import normalize, text_of
from pi_lsp.session.store import Session
from pi_lsp.view.view import View
from tests.support.editing import edit_at_random
from tests.support.local import configure
from tests.support.pi import pi_reads
from tests.support.places import copy_session, needs_sessions
from tests.support.planning import view_of, we_read
from tests.support.sessions import Script, old_format, random_tree

KEEPS = [0, 1, 40, 120, 400, 1500, 5000]


def test_generated_trees_give_the_same_context_cut_size_and_files(tmp_path):
    jobs = [
        (random_tree(seed, shared_rules_only=True).save(tmp_path / f"{seed}.jsonl"), KEEPS[seed % len(KEEPS)])
        for seed in range(1000)
    ]
    answers = pi_reads(jobs)
    assert sum(answer["plan"] is not None for answer in answers) > 500
    for (path, keep), theirs in zip(jobs, answers, strict=True):
        ours, plan = we_read(path, keep), theirs["plan"]
        if plan and plan["firstKeptEntryId"] not in theirs["entryIds"]:
            # Pi calls any cut at an entry that the model never sees a split.
            plan["isSplitTurn"] = ours["plan"]["isSplitTurn"]
        assert ours == {"entryIds": theirs["entryIds"], "plan": plan}, path.name


def test_where_our_file_lists_differ_on_purpose(tmp_path):
    script = Script()
    script.add("branch_summary", fromId="x", summary="s", details={"readFiles": ["branch.py"], "modifiedFiles": []})
    script.tool("read", path="failed.py", failed=True)
    script.user("word " * 99)
    path = script.save(tmp_path / "s.jsonl")
    assert we_read(path, 10)["plan"]["readFiles"] == ["branch.py"]
    assert pi_reads([(path, 10)])[0]["plan"]["readFiles"] == ["failed.py"]


def assert_pi_builds_our_context(paths):
    for path, theirs in zip(paths, pi_reads([(path, 400) for path in paths]), strict=True):
        context, ours = view_of(path), we_read(path, 400)
        assert ours["entryIds"] == theirs["entryIds"], path.name
        seen = [normalize(message) for message in theirs["messages"]]
        mine = [*filter(None, [context.checkpoint]), *context.messages()]
        assert [(m["role"], text_of(m)) for m in mine] == [(m["role"], text_of(m)) for m in seen], path.name


def test_pi_builds_our_context_after_each_thing_that_we_write(local, model, agent_dir, tmp_path):
    paths = []
    for seed in range(60):
        script = old_format(seed + 1) if seed < 2 else random_tree(seed)
        path = local.open(script, tmp_path / f"{seed}.jsonl")
        target = Session.open(path).log.ids[len(script.entries) // 2]
        configure(agent_dir, compaction={"keepRecentTokens": 400, "reserveTokens": 97_000 if seed % 2 else 100})
        steps = [
            ("compact", {}),
            ("prompt", {"text": "Go on. " * 2000}),
            ("undoCompaction", {}),
            ("navigate", {"targetId": target, "summarize": seed % 3 > 0}),
            ("pin", {"entryId": target}),
        ]
        for name, argument in steps:
            with suppress(UsageError):
                local.run(name, **argument)
                paths.append(tmp_path / f"{seed}-{name}.jsonl")
                paths[-1].write_bytes(path.read_bytes())
    assert len(paths) > 240
    assert_pi_builds_our_context(paths)


def test_our_checkpoint_is_the_prompt_that_pi_would_replay(local, agent_dir, tmp_path):
    script = Script()
    script.message("system", content="A", sections={"a": "1", "b": "2"}, toolsAdded=[{"name": "x"}, {"name": "y"}])
    script.turns(2)
    script.message("system", content="B", sections={"a": None, "c": "3"}, toolsRemoved=[{"name": "x"}])
    script.turns(2)
    path = local.open(script)
    local.run("compact")
    checkpoint = pi_reads([(path, 1)])[0]["messages"][0]
    assert [checkpoint[key] for key in ("content", "sections", "toolsAdded")] == [
        "A\n\nB",
        {"b": "2", "c": "3"},
        [{"name": "y"}],
    ]


@needs_sessions
def test_pi_builds_our_context_for_the_real_sessions_once_migrated_and_compacted(local, tmp_path):
    paths = [copy_session(name, tmp_path) for name in ("large-session.jsonl", "before-compaction.jsonl")]
    for path in paths:
        local.run("openSession", path=str(path))
        local.run("compact")
    assert_pi_builds_our_context(paths)


@pytest.mark.parametrize("seed", range(12))
def test_pi_builds_our_context_after_any_mix_of_edits(local, tmp_path, seed):
    copies = [shutil.copy(path, tmp_path / f"{n}.jsonl") for n, (path, _) in enumerate(edit_at_random(local, seed))]
    for path, theirs in zip(copies, pi_reads([(path, 400) for path in copies]), strict=True):
        view = View(Session.open(path).branch)
        assert [view.log.ids[position] for position in view.positions] == theirs["entryIds"]
        assert [m["content"] for m in view.messages()] == [normalize(m)["content"] for m in theirs["messages"]]
