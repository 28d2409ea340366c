"""What the command line, the MCP tools and the dashboard show: plain data and text, cleaned."""
