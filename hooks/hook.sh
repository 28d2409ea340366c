# Sourced in a subshell by the manifests' command, with $root set; another process would cost every step of the agent.
# That command passes on a JSON object, prints {} for anything else, and always succeeds.
. "$root/plugin/environment.sh"
is_ready && exec "$python" -I -S "$main" hook claude
. "$root/hooks/not-ready.sh"
