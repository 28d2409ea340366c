"""The `hivemind` command. Launchers also run this file by its path, with the package not installed."""

import gc
import sys


def main() -> None:
    gc.set_threshold(50_000)  # Collecting while modules load, and again on the way out, is a tenth of a command.
    # A hook fires at every step of every agent, so it must not pay for the command line's imports.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from hivemind_helper.hook import main as run
    else:
        from hivemind_helper.cli.main import main as run
    try:
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    if not __package__:
        # Only for this one import: the code beside this file wins, and nothing else there shadows anything.
        sys.path.insert(0, __file__.rsplit("/", 2)[0] if __file__.count("/") > 1 else ".")
        __import__("hivemind_helper")
        del sys.path[0]
    main()
