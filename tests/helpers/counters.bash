# For the tests of the built-in collectors.
# shellcheck disable=SC2034,SC2154 # variables are shared with bats and the test files

LOAD=$PROGRAMS/counted_load
AS_USER=()

counters_teardown() {
    [[ -z ${load_pid:-} ]] || kill "$load_pid" 2>/dev/null || true
    local manifest
    for manifest in {.,*}/kerneltools-run.json; do
        [[ -e $manifest ]] || continue
        "${AS_USER[@]}" kerneltools-stop --output-dir "${manifest%/*}" >/dev/null 2>&1 || true
    done
    [[ -z ${public:-} ]] || rm -rf "$public"
}

require_events() {
    require_root
    kerneltools-start --check --subtools perf-stat --stat-events cpu-clock >/dev/null 2>&1 ||
        skip "perf events are not allowed here"
}

require_two_cpus() {
    { taskset -c 0 true && taskset -c 1 true; } || skip "needs CPUs 0 and 1"
}

# From here on, "${AS_USER[@]}" runs our executables and the load as a user without privileges.
become_user() {
    require_program setpriv
    [[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "perf_event_paranoid is not 2"
    public=$(mktemp -d /tmp/kerneltools-test.XXXXXX)
    cp "$BIN"/kerneltools-{start,stop} "$LOAD" "$public"
    mkdir "$public/run"
    chown -R 65534:65534 "$public"
    cd "$public/run" || return
    LOAD=$public/counted_load
    AS_USER=(setpriv --reuid 65534 --regid 65534 --clear-groups env "PATH=$public:$PATH")
}

waits_at_gate() {
    [[ /proc/$load_pid/exe -ef $LOAD && $(<"/proc/$load_pid/stat") == *") S "* ]]
}

# Starts the load and sets load_pid. It does nothing until release_load.
hold_load() { # MODE AMOUNT [WRAPPER...]
    mkfifo -m 666 gate
    "${AS_USER[@]}" "${@:3}" "$LOAD" "$1" "$2" gate 3>&- &
    load_pid=$!
    wait_until waits_at_gate
}

release_load() {
    : >gate
    wait "$load_pid"
    load_pid=
}

subtool_field() { # NAME JQ_PATH
    jq -r --arg name "$1" ".subtools[] | select(.name == \$name) | $2" kerneltools-run.json
}

# --- The log named by $LOG, raw or compressed.

show_log() {
    if [[ -e $LOG ]]; then cat "$LOG"; else xz -dc "$LOG.xz"; fi
}

has_tables() { # COUNT
    (($(show_log | grep -c '^Time_Of_Day') >= $1))
}

# Ends the collector's interval now and waits for its table.
end_interval() {
    tables=$((${tables:-0} + 1))
    kill -USR1 "$(<kerneltools-pids.txt)"
    wait_until has_tables "$tables"
}

# Prints "SECONDS CELL" for each table. CPU "-" is the summary; a cell that is not there is "none".
series() { # CPU COLUMN
    show_log | awk -F '\t' -v cpu="$1" -v name="$2" '
        function finish() { if (end) printf "%.6f %s\n", end - begin, cell; begin = end; end = 0 }
        /^# begin / { finish(); begin = substr($0, 9); next }
        /^Time_Of_Day/ {
            if (end) finish()
            column = 0; cell = "none"
            for (i = 1; i <= NF; i++) { if ($i == name) column = i; if ($i == "CPU") id = i }
            next
        }
        { end = $1 }
        $id == cpu && column && column <= NF { cell = $column }
        END { finish() }'
}

cell() { # TABLE CPU COLUMN
    series "$2" "$3" | awk -v table="$1" 'NR == table { print $2 }'
}

total() { # CPU COLUMN
    series "$1" "$2" | awk '{ sum += $2 } END { printf "%.6f\n", sum }'
}

# The sum of cells times their seconds: joules from watts. TABLE limits it to one.
integral() { # CPU COLUMN [TABLE]
    series "$1" "$2" | awk -v table="${3:-}" '!table || NR == table { sum += $1 * $2 }
                                              END { printf "%.6f\n", sum }'
}

calculate() {
    awk "BEGIN { printf \"%.6f\", $1 }"
}
