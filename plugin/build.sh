# Usage: sh build.sh ROOT ENVIRONMENT
# The part of a build that has to work without Python.
root=$1
environment=$2
# Away from the user's project, whose .python-version and uv.toml are not meant for us.
cd "${environment%/*}" || exit
. "$root/plugin/python.sh"

python=$(find_python) && exec "$python" -I "$root/plugin/build.py" "$environment"
echo "hivemind is off: it needs Python 3.11 or newer. Install it (for example with 'uv python install' or" \
    "'brew install python'), or set HIVEMIND_PYTHON to its path, then run /hivemind:status." >"$environment.problem.$$"
mv "$environment.problem.$$" "$environment.problem"
