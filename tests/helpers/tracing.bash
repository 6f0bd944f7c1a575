# Lets a test use this machine's tracer: in a mount namespace of its own, one test at a time, and
# only if the tracer is idle, so that teardown can put it back without the code under test.
# shellcheck disable=SC2016,SC2034 # for other shells, and for the test files

QUIET_EVENT=sched/sched_kthread_stop

tracer_setup() {
    require_root
    require_program nsenter
    at_tracer "test -w tracing_on" 2>/dev/null || skip "cannot mount tracefs here"
    enter_scratch
    export -f describe_tracer tracing_mounts
    export TRACING

    # The namespace, which starts with nothing mounted, and the lock last as long as this process.
    unshare -m bash -c 'umount -q -l /sys/kernel/debug "$TRACING"
        exec 9</sys/kernel && flock 9 && touch "$0" && exec sleep 600' \
        "$BATS_TEST_TMPDIR/entered" >/dev/null 2>&1 3>&- &
    NAMESPACE=$!
    wait_until test -e "$BATS_TEST_TMPDIR/entered"

    local state
    state=$(tracer_state)
    [[ $state == *current_tracer:nop* && $state != *set_event:* ]] || skip "the tracer is in use"
    [[ ! -e /run/kerneltools-tracer-claim ]] || skip "a run has claimed the tracer"
    FOUND=$state
    PUT_BACK=$(at_tracer 'for f in trace_clock buffer_size_kb tracing_cpumask buffer_percent \
        options/{overwrite,sym-offset,pause-on-trace} tracing_on; do
        echo "echo $(sed "s/.*\[//; s/\].*//; s/.*expanded: //; s/)//" $f) >$f"; done')
}

tracer_teardown() {
    local manifest
    [[ ${NAMESPACE:-} ]] || return 0
    if [[ ${FOUND:-} ]]; then
        while read -r manifest; do
            inside kerneltools-stop --output-dir "${manifest%/*}" >/dev/null 2>&1 || true
        done < <(inside grep -rl '"kind"\|"supervisor"' --include kerneltools-run.json "$BATS_TEST_TMPDIR")
        [[ $(tracer_state) == "$FOUND" ]] ||
            at_tracer "echo >set_event; echo >set_event_pid; echo 0 >events/$QUIET_EVENT/filter
                echo '!stacktrace' >>events/$QUIET_EVENT/trigger; rmdir instances/kerneltools*
                echo >trace; $PUT_BACK" 2>/dev/null
        rm -f /run/kerneltools-tracer-claim
    fi
    kill "$NAMESPACE"
    wait "$NAMESPACE" || true
}

inside() {
    nsenter -t "$NAMESPACE" -m --wd="$PWD" "$@" 3>&-
}

# Runs shell commands in the tracing folder, leaving the test's namespace as it is.
at_tracer() {
    unshare -m bash -c "mount -t tracefs nodev $TRACING 2>/dev/null; cd $TRACING && { $1; }"
}

tracer_state() {
    at_tracer describe_tracer
}

mark() { # TEXT
    at_tracer "echo '$1' >trace_marker"
}

assert_as_found() { # [STATE]
    diff <(echo "${1:-$FOUND}") <(tracer_state) || fail "the tracer is not as it was" || return
    assert_equal "$(inside bash -c tracing_mounts)" "" || return
    [[ ! -e /run/kerneltools-tracer-claim ]] || fail "the claim was left behind"
}

start_tracing() {
    run inside kerneltools-start --subtools sysfs-trace "$@"
}

stop_tracing() {
    run inside kerneltools-stop "$@"
}

traced() { # TEXT: how many lines of the collected trace have it
    xzcat trace*.out.xz | grep -c -- "$1" || true
}

# Changes one of each kind of setting.
CHANGES=(
    --sysfs-trace-setup "echo 1 > events/$QUIET_EVENT/enable"
    --sysfs-trace-setup "echo 'pid == 1' > events/$QUIET_EVENT/filter"
    --sysfs-trace-setup "echo 'stacktrace:3 if pid == 1' > events/$QUIET_EVENT/trigger"
    --sysfs-trace-setup 'echo 1 > set_event_pid; echo 1 > options/sym-offset'
    --sysfs-trace-setup 'echo 256 > buffer_size_kb; echo mono > trace_clock'
)
