#!/usr/bin/env bats
# cpustat on this machine, under loads of a known size.
# shellcheck disable=SC2034,SC2154 # counters.bash reads LOG, and bats sets stderr

load helpers/common
load helpers/counters

LOG=cpustat-stdout.txt

setup() {
    enter_scratch
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
}

teardown() {
    counters_teardown
}

# Hundredths of a second, give or take a constant, for which the CPU has not been idle, and for
# which the scheduler has run tasks on it (0 where that is not shown).
awake_times() {
    awk -v cpu="$cpu" 'NR == 1 { now = $1 * 100 } $1 == "cpu" cpu { printf "%.0f ", now - $5 - $6 }' \
        /proc/uptime /proc/stat
    awk -v cpu="$cpu" '{ printf "%.0f\n", $(cpu + 1) / 1e7 }' \
        /sys/fs/cgroup/cpuacct/cpuacct.usage_percpu 2>/dev/null || echo 0
}

# Whatever else runs, busy time lies between the load's CPU time and the time spent awake.
check_busy_time() { # INTERVAL MODE
    local before after awake
    read -ra before < <(awake_times)
    kerneltools-start --subtools cpustat --interval "$1"
    taskset -c "$cpu" "$LOAD" "$2" 400
    sleep 0.3
    kerneltools-stop
    read -ra after < <(awake_times)
    awake=$((after[0] - before[0] > after[1] - before[1] ? after[0] - before[0] : after[1] - before[1]))
    [[ $2 != dodge ]] || ((awake >= 38)) || skip "this kernel shows such work nowhere"
    assert_between "$(calculate "$(integral "$cpu" Busy%) + $(integral "$cpu" Steal%)")" \
        36 $((awake * 11 / 10 + 8))
}

@test "busy time matches a steady load" {
    check_busy_time 0.25 spin
}

@test "busy time includes work that falls between timer ticks" {
    check_busy_time 0.25 dodge
}

@test "busy time is right over intervals of a few ticks" {
    check_busy_time 0.03 spin
    series "$cpu" Busy% | awk '$2 < 0 || $2 > 100 { exit 1 }'
}

@test "a run far shorter than the interval still has a table" {
    kerneltools-start --subtools cpustat --interval 1000
    kerneltools-stop
    assert_equal "$(subtool_field cpustat '.status + " " + .backend')" "ok builtin"
    assert_between "$(cell 1 - Busy%)" 0 100
    assert_between "$(cell 1 "$cpu" IRQ)" 0 1e9
    assert_between "$(series - Busy% | cut -d ' ' -f 1)" 0.019 60
}

@test "a table that comes late still covers all the time since the one before" {
    kerneltools-start --subtools cpustat --interval 0.005
    kill -STOP "$(<kerneltools-pids.txt)"
    sleep 0.2
    kill -CONT "$(<kerneltools-pids.txt)"
    sleep 0.1
    kerneltools-stop
    run -0 --separate-stderr kerneltools-post-process --json
    assert_equal "$stderr" ""
    gaps=$(jq --arg cpu "$cpu" '.[] | select(.desc.type == "irq-sec" and .names.cpu == $cpu) | .samples
        | [range(1; length) as $i | .[$i][0] - .[$i - 1][1]] | max' <<<"$output")
    assert_between "$gaps" 0 1
}

@test "columns that this machine cannot supply are absent" {
    kerneltools-start --subtools cpustat
    kerneltools-stop
    [[ -e /sys/class/powercap/intel-rapl:0 ]] || refute_contains "$(show_log)" Watt
    [[ -e /sys/devices/system/cpu/cpu0/thermal_throttle ]] || refute_contains "$(show_log)" CoreThr
    assert_contains "$(show_log)" Busy%
}

@test "the TSC's rate agrees with perf stat" {
    require_events
    require_perf
    [[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip "no msr PMU"
    kerneltools-start --subtools cpustat
    mhz=$(perf stat -x , -C "$cpu" -e msr/tsc/ sleep 0.2 2>&1 | awk -F , '{ print $1 / $4 * 1000 }')
    kerneltools-stop
    assert_between "$(calculate "$(cell 1 "$cpu" TSC_MHz) / $mhz")" 0.97 1.03
}

@test "it needs no privileges" {
    require_root
    become_user
    "${AS_USER[@]}" kerneltools-start --subtools cpustat
    "${AS_USER[@]}" kerneltools-stop
    assert_between "$(cell 1 - Busy%)" 0 100
    refute_contains "$(show_log)" TSC_MHz
}

@test "in turbostat's place it gives metrics of source cpustat" {
    kerneltools-start --subtools turbostat --backend builtin
    taskset -c "$cpu" "$LOAD" spin 200
    kerneltools-stop
    kerneltools-post-process --json >metrics.json
    busy_ms=$(jq --arg cpu "$cpu" '[.[] | select(.desc.source == "cpustat" and .names.cpu == $cpu
        and (.desc.type == "cpu-busy-pct" or .desc.type == "cpu-steal-pct"))
        | .samples[] | (.[1] - .[0]) * .[2]] | add' metrics.json)
    assert_between "$busy_ms" 170 60000
}

@test "the arithmetic of busy time, APERF and multiplexing, and event encodings" {
    "$UNIT/counters"
}
