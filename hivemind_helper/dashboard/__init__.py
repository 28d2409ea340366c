"""`hivemind open`: pages rendered on the server, kept current by server-sent events."""
