from pi_lsp.engine.digest import Digest
from tests.support.planning import traits_of, view_of
from tests.support.sessions import Script


def digest(script, tmp_path):
    context = view_of(script.save(tmp_path / "s.jsonl"))
    return "\n".join(Digest("/work/elsewhere", traits_of).of(context.read(context.kept)))


def test_speech_is_whole_and_bodies_are_reduced_to_their_new_names(tmp_path):
    script = Script()
    speech = " ".join(f"Point {n} matters." for n in range(400))
    script.user(speech)
    script.tool("write", path="a.py", content="def parse_header():\n    filler prose here\n" * 200)
    script.tool("read", "def parse_header(): pass\nclass Cache: pass", path="b.py")
    script.assistant("All written.")
    text = digest(script, tmp_path)
    assert speech in text
    assert "All written." in text
    assert "filler prose" not in text
    assert [text.count(name) for name in ("a.py", "b.py", "parse_header", "Cache")] == [1, 1, 1, 1]


def test_both_ends_of_output_and_a_buried_error_are_shown(tmp_path):
    script = Script()
    noise = [f"compiling unit {n}" for n in range(600)]
    script.tool("bash", "\n".join(["FIRST", *noise, "undefined symbol zq"]), command="make")
    script.tool(
        "bash", "\n".join([*noise[:300], "error: no such flag", *noise[300:], "LAST"]), command="cc", failed=True
    )
    text = digest(script, tmp_path)
    assert all(part in text for part in ("FIRST", "undefined symbol zq", "error: no such flag", "LAST", "FAILED"))
    assert len(text) < 2500


def test_repeated_output_is_shown_once_but_keeps_its_verdict(tmp_path):
    script = Script()
    for _ in range(3):
        script.tool("bash", "checking the first thing\n1 failed", command="pytest", failed=True)
    text = digest(script, tmp_path)
    assert (text.count("checking the first thing"), text.count("1 failed")) == (1, 3)
