# Sourced after environment.sh, while the environment is not ready. Beside the environment lie:
#   .attempt  touched when a build starts      .problem  why the last build failed, on one line
#   .log      the installer's output           .told     the problem that the user has been told about

use_wsl="hivemind does not run on native Windows: install it and your agent inside WSL."

# Git Bash, MSYS2 or Cygwin. WSL may inherit OS from Windows.
is_windows() {
    case $(uname -s 2>/dev/null) in
        MINGW* | MSYS* | CYGWIN*) true ;;
        *) [ "${OS:-}" = Windows_NT ] && [ -z "${WSL_DISTRO_NAME:-}" ] ;;
    esac
}

# Returns at once. The build has none of our streams, or the agent would wait for it.
start_build() {
    mkdir -p "$data" && touch "$environment.attempt" && ! is_windows &&
        (/bin/sh "$root/plugin/build.sh" "$root" "$environment" </dev/null >/dev/null 2>&1 &)
}

start_build_if_due() {
    [ -n "$(find "$environment.attempt" -mmin -5 2>/dev/null)" ] || start_build
}

# Prints why the environment is not there; fails if nothing has gone wrong so far.
problem() {
    if is_windows; then
        echo "$use_wsl"
    elif [ -w "$data" ]; then
        cat "$environment.problem" 2>/dev/null
    else
        printf '%s\n' "hivemind is off: it cannot write to $data. Make that folder writable."
    fi
}

json_string() {
    printf '"%s"' "$(printf %s "$1" | tr -d '\000-\037' | sed 's/[\\"]/\\&/g')"
}
