"""Wiring agents to hivemind, unwiring them, and checking the result. What differs by agent is in `agents/`."""
