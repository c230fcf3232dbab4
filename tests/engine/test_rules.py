import pytest

from pi_lsp.engine.rules import Force, rules_in
from pi_lsp.engine.user_words import Said, history_block
from pi_lsp.tokens.counters import estimate

FORCES = {
    Force.RULE: [
        "Do not touch vendor/.",
        "ok, and never force-push",
        "Avoid globals.",
        "Use pnpm, not npm.",
        "Names must be lower case.",
        "不要修改 vendor 目录。",
        "Ne modifie pas ce fichier.",
    ],
    Force.PREFERENCE: ["The page never loads.", "I prefer short functions.", "It should be blue."],
    Force.NONE: ["Add a login page.", "Why does it always fail?", "I don't understand."],
}


@pytest.mark.parametrize(("force", "text"), [(force, text) for force, texts in FORCES.items() for text in texts])
def test_orders_outrank_descriptions(force, text):
    assert max((found for found, _ in rules_in(text)), default=Force.NONE) is force


def carried(*texts):
    noise = [f"The {'x' * (n % 50)} {'y' * (n // 50)} page never loads and must be mended." for n in range(400)]
    said = [Said(f"{n:08x}", text) for n, text in enumerate([*texts, *noise])]
    block = history_block(said, 1500, 0, estimate)
    assert estimate(block) < 1550
    return block


def test_the_opening_stays_whatever_floods_in_later():
    assert "Tumia Kiswahili katika maoni." in carried("Tumia Kiswahili katika maoni.")


def test_the_last_revision_of_a_rule_stays():
    chat = [f"Look at the {word} module." for word in "abcdefg"]
    assert "port 9090" in carried(*chat, *(f"Always deploy to port {port}." for port in (8080, 8081, 8082, 9090)))


def test_a_rule_is_found_behind_a_log_that_sounds_like_rules():
    log = "\n".join(f"row {n}: name must not be empty" for n in range(900))
    assert "Never push to main." in carried(f"{log}\nNever push to main.\n{log}")
