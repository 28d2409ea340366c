# Sourced by the manifests' command, with $root set; a second shell would cost every step of the agent.
# It prints exactly one JSON object and succeeds: exit 2 would block the agent, and Cursor blocks on other output.
reply=
if [ -r "$root/plugin/environment.sh" ] && [ -r "$root/requirements/runtime.txt" ]; then
    . "$root/plugin/environment.sh"
    if is_ready; then
        reply=$("$python" -I -S "$main" hook claude)
    else
        reply=$(/bin/sh "$root/hooks/not-ready.sh" "$root")
    fi
fi
case $reply in
    "{"*"}") printf '%s\n' "$reply" ;;
    *) echo "{}" ;;
esac
true
