"""The state of the MCP servers."""

from pi_lsp.display.wording import counted, fenced, markdown_text, printable
from pi_lsp.mcp_servers.servers import Servers
from pi_lsp.session.secrets import masked


def servers_line(servers: Servers) -> str:
    states = [f"{server.name} ({server.state})" for server in servers.current()]
    return ", ".join(states + [f"{config.name} (disabled)" for config in servers.disabled]) or "none"


def servers_page(servers: Servers, declared: set[str]) -> str:
    """`declared` names the tools that the model has in its list."""
    parts = []
    for server in servers.current():
        parts += [
            f"## {markdown_text(server.name)}: {server.state}",
            f"From {markdown_text(str(server.config.source))}.",
        ]
        if server.state == "failed":
            parts.append(fenced(printable(server.failure)))
        if names := [tool.spec.name for tool in server.tools]:
            parts.append(f"{counted(len(names), 'tool')}, of which {len(declared & set(names))} in the context:")
            parts.append("\n".join(f"- `{name}`{' (in the context)' if name in declared else ''}" for name in names))
    parts += [f"## {markdown_text(config.name)}: disabled" for config in servers.disabled]
    if problems := servers.problems():
        parts += ["## Problems", *map(markdown_text, problems)]
    page = "\n\n".join(["# MCP servers", *(parts or ["There are none. Add them to mcp.json in Pi's agent folder."])])
    return masked(page, servers.keys()) + "\n"
