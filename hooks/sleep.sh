# Sourced in a subshell by the manifest's command, which wakes the agent only if this prints hivemind's own sentence.
. "$root/plugin/environment.sh"
is_ready && exec "$python" -I -S "$main" sleep
