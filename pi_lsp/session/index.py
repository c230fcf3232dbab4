"""The index of a session file: each entry's id, parent, kind and offset, by position in the file."""

import io
import os
import re
from typing import BinaryIO

import msgspec
from xxhash import xxh3_64, xxh3_64_intdigest

from pi_lsp.errors import SessionError
from pi_lsp.session.kinds import BY_CUSTOM_TYPE, BY_ROLE, BY_TYPE, EntryKind
from pi_lsp.session.lines import MAX_LINE_BYTES, UNREADABLE, Header, decode, read_header

ROOT = -1
CHUNK_BYTES = 1 << 19
_LONG_LINE_BYTES = 1 << 15
MAX_PROBLEMS = 20
MAX_ENTRIES = 5_000_000
MAX_DAMAGED_LINES = 100_000


class _Arguments(msgspec.Struct, gc=False):
    path: object = None


class _Block(msgspec.Struct, gc=False):
    name: str = ""
    arguments: _Arguments | None = None


class _Role(msgspec.Struct, gc=False, rename="camel"):
    role: str | None = None
    tool_name: object = None
    content: object = None


class _RoleWithCalls(_Role, gc=False):
    content: list[_Block] | str | None = None


class _Head(msgspec.Struct, gc=False, rename="camel"):
    type: str
    id: str | None = None
    parent_id: str | None = None
    custom_type: str | None = None
    continues: object = None
    user_notes: object = None
    message: _Role | None = None


class _HeadWithCalls(_Head, gc=False):
    message: _RoleWithCalls | None = None


_HEAD = msgspec.json.Decoder(_HeadWithCalls)
# For a line whose content has an odd shape.
_PLAIN_HEAD = msgspec.json.Decoder(_Head)
_IMAGE_DATA = re.compile(rb'"type": ?"image", ?(?:"mimeType": ?"[\w/+.-]*", ?)?"data": ?"')
_DAMAGED_ID = re.compile(rb'"id": ?"([\w-]+)", ?"parentId"')


class Index(msgspec.Struct):
    """Only ever grows. A parent always comes before its child, so the tree has no cycles."""

    header: Header
    ids: list[str] = []
    offsets: list[int] = []
    kinds: bytes = b""
    # Most entries are the child of the one before. These are the others, and their parents.
    jumps: list[int] = []
    jump_parents: list[int] = []
    # The positions of each tool's results, and of the summaries that the user wrote into.
    results_by_tool: dict[str, list[int]] = {}
    annotated: list[int] = []
    # For each reply, its calls as "tool path" lines. A reply that is not here has to be read to find them.
    calls: dict[int, str] = {}
    # For a long line, where each image's data starts and ends in it.
    images: dict[int, list[tuple[int, int]]] = {}
    # The id on a damaged line, and the position of the entry that stands in for it.
    lost: dict[str, int] = {}
    problems: list[str] = []
    damaged_lines: int = 0
    # Where each stretch of indexed bytes ends, and its hash.
    stretches: list[tuple[int, int]] = []
    lines_read: int = 0
    lines_parsed: int = 0
    ends_mid_line: bool = False
    torn: bool = False
    # Where the file's last write began, if it stops short of its last entry.
    unfinished_from: int | None = None

    @property
    def end(self) -> int:
        return self.stretches[-1][0]


def start_index(file: BinaryIO) -> Index:
    file.seek(0)
    header, lines = read_header(file)
    end = file.tell()
    file.seek(0)
    head = file.read(end)
    stretch = (end, xxh3_64_intdigest(head))
    return Index(header, stretches=[stretch], lines_read=lines, ends_mid_line=not head.endswith(b"\n"))


def still_describes(index: Index, file: BinaryIO, *, thorough: bool) -> bool:
    """Whether the file begins with the indexed bytes. The quick check reads only their two ends."""
    stretches = index.stretches
    for number in range(len(stretches)) if thorough else {0, len(stretches) - 1}:
        start = stretches[number - 1][0] if number else 0
        end, digest = stretches[number]
        file.seek(start)
        if xxh3_64_intdigest(file.read(end - start)) != digest:
            return False
    file.seek(index.end)
    return not index.ends_mid_line or file.read(1) in b"\r\n"


def extend_index(index: Index, by_id: dict[str, int], file: BinaryIO) -> None:
    """Index what the file holds after `index.end`. A torn last line waits for the next call."""
    file.seek(index.end)
    index.torn = False
    while not index.torn and (chunk := file.read(CHUNK_BYTES)):
        rest = b"" if chunk.endswith(b"\n") else file.readline(MAX_LINE_BYTES)
        if len(rest) >= MAX_LINE_BYTES:
            raise _over_limit(file, f"a line of over {MAX_LINE_BYTES >> 20} MiB")
        lines = io.BytesIO(chunk).readlines()
        lines[-1] += rest
        heads = _decode_heads(lines)
        open_ended = not lines[-1].endswith(b"\n")
        if open_ended and heads[-1] is None:
            index.torn = bool(lines[-1].strip())
            chunk, rest = (chunk + rest)[: -len(lines.pop())], b""
            heads.pop()
            open_ended = False
            if not lines:
                break
        _add(index, by_id, lines, heads)
        index.lines_read += len(lines) - open_ended
        index.ends_mid_line = open_ended
        digest = xxh3_64(chunk)
        digest.update(rest)
        index.stretches.append((index.end + len(chunk) + len(rest), digest.intdigest()))
        if len(index.ids) > MAX_ENTRIES:
            raise _over_limit(file, f"over {MAX_ENTRIES:,} entries")
        if index.damaged_lines > MAX_DAMAGED_LINES:
            raise _over_limit(file, f"over {MAX_DAMAGED_LINES:,} damaged lines")
        if file.tell() != index.end or open_ended:
            break  # Another program is in the middle of a line.


def version_1_id(parsed_line: int) -> str:
    return f"{parsed_line:08x}"


def _over_limit(file: BinaryIO, what: str) -> SessionError:
    return SessionError(f"{os.fsdecode(file.name)} holds {what}, which is more than pi-lsp reads.")


def _decode_heads(lines: list[bytes]) -> list[_Head | None]:
    try:
        return list(map(_HEAD.decode, lines))
    except UNREADABLE:
        return [decode(line, _HEAD) or decode(line, _PLAIN_HEAD) if line.strip() else None for line in lines]


def _add(index: Index, by_id: dict[str, int], lines: list[bytes], heads: list[_Head | None]) -> None:
    """This runs once for each line of every session opened, so it keeps to local names."""
    ids, offsets, calls, results = index.ids, index.offsets, index.calls, index.results_by_tool
    linear, continuation = index.header.version == 1, index.header.continuation
    kinds, position, last_id, end = bytearray(), len(ids), ids[-1] if ids else "", index.end
    parsed, unfinished, other_role = index.lines_parsed, index.unfinished_from, EntryKind.UNKNOWN_MESSAGE
    for number, head in enumerate(heads):
        offset, end = end, end + len(lines[number])
        if head is None:
            _skip_damaged(index, number, lines[number])
            continue
        parsed += 1
        entry_id, message = version_1_id(parsed) if linear else head.id, head.message
        if head.type == "session" or not entry_id:
            _report(index, number, "a second header or an entry with no id was skipped")
            continue
        if not linear and (head.parent_id != last_id or entry_id in by_id or not position):
            parent = _link(index, by_id, head, number)
            if parent is None:
                continue
            if parent != position - 1:
                index.jump_parents.append(parent)
                index.jumps.append(position)
        if message and head.type == "message":
            kinds.append(BY_ROLE.get(message.role, other_role))
            if type(message.tool_name) is str:
                results.setdefault(message.tool_name, []).append(position)
            elif type(message) is _RoleWithCalls and type(message.content) is list:
                calls[position] = "".join(
                    [f"{one.name} {one.arguments.path or ''}\n" for one in message.content if one.arguments]
                )
        elif head.type == "custom":
            kinds.append(BY_CUSTOM_TYPE.get(head.custom_type, EntryKind.OTHER))
        else:
            kinds.append(BY_TYPE.get(head.type, EntryKind.OTHER))
            if head.user_notes:
                index.annotated.append(position)
        if end - offset > _LONG_LINE_BYTES and (places := _images_in(lines[number])):
            index.images[position] = places
        if head.continues != continuation:
            unfinished = None
        elif unfinished is None:
            unfinished = position
        by_id[entry_id] = position
        ids.append(entry_id)
        offsets.append(offset)
        position, last_id = position + 1, entry_id
    index.lines_parsed, index.unfinished_from = parsed, unfinished
    # Last, because readers in other threads take its length as the number of entries.
    index.kinds += kinds


def _images_in(line: bytes) -> list[tuple[int, int]]:
    """Only those near the start of the line, or near the end of another, so that long text is not searched."""
    places, end = [], 0
    while found := _IMAGE_DATA.search(line, end, end + _LONG_LINE_BYTES // 8):
        end = line.find(b'"', found.end())
        if line[end - 1 : end] == b"\\":
            break
        places.append((found.end(), end))
    return places


def _link(index: Index, by_id: dict[str, int], head: _Head, number: int) -> int | None:
    """The parent's position, or None if the line must be skipped."""
    if head.id in by_id:
        _report(index, number, f"the id {head.id} is already in use, so the line was skipped")
        return None
    if head.parent_id is None:
        return ROOT
    parent = by_id.get(head.parent_id, index.lost.get(head.parent_id))
    if parent is None:
        _report(index, number, f"the parent {head.parent_id} is missing, so the entry follows the one before")
        return len(index.ids) - 1
    return parent


def _skip_damaged(index: Index, number: int, line: bytes) -> None:
    if line.strip():
        index.damaged_lines += 1
        _report(index, number, "it is not a valid entry, so it was skipped and the gap bridged")
        if found := _DAMAGED_ID.search(line, 0, 200):
            index.lost[found[1].decode()] = len(index.ids) - 1


def _report(index: Index, number: int, problem: str) -> None:
    if len(index.problems) < MAX_PROBLEMS:
        index.problems.append(f"line {index.lines_read + number + 1}: {problem[:200]}")
