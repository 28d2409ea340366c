# Sourced. find_python prints the path of a Python 3.11+ interpreter, or fails.
# HIVEMIND_PYTHON, when set, is the only candidate.

# Prints the real interpreter: a pyenv shim, a project's virtual environment or python3 may later mean another one.
usable_python() {
    command -v "$1" >/dev/null 2>&1 && "$1" -I -c '
import os, sys
if sys.version_info < (3, 11):
    sys.exit(1)
print(os.path.realpath(sys._base_executable))' </dev/null 2>/dev/null
}

find_python() {
    if [ -n "${HIVEMIND_PYTHON:-}" ]; then
        usable_python "$HIVEMIND_PYTHON"
        return
    fi
    # An app started from the macOS Dock has no Homebrew on its PATH.
    for candidate in python3 python3.14 python3.13 python3.12 python3.11 python \
        /opt/homebrew/bin/python3 /usr/local/bin/python3; do
        usable_python "$candidate" && return
    done
    candidate=$(uv python find --no-project '>=3.11' 2>/dev/null) && usable_python "$candidate"
}
