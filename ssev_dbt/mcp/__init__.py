"""The MCP server: a thin front on the Python API."""
