# Usage: awk -v field=NAME -f field.awk
# Prints one top-level string or number of a JSON object, as written. For the launchers, which may have no Python.
{ text = text $0 }

END {
    # Escapes are hidden first, so that splitting on quotes leaves the strings at the even positions.
    gsub(/\\\\/, "\001", text)
    gsub(/\\"/, "\002", text)
    count = split(text, parts, "\"")
    for (i = 1; i <= count; i += 2) {
        between = parts[i]
        depth += gsub(/[{[]/, "", between) - gsub(/[]}]/, "", between)
        value = parts[i + 2]
        if (depth != 1 || parts[i + 1] != field || !sub(/^[ \t]*:[ \t]*/, "", value))
            continue
        if (value == "")
            value = "\"" parts[i + 3] "\""
        else
            sub(/[ \t]*[,}].*/, "", value)
        for (j = 1; j <= length(value); j++) {
            c = substr(value, j, 1)
            printf "%s", (c == "\001" ? "\\\\" : c == "\002" ? "\\\"" : c)
        }
        exit
    }
}
