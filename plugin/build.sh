# Usage: sh build.sh ROOT ENVIRONMENT
# The part of a build that has to work without Python.
root=$1
environment=$2
# Away from the user's project, whose .python-version and uv.toml are not meant for us.
cd "${environment%/*}" || exit
. "$root/plugin/python.sh"
. "$root/plugin/building.sh"

# A build that ends without leaving a problem would count as "still installing" for ever.
if ! python=$(find_python); then
    message="hivemind is off: it needs Python 3.11 or newer. Install it (for example with 'uv python install' or"
    message="$message 'brew install python'), or set HIVEMIND_PYTHON to its path, then run /hivemind:status."
elif output=$("$python" -I "$root/plugin/build.py" "$environment" 2>&1); then
    exit
elif ! "$python" -I -c 'import fcntl'; then
    message=$use_wsl
else
    printf '%s\n' "$output" >>"$environment.log"
    message="hivemind is off: its build broke off. Correct what $environment.log shows, then run /hivemind:status."
fi
printf '%s\n' "$message" >"$environment.problem.$$"
mv "$environment.problem.$$" "$environment.problem"
