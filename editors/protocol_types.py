"""Writes the protocol's TypeScript types from the server's own. `make types` runs it."""

import json
from pathlib import Path
from typing import Any

import msgspec

from pi_lsp.commands.declared import COMMANDS
from pi_lsp.commands.registry import PREFIX
from pi_lsp.errors import ErrorData
from pi_lsp.events import RunEvent
from pi_lsp.server.editor import Question

Schema = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
_PLAIN = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def generated() -> dict[Path, str]:
    """Each generated file, with the text that it should hold."""
    commands = {PREFIX + name: (command.arguments, command.result) for name, command in COMMANDS.items()}
    protocol = _module("Commands", commands, {"RunEvent": RunEvent}, [ErrorData, Question])
    return {ROOT / "editors/vscode/src/protocol.ts": protocol}


def _module(table: str, calls: dict[str, tuple[Any, Any]], unions: dict[str, Any], others: list[Any]) -> str:
    """An interface for every struct, the named unions, and a table of each call's argument and result."""
    types = [*(one for pair in calls.values() for one in pair), *unions.values(), *others]
    schemas, definitions = msgspec.json.schema_components(types)
    written = iter(map(_type, schemas))
    rows = [f"  {json.dumps(name)}: [{next(written)}, {next(written)}];" for name in calls]
    blocks = [
        "// Generated from the server's types by `make types`. Do not edit.",
        *(_interface(name, schema) for name, schema in definitions.items()),
        *(f"export type {name} = {next(written)};" for name in unions),
        "\n".join(["/** Each call's argument and result. */", f"export interface {table} {{", *rows, "}"]),
    ]
    return "\n\n".join(blocks) + "\n"


def _interface(name: str, schema: Schema) -> str:
    about = [f"/** {' '.join(schema['description'].split())} */"] if "description" in schema else []
    fields = [
        f"  {field}{'' if field in schema['required'] else '?'}: {_type(shape)};"
        for field, shape in schema["properties"].items()
    ]
    return "\n".join([*about, f"export interface {name} {{", *fields, "}"])


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if schema.get("type") == "array":
        item = _type(schema.get("items", {}))
        return f"({item})[]" if "|" in item else f"{item}[]"
    if schema.get("type") == "object":
        return f"Record<string, {_type(schema.get('additionalProperties', {}))}>"
    return _PLAIN.get(schema.get("type", ""), "unknown")


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_bytes(text.encode())
