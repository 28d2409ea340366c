"""The MCP server. Thin: it works out who is calling, runs a rule, and words the reply."""
