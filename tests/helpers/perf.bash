# For the tests of the perf subtool.
# shellcheck disable=SC2016,SC2034,SC2154 # scripts are quoted whole; variables are shared with bats and the test files

perf_setup() {
    require_perf
    enter_scratch
    export HOME=$BATS_TEST_TMPDIR/home
    mkdir "$HOME"
    REAL_PERF=$(command -v perf)
    BACKGROUND=()
}

perf_teardown() {
    kerneltools-stop --perf-archive OFF >/dev/null 2>&1 || true
    ((${#BACKGROUND[@]} == 0)) || kill "${BACKGROUND[@]}" 2>/dev/null || true
}

start_perf() {
    run kerneltools-start --subtools perf "$@"
    ((status == 0)) || fail "start: exit $status: $output"
}

stop_perf() { # STATUS [OPTION...]
    run kerneltools-stop "${@:2}"
    ((status == $1)) || fail "stop: exit $status: $output"
}

# Starts a shell, $WAITING, that runs the command once release is called. Recording it with --pid
# keeps the rest of the machine out of a test.
hold() {
    mkfifo "$BATS_TEST_TMPDIR/gate"
    bash -c 'read -r <"$0"; "$@"; exit' "$BATS_TEST_TMPDIR/gate" "$@" 3>&- &
    WAITING=$!
    BACKGROUND+=("$WAITING")
}

release() {
    echo >"$BATS_TEST_TMPDIR/gate"
    wait "$WAITING"
    BACKGROUND=()
    rm "$BATS_TEST_TMPDIR/gate"
}

end_at_teardown() {
    BACKGROUND+=("$1")
}

# Like hold, for a script after which the shell lives on, and so does the recording.
hold_script() {
    hold bash -c "$1"'; echo $$ >"$HOME/lingering"; exec sleep 60'
}

release_script() {
    echo >"$BATS_TEST_TMPDIR/gate"
    wait_until test -s "$HOME/lingering"
    end_at_teardown "$(<"$HOME/lingering")"
}

await_collector_exit() {
    wait_until test ! -e "/proc/$(<kerneltools-pids.txt)/exe"
}

# The linker's own build id need not change when only a name does.
build_burner() { # FUNCTION OUTPUT [FLAG...]
    cc -O1 -fno-omit-frame-pointer -Wl,--build-id=0x"$(sha1sum <<<"$1" | cut -c 1-40)" -DBURN="$1" "${@:3}" \
        "$ROOT/tests/programs/named_burn.c" -o "$2"
}

perf_entry() { # JQ-FILTER
    jq -r ".subtools[] | select(.name == \"perf\") | $1" kerneltools-run.json
}

collector_command() {
    tr '\0' ' ' <"/proc/$(<kerneltools-pids.txt)/cmdline"
}

# The samples whose leaf is that function, in our profile.
samples_in() {
    kerneltools-report folded . 2>/dev/null |
        awk -v end=";$1" '{ n = $NF; sub(/ [0-9]+$/, "") }
            substr($0, length($0) - length(end) + 1) == end { sum += n } END { print sum + 0 }'
}

# The same by the real perf, given only perf.data.xz and the archive.
perf_samples_in() {
    mkdir -p "$HOME/.debug"
    tar xf perf.data.tar.bz2 -C "$HOME/.debug"
    xz -dc perf.data.xz >"$HOME/perf.data"
    "$REAL_PERF" script -i "$HOME/perf.data" -G -F ip,sym | grep -c " $1\$"
}

# Puts a script in perf's place; it may hand over to $REAL_PERF.
stand_in_perf() {
    mkdir -p "$BATS_TEST_TMPDIR/bin"
    printf '#!/bin/bash\nREAL_PERF=%q\n%s\n' "$REAL_PERF" "$1" >"$BATS_TEST_TMPDIR/bin/perf"
    chmod +x "$BATS_TEST_TMPDIR/bin/perf"
    PATH=$BATS_TEST_TMPDIR/bin:$PATH
}

require_namespaces() {
    require_root
    unshare --mount --pid --fork true 2>/dev/null || skip "namespaces are not allowed here"
}
