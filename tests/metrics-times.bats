#!/usr/bin/env bats
# Which stretch of time a table covers, and the logs of the built-in collectors.
# shellcheck disable=SC2154 # bats sets stderr

load helpers/common
load helpers/metrics

setup() {
    enter_scratch
}

# A table of one CPU with 100 interrupts for each time, in seconds after 1700000000.
tables() {
    local time
    for time; do
        time=$(printf '17000%012.6f' "$time")
        printf 'Time_Of_Day_Seconds\tCPU\tIRQ\n%s\t-\t100\n%s\t0\t100\n' "$time" "$time"
    done
}

untimed() {
    tables "$@" | cut -f 2-
}

@test "a log with one interval has a duration" {
    tables 20 >log
    convert 0 log
    assert_times irq-sec any 15001-20000
    assert_contains "$stderr" "assumed turbostat's 5 s"
    convert 0 --interval 2 log
    assert_times irq-sec any 18001-20000
    assert_values irq-sec any 50
    sed -i '1i Measurement interval: 4.000 seconds' log
    convert 0 log
    assert_values irq-sec any 25
    assert_equal "$stderr" ""
}

@test "a run shorter than its interval begins when turbostat was launched" {
    make_run run '"options": {"interval": 10},
        "subtools": [{"name": "turbostat", "status": "ok", "started-ms": 1700000019500}]'
    tables 20 >run/turbostat-stdout.txt
    convert 0 run
    assert_times irq-sec any 19501-20000
    assert_values irq-sec any 200
}

@test "neither a slow launch nor a short last interval distorts the first" {
    make_run run '"options": {"interval": 10},
        "subtools": [{"name": "turbostat", "status": "ok", "started-ms": 1700000008000}]'
    tables 20 21 >run/turbostat-stdout.txt
    convert 0 run
    assert_times irq-sec any "10001-20000 20001-21000"
}

@test "a first interval that takes its length from a short last one is pointed out" {
    tables 20 23.4 >log
    convert 0 log
    assert_contains "$stderr" "as long as the second (3.400 s)"
    convert 0 --interval 10 log
    assert_equal "$stderr" ""
    tables 20 30.003 >log
    convert 0 log
    assert_equal "$stderr" ""
}

@test "the shell version's start log gives the interval and the reference frequencies" {
    make_run run
    printf 'setting interval=8\nsetting base_freq=2GHz\nsetting turbo_freq=enable\n' \
        >run/kerneltools-start-stderrout.txt
    convert 0 run
    assert_values cpu-base-freq-ratio cpu=0 "1.5 1 1"
    assert_values cpu-turbo-freq-ratio any ""
    tables 20 21 >run/turbostat-stdout.txt
    convert 0 run
    assert_times irq-sec any "12001-20000 20001-21000"
    echo "turbostat pid is 7" >run/kerneltools-start-stderrout.txt
    convert 0 run
    assert_times irq-sec any "10001-20000 20001-21000"
}

@test "the manifest gives the reference frequencies" {
    make_run run '"options": {"base-freq": "2000MHz", "turbo-freq": "4.0GHz"}'
    convert 0 run
    assert_values cpu-base-freq-ratio cpu=0 "1.5 1 1"
    assert_values cpu-turbo-freq-ratio any "0.75 0.5 0.5 0.2 0.2 0.2"
}

@test "each row has its own time" {
    write_log <<'END'
Time_Of_Day_Seconds CPU IRQ
1700000001.100000 - 200
1700000001.000000 0 100
1700000001.100000 1 100
Time_Of_Day_Seconds CPU IRQ
1700000002.350000 - 200
1700000002.000000 0 100
1700000002.350000 1 100
END
    convert 0 --interval 0.5 log
    assert_times irq-sec cpu=0 "501-1000 1001-2000"
    assert_times irq-sec cpu=1 "601-1100 1101-2350"
    assert_values irq-sec any "200 100 200 80"
}

@test "a restart is a gap, and does not dilute the next interval" {
    { tables 10 12 && echo "turbostat: re-initialized with num_cpus 1" && tables 17 19; } >log
    convert 0 log
    assert_times irq-sec any "8001-10000 10001-12000 15001-17000 17001-19000"
    assert_values irq-sec any "50 50 50 50"
}

@test "a restart whose notice went elsewhere shows in the changed CPUs or a long silence" {
    { tables 10 12 | sed '/\t0\t/{p;s/\t0\t/\t1\t/}' && tables 17 19 500; } >log
    convert 0 log
    assert_times irq-sec cpu=0 "8001-10000 10001-12000 15001-17000 17001-19000 498001-500000"
    assert_contains "$stderr" "assumed that turbostat restarted"
}

@test "intervals of any length follow each other" {
    tables 10 11 19 19.25 >log
    convert 0 log
    assert_values irq-sec any "100 100 12.5 400"
}

@test "a clock that steps back never makes a series overlap" {
    tables 10 12 9 11 13 15 >log
    convert 3 log
    assert_contains "$stderr" "line 8: this table is 3.000 s older"
    assert_times irq-sec any "8001-10000 10001-12000 12001-13000 13001-15000"
    assert_values irq-sec any "50 50 50 50"
}

@test "a log without times ends at its file's time, or begins at --start-time" {
    untimed 1 2 3 >log
    touch -d @1700000100 log
    convert 0 log
    assert_times irq-sec any "85001-90000 90001-95000 95001-100000"
    assert_contains "$stderr" "--start-time"
    convert 0 --start-time 1700000000 --interval 0.5 log
    assert_times irq-sec any "1-500 501-1000 1001-1500"
    assert_equal "$stderr" ""
}

@test "fork mode's length is used before or after its table" {
    { echo "2.000000 sec" && untimed 1 && echo "4.000000 sec" && untimed 1; } >log
    convert 0 log
    assert_values irq-sec any "50 25"
    { untimed 1 && echo "2.000000 sec" && untimed 1 && echo "4.000000 sec"; } >log
    convert 0 log
    assert_values irq-sec any "50 25"
}

@test "a wrapper's time stamps date the tables" {
    { untimed 1 | sed 's/^/1700000003000: /' && untimed 1 | sed 's/^/1700000005000: /'; } >log
    convert 0 log
    assert_times irq-sec any "1001-3000 3001-5000"
}

@test "cpustat: its own source, stated beginnings, steal time and unmeasured cells" {
    make_run run '"subtools": [{"name": "turbostat", "backend": "builtin", "status": "ok"}]'
    echo "turbostat version 2022.10.04" >run/turbostat-stdout.txt
    write_log run/cpustat-stdout.txt <<'END'
# begin 1700000000.500000
Time_Of_Day_Seconds Core CPU Busy% Steal% IRQ
1700000001.000000 - - 50.00 2.00 10
1700000001.000000 0 0 50.00 2.00 10
Time_Of_Day_Seconds Core CPU Busy% Steal% IRQ
1700000002.000000 - - 40.00 - 10
1700000002.000000 0 0 40.00 - 10
# begin 1700000004.000000
Time_Of_Day_Seconds Core CPU Busy% Steal% IRQ
1700000006.000000 - - 30.00 0.00 10
1700000006.000000 0 0 30.00 0.00 10
END
    convert 0 run
    assert_equal "$(jq -r '[.[].desc.source] | unique[]' metrics.json)" cpustat
    assert_values irq-sec any "20 10 5"
    assert_values cpu-steal-pct any "0.02 0"
    assert_times cpu-steal-pct any "501-1000 4001-6000"
}

@test "perf-stat: each event is a rate, and five ratios follow" {
    mkdir run
    write_log run/perf-stat-stdout.txt <<'END'
# begin 1700000000.000000
Time_Of_Day_Seconds CPU cycles instructions cache-references cache-misses branches branch-misses stalled-cycles-frontend stalled-cycles-backend msr/tsc/
1700000002.000000 - 8000000000 12000000000 400 100 1000 20 2000000000 4000000000 6
1700000002.000000 0 8000000000 12000000000 400 100 1000 20 2000000000 4000000000 6
1700000002.000000 1 0 0 0 0 - 0 0 0 0
END
    convert 0 run
    assert_equal "$(jq -r '[.[].desc.source] | unique[]' metrics.json)" perf-stat
    assert_values cycles-sec any "4000000000 0"
    assert_values msr-tsc-sec cpu=0 3
    assert_values branches-sec any 500
    assert_values ipc any 1.5
    assert_values cache-miss-rate any 0.25
    assert_values branch-miss-rate any 0.02
    assert_values frontend-stall-rate any 0.25
    assert_values backend-stall-rate any 0.5
}

@test "perf-stat: hybrid PMUs share a ratio, and --pid gives system series" {
    write_log perf-stat-stdout.txt <<'END'
# begin 1700000000.000000
Time_Of_Day_Seconds CPU cpu_core/cycles/ cpu_atom/cycles/ cpu_core/instructions/ cpu_atom/instructions/
1700000001.000000 0 10 - 30 -
1700000001.000000 1 - 10 - 5
END
    convert 0 .
    assert_values ipc any "3 0.5"
    write_log perf-stat-stdout.txt <<'END'
# begin 1700000000.000000
Time_Of_Day_Seconds CPU cpu-cycles instructions
1700000001.000000 - 10 20
END
    convert 0 perf-stat-stdout.txt
    assert_values instructions-sec system 20
    assert_values ipc system 2
}

@test "perf-stat: the shell version's comma-separated log" {
    cat >perf-stat-stdout.txt <<'END'
     2.000000000,CPU0,1000,,cycles,2000000000,100.00,,
     2.000000000,CPU1,<not counted>,,cycles,0,100.00,,
     2.000000000,CPU0,500,,instructions,2000000000,100.00,0.50,insn per cycle
     2.000000000,CPU0,2000.00,msec,cpu-clock,2000000000,100.00,1.000,CPUs utilized
     2.500000000,CPU0,1000,,cycles,500000000,100.00,,
     2.500000000,CPU0,2000,,instructions,500000000,100.00,2.00,insn per cycle
END
    touch -d @1700000010 perf-stat-stdout.txt
    convert 0 .
    assert_values cycles-sec any "500 2000"
    assert_values cpu-clock-sec any 1000000000
    assert_values ipc cpu=0 "0.5 2"
    assert_times ipc cpu=0 "7501-9500 9501-10000"
}
