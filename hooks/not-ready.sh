# Sourced by hook.sh.
# A hook before the environment exists: start the build, never wait for it, and mention a failed one once.
. "$root/plugin/building.sh"

# Only these events are sure to show their message to the user.
event=$(awk -v field=hook_event_name -f "$root/plugin/field.awk")
case $event in
    '"SessionStart"') start_build ;;
    '"UserPromptSubmit"' | '"Stop"') start_build_if_due ;;
    *) start_build_if_due; exit ;;
esac

message=$(problem) || exit
if [ "$message" != "$(cat "$environment.told" 2>/dev/null)" ]; then
    # Where that cannot be recorded, once per session has to do.
    printf '%s\n' "$message" >"$environment.told" || [ "$event" = '"SessionStart"' ] || exit
    printf '{"systemMessage": %s}\n' "$(json_string "$message")"
fi
