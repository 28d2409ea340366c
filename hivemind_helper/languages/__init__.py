"""From source text to declarations and uses. It sees a project as a `Snapshot`, and knows neither git nor the plan.

`compare/` tells what changed in an interface, and `infer/` which lines use it. Each language gives them a folder:
`declarations.py` has the `read` that `compare/` calls, `inference.py` the `SOURCE_FILE` class that `infer/` asks, and
`imports.py` the `ModuleResolver` that both follow imports with. `definitions.py` has the `names` that may be defined
only once, which `marks.py` must know by sight, and `exports.py` the `IMPORTING` that says what a module offers. A line
in `kinds.LANGUAGES` makes the folder known. A language in `queried/` needs only a query, and has only its names read.

Hooks and the daemon import `kinds`, `records`, `affected`, `literals`, `marks`, `naming` and `text`, so those load no
third-party package.
"""
