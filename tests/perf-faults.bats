#!/usr/bin/env bats
# A perf that dies or falls behind, and a stop that is interrupted.
# shellcheck disable=SC2016,SC2154 # scripts are quoted whole; bats sets variables

load helpers/common
load helpers/perf

setup() {
    perf_setup
    require_root
}

teardown() {
    perf_teardown
}

has_grown_past() {
    (($(stat -c %s perf.data) > $1))
}

# Burns CPU for a while, and kills perf once that has been written out.
record_and_kill() {
    hold_script "'$PROGRAMS/named_burn' 0.3"
    start_perf --pid "$WAITING" "$@"
    kill -STOP "$(<kerneltools-pids.txt)"
    release_script
    local size
    size=$(stat -c %s perf.data)
    kill -CONT "$(<kerneltools-pids.txt)"
    wait_until has_grown_past $((size + 300))
    wait_until grep -q '^State:.S' "/proc/$(<kerneltools-pids.txt)/status"
    kill -KILL "$(<kerneltools-pids.txt)"
}

@test "a killed perf's data is repaired, with its clock, so that perf reads it" {
    record_and_kill
    printf '\x09\0\0\0\x02\0\x40\0half a record' >>perf.data
    stop_perf 3
    assert_contains "$output" "it was repaired"
    assert_equal "$(perf_entry .status)" partial
    assert_between "$(samples_in burn)" 15 60
    assert_equal "$(perf_samples_in burn)" "$(samples_in burn)"
    assert_between "$(date +%s -d "$(perf script -i "$HOME/perf.data" -F tod | head -n 1)")" \
        $((EPOCHSECONDS - 60)) "$EPOCHSECONDS"
}

@test "so is a killed perf's compressed data" {
    record_and_kill --record-opts -z
    stop_perf 3
    assert_between "$(perf_samples_in burn)" 15 60
}

@test "and one with tracepoints, whose formats perf insists on" {
    perf record -N -e sched:sched_process_exec -o "$HOME/probe" true &>/dev/null || skip "no tracepoints"
    record_and_kill --record-opts '-e sched:sched_process_exec -e cpu-clock'
    stop_perf 3
    assert_between "$(perf_samples_in burn)" 15 60
    assert_contains "$(perf script -i "$HOME/perf.data")" "filename=$PROGRAMS/named_burn"
}

@test "lost samples are counted, and many make the run partial" {
    hold "$PROGRAMS/named_burn" 0.3
    start_perf --pid "$WAITING" --perf-frequency 2000 --record-opts '-m 2'
    kill -STOP "$(<kerneltools-pids.txt)"
    release
    kill -CONT "$(<kerneltools-pids.txt)"
    stop_perf 3
    assert_contains "$output" "lower --perf-frequency"
    assert_contains "$(perf_entry '"\(.status) \(.message)"')" "partial lost "
    assert_between "$(perf_entry '.details | .samples + ."lost-samples"')" 400 1200
}

@test "a few lost samples are reported, and the run is still ok" {
    hold "$PROGRAMS/named_burn" 0.3
    start_perf --pid "$WAITING" --perf-frequency 2000 --backend builtin
    release
    await_collector_exit
    "$UNIT/perf_add_loss" perf.data 2
    stop_perf 0
    assert_contains "$output" "lost 2 of "
    assert_equal "$(perf_entry '"\(.status) \(.details."lost-samples")"')" "ok 2"
}

@test "a stop that is killed late does not spoil the profile when it is run again" {
    build_burner short_lived app
    hold ./app 0.2
    start_perf --pid "$WAITING"
    release
    rm app
    run env KERNELTOOLS_KILL_AT=collected:perf kerneltools-stop
    assert_equal "$status" 137
    stop_perf 0
    assert_between "$(samples_in short_lived)" 10 40
    assert_equal "$(perf_samples_in short_lived)" "$(samples_in short_lived)"
}

@test "a header change that was cut short is completed" {
    hold "$PROGRAMS/named_burn" 0.2
    start_perf --pid "$WAITING"
    release
    await_collector_exit
    local end
    end=$(od -An -tu8 -j 40 -N 16 perf.data | awk '{ print $1 + $2 }')
    { head -c 104 perf.data; tail -c +$((end + 1)) perf.data; } >perf.data.pending
    truncate -s $((end + 20)) perf.data
    stop_perf 0
    [[ ! -e perf.data.pending ]]
    assert_between "$(perf_samples_in burn)" 10 40
    assert_contains "$(perf report -i "$HOME/perf.data" --header-only)" "cmdline"
}

@test "an unreadable recording is kept, and the run says so" {
    hold true
    start_perf --pid "$WAITING"
    release
    await_collector_exit
    echo "not a recording" >perf.data
    stop_perf 3
    assert_contains "$output" "no profile was made"
    assert_equal "$(xz -dc perf.data.xz)" "not a recording"
}
