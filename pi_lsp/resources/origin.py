"""Where skills and templates may come from."""

import os
from pathlib import Path
from typing import NamedTuple

from pi_lsp.settings.settings_file import Values


class Origin(NamedTuple):
    """The user's set-up or a trusted project's."""

    # The folder of its settings.json, and what that holds.
    folder: Path
    settings: Values
    # Its `.agents/skills` folders, which other agents read too.
    shared: list[Path]

    @property
    def is_empty(self) -> bool:
        listed = any(self.settings.get((key,)) for key in ("skills", "prompts", "packages"))
        return not listed and not any(
            map(os.path.isdir, [self.folder / "skills", self.folder / "prompts", *self.shared])
        )
