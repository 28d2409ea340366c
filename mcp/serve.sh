# Starts the MCP server. One failed or slow start makes Claude Code drop the server for 15 minutes, so until the
# environment is built this script answers in its place, with no tools, and then hands the connection over.
root=${0%/mcp/*}
. "$root/plugin/environment.sh"

# Tells a later build that this environment is in use.
register_session() {
    for file in "$environment"/sessions/*; do
        kill -0 "${file##*/}" || rm -f "$file"
    done
    true >"$environment/sessions/$$"
} 2>/dev/null

if is_ready; then
    register_session
    exec "$python" -E -P "$main" mcp
fi
. "$root/plugin/building.sh"

field() {
    printf '%s\n' "$message" | awk -v field="$1" -f "$root/plugin/field.awk"
}

respond() {
    printf '{"jsonrpc":"2.0","id":%s,"%s":%s}\n' "$id" "$1" "$2"
}

greet() {
    version=2025-11-25
    for older in 2024-11-05 2025-03-26 2025-06-18; do
        case $message in *"\"$older\""*) version=$older ;; esac
    done
    instructions=$(json_string "$(cat "$root/hivemind_helper/instructions.txt")")
    server='"serverInfo":{"name":"hivemind","version":"installing"},"capabilities":{"tools":{"listChanged":true}}'
    respond result "{\"protocolVersion\":\"$version\",$server,\"instructions\":$instructions}"
}

announce_tools_when_ready() {
    until is_ready; do
        kill -0 $$ 2>/dev/null || return
        start_build_if_due
        sleep 1
    done >/dev/null
    echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
}

# The real server needs the handshake too. The client has had its answer to that, so the second one is dropped.
hand_over() {
    wait # for the announcement, which must not land inside one of the server's lines
    register_session
    { printf '%s\n' "$initialize" "$initialized" "$message" && exec cat; } |
        "$python" -E -P "$main" mcp |
        { read -r _ && exec cat; }
    exit
}

initialize=
initialized=
announcer=
start_build
while IFS= read -r message; do
    [ -n "$initialized" ] && is_ready && hand_over
    id=$(field id)
    case $(field method) in
        '"initialize"') initialize=$message && greet ;;
        '"notifications/initialized"') initialized=$message ;;
        '"ping"') respond result '{}' ;;
        '"tools/list"')
            respond result '{"tools":[]}'
            # Only now: a client may not listen for changes to a list that it has not read yet.
            if [ -z "$announcer" ] && ! is_windows; then
                announce_tools_when_ready 2>/dev/null &
                announcer=$!
            fi
            ;;
        '"tools/call"')
            text=$(problem) || text="hivemind is still installing its packages. Try again in a moment."
            respond result "{\"isError\":true,\"content\":[{\"type\":\"text\",\"text\":$(json_string "$text")}]}"
            ;;
        '') ;;
        *) [ -z "$id" ] || respond error '{"code":-32601,"message":"Method not found"}' ;;
    esac
done
[ -z "$announcer" ] || kill "$announcer" 2>/dev/null
exit 0
