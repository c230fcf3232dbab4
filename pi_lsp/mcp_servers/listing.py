"""A server's tools, under Pi's names for them."""

import hashlib
import re
from collections import Counter
from typing import Any

import msgspec

from pi_lsp.mcp_servers.config import ServerConfig, identifier
from pi_lsp.models.model import ToolSpec

MAX_DESCRIPTION_CHARS = 2000
_MAX_NAME_CHARS = 64
_PARAMETER = re.compile(r"[A-Za-z0-9_.-]{1,64}")


class ListedTool(msgspec.Struct, frozen=True):
    # The server's own name for it. The spec has Pi's.
    own_name: str
    spec: ToolSpec
    direct: bool


def listed_tools(config: ServerConfig, listed: list[dict[str, Any]]) -> list[ListedTool]:
    """Those that are not hidden."""
    by_name = {tool["name"]: tool for tool in listed}
    uses, found = Counter(map(identifier, by_name)), []
    for own_name, tool in by_name.items():
        name, exposure = prefix_of(config.name) + identifier(own_name), config.entry.exposure_of(own_name)
        if uses[identifier(own_name)] > 1 or len(name) > _MAX_NAME_CHARS:
            suffix = "_" + hashlib.sha256(f"{config.name}\0{own_name}".encode()).hexdigest()[:8]
            name = name[: _MAX_NAME_CHARS - len(suffix)] + suffix
        description = (tool.get("description") or tool.get("title") or own_name)[:MAX_DESCRIPTION_CHARS]
        schema = {"type": "object", "properties": {}} | tool["inputSchema"]
        schema.pop("$schema", None)
        if exposure != "hidden":
            found.append(ListedTool(own_name, ToolSpec(name, description, schema), exposure == "direct"))
    return found


def prefix_of(server: str) -> str:
    return f"mcp__{identifier(server)}__"


def with_server_named(title: str) -> str:
    """A call's title, with "server: " in place of the prefix that the model knows the tool by."""
    return re.sub(r"\Amcp__(\w+?)__", r"\1: ", title)


def providers_accept(spec: ToolSpec) -> bool:
    """Some refuse a whole request for one tool with an odd parameter name, or with alternatives at the top."""
    properties = spec.parameters["properties"]
    plain = isinstance(properties, dict) and all(map(_PARAMETER.fullmatch, properties))
    return plain and not spec.parameters.keys() & {"anyOf", "oneOf", "allOf", "not", "enum"}
