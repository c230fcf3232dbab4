"""The MCP servers in Pi's mcp.json, and their tools.

Start-up imports only `servers`. The rest waits for an mcp.json, and the SDK for the first connection.
"""
