"""Real programs and loopback servers for tests and benchmarks. Plain modules: nothing here is a pytest fixture."""
