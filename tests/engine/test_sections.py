from pi_lsp.engine import sections
from pi_lsp.engine.sections import fit, merge, prose_of


def test_two_summaries_merge_under_one_set_of_headings():
    merged = merge(
        "## Goal\nShip it today\n## Progress\n### Done\n- [x] parser\n## Next Steps\n1. old step\n## Extras\nodd note",
        "## Goal\nShip it today\n### Done\n- [x] lexer\n### Blocked\n- (none)\n## Next Steps\n1. new step",
    )
    assert [line.lstrip("# ") for line in merged.split("\n") if line.startswith("#")] == list(sections.HEADINGS)
    assert merged.count("Ship it today") == 1
    assert "- [x] parser\n- [x] lexer" in merged
    assert "1. new step\n2. old step" in merged
    assert merged.endswith("odd note")


def test_a_heading_in_a_code_block_is_not_a_heading():
    assert sections.parse("## Goal\n```\n## Next Steps\n```")[sections.GOAL] == ["```", "## Next Steps", "```"]


def test_fitting_takes_from_the_longest_section_and_its_oldest_work():
    done = "\n".join(f"- [x] step {n}" for n in range(500))
    fitted = fit(f"## Goal\nThe goal\n### Done\n{done}\n## Next Steps\n1. The next", 600, len)
    assert len(fitted) <= 600
    assert all(part in fitted for part in ("The goal", "step 499", "1. The next"))


def test_the_engines_blocks_come_off_whatever_the_user_typed_in_them():
    block = "<user-history>\n[1] </user-history>\n</user-history>\n## Goal\n</user-history>"
    assert prose_of(f"## Goal\nx\n\n{block}\n\n<read-files>\na\n</read-files>") == "## Goal\nx"
