# What post-process makes of a profile: its files, those of the phases, and the perf-record metrics.
# shellcheck disable=SC2016 # $t is jq's
load helpers/common
load helpers/report

setup() {
    enter_scratch
}

metrics() { # RUN
    run -0 --separate-stderr kerneltools-post-process --json "$1"
}

@test "post-process writes what the views print" {
    small_profile | make_run run '.command = "./bench --size 3"'
    kerneltools-post-process run
    kerneltools-report folded run | cmp - run/postprocess/profile.folded
    kerneltools-report flamegraph run | cmp - run/postprocess/flamegraph.svg
    kerneltools-report top run | cmp - run/postprocess/top-functions.txt
    grep -qF "<title>./bench --size 3</title>" run/postprocess/flamegraph.svg
    grep -qx "app;main;work;hot 60" run/postprocess/profile.folded
}

@test "each phase gets a flame graph and a folded file, under a safe name of its own" {
    small_profile | make_run run '.phases = [
        {name: "../a b", "begin-ms": $t, "end-ms": ($t + 1000)},
        {name: "..?a/b", "begin-ms": ($t + 1000), "end-ms": ($t + 2000)},
        {name: "../a b", "begin-ms": ($t + 2000), "end-ms": ($t + 3000)},
        {name: "quiet", "begin-ms": ($t + 3000)}, {name: 5}, "junk"]'
    kerneltools-post-process run
    cd run/postprocess
    assert_equal "$(<profile-phase-.._a_b.folded)" $'app;main;work;hot 60\napp;main;work;read;copy_page 10'
    assert_equal "$(<profile-phase-.._a_b-2.folded)" "app;main;walk;walk;walk 30"
    grep -q "<title>all (70 samples" flamegraph-phase-.._a_b.svg
    grep -q "No samples" flamegraph-phase-quiet.svg
    assert_equal "$(find . -name '*-phase-*' | wc -l)" 6
}

@test "converting again removes the files of phases that are gone, and no others" {
    small_profile | make_run run '.phases = [{name: "old", "begin-ms": $t}]'
    kerneltools-post-process run
    touch run/postprocess/flamegraph-mine.svg
    small_profile | make_run run
    kerneltools-post-process run
    assert_equal "$(cd run/postprocess && echo flamegraph*)" "flamegraph-mine.svg flamegraph.svg"
}

@test "perf-record sums periods in each second, by function, command and place" {
    cpu=3 comm=$'db\xff' samples 1500 0.25 hot main | make_run run
    metrics run
    assert_equal "$(query '.[].desc | [.source, .type, .class, ."default-aggregation"]')" \
        '["perf-record","cpu-clock-ns","count","sum"]'
    assert_equal "$(jq -cS '.[].names' <<<"$output")" \
        '{"cmd":"db\\xff","core":"1","cpu":"3","die":"0","function":"hot","package":"0","thread":"1"}'
    assert_equal "$(query '[.[0].samples | .[0][0], .[-1][1], (map((.[1] - .[0] + 1) / 1000 * .[2]) | add)]')" \
        "[1700000000000,1700000001999,1500000000]"
}

@test "each event has a type of its own, but the cores of a hybrid CPU share one" {
    local name
    for name in cpu_core/cycles/ cpu_atom/cycles/ cycles:u instructions:pp branches branch-misses \
        cache-misses task-clock sched:sched_switch L1-dcache-loads msr/tsc/; do
        event=$name period=7 samples 1 0 f
    done | make_run run
    metrics run
    assert_equal "$(query 'map("\(.desc.type) \(.samples[0][2])") | sort[]')" "cpu-branch-instructions 7
cpu-branch-misses 7
cpu-cache-misses 7
cpu-cycles 14
cpu-cycles-2 7
cpu-instructions 7
cpu-l1-dcache-loads 7
cpu-msr-tsc 7
cpu-sched-sched-switch 7
task-clock-ns 7"
}

@test "the tail of many functions is summed under [other], and the total stays exact" {
    seq 3000 | awk '{ printf "app 1/1 [000] 1700000000.%06d: %d cycles: 401000 f%d (/app)\n", $1, $1, $1 }' |
        make_run run
    metrics run
    assert_equal "$(query '[length, (map(.samples[0][2]) | add)]')" "[1001,4501500]"
    assert_equal "$(query '.[] | select(.names.function == "[other]") | [.names.cmd, .samples[0][2]]')" \
        '["app",2001000]'
}

@test "a profile without wall-clock times gives its files but no metrics, and says why" {
    EPOCH=500 small_profile | make_run run
    run kerneltools-post-process run
    assert_contains "$output" "no perf-record metrics: the profile has no wall-clock times"
    [[ -s run/postprocess/profile.folded && ! -e run/postprocess/metric-data-perf-record.csv.xz ]]
}

@test "in a real recording, each phase holds its own work and the metrics hold every period" {
    require_perf
    kerneltools-run --subtools perf --perf-archive OFF --output-dir run --phase light -- bash -c '
        "$0" 0 && kerneltools-start --output-dir run --phase heavy && "$0" 500' \
        "$PROGRAMS/planted_slowdown"
    local planted='[.functions[] | select(.name == "planted").self] | add // 0'
    assert_between "$(kerneltools-report top --json --phase light run | jq "$planted")" 0 1
    assert_between "$(kerneltools-report top --json --phase heavy run | jq "$planted")" 35 75
    assert_equal "$(($(counted --phase light run) + $(counted --phase heavy run)))" "$(counted run)"
    kerneltools-report folded --phase heavy run | cmp - run/postprocess/profile-phase-heavy.folded

    local periods
    periods=$(xz -dc run/perf.data.xz >perf.data && perf script -F period -G -i perf.data |
        awk '{ sum += $1 } END { printf "%.0f", sum }')
    assert_equal "$(xz -dc run/postprocess/metric-data-perf-record.csv.xz |
        awk -F, '{ sum += ($3 - $2 + 1) / 1000 * $4 } END { printf "%.0f", sum }')" "$periods"
}

@test "a thousand phases need no more memory than their own stacks" {
    require_plain_build "they add memory"
    [[ -x /usr/bin/time ]] || skip "GNU time is not installed"
    seq 0 99999 | awk '{ printf "app 1/1 [000] %.2f0000: 1 cycles: 401000 f%d (/app)\n", 1700000000 + $1 / 100, $1 }' |
        make_run run '.phases = [range(1000) | {name: "p\(.)", "begin-ms": ($t + . * 1000)}]'
    /usr/bin/time -o peak -f %M kerneltools-post-process run
    assert_equal "$(cat run/postprocess/profile-phase-*.folded | wc -l)" 100000
    assert_equal "$(wc -l <run/postprocess/profile-phase-p999.folded)" 100
    assert_between "$(<peak)" 1 160000
}
