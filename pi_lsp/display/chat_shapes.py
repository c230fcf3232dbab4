"""What a chat is given. The modules that fill these in are imported when a chat first asks."""

from typing import Literal

import msgspec

from pi_lsp.display.captions import KindName
from pi_lsp.display.shape import Shape


class Link(Shape):
    """`text` stands for a file. There is no `path` if that is not a file now."""

    text: str
    path: str | None
    line: int = 1


class Attached(Shape):
    kind: Literal["file", "skill", "cursor", "image", "missing"]
    link: Link
    description: str


class Change(Shape):
    file: Link
    size: str
    diff: str


class Changes(Shape):
    title: str
    files: list[Change]


class Item(Shape, kw_only=True):
    """One entry of the conversation. `text` is Markdown, except the user's. `detail` is what a client folds."""

    id: str
    kind: KindName
    title: str
    text: str
    detail: str
    diff: str | None
    failed: bool
    error: str | None
    # A few words that stay in view beside the title.
    outcome: str = ""
    # The files that its text names, or the one that its title ends with.
    links: list[Link] = msgspec.field(default_factory=list)
    attached: list[Attached] = msgspec.field(default_factory=list)
    # What the run changed, on the item that ended it.
    changes: Changes | None = None
    # Whether the user has dropped it, or had it summarised in a range.
    set_aside: bool = False


class Obstacle(Shape):
    """Why no prompt can be sent now. If there is a remedy, it is called `button`, and is to send `prompt`."""

    text: str
    button: str | None = None
    prompt: str | None = None


class Transcript(Shape, kw_only=True):
    """A page of the conversation. With `reset`, it replaces what the client shows."""

    items: list[Item]
    path: str | None
    reset: bool
    has_earlier: bool
    first_id: str | None
    last_id: str | None
    obstacle: Obstacle | None = None
