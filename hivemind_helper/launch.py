"""Starts this release for an older one that shares a clone with it.

The first release defers only to a path other than its own. An upgrade in place keeps that path, but adds this one.
"""

import runpy

if __name__ == "__main__":
    runpy.run_path(__file__.removesuffix("launch.py") + "__main__.py", run_name="__main__")
