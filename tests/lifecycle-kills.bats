#!/usr/bin/env bats
# Start, the supervisor and stop are killed at every step; the next stop finishes the job.

load helpers/common
load helpers/lifecycle

setup() { lifecycle_setup; }
teardown() { lifecycle_teardown; }

# The steps of a log as values for KERNELTOOLS_KILL_AT.
steps_in() { # LOG
    sed -n 's/.* step \([^ ]*\)$/\1/p' "$1" | awk '{ print $0 "#" ++seen[$0] }'
}

enter_step() { # STEP
    echo "killing at $1"
    cd "$BATS_TEST_TMPDIR/work" && mkdir "$1" && cd "$1" || return
}

assert_finished() {
    assert_equal "$(manifest '[.state, (.undo, .processes | length), any(.subtools[]; .status == "running")] | join(" ")')" \
        "stopped 0 0 false"
    assert_equal "$(find . -name '.?*' -o -name script.txt -o -name '*-stdout.txt')" ""
    assert_machine_restored
    wait_until nothing_runs
}

assert_nothing_lost() {
    assert_equal "$(xz -dc script.txt.xz | sort -u | paste -sd' ')" "first last"
    assert_between "$(count_tables turbostat-stdout.txt.xz)" 1 1
    assert_equal "$(cat trace.out)" events
    assert_equal "$(manifest '[.subtools[].status] | unique | join(" ")')" ok
}

@test "the supervisor is killed at each step of starting" {
    fake_start --sysfs-trace-setup true
    steps=$(steps_in kerneltools-start-stderrout.txt)
    fake_stop
    assert_contains "$steps" "journalled:setting#2"
    for step in $steps; do
        enter_step "$step"
        KERNELTOOLS_KILL_AT=$step run -1 fake_start --sysfs-trace-setup true
        assert_contains "$output" "run kerneltools-stop"
        run -1 fake_start
        KERNELTOOLS_DEADLINE_MS=1000 run fake_stop
        assert_equal "$status" "$([[ $step == running* ]] && echo 0 || echo 3)"
        [[ $step == running* ]] || assert_contains "$output" "start was killed"
        assert_finished
    done
}

@test "stop is killed at each step" {
    fake_start && fake_stop
    steps=$(steps_in kerneltools-stop-stderrout.txt)
    assert_contains "$steps" "undone:setting#2"
    for step in $steps; do
        enter_step "$step"
        fake_start
        KERNELTOOLS_KILL_AT=$step run -137 fake_stop
        run -0 fake_stop
        assert_finished
        assert_nothing_lost
    done
}

@test "the supervisor is killed at each step of enforcing --max-duration" {
    fake_start --max-duration 0.01
    wait_until nothing_runs
    steps=$(steps_in kerneltools-start-stderrout.txt | sed '1,/^running/d')
    fake_stop
    assert_contains "$steps" "undoing:buffer#1"
    for step in $steps; do
        enter_step "$step"
        KERNELTOOLS_KILL_AT=$step fake_start --max-duration 0.01
        wait_until is_gone "$(manifest .supervisor.pid)"
        assert_contains "$(tail -n 1 kerneltools-start-stderrout.txt)" "step ${step%#*}"
        run -0 fake_stop
        assert_finished
        assert_nothing_lost
    done
}

@test "the machine reboots at each step that changes it" {
    fake_start
    steps=$(steps_in kerneltools-start-stderrout.txt | grep -E '^(journalled|running)')
    fake_stop
    for step in $steps; do
        enter_step "$step"
        KERNELTOOLS_KILL_AT=$step run -1 fake_start
        lifecycle_teardown
        wait_until nothing_runs
        rm -f "$MACHINE/buffer"
        edit_manifest '.host."boot-id" = "another"'
        run -3 fake_stop
        assert_finished
    done
}

@test "start itself is killed while the subtools are starting" {
    # shellcheck disable=SC2016 # for the setup command's shell, whose parent is the supervisor
    run -137 fake_start --sysfs-trace-setup 'kill -KILL $(ps -o ppid= -p $PPID)'
    run -0 fake_stop
    assert_finished
    assert_nothing_lost
}

@test "with the real perf and perf-stat, stop is killed while ending and collecting" {
    require_perf
    env "$TEST_MARK" nice awk 'BEGIN { while (1) ; }' 3>&- &
    load_pid=$!
    disown
    record() {
        kill -CONT "$load_pid"
        start --subtools perf,perf-stat --pid "$load_pid" --perf-frequency 999 --perf-archive OFF --perf-gen-local-report
        used=$(cut -d' ' -f14 "/proc/$load_pid/stat")
        # shellcheck disable=SC2016 # awk's field
        wait_until awk -v used="$used" '{ exit $14 < used + 3 }' "/proc/$load_pid/stat"
        kill -STOP "$load_pid"
    }
    record && stop
    files=$(ls -A)
    for step in $(steps_in kerneltools-stop-stderrout.txt | grep -E '^(signalled|collected|removed)'); do
        enter_step "$step"
        record
        KERNELTOOLS_KILL_AT=$step run -137 stop
        run -0 stop
        assert_equal "$(ls -A)" "$files"
        assert_between "$(subtool perf details.samples)" 1 1e6
        [[ -s perf-report.txt ]]
        assert_equal "$(our_processes)" "$load_pid"
    done
}
