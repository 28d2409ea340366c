# Sourced, with $root set to the plugin's directory. Finds the Python environment for this version of the lock file.
# Every hook reads this file, so sourcing it and calling is_ready must start no process.

data=${CLAUDE_PLUGIN_DATA:-${CLAUDE_CONFIG_DIR:-$HOME/.claude}/plugins/data/hivemind-hivemind}
read -r stamp <"$root/requirements/runtime.txt" || exit
environment=$data/env-${stamp##* }
python=$environment/bin/python
main=$root/hivemind_helper/__main__.py
export HIVEMIND_COMMAND=/hivemind:run

# bin/python is a link, so -x also fails once the Python behind it has been removed or upgraded.
is_ready() {
    [ -e "$environment/ready" ] && [ -x "$python" ]
}
