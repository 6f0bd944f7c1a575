# Writing small logs and looking at their metrics.
# shellcheck disable=SC2154 # bats sets output, status and stderr

# Copies standard input to a file with tabs for spaces, as turbostat separates cells.
write_log() { # [FILE]
    sed -E '/^(#|turbostat|Measurement|cpu[0-9]|[0-9.]+ sec)/!s/ +/\t/g' >"${1:-log}"
}

# Runs post-process --json, expects that exit status, and keeps the result in metrics.json.
convert() { # STATUS ARGUMENT...
    run --separate-stderr kerneltools-post-process --json "${@:2}"
    ((status == $1)) || fail "expected exit $1, got $status: $stderr" || return
    printf '%s\n' "$output" >metrics.json
}

# Applies a jq filter to each series of a type whose names include those given ("cpu=1,core=0",
# "system" for none, or "any"), and prints the results on one line.
series() { # TYPE NAMES FILTER
    jq -r --arg type "$1" --arg names "$2" '
        [.[] | select(.desc.type == $type) | .names as $own
         | select(if $names == "system" then $own == {} else $names == "any" or
                  all($names | split(",")[] | split("="); $own[.[0]] == .[1]) end)
         | '"$3"' | tostring] | join(" ")' metrics.json
}

assert_values() { # TYPE NAMES EXPECTED
    assert_equal "$1 $2: $(series "$1" "$2" '.samples[][2]')" "$1 $2: $3"
}

# Times are given as BEGIN-END in milliseconds after 1700000000.
assert_times() { # TYPE NAMES EXPECTED
    assert_equal "$(series "$1" "$2" '.samples[] | "\(.[0] - 17e11)-\(.[1] - 17e11)"')" "$3"
}

assert_names() { # TYPE EXPECTED
    assert_equal "$(series "$1" any '.names | to_entries | map("\(.key)=\(.value)") | join(",")')" "$2"
}

# A run's folder with a log of two CPUs, and a manifest if its extra members are given.
make_run() { # FOLDER [MEMBERS]
    mkdir -p "$1"
    cp "$FIXTURES/metrics/one-socket.txt" "$1/turbostat-stdout.txt"
    [[ -z ${2:-} ]] || echo "{\"format-version\": 1, $2}" >"$1/kerneltools-run.json"
}
