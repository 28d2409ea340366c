"""The `hivemind` command. Launchers also run this file by its path, with the package not installed."""

import gc
import sys

_USE_WSL = "hivemind does not run on native Windows: install it and your agent inside WSL."


def main() -> None:
    gc.set_threshold(50_000)  # Collecting while modules load, and again on the way out, is a tenth of a command.
    is_hook = sys.argv[1:2] == ["hook"] and "--help" not in sys.argv
    if sys.platform == "win32":  # Before any import that fails there.
        sys.exit(_answer_hook_on_windows() if is_hook else _USE_WSL)
    # A hook fires at every step of every agent, so it must not pay for the command line's imports.
    if is_hook:
        from hivemind_helper.hook import main as run
    elif sys.argv[1:] == ["sleep"]:
        from hivemind_helper.sleeper import main as run
    elif sys.argv[1:] == ["background", "parse"]:
        from hivemind_helper.code.parser_process import main as run
    else:
        from hivemind_helper.cli.main import main as run
    try:
        run()
    finally:
        gc.freeze()


def _answer_hook_on_windows() -> int:
    starts_session = b'"SessionStart"' in sys.stdin.buffer.read()
    print(f'{{"systemMessage": "{_USE_WSL}"}}' if starts_session else "{}")
    return 0


if __name__ == "__main__":
    if not __package__:
        # Only for this one import: the code beside this file wins, and nothing else there shadows anything.
        sys.path.insert(0, __file__[: -len("hivemind_helper/__main__.py")] or ".")
        __import__("hivemind_helper")
        del sys.path[0]
    main()
