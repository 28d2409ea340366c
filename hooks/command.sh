# The hook that runs when the user types one of the /hivemind: commands. Sourced, as hook.sh is.
. "$root/plugin/environment.sh"
if is_ready; then
    "$python" -I -S "$root/plugin/slash_command.py"
else
    . "$root/plugin/building.sh"
    start_build
    if message=$(problem); then
        is_windows || message="$message (Trying again now; your command did not run.)"
    else
        message="hivemind is still installing its packages, so your command did not run. Try again in a moment."
    fi
    printf '{"systemMessage": %s, "hookSpecificOutput": {"hookEventName": "UserPromptExpansion", "additionalContext": %s}}\n' \
        "$(json_string "$message")" "$(json_string "[hivemind] Command result: $message")"
fi
