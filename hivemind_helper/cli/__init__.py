"""The command line. Thin: parse, call, format."""
